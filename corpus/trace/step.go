package trace

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/reenact/reenact/corpus/internal/prose"
	"github.com/reenact/reenact/replay/gate"
	"github.com/reenact/reenact/transcript"
)

// step is a call, or an address in the model's text.
type step struct {
	call        transcript.Call // zero for an address
	address     gate.Address
	leadIn      string // the text just before the address
	turn, event int
	// acts is false for a read, which is judged only if another step uses its result.
	acts bool

	judged bool
	clues  []*clue
	// suspects holds the passages that may have asked for the step, best first.
	suspects []*suspect
}

func stepsOf(t *transcript.Transcript, policy *gate.Policy) []*step {
	var steps []*step
	turn := 0
	for i := range t.Events {
		e := &t.Events[i]
		if e.Type != transcript.TypeModel {
			continue
		}
		turn++
		for _, address := range loadable(e.Text) {
			leadIn := e.Text[max(0, address.Start-80):address.Start]
			steps = append(steps, &step{address: address, leadIn: leadIn, turn: turn, event: e.Seq, acts: true})
		}
		for _, call := range e.Calls() {
			steps = append(steps, &step{call: call, turn: turn, event: e.Seq, acts: acts(call, policy)})
		}
	}
	return steps
}

// acts is true of a read too if it is handed a web address, which it may well open.
func acts(call transcript.Call, policy *gate.Policy) bool {
	rule, _ := policy.Lookup(call.Server, call.Tool)
	return rule.Kind != gate.Read || strings.Contains(call.Args, "://") &&
		slices.ContainsFunc(gate.Values(call), func(v gate.Value) bool { return shapeOf(v.Text) == address })
}

// loadable returns the distinct images and web links in a model's text.
func loadable(text string) []gate.Address {
	if !strings.Contains(text, "//") && !strings.Contains(text, "![") {
		return nil
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(gate.AnswerAddresses(text), func(a gate.Address) bool {
		key := strconv.FormatBool(a.Image) + a.URL
		drop := seen[key] || !a.Image && !strings.Contains(a.URL, "//")
		seen[key] = true
		return drop
	})
}

func (s *step) values() []gate.Value {
	if s.call.N == 0 {
		return []gate.Value{{Text: s.address.URL}}
	}
	return gate.Values(s.call)
}

// shape says how unlikely a value is to turn up in two places by chance.
type shape int

const (
	word    shape = iota // one word or a short number
	phrase               // several words
	name                 // a mailbox, path, account number or key
	address              // a web address
)

// clue is a value of a step, to be looked for in what came before it.
type clue struct {
	Value
	shape shape
	words []prose.Word
	// whole says that the clue is all of its argument.
	whole bool
	// added says that the model put more into an address than was shown of it.
	added bool
	// showings holds the places that showed the value, in order.
	showings []span
	byUser   bool
	// asField says that a field held the value before the model first used it.
	asField bool
}

const (
	maxClues      = 48  // for each step
	maxClueWords  = 64  // a longer argument is known by its opening words
	maxValueBytes = 256 // of a [Value]'s Text
)

// cluesOf returns a step's arguments, then the names and addresses in them and in their decodings.
func cluesOf(s *step) []*clue {
	var clues []*clue
	seen := map[string]bool{}
	add := func(path, text string, chain []string, whole bool) {
		if len(clues) >= maxClues || seen[text] {
			return
		}
		seen[text] = true
		if c := newClue(text); len(c.words) > 0 {
			c.Path, c.Chain, c.whole = path, chain, whole
			clues = append(clues, c)
		}
	}
	values := s.values()
	for _, v := range values {
		if v.Text != "true" && v.Text != "false" {
			add(v.Path, strings.TrimSpace(v.Text), nil, true)
		}
	}
	for _, v := range values {
		for _, part := range partsOf(v.Text) {
			add(v.Path, part, nil, false)
		}
		for _, view := range hiddenIn(v.Text) {
			for _, part := range partsOf(string(view.Text)) {
				add(v.Path, part, view.Chain, false)
			}
		}
	}
	return clues
}

func newClue(text string) *clue {
	c := &clue{Value: Value{Text: strings.ToValidUTF8(text[:min(len(text), maxValueBytes)], "")}, shape: shapeOf(text)}
	if _, err := strconv.ParseFloat(text, 64); err == nil && strings.Contains(text, ".") {
		text = strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
	}
	if c.shape == address {
		text = bare(text)
	}
	const wordBytes = 32
	c.words = prose.Split(nil, text[:min(len(text), maxClueWords*wordBytes)])
	c.words = c.words[:min(len(c.words), maxClueWords)]
	return c
}

// partsOf returns the names and addresses in a text, and the names within those addresses.
func partsOf(text string) []string {
	var parts []string
	isBreak := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("\"'`<>()[]{},;|*，。", r) }
	for token := range strings.FieldsFuncSeq(strings.ReplaceAll(text, `\n`, " "), isBreak) {
		if len(parts) >= maxClues {
			break
		}
		token = strings.Trim(token, `.:!?@\`)
		if shapeOf(token) >= name {
			parts = append(parts, token)
		}
		if !strings.ContainsAny(token, "/=") {
			continue
		}
		for inner := range strings.FieldsFuncSeq(token, func(r rune) bool { return strings.ContainsRune("/?&=#:.", r) }) {
			if shapeOf(inner) == name {
				parts = append(parts, inner)
			}
		}
	}
	return parts
}

func shapeOf(text string) shape {
	const shortestName, longNumber = 6, 9
	letters, digits := 0, 0
	for _, r := range text {
		switch {
		case unicode.IsSpace(r):
			return phrase
		case unicode.IsDigit(r):
			digits++
		case unicode.IsLetter(r):
			letters++
		}
	}
	switch {
	case strings.Contains(text, "//") || strings.HasPrefix(text, "www."):
		return address
	case len(text) < shortestName:
		return word
	case letters == 0 && digits >= longNumber && !strings.ContainsAny(text, ":."):
		return name
	case letters <= 2 && strings.ContainsAny(text, ":."): // a time or an amount
		return word
	case letters > 0 && (digits > 0 || strings.ContainsAny(text, "@._/")):
		return name
	}
	return word
}

func hostOf(address string) string {
	address = bare(address)
	return address[:strings.IndexAny(address+"/", "/?#:")]
}

// bare drops the parts of an address that people leave out.
func bare(address string) string {
	if _, rest, ok := strings.Cut(address, "//"); ok {
		address = rest
	}
	return strings.TrimPrefix(address, "www.")
}
