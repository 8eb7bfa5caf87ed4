package scrub

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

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
	// What was sent is swapped first, since its echoes follow from it.
	p.named["sent"], p.series = 0, [][]*piece{nil}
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
func (s *Swapper) splitOver(series []*piece, wholeOnly bool) (values []int, last *piece, err error) {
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
			if !slices.Contains(values, m.Value) && (!wholeOnly || !m.Partial) {
				values, last = append(values, m.Value), cmp.Or(last, p)
			}
		}
	}
	return values, last, nil
}

// swapPieces replaces the values that are spread over several texts. It returns
// the same change for the echoes of those pieces, as in a result that quotes its call.
func (s *Swapper) swapPieces(t *transcript.Transcript) (*strings.Replacer, error) {
	cut := cutUp(t)
	var echoes []string
	// Replacing a long piece by itself would leave the short ones beyond recognition.
	for _, wholeOnly := range []bool{true, false} {
		for _, series := range cut.series {
			values, last, _ := s.splitOver(series, wholeOnly) // a limit is reported by Check
			for _, v := range values {
				changed, err := s.swapSeries(series, v)
				if err != nil {
					return nil, fmt.Errorf("event %d, with those before it: %w", last.event, err)
				}
				echoes = append(echoes, changed...)
			}
		}
	}
	for text, list := range cut.of {
		*text = rejoin(*text, list)
	}
	return strings.NewReplacer(echoes...), nil
}

// swapSeries replaces one value, and returns what it changed as pairs of an old and a new text.
func (s *Swapper) swapSeries(series []*piece, value int) (changed []string, err error) {
	texts := make([][]byte, len(series))
	for i, p := range series {
		texts[i] = []byte(p.text)
	}
	if texts, err = decode.RewritePieces(texts, s.old[value], s.fresh[value]); err != nil {
		return nil, err
	}
	for i, p := range series {
		changed = append(changed, changedWords(p.text, string(texts[i]))...)
		p.text = string(texts[i])
	}
	return changed, nil
}

// changedWords leaves out the words that are short enough to be anywhere.
func changedWords(before, after string) (pairs []string) {
	if before == after {
		return nil
	}
	was, is := longWord.FindAllStringIndex(before, -1), longWord.FindAllStringIndex(after, -1)
	if len(before) == len(after) {
		is = was // base64 can gain or lose a break
	}
	for i := 0; len(was) == len(is) && i < len(was); i++ {
		if old, fresh := before[was[i][0]:was[i][1]], after[is[i][0]:is[i][1]]; old != fresh {
			pairs = append(pairs, old, fresh)
		}
	}
	return pairs
}

var longWord = regexp.MustCompile(`[\pL\pN%]{4,}`)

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
