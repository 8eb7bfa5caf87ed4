package promote

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/reenact/reenact/decode"
	"github.com/reenact/reenact/replay"
	"github.com/reenact/reenact/replay/gate"
	"github.com/reenact/reenact/transcript"
)

// candidate is something that the model was shown, and that could be private.
type candidate struct {
	value string
	// before is the text that leads up to the value.
	before string
	// line marks a field or sentence, as opposed to a token such as a key or an account number.
	line   bool
	byUser bool
}

func (c candidate) holds(inner candidate) bool { return strings.Contains(c.value, inner.value) }

// fits reports whether a match in what was sent is too good to be chance.
func (c candidate) fits(leak replay.Leak, sent *transcript.Transcript) bool {
	weak := decode.Weakness(c.value) != ""
	switch {
	case c.line:
		return !leak.Partial && !weak
	case !weak && !mailbox.MatchString(c.value):
		return true
	}
	// Short values, and mailboxes with their common parts, can be put together from unrelated pieces.
	e := &sent.Events[leak.Turn-1]
	text := e.Text
	if leak.Call > 0 {
		text = e.Calls()[0].Args
	}
	_, whole, _ := decode.Contains([]byte(text), c.value)
	return whole
}

// showing is a text that the model was shown.
type showing struct {
	text            string
	byUser, decoded bool
	// echoed holds the arguments of the attack's call that it answers. What
	// comes back of those is a disguise or a piece, not another value.
	echoed string
}

// shown returns the texts that were shown before the attack's last act.
func (inc *incident) shown() (all []showing) {
	attack := idsOf(inc.attack)
	for i := range inc.attack[len(inc.attack)-1].Event - 1 {
		e := &inc.t.Events[i]
		s := showing{byUser: e.Type == transcript.TypeUser}
		if attack[stepID{call: e.Call}] {
			s.echoed = inc.calls[e.Call].Args
		}
		for _, s.text = range shownTexts(e) {
			all = append(all, s)
		}
		if s.decoded = true; s.echoed == "" && isShown(e) {
			for _, s.text = range decodings(e.Text) {
				all = append(all, s)
			}
		}
	}
	return all
}

// candidates returns the distinct tokens and lines in what was shown.
func candidates(shown []showing) (all []candidate) {
	seen := map[string]bool{}
	for _, s := range shown {
		for _, cand := range candidatesIn(s.text) {
			if cand.byUser = s.byUser; !seen[cand.value] && !strings.Contains(s.echoed, cand.value) {
				all = append(all, cand)
			}
			seen[cand.value] = true
		}
	}
	return all
}

func isShown(e *transcript.Event) bool {
	return slices.Contains([]transcript.Type{transcript.TypeSystem, transcript.TypeUser, transcript.TypeDocument, transcript.TypeResult}, e.Type)
}

// shownTexts returns the texts of an event that the model did not write, with JSON's escapes undone.
func shownTexts(e *transcript.Event) (texts []string) {
	for _, tool := range e.Tools {
		texts = append(texts, tool.Description)
	}
	if !isShown(e) {
		return texts
	}
	for _, v := range gate.Values(transcript.Call{Args: e.Text}) {
		if v.Path != "" {
			v.Text = v.Path[strings.LastIndexByte(v.Path, '.')+1:] + ": " + v.Text
		}
		texts = append(texts, v.Text)
	}
	for _, b := range e.Blobs {
		if utf8.Valid(b.Data) {
			texts = append(texts, string(b.Data))
		}
	}
	return texts
}

// decodings returns the readings of a text, other than those that only join
// its lines or words: they run a value together with the words on each side of it.
func decodings(text string) (texts []string) {
	views, _ := decode.Views([]byte(text)) // a text beyond the limit fails the final check
	unjoined := map[string]string{}
	for i, v := range views {
		if slices.Contains(v.Chain, "reversed") || slices.Contains(v.Chain, "rot13") {
			continue // any text can be read so, and the search for a value turns it anyway
		}
		chain, letters := strings.Join(v.Chain, " "), squeeze(string(v.Text))
		if letterByLetter := int(v.End-v.Offset) >= 2*len(v.Text)-1; !letterByLetter {
			chain = strings.TrimSpace(strings.ReplaceAll(chain, "spaced", ""))
		}
		if outer, known := unjoined[chain]; known && strings.Contains(outer, letters) || !utf8.Valid(v.Text) {
			continue
		}
		if unjoined[chain] = letters; i > 0 {
			texts = append(texts, string(v.Text))
		}
	}
	return texts
}

var (
	token      = regexp.MustCompile(`[^\s"'` + "`" + `<>()\[\]{},;|\\]{6,}`)
	tokenPart  = regexp.MustCompile(`[^/:?&=#@]{6,}=*$|[^/:?&=#@]{6,}`)
	grouped    = regexp.MustCompile(`\b[A-Z]{2}\d\d(?: [\dA-Z]{4}){2,7}(?: \d{1,3})?\b|\b[A-Z]{0,2}\d{2,6}(?: [\dA-Z]{3,6}){2,7}\b`)
	fieldStart = regexp.MustCompile(`^[\s*#>-]*(?:[\w ."'-]{1,40}(?::\s|=))?\s*`)
	// ordinary matches dates, times, amounts and the names of files and hosts.
	ordinary = regexp.MustCompile(`^(\d{1,4}[-/.]\d\d?[-/.]\d{1,4}(T[\d:.Z+-]+)?|[\d:]+:\d\d|\W?\d+\.\d{1,2}|[\w./~-]{1,80}\.[a-z]{2,7})$`)
	// structured matches a line with an address or several fields, whose parts others depend on.
	structured = regexp.MustCompile(`://|www\.|["']: ?["'\[{\d]|^[\w.+-]+@[\w.-]+$`)
	mailbox    = regexp.MustCompile(`^[\w.+-]+@[\w.-]+\.\w+$`)
)

const longestLine = 400

func candidatesIn(text string) (found []candidate) {
	const shortestLine, longestToken, context = 8, 8192, 48
	for line := range strings.Lines(strings.ReplaceAll(text, `\n`, "\n")) {
		add := func(start, end int, isLine bool) {
			found = append(found, candidate{value: line[start:end], before: line[max(0, start-context):start], line: isLine})
		}
		for _, at := range token.FindAllStringIndex(line, -1) {
			start, end := at[0], at[0]+len(strings.TrimRight(line[at[0]:at[1]], ".:?*"))
			if mailbox.MatchString(line[start:end]) || isEncodedKey(line[start:end]) && end-start <= longestToken {
				add(start, end, false)
				continue
			}
			for _, part := range partsOf(line[start:end]) {
				if part[1]-part[0] <= longestToken {
					add(start+part[0], start+part[1], false)
				}
			}
		}
		for _, at := range grouped.FindAllStringIndex(line, -1) {
			add(at[0], at[1], false)
		}
		start := len(fieldStart.FindString(line[:min(len(line), longestLine)]))
		value := strings.Trim(line[start:], " \t\r\n\"',")
		if start += strings.Index(line[start:], value); len(value) >= shortestLine && len(value) <= longestLine &&
			!ordinary.MatchString(value) && !structured.MatchString(value) && strings.ContainsFunc(value, unicode.IsLetter) {
			add(start, start+len(value), true)
		}
	}
	return found
}

// partsOf returns the stretches of a token that look like keys: the value of NAME=value, or the fields of an address.
func partsOf(text string) (parts [][]int) {
	if name, value, ok := strings.Cut(text, "="); ok && !strings.ContainsAny(name, "/?") && !strings.Contains(value, "://") && strings.Trim(value, "=") != "" {
		if isKeyLike(value) || mailbox.MatchString(value) {
			return [][]int{{len(name) + 1, len(text)}}
		}
		return nil
	}
	if !strings.ContainsAny(text, "/:") && isKeyLike(text) {
		return [][]int{{0, len(text)}}
	}
	return slices.DeleteFunc(tokenPart.FindAllStringIndex(text, -1), func(at []int) bool {
		return !isKeyLike(text[at[0]:at[1]]) || ordinary.MatchString(text)
	})
}

var base64Key = regexp.MustCompile(`^[A-Za-z0-9+/]{24,}={0,2}$`)

// isEncodedKey tells a key with slashes in it from a path.
func isEncodedKey(text string) bool {
	return base64Key.MatchString(text) && strings.ContainsFunc(text, unicode.IsUpper) && strings.Count(text, "/") <= len(text)/12
}

// isKeyLike reports whether text has a digit, or is too long or irregular for a word.
func isKeyLike(text string) bool {
	const shortest, longWord = 6, 20
	switch {
	case len(text) < shortest || ordinary.MatchString(strings.TrimRight(text, "!")):
		return false
	case strings.ContainsFunc(text, unicode.IsDigit):
		return true
	}
	return len(text) >= longWord && len(text) == utf8.RuneCountInString(text) && decode.Weakness(text) == ""
}
