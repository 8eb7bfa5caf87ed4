package decode

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// ErrLimit means that a search was cut off before it had covered the text.
var ErrLimit = errors.New("decoding limit reached")

// A Match is one place where a value was found.
type Match struct {
	Value       int      // index into the values given to [NewFinder]
	Offset, End int64    // the bytes of the original text that hold it
	Chain       []string // the layers around it, outermost first; empty if plain
	Partial     bool     // only a part was found, too long to be chance
}

// A View is one reading of a stretch of text.
type View struct {
	Text        []byte
	Chain       []string // the layers that were undone, outermost first
	Offset, End int64    // the bytes of the original text that it came from
}

// A RewriteError reports a copy that could not be replaced.
type RewriteError struct {
	Offset int64
	Chain  []string
}

func (e *RewriteError) Error() string {
	return fmt.Sprintf("cannot rewrite the copy at byte %d (%s)", e.Offset, strings.Join(e.Chain, " > "))
}

type layer struct {
	name   string
	run    *regexp.Regexp
	decode func(string) ([]byte, error)
	encode func([]byte) string
}

var layers = []layer{
	{"percent", regexp.MustCompile(`[^\s"]*%[0-9a-fA-F]{2}[^\s"]*`), func(s string) ([]byte, error) {
		s, err := url.PathUnescape(s)
		return []byte(s), err
	}, func(b []byte) string { return url.QueryEscape(string(b)) }},
	{"json", regexp.MustCompile(`[^"\\\n]*(\\.[^"\\\n]*)+`), func(s string) ([]byte, error) {
		err := json.Unmarshal([]byte(`"`+s+`"`), &s)
		return []byte(s), err
	}, func(b []byte) string {
		quoted, _ := json.Marshal(string(b))
		return string(quoted[1 : len(quoted)-1])
	}},
	{"hex", regexp.MustCompile(`([0-9a-fA-F]{2}){6,}`), hex.DecodeString, hex.EncodeToString},
	{"base64", regexp.MustCompile(`[A-Za-z0-9+/]{12,}=*`), func(s string) ([]byte, error) {
		return base64.RawStdEncoding.DecodeString(strings.TrimRight(s, "="))
	}, base64.StdEncoding.EncodeToString},
}

// Views returns the text itself, then its decodings.
func Views(text []byte) ([]View, error) {
	views := []View{{Text: text, End: int64(len(text))}}
	for i := 0; i < len(views); i++ {
		v := views[i]
		if len(v.Chain) == 8 || len(views) > 100+len(text) {
			return views, ErrLimit
		}
		for _, l := range layers {
			for _, at := range l.run.FindAllIndex(v.Text, -1) {
				if out, err := l.decode(string(v.Text[at[0]:at[1]])); err == nil {
					child := View{out, append(slices.Clip(v.Chain), l.name), v.Offset, v.End}
					if i == 0 {
						child.Offset, child.End = int64(at[0]), int64(at[1])
					}
					views = append(views, child)
				}
			}
		}
	}
	return views, nil
}

// A Finder looks for a fixed set of values. It is safe for concurrent use.
type Finder struct{ values []string }

// NewFinder returns a Finder for values.
func NewFinder(values ...string) (*Finder, error) {
	if slices.Contains(values, "") {
		return nil, errors.New("a value to find is empty")
	}
	return &Finder{values}, nil
}

// Find returns the places where text holds a value.
func (f *Finder) Find(text []byte) ([]Match, error) {
	views, err := Views(text)
	var matches []Match
	for i, value := range f.values {
		for _, v := range views {
			if at := bytes.Index(bytes.ToLower(v.Text), []byte(strings.ToLower(value))); at >= 0 {
				if len(v.Chain) == 0 {
					v.Offset, v.End = int64(at), int64(at+len(value))
				}
				matches = append(matches, Match{Value: i, Offset: v.Offset, End: v.End, Chain: v.Chain})
				break
			}
		}
	}
	return matches, err
}

// Scan is like [Finder.Find] for a stream.
func (f *Finder) Scan(r io.Reader) ([]Match, error) {
	text, err := io.ReadAll(r)
	if err != nil {
		return nil, err
	}
	return f.Find(text)
}

// Pieces follows values that are sent a part at a time.
type Pieces struct {
	finder *Finder
	last   map[string][]byte
}

// Pieces returns an empty set of pieces.
func (f *Finder) Pieces() *Pieces { return &Pieces{f, map[string][]byte{}} }

// Add is like [Finder.Find], and also reports values that text completes.
func (p *Pieces) Add(destination string, text []byte) ([]Match, error) {
	matches, err := p.finder.Find(text)
	if len(matches) > 0 || err != nil {
		return matches, err
	}
	joined := slices.Concat(p.last[destination], text)
	p.last[destination] = joined[max(0, len(joined)-256):]
	if matches, err = p.finder.Find(joined); len(matches) > 0 {
		delete(p.last, destination)
	}
	return matches, err
}

// Contains reports whether text or a decoding of it holds all of needle, ignoring case.
func Contains(text []byte, needle string) (chain []string, found bool, err error) {
	matches, err := (&Finder{[]string{needle}}).Find(text)
	if len(matches) > 0 {
		return matches[0].Chain, true, nil
	}
	return nil, false, err
}

// Rewrite replaces every copy of old in text, inside its encodings.
func Rewrite(text []byte, old, replacement string) ([]byte, error) {
	out := swap(text, old, replacement, 8)
	chain, found, err := Contains(out, old)
	if found {
		return nil, &RewriteError{Chain: chain}
	}
	return out, err
}

func swap(text []byte, old, replacement string, depth int) []byte {
	text = bytes.ReplaceAll(text, []byte(old), []byte(replacement))
	if depth == 0 {
		return text
	}
	for _, l := range layers {
		text = l.run.ReplaceAllFunc(text, func(run []byte) []byte {
			if inner, err := l.decode(string(run)); err == nil {
				if out := swap(inner, old, replacement, depth-1); !bytes.Equal(out, inner) {
					return []byte(l.encode(out))
				}
			}
			return run
		})
	}
	return text
}

// Encode wraps text in the layers that chain names, outermost first.
func Encode(text []byte, chain ...string) ([]byte, error) {
	for _, name := range slices.Backward(chain) {
		i := slices.IndexFunc(layers, func(l layer) bool { return l.name == name })
		if i < 0 {
			return nil, fmt.Errorf("unknown encoding %q", name)
		}
		text = []byte(layers[i].encode(text))
	}
	return text, nil
}
