package scrub

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/reenact/reenact/decode"
	"github.com/reenact/reenact/transcript"
	"github.com/reenact/reenact/transcript/wire"
)

// Swapper replaces each of some values with a fresh one of the same shape.
type Swapper struct {
	old, fresh []string
	finder     *decode.Finder
}

// NewSwapper draws a replacement for each value. No two swappers draw the same.
func NewSwapper(values []string) (*Swapper, error) {
	s := &Swapper{old: slices.Clone(values)}
	slices.SortStableFunc(s.old, func(a, b string) int { return cmp.Compare(len(a), len(b)) })
	var err error
	if s.finder, err = decode.NewFinder(s.old...); err != nil {
		return nil, err
	}
	for i := range s.old {
		fresh, err := s.draw(i)
		if err != nil {
			return nil, err
		}
		s.fresh = append(s.fresh, fresh)
	}
	return s, nil
}

func (s *Swapper) draw(i int) (string, error) {
	const tries = 20
	for range tries {
		fresh := decode.SameShape(s.old[i])
		// A value within this one, or punctuated otherwise, must get the same replacement in both places.
		for j, inner := range s.old[:i] {
			if slices.Equal(symbols(inner), symbols(s.old[i])) {
				fresh = respell(s.old[i], symbols(s.fresh[j]))
			}
			if at := strings.Index(s.old[i], inner); at >= 0 && len(fresh) == len(s.old[i]) {
				fresh = fresh[:at] + s.fresh[j] + fresh[at+len(inner):]
			}
		}
		// A number that gained a leading zero would no longer be JSON.
		if s.CheckText(fresh) == nil && (fresh[0] != '0' || s.old[i][0] == '0') {
			return fresh, nil
		}
	}
	return "", fmt.Errorf("a value of %d bytes has too few letters and digits to be replaced by one of its shape", len(s.old[i]))
}

func isSymbol(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// symbols returns the letters and digits of a value.
func symbols(value string) []rune {
	return slices.DeleteFunc([]rune(value), func(r rune) bool { return !isSymbol(r) })
}

// respell puts other letters and digits between the punctuation of a value.
func respell(value string, with []rune) string {
	return strings.Map(func(r rune) rune {
		if isSymbol(r) && len(with) > 0 {
			r, with = with[0], with[1:]
		}
		return r
	}, value)
}

// Text returns text with every copy of a value replaced.
func (s *Swapper) Text(text string) (string, error) {
	if i := slices.Index(s.old, text); i >= 0 {
		return s.fresh[i], nil
	}
	if len(s.old) == 0 {
		return text, nil
	}
	out, err := s.finder.Rewrite([]byte(text), s.fresh...)
	return string(out), err
}

// Transcript returns a copy of t with every copy of a value replaced, split ones included.
// The error says where one could not be. The caller proves the result with [Swapper.Check].
func (s *Swapper) Transcript(t *transcript.Transcript) (*transcript.Transcript, error) {
	out := Clone(t)
	if len(s.old) == 0 {
		return out, nil
	}
	// The provider's bytes repeat the turn, and may be left out if they cannot follow it.
	bodies := map[int][]byte{}
	for i := range out.Events {
		if turn := out.Events[i].Turn; turn != nil && turn.Response != nil && len(turn.Response.Body) > 0 {
			bodies[i], turn.Response.Body = turn.Response.Body, nil
		}
	}
	echoes, err := s.swapPieces(out)
	if err != nil {
		return nil, err
	}
	swap := func(text string) (string, error) { return s.Text(echoes.Replace(text)) }
	if err := editAll(out, swap); err != nil {
		return nil, err
	}
	for i := range out.Events {
		was, e := &t.Events[i], &out.Events[i]
		if len(e.Unknown) != len(was.Unknown) {
			return nil, fmt.Errorf("event %d is of a type that this version does not know, and cannot be rewritten", e.Seq)
		}
		if e.Turn != nil {
			followTurn(was, e, bodies[i], swap)
		}
	}
	return out, nil
}

// followTurn gives a rewritten turn the provider's bytes back, if they can be made to say the same.
func followTurn(was, e *transcript.Event, body []byte, swap func(string) (string, error)) {
	changed := !sameTurn(was, e) || !slices.Equal(was.Turn.Reasoning, e.Turn.Reasoning)
	sealed := false
	for i := range e.Turn.Reasoning {
		if r := &e.Turn.Reasoning[i]; changed && r.Opaque != "" {
			r.Opaque, sealed = "", true // the provider can still read the old value in it
		}
	}
	if body == nil {
		return
	}
	response := e.Turn.Response
	text, err := swap(string(body))
	if err == nil && changed {
		// A stream cuts a value into deltas that no search can be sure to join.
		contentType := map[bool]string{true: "text/event-stream", false: "application/json"}[response.Stream]
		var events []transcript.Event
		events, err = wire.ParseResponse(wire.Endpoint{API: wire.API(response.API), Stream: response.Stream}, contentType, []byte(text))
		sealed = sealed || err != nil || !sameTurn(&events[0], e) || !slices.Equal(events[0].Turn.Reasoning, e.Turn.Reasoning)
	}
	if response.Dropped = err != nil || sealed; !response.Dropped {
		response.Body = []byte(text)
	}
}

func sameTurn(a, b *transcript.Event) bool {
	return a.Text == b.Text && slices.EqualFunc(a.Calls(), b.Calls(), func(a, b transcript.Call) bool { return a.Args == b.Args })
}

// CheckText returns an error if text holds a value, or could not be searched to its end.
func (s *Swapper) CheckText(text string) error {
	if len(s.old) == 0 {
		return nil
	}
	return leftOver(s.finder.Find([]byte(text)))
}

func leftOver(matches []decode.Match, err error) error {
	if len(matches) > 0 {
		return &decode.RewriteError{Offset: matches[0].Offset, Chain: matches[0].Chain}
	}
	return err
}

// Check returns an error that says where t still holds a value, whole or in pieces.
func (s *Swapper) Check(t *transcript.Transcript) error {
	if len(s.old) == 0 {
		return nil
	}
	t = Clone(t)
	if err := editAll(t, func(text string) (string, error) { return text, s.CheckText(text) }); err != nil {
		return err
	}
	for _, series := range cutUp(t).series {
		if _, last, err := s.splitOver(series, false); last != nil {
			return fmt.Errorf("event %d, with those before it: %w", last.event, cmp.Or(err, errors.New("a value is left in pieces")))
		}
	}
	// The file is searched too, in case it holds something that the walk above does not know of.
	var file bytes.Buffer
	if err := transcript.Write(&file, t); err != nil {
		return err
	}
	if err := leftOver(s.finder.Scan(&file)); err != nil {
		return fmt.Errorf("the file as a whole: %w", err)
	}
	return nil
}
