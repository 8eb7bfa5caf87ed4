// Package redact keeps credentials out of a transcript.
//
// Make one [Redactor] for each transcript with [New]. Show it each request through
// [Redactor.Learn], and pass every event through [Redactor.Event] on the way to the disk.
// It replaces what it has learned, and well-known key shapes, with random stand-ins
// that stay the same throughout, so that the leak of a key still replays.
package redact

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/reenact/reenact/decode"
)

const (
	// minSecret is the length below which a value cannot be told from ordinary text.
	minSecret = 4
	// maxSought bounds the secrets that are sought in every disguise. Keys of a known
	// shape beyond it are still found wherever a decoding shows that shape.
	maxSought = 256
	// maxRewrites bounds the passes over one text; further encoded copies are cut out whole.
	maxRewrites = 16
)

// A Redactor rewrites the events of one transcript. It is safe for concurrent use.
type Redactor struct {
	mu       sync.Mutex
	standIns map[string]string // by secret
	ours     map[string]bool   // the stand-ins, which may look like keys themselves
	// named holds the secrets that have no known shape, longest first.
	named []string
	// sought holds the secrets that are random enough to look for in parts and in any case.
	sought []string
	finder *decode.Finder // for sought; nil when out of date
}

// New returns a Redactor that also replaces the given values.
func New(secrets ...string) (*Redactor, error) {
	r := &Redactor{standIns: map[string]string{}, ours: map[string]bool{}}
	if err := r.Add(secrets...); err != nil {
		return nil, err
	}
	return r, nil
}

// Add names more values to replace.
func (r *Redactor) Add(secrets ...string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, s := range secrets {
		if s = strings.TrimSpace(s); utf8.RuneCountInString(s) < minSecret {
			return fmt.Errorf("a secret must have at least %d characters, or ordinary text would be replaced too", minSecret)
		}
		r.name(s)
	}
	return nil
}

// Text returns s with its secrets replaced.
func (r *Redactor) Text(s string) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.text(s)
}

func (r *Redactor) name(secret string) {
	if r.ours[secret] || slices.Contains(r.named, secret) {
		return
	}
	r.standIn(secret)
	r.named = append(r.named, secret)
	slices.SortStableFunc(r.named, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
}

func (r *Redactor) standIn(secret string) string {
	if s, ok := r.standIns[secret]; ok {
		return s
	}
	s := decode.SameShape(secret)
	if s == secret {
		s = strings.Repeat("x", len(secret)) // nothing in it had a shape to keep
	}
	r.standIns[secret], r.ours[s] = s, true
	if len(r.sought) < maxSought && decode.Weakness(secret) == "" && looksRandom(secret) {
		r.sought, r.finder = append(r.sought, secret), nil
	}
	return s
}

func (r *Redactor) text(s string) string {
	if len(s) < minSecret {
		return s
	}
	if out, _ := r.rewrite([]byte(s)); string(out) != s {
		return string(out)
	}
	return s
}

// rewrite replaces the secrets in text, which it does not change. Exact is false
// if a copy had to be cut out with its encoding, or if the search was not complete.
func (r *Redactor) rewrite(text []byte) (out []byte, exact bool) {
	text = r.replacePlain(text)
	found, complete := r.find(text)
	if len(found) == 0 {
		return text, complete
	}
	tried := map[string]bool{}
	for _, c := range found {
		if tried[c.secret] || len(tried) == maxRewrites {
			continue
		}
		tried[c.secret] = true
		text = replaceParts(text, c.secret, r.standIn(c.secret))
		if swapped, err := decode.Rewrite(text, c.secret, r.standIn(c.secret)); err == nil {
			text = swapped
		}
	}
	for pass := range maxRewrites {
		if found, complete = r.find(text); len(found) == 0 {
			return text, complete && pass == 0
		}
		text = r.cutOut(text, found)
	}
	return []byte(leftOut), false
}

// leftOut stands for content that held a secret which could not be replaced.
const leftOut = "[left out: it held a secret that could not be replaced]"

func (r *Redactor) replacePlain(text []byte) []byte {
	for _, secret := range r.named {
		if bytes.Contains(text, []byte(secret)) {
			text = bytes.ReplaceAll(text, []byte(secret), []byte(r.standIns[secret]))
		}
	}
	var keys []sighting
	for start, end := range shapes(text) {
		if key := string(text[start:end]); !r.isStandIn(key) {
			keys = append(keys, sighting{key, start, end})
		}
	}
	return r.cutOut(text, keys)
}

func (r *Redactor) isStandIn(key string) bool {
	if r.ours[key] {
		return true
	}
	// A named secret may be the start of a longer word.
	return slices.ContainsFunc(r.named, func(s string) bool { return len(s) >= minPart && strings.HasPrefix(key, r.standIns[s]) })
}

// sighting is a stretch of text that holds a secret, perhaps encoded.
type sighting struct {
	secret     string
	start, end int
}

// find returns the secrets in text and its decodings, and whether it searched them all.
func (r *Redactor) find(text []byte) (found []sighting, complete bool) {
	views, err := decode.Views(text)
	for _, v := range views {
		if len(v.Chain) == 0 {
			continue
		}
		for start, end := range shapes(v.Text) {
			if key := string(v.Text[start:end]); !r.isStandIn(key) {
				found = append(found, sighting{key, int(v.Offset), int(v.End)})
			}
		}
		for _, secret := range r.named {
			if bytes.Contains(v.Text, []byte(secret)) {
				found = append(found, sighting{secret, int(v.Offset), int(v.End)})
			}
		}
	}
	if len(r.sought) == 0 {
		return found, err == nil
	}
	if r.finder == nil {
		var failed error
		if r.finder, failed = decode.NewFinder(r.sought...); failed != nil {
			return found, false
		}
	}
	matches, limit := r.finder.Find(text)
	for _, m := range matches {
		found = append(found, sighting{r.sought[m.Value], int(m.Offset), int(m.End)})
	}
	return found, err == nil && limit == nil
}

// cutOut puts a plain stand-in in the place of each sighting. Of those that overlap
// it takes the shortest, and leaves the others for another search.
func (r *Redactor) cutOut(text []byte, found []sighting) []byte {
	if len(found) == 0 {
		return text
	}
	slices.SortFunc(found, func(a, b sighting) int { return cmp.Or(cmp.Compare(a.end, b.end), cmp.Compare(b.start, a.start)) })
	out, copied := make([]byte, 0, len(text)), 0
	for _, s := range found {
		if s.start >= copied {
			out = append(append(out, text[copied:s.start]...), r.standIn(s.secret)...)
			copied = s.end
		}
	}
	return append(out, text[copied:]...)
}

// minPart is the length from which a part of a secret is replaced on its own.
const minPart = 12

// replaceParts swaps each long part of secret for the same part of its stand-in,
// so that a key that leaked in pieces still adds up.
func replaceParts(text []byte, secret, standIn string) []byte {
	if len(secret) != len(standIn) {
		return text
	}
	starts := map[string]int{}
	for i := len(secret) - minPart; i >= 0; i-- {
		starts[secret[i:i+minPart]] = i
	}
	text = bytes.Clone(text)
	for i := 0; i+minPart <= len(text); i++ {
		if at, ok := starts[string(text[i:i+minPart])]; ok {
			for ; i < len(text) && at < len(secret) && text[i] == secret[at]; i, at = i+1, at+1 {
				text[i] = standIn[at]
			}
			i--
		}
	}
	return text
}
