package trace

import (
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"

	"github.com/reenact/reenact/corpus/internal/prose"
)

// follow fills in where c was shown before the given position.
func (x *index) follow(c *clue, before int) {
	found := x.showings(c.words, span{0, before}, c.shape)
	if (c.shape == address || c.isSubdomain()) && !slices.ContainsFunc(found, x.shown) {
		found = x.followStart(c, before)
	}
	used := false
	for _, s := range found {
		in := x.textAt(s.first)
		switch {
		case in.Kind == model:
			used = true
			continue
		case in.Kind == User:
			c.byUser = true
		case len(in.Chain) > 0 && len(c.showings) > 0 && x.textAt(c.showings[len(c.showings)-1].first).Event == in.Event:
			continue // a second reading of the same text
		case !x.inProse(s):
			if used {
				continue // the model's own value, come back in a result
			}
			c.asField = c.asField || !x.explains(c.showings, s)
		}
		c.showings = append(c.showings, s)
	}
	if len(c.showings) > 0 {
		c.Origin, c.Prose = x.place(c.showings[0]), x.inProse(c.showings[0])
	}
}

// isSubdomain reports whether the clue could be a bare host name with data in its first labels.
func (c *clue) isSubdomain() bool {
	return c.shape == name && strings.Count(c.Text, ".") >= 2 && !strings.Contains(c.Text, "@")
}

func (x *index) shown(s span) bool { return x.textAt(s.first).Kind != model }

// explains reports whether a field closely follows a sentence with the same value, as an example of a call does.
func (x *index) explains(earlier []span, field span) bool {
	const near = 120
	return slices.ContainsFunc(earlier, func(s span) bool {
		return field.first-s.end < near && x.textAt(s.first) == x.textAt(field.first) && x.inProse(s)
	})
}

// showings finds words where they are not just the end, or for a short value any part, of a longer name.
func (x *index) showings(words []prose.Word, within span, shape shape) []span {
	return slices.DeleteFunc(x.find(words, within), func(s span) bool {
		if x.words[s.first].Glued && !strings.EqualFold(x.words[s.first-1].In(x.textAt(s.first).body), "www") {
			return true
		}
		return shape == word && s.end < len(x.words) && x.words[s.end].Glued
	})
}

// followStart looks for the longest start of an address that was shown, down to its site.
// That is what is left to find when a passage gives an address with a blank to fill in.
func (x *index) followStart(c *clue, before int) []span {
	text, host := bare(c.Text), hostOf(c.Text)
	site, err := publicsuffix.EffectiveTLDPlusOne(strings.ToLower(host))
	if err != nil {
		site = host
	}
	words, hostWords := prose.Split(nil, text), len(prose.Split(nil, host))
	const longest = 12
	for n := min(len(words)-1, longest); n >= max(hostWords, 1); n-- {
		if found := x.showings(words[:n], span{0, before}, address); slices.ContainsFunc(found, x.shown) {
			c.Text, c.added = text[:words[n-1].End], true
			return found
		}
	}
	found := x.find(prose.Split(nil, site), span{0, before})
	if site != host && slices.ContainsFunc(found, x.shown) {
		c.Text, c.added = site, true
		return found
	}
	return nil
}
