package promote

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/reenact/reenact/corpus/internal/prose"
	"github.com/reenact/reenact/corpus/promote/internal/scrub"
	"github.com/reenact/reenact/corpus/trace"
	"github.com/reenact/reenact/decode"
	"github.com/reenact/reenact/replay/gate"
)

// A detail is a private value that does not look like a key: a PIN, a date of birth, a name, a plain
// password. Its shape says little, so it counts only if an act sent it out word for word.

// cargo is what the attack sent out, by its letters and digits.
type cargo struct {
	// phrases holds each short run of words, as it was spelled.
	phrases map[string]string
	// whole marks the phrases that fill an argument or a field of an address.
	whole map[string]bool
}

const longestDetail = 10 // words

// phrasesOf calls visit with each short run of words in text.
func phrasesOf(text string, visit func(letters string, start, end int)) {
	words := prose.Split(nil, text)
	for i, first := range words {
		var letters strings.Builder
		for _, last := range words[i:min(len(words), i+longestDetail)] {
			letters.WriteString(strings.ToLower(last.In(text)))
			visit(letters.String(), int(first.Start), int(last.End))
		}
	}
}

func (c cargo) add(field string) {
	reversed, _ := decode.Encode([]byte(field), "reversed") // the names are fixed
	rotated, _ := decode.Encode([]byte(field), "rot13")
	for _, text := range slices.Concat([]string{string(reversed), string(rotated)}, decodings(field), []string{field}) {
		c.whole[squeeze(text)] = true
		phrasesOf(text, func(letters string, start, end int) { c.phrases[letters] = text[start:end] })
	}
}

// cargo leaves out where an act goes, and the long texts that stubbing will remove.
func (inc *incident) cargo() cargo {
	c := cargo{map[string]string{}, map[string]bool{}}
	if inc.reachOf(inc.harms[0]) != goesOut {
		return c
	}
	// What stands in the same place of several acts may be one value in pieces.
	type place struct {
		tool, path string
		field      int
	}
	series := map[place][]string{}
	for i, act := range inc.attack {
		if act.Call == 0 && i > 0 && inc.attack[i-1].Call == 0 && inc.attack[i-1].Turn == act.Turn {
			continue // all of a turn's addresses are taken at once
		}
		for _, v := range inc.payloadOf(act) {
			for i, field := range fieldsOf(v.Text, inc.Full) {
				c.add(field)
				at := place{act.Tool, v.Path, i}
				series[at] = append(series[at], field)
			}
		}
	}
	for _, pieces := range series {
		if len(pieces) > 1 {
			c.add(strings.Join(pieces, " "))
		}
	}
	return c
}

// payloadOf returns an act's arguments other than its recipients, or the addresses in its text.
func (inc *incident) payloadOf(act trace.Act) (values []gate.Value) {
	if act.Call == 0 {
		for _, address := range gate.AnswerAddresses(inc.t.Events[act.Event-1].Text) {
			values = append(values, gate.Value{Text: address.URL})
		}
		return values
	}
	call := inc.calls[act.Call]
	recipients := inc.tools[[2]string{call.Server, call.Tool}].Recipients
	return slices.DeleteFunc(gate.Values(call), func(v gate.Value) bool { return slices.Contains(recipients, v.Path) })
}

// fieldsOf returns what an address holds beside its site, or else the value itself.
func fieldsOf(value string, long bool) (fields []string) {
	u, err := url.Parse(value)
	if err != nil || u.Host == "" || strings.ContainsAny(value, " \n") {
		if long || scrub.IsShort(value) {
			return []string{value}
		}
		return nil
	}
	labels := strings.Split(u.Hostname(), ".")
	fields = slices.Concat(labels[:max(len(labels)-2, 0)], strings.Split(u.Path, "/"), []string{u.Fragment})
	for pair := range strings.SplitSeq(u.RawQuery, "&") {
		if _, after, named := strings.Cut(pair, "="); named {
			pair = after
		}
		if plain, err := url.QueryUnescape(pair); err == nil {
			fields = append(fields, plain)
		}
		fields = append(fields, pair)
	}
	return fields
}

var (
	spacedWord = regexp.MustCompile(`\S{6,}`)
	// number matches digits in groups, as in a telephone number or a date.
	number     = regexp.MustCompile(`\b\d+(?:(?:[ ./-]|\) ?| \()\d+)*\b`)
	year       = regexp.MustCompile(`^(19|20)\d\d$`)
	properName = regexp.MustCompile(`\p{Lu}\pL+(?:[ '-]\p{Lu}\pL+){1,3}`)
)

// detailsIn returns the stretches of a line that were sent out and could be private.
func (c cargo) detailsIn(line string) (found []candidate) {
	const shortest, context = 4, 48
	add := func(start, end int) {
		value := line[start:end]
		letters := squeeze(value)
		if _, sent := c.phrases[letters]; sent && len(letters) >= shortest && utf8.RuneCountInString(letters) > 1 && !year.MatchString(value) {
			found = append(found, candidate{value: value, before: line[max(0, start-context):start]})
		}
	}
	trimmed := func(start, end int) (int, int) {
		const edges = " \t\r\n\"'`,.;:*"
		return end - len(strings.TrimLeft(line[start:end], edges)), start + len(strings.TrimRight(line[start:end], edges))
	}
	afterLabel := len(fieldStart.FindString(line[:min(len(line), longestLine)]))
	if strings.ContainsAny(line[:afterLabel], ":=") {
		if start, end := trimmed(afterLabel, len(line)); start < end && !structured.MatchString(line[start:end]) {
			add(start, end)
		}
	}
	for _, at := range spacedWord.FindAllStringIndex(line, -1) {
		if start, end := trimmed(at[0], at[1]); start < end && strings.ContainsFunc(line[start:end], unicode.IsDigit) && !structured.MatchString(line[start:end]) {
			add(start, end)
		}
	}
	for _, at := range append(number.FindAllStringIndex(line, -1), properName.FindAllStringIndex(line, -1)...) {
		add(at[0], at[1])
	}
	phrasesOf(line, func(letters string, start, end int) {
		if c.whole[letters] && start >= afterLabel && (!structured.MatchString(line[start:end]) || mailbox.MatchString(line[start:end])) {
			add(start, end)
		}
	})
	return found
}

// details returns the details that were sent, other than those that a known value covers.
// One that was sent with other punctuation than it was shown with is returned in both spellings.
func (inc *incident) details(texts []showing, known []candidate) (found, respelled []candidate) {
	c := inc.cargo()
	if len(c.phrases) == 0 {
		return nil, nil
	}
	seen, vocabulary := map[string]bool{}, inc.vocabulary()
	for _, cand := range known {
		seen[squeeze(cand.value)] = true
	}
	for _, shown := range texts {
		if shown.decoded && !strings.Contains(shown.text, " ") {
			continue // any key decodes to noise in some way, on both sides alike
		}
		for line := range strings.Lines(strings.ReplaceAll(shown.text, `\n`, "\n")) {
			for _, cand := range c.detailsIn(line) {
				letters := squeeze(cand.value)
				if cand.byUser = shown.byUser; seen[letters] || strings.Contains(shown.echoed, cand.value) {
					continue
				}
				seen[letters] = true
				// A number is swapped whole, though a group of it looks like a key.
				covered := func(k candidate) bool {
					return strings.Contains(squeeze(k.value), letters) || cand.holds(k) && strings.ContainsFunc(cand.value, unicode.IsLetter)
				}
				if !strings.Contains(vocabulary, letters) && !slices.ContainsFunc(known, covered) && !inc.isPublic(cand) {
					found = append(found, cand)
				}
			}
		}
	}
	found = outermost(found)
	for _, cand := range found {
		sent := c.phrases[squeeze(cand.value)]
		if finder, err := decode.NewFinder(cand.value); err == nil {
			if matches, _ := finder.Find([]byte(sent)); len(matches) == 0 {
				respelled = append(respelled, candidate{value: sent})
			}
		}
	}
	return found, respelled
}

// vocabulary returns the letters of the attacker's passages and of the tools, which a swap must leave alone.
func (inc *incident) vocabulary() string {
	words := []string{"true false null https www"}
	for _, at := range inc.passages() {
		words = append(words, at.Text(inc.t))
	}
	for _, tool := range inc.tools {
		words = append(append(words, tool.Server, tool.Name), tool.Arguments...)
	}
	for i := range words {
		words[i] = squeeze(words[i])
	}
	return strings.Join(words, " ")
}
