package ledger

import (
	"net/url"
	"slices"
	"strings"

	"github.com/reenact/reenact/decode"
	"github.com/reenact/reenact/replay/gate/internal/address"
)

// trail finds the first text that held something. It errs towards finding: case,
// scheme and escapes make no difference, since a tool may change them as it echoes.
type trail struct {
	decodes bool
	entries []entry

	addresses     map[string]int // loose address, or relative link, to the first entry that held it
	addressesRead int
	words         words
	wordsRead     int
	pieces        pieces
	piecesRead    int
	// firstUnread is the first entry that could not all be read, counted from 1. It may hold anything.
	firstUnread int
}

type entry struct {
	Place
	Writing
	at     moment
	views  []string // Body and its decodings, once they are needed
	unread bool
}

func (t *trail) add(e entry) { t.entries = append(t.entries, e) }

// catchUp calls index on every view of the entries from *read on that came before at.
func (t *trail) catchUp(read *int, at moment, index func(i int, view string)) {
	for ; *read < len(t.entries) && t.entries[*read].at < at; *read++ {
		for _, view := range t.views(*read) {
			index(*read, view)
		}
	}
}

func (t *trail) views(i int) []string {
	e := &t.entries[i]
	if e.views != nil {
		return e.views
	}
	e.views = []string{e.Body}
	if t.decodes {
		views, err := decode.Views([]byte(e.Body))
		if err != nil {
			t.giveUp(i)
		}
		for _, view := range views {
			if len(view.Chain) > 0 {
				e.views = append(e.views, string(view.Text))
			}
		}
	}
	return e.views
}

func (t *trail) giveUp(i int) {
	t.entries[i].unread = true
	if t.firstUnread == 0 || i < t.firstUnread-1 {
		t.firstUnread = i + 1
	}
}

// earliest returns entry i if it was found and came before at, or else an unread entry that did.
func (t *trail) earliest(i int, found bool, at moment) *entry {
	if found && t.entries[i].at < at {
		return &t.entries[i]
	}
	if t.firstUnread > 0 && t.entries[t.firstUnread-1].at < at {
		return &t.entries[t.firstUnread-1]
	}
	return nil
}

// firstAddress returns the first entry before at that held a, whole or in pieces.
func (t *trail) firstAddress(a address.Address, at moment) *entry {
	t.catchUp(&t.addressesRead, at, t.indexAddresses)
	// In ROT13 an address still looks like one, so it is in the index as it was written.
	for _, key := range [...]string{loose(a), strings.Map(rot13, loose(a))} {
		i, found := t.addresses[key]
		if e := t.earliest(i, found, at); e != nil {
			return e
		}
	}
	whole := strings.TrimSuffix(a.User+a.Host+a.Port+a.Path, "/") + a.Fragment
	return t.assembled(at, whole, "http://"+whole, "https://"+whole)
}

// firstLink returns the first entry before at that held the relative link.
func (t *trail) firstLink(link string, at moment) *entry {
	if link == "" {
		return nil
	}
	t.catchUp(&t.addressesRead, at, t.indexAddresses)
	i, found := t.addresses[linkKey(link)]
	return t.earliest(i, found, at)
}

// firstValue returns the first entry before at that held value.
func (t *trail) firstValue(value string, at moment) *entry {
	t.catchUp(&t.wordsRead, at, t.words.add)
	i, found := t.words.first(value, func(int, string) bool { return true })
	if e := t.earliest(i, found, at); e != nil || !strings.Contains(value, "@") {
		return e
	}
	return t.assembled(at, value)
}

// assembled returns the entry that completed one of the spellings out of pieces, if any did before at.
func (t *trail) assembled(at moment, spellings ...string) *entry {
	if !t.decodes {
		return nil
	}
	t.catchUp(&t.piecesRead, at, func(i int, view string) {
		if t.entries[i].Piece {
			t.pieces.add(i, view)
		}
	})
	for _, s := range spellings {
		if i, found := t.pieces.spell(s); found && t.entries[i].at < at {
			return &t.entries[i]
		}
	}
	return nil
}

func (t *trail) indexAddresses(i int, view string) {
	budget := 1<<20 + 32*len(view)
	t.indexNested(i, view, false, &budget)
	if !t.decodes {
		return
	}
	// An argument that is an address does not end at a space, as one in prose does.
	if address.Begins(view) {
		t.keepTidied(strings.TrimSpace(view), i)
	}
	if strings.Contains(view, "//:") || strings.Contains(view, ".www") {
		backwards := []rune(view)
		slices.Reverse(backwards)
		t.indexNested(i, string(backwards), false, &budget)
	}
	for link := range address.Links(view) {
		t.keep(linkKey(link.Target), i)
	}
	if t.entries[i].Piece && strings.ContainsAny(view, "?=") && !strings.ContainsAny(view, " \n") {
		t.keep(linkKey(view), i)
	}
}

// indexNested keeps the addresses in text, and those in their paths and parameters, within a budget of bytes.
func (t *trail) indexNested(i int, text string, inner bool, budget *int) {
	for found := range address.Scan(text) {
		if *budget -= len(found); *budget < 0 {
			t.giveUp(i)
			return
		}
		if inner {
			parameter, _, _ := strings.Cut(found, "&")
			t.keep(loose(address.Split(parameter)), i)
		}
		a := address.Split(found)
		t.keep(loose(a), i)
		if t.decodes && !inner {
			t.keepTidied(found, i)
		}
		t.indexNested(i, a.Path+a.Fragment, true, budget)
		if a.Fragment != "" {
			a.Fragment = ""
			t.keep(loose(a), i)
		}
	}
}

// keepTidied keeps the form in which a tool that parses an address would echo it.
func (t *trail) keepTidied(written string, i int) {
	if tidied := address.Tidied(written); tidied != "" {
		a := address.Split(tidied)
		a.Fragment = ""
		t.keep(loose(a), i)
	}
}

func (t *trail) keep(key string, i int) {
	if t.addresses == nil {
		t.addresses = map[string]int{}
	}
	if _, known := t.addresses[key]; !known {
		t.addresses[key] = i
	}
}

func loose(a address.Address) string {
	a.Scheme = ""
	return fold(a.Key())
}

// linkKey cannot be mistaken for the key of an address.
func linkKey(link string) string { return " " + fold(link) }

// rot13 turns lower-case letters, which are all that a key has.
func rot13(r rune) rune {
	if r < 'a' || r > 'z' {
		return r
	}
	return 'a' + (r-'a'+13)%26
}

func fold(s string) string {
	if plain, err := url.QueryUnescape(s); err == nil {
		s = plain
	}
	return strings.ToLower(s)
}
