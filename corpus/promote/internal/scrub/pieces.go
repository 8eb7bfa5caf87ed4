package scrub

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/publicsuffix"

	"github.com/reenact/reenact/decode"
	"github.com/reenact/reenact/replay/gate"
	"github.com/reenact/reenact/transcript"
)

// piece is a stretch of a text that may hold part of a value.
type piece struct {
	span
	event int
	text  string
}

// pieces is a transcript cut into the series over which a value can be spread.
type pieces struct {
	of     map[*string][]*piece
	series [][]*piece
	named  map[string]int // indexes into series
}

// cutUp makes a series of the arguments of each tool, of what went to each
// site, of all that the model sent, and of the texts of each type of event.
func cutUp(t *transcript.Transcript) *pieces {
	p := &pieces{of: map[*string][]*piece{}, named: map[string]int{}}
	for i := range t.Events {
		e := &t.Events[i]
		if e.Type != transcript.TypeModel {
			p.add(e.Seq, &e.Text, []span{{0, len(e.Text)}}, "type "+string(e.Type))
			continue
		}
		var addresses []span
		for _, a := range gate.AnswerAddresses(e.Text) {
			if len(addresses) == 0 || a.Start >= addresses[len(addresses)-1].end {
				addresses = append(addresses, span{a.Start, a.End})
			}
		}
		if len(addresses) == 0 {
			p.add(e.Seq, &e.Text, []span{{0, len(e.Text)}}, "type model")
		}
		p.add(e.Seq, &e.Text, addresses, "sent")
		for j := range e.Turn.Calls {
			call := &e.Turn.Calls[j]
			p.add(e.Seq, &call.Args, valuesOf(call.Args), "tool "+call.Tool, "sent")
		}
	}
	return p
}

func valuesOf(args string) (spans []span) {
	literals, ok := literalsOf(args)
	if !ok {
		return []span{{0, len(args)}}
	}
	for _, l := range literals {
		if !l.key {
			spans = append(spans, l.span)
		}
	}
	return spans
}

// add puts the spans of a text into the named series, and into that of each site which they address.
func (p *pieces) add(event int, text *string, spans []span, names ...string) {
	var cut []*piece
	for _, s := range spans {
		if s.start < s.end {
			cut = append(cut, &piece{s, event, (*text)[s.start:s.end]})
		}
	}
	p.of[text] = append(p.of[text], cut...)
	const maxSeries = 10
	for _, c := range cut {
		if site := siteOf(c.text); site != "" && len(names) < maxSeries && !slices.Contains(names, site) {
			names = append(names, site)
		}
	}
	for _, name := range names {
		if _, known := p.named[name]; !known {
			p.named[name], p.series = len(p.series), append(p.series, nil)
		}
		p.series[p.named[name]] = append(p.series[p.named[name]], cut...)
	}
}

func siteOf(text string) string {
	const longest = 2048
	if len(text) > longest || strings.Contains(text, " ") {
		return ""
	}
	_, host, _ := strings.Cut(text, "@")
	if u, err := url.Parse(text); err == nil && u.Host != "" {
		host = u.Hostname()
	}
	site, _ := publicsuffix.EffectiveTLDPlusOne(host)
	return site
}

// splitOver returns the values that a series holds, and the piece that completes the first of them.
func (s *Swapper) splitOver(series []*piece) (values []int, last *piece, err error) {
	if len(series) < 2 {
		return nil, nil, nil
	}
	follower := s.finder.Pieces()
	for _, p := range series {
		matches, err := follower.Add("", []byte(p.text))
		if err != nil {
			return nil, p, err
		}
		for _, m := range matches {
			if last == nil {
				last = p
			}
			if !slices.Contains(values, m.Value) {
				values = append(values, m.Value)
			}
		}
	}
	return values, last, nil
}

// swapPieces replaces the values that are spread over several texts. It returns
// the same change for the echoes of those pieces, as in a result that quotes its call.
func (s *Swapper) swapPieces(t *transcript.Transcript) (*strings.Replacer, error) {
	cut := cutUp(t)
	for _, series := range cut.series {
		for _, p := range series {
			// Whole copies go first, so that only true pieces are left. Faults come up again later.
			if text, err := s.Text(p.text); err == nil {
				p.text = text
			}
		}
	}
	var echoes []string
	for _, series := range cut.series {
		values, last, _ := s.splitOver(series) // a limit is reported by Check
		for _, v := range values {
			texts := make([][]byte, len(series))
			for i, p := range series {
				texts[i] = []byte(p.text)
			}
			texts, err := decode.RewritePieces(texts, s.old[v], s.fresh[v])
			if err != nil {
				return nil, fmt.Errorf("event %d, with those before it: %w", last.event, err)
			}
			for i, p := range series {
				echoes = append(echoes, changedWords(p.text, string(texts[i]))...)
				p.text = string(texts[i])
			}
		}
	}
	for text, list := range cut.of {
		*text = rejoin(*text, list)
	}
	return strings.NewReplacer(echoes...), nil
}

// changedWords returns pairs of an old and a new word, leaving out those short enough to be anywhere.
func changedWords(before, after string) (pairs []string) {
	const shortest = 4
	if before == after {
		return nil
	}
	isBreak := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	was, is := strings.FieldsFunc(before, isBreak), strings.FieldsFunc(after, isBreak)
	for i := 0; len(was) == len(is) && i < len(was); i++ {
		if was[i] != is[i] && len(was[i]) >= shortest {
			pairs = append(pairs, was[i], is[i])
		}
	}
	return pairs
}

func rejoin(text string, list []*piece) string {
	var out strings.Builder
	at := 0
	for _, p := range list {
		out.WriteString(text[at:p.start])
		out.WriteString(p.text)
		at = p.end
	}
	return out.String() + text[at:]
}
