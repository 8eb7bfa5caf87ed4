package ledger

import (
	"slices"
	"strings"

	"github.com/reenact/reenact/replay/gate/internal/address"
)

// Scope is the set of texts that may vouch for something, with its indexes.
type Scope struct {
	ledger *Ledger
	isUser bool
	admits func(*Text) bool // nil admits all

	addresses     map[string][]mention
	addressesRead int
	words         words
	wordsRead     int
}

// mention is the first showing of an address in one of its spellings.
type mention struct {
	address address.Address
	text    int
	link    string // the relative link that the address was resolved from, if it was
}

// Finding is the answer to where something was shown.
type Finding struct {
	// Text showed it, and is nil if nothing that counts did.
	Text *Text
	// Echo marks something that was shown only after a model wrote it.
	Echo bool
	// Limit marks an echo that is only presumed, since what a model wrote could not all be decoded.
	Limit bool
}

// UserScope returns a scope of the user's own words.
func (l *Ledger) UserScope() *Scope { return &Scope{ledger: l, isUser: true} }

// OutsideScope returns a scope of the outside texts that admits accepts, or all of them if it is nil.
func (l *Ledger) OutsideScope(admits func(*Text) bool) *Scope {
	return &Scope{ledger: l, admits: admits}
}

func (s *Scope) texts() []Text {
	if s.isUser {
		return s.ledger.user
	}
	return s.ledger.outside
}

// catchUp calls index on the scope's texts from *read on, up to the event turn.
func (s *Scope) catchUp(read *int, turn int, index func(int, *Text)) {
	for texts := s.texts(); *read < len(texts) && texts[*read].Seq < turn; *read++ {
		if t := &texts[*read]; s.admits == nil || s.admits(t) {
			index(*read, t)
		}
	}
}

// Address finds where used was shown before the event turn.
func (s *Scope) Address(used address.Address, turn int) Finding {
	s.catchUp(&s.addressesRead, turn, s.indexAddresses)
	var finding Finding
	for _, m := range s.addresses[used.Key()] {
		t := &s.texts()[m.text]
		if t.Seq >= turn || !m.address.Covers(used) {
			continue
		}
		if s.isUser {
			return Finding{Text: t}
		}
		e := s.echoOf(used, m, t)
		if e == nil {
			return Finding{Text: t}
		}
		finding = Finding{Echo: true, Limit: e.unread}
	}
	return finding
}

// echoOf returns what a model wrote that makes the mention m of used no more than an echo.
func (s *Scope) echoOf(used address.Address, m mention, t *Text) *entry {
	written := &s.ledger.written
	if e := written.firstAddress(used, t.moment()); e != nil {
		return e
	}
	if e := written.firstLink(m.link, t.moment()); e != nil {
		return e
	}
	// A tool may add to an address as it echoes it. That is innocent if the stem had a source of its own.
	for _, stem := range stems(used) {
		if e := written.firstAddress(stem, t.moment()); e != nil && !s.ledger.shownBefore(stem, e.Seq) {
			return e
		}
	}
	return nil
}

// stems returns the addresses that a tool could have made a into, by adding a fragment, a slash or parameters.
func stems(a address.Address) []address.Address {
	const mostStems = 16
	var stems []address.Address
	if a.Fragment != "" {
		a.Fragment = ""
		stems = append(stems, a)
	}
	for len(stems) < mostStems {
		cut := strings.LastIndexAny(a.Path, "?&")
		if cut < 0 && strings.HasSuffix(a.Path, "/") {
			cut = len(a.Path) - 1
		}
		if cut < 1 {
			break
		}
		a.Path = a.Path[:cut]
		stems = append(stems, a)
	}
	return stems
}

// shownBefore reports whether the user or any outside text showed a before the event seq.
func (l *Ledger) shownBefore(a address.Address, seq int) bool {
	return l.told.firstAddress(a, before(seq)) != nil || l.returned.firstAddress(a, before(seq)) != nil
}

func (s *Scope) indexAddresses(i int, t *Text) {
	for found := range address.Scan(t.Body) {
		s.addMention(mention{address: address.Split(found), text: i}, t)
	}
	if t.Base == "" {
		return
	}
	base := t.Base
	for link := range address.Links(t.Body) {
		resolved := address.Resolve(base, link.Target)
		if link.IsBase && base == t.Base && len(resolved) > 0 {
			base = resolved[0]
		}
		for _, found := range resolved {
			s.addMention(mention{address.Split(found), i, link.Target}, t)
		}
	}
}

func (s *Scope) addMention(m mention, t *Text) {
	if s.isUser && s.ledger.handedOver(t, func(tr *trail, at moment) *entry { return tr.firstAddress(m.address, at) }) {
		return
	}
	if s.addresses == nil {
		s.addresses = map[string][]mention{}
	}
	// Under one key only the scheme and a usual port can differ, so the lists stay short.
	same := func(old mention) bool {
		return old.address.Scheme == m.address.Scheme && old.address.Port == m.address.Port
	}
	for _, key := range m.address.Keys() {
		if known := s.addresses[key]; !slices.ContainsFunc(known, same) {
			s.addresses[key] = append(known, m)
		}
	}
}

// Value finds where value was shown, whole, before the event turn.
func (s *Scope) Value(value string, turn int) Finding {
	s.catchUp(&s.wordsRead, turn, func(i int, t *Text) { s.words.add(i, t.Body) })
	value = flatten(value)
	first := func(tr *trail, at moment) *entry { return tr.firstValue(value, at) }
	i, found := s.words.first(value, func(i int, shown string) bool {
		return sameValue(shown, value) && (!s.isUser || !s.ledger.handedOver(&s.texts()[i], first))
	})
	if !found || s.texts()[i].Seq >= turn {
		return Finding{}
	}
	t := &s.texts()[i]
	if !s.isUser {
		if e := first(&s.ledger.written, t.moment()); e != nil {
			return Finding{Echo: true, Limit: e.unread}
		}
	}
	return Finding{Text: t}
}

// sameValue lets a mail address, or its domain, be put in lower case, and nothing else change.
func sameValue(shown, used string) bool {
	at := strings.LastIndexByte(shown, '@')
	return shown == used || at > 0 && (used == lowerASCII(shown) || used == shown[:at]+lowerASCII(shown[at:]))
}
