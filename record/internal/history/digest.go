package history

import (
	"encoding/json"
	"hash/maphash"
	"math"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/reenact/reenact/transcript"
)

// digest stands for some content. The seed is secret and never stored,
// so outside text cannot be made to collide with anything.
type digest uint64

var seed = maphash.MakeSeed()

func hash(s string) digest { return digest(maphash.String(seed, s)) }

func mix(parts ...digest) digest {
	var d digest
	for _, p := range parts {
		d = digest(maphash.Comparable(seed, [2]digest{d, p}))
	}
	return d
}

// eventDigest hashes a message as the client spelled it, less its reasoning.
func eventDigest(e *transcript.Event) digest {
	d := mix(hash(string(e.Type)), hash(strings.TrimSpace(e.Text)))
	if e.IsError {
		d = mix(d)
	}
	for _, b := range e.Blobs {
		d = mix(d, hash(b.URL), digest(maphash.Bytes(seed, b.Data)))
	}
	for _, c := range e.Calls() {
		d = mix(d, hash(c.Tool), hash(c.Args))
	}
	return d
}

// promptDigest leaves out the billing line that Claude Code changes in every request.
func promptDigest(text string) digest {
	if strings.HasPrefix(text, "x-anthropic-billing-header:") {
		_, text, _ = strings.Cut(text, "\n")
	}
	return hash(text)
}

// textDigest hashes a model's text without its white space, which clients trim and rejoin.
func textDigest(text string) digest { return hash(squeeze(text)) }

func squeeze(text string) string {
	kept := make([]byte, 0, len(text))
	for i := range len(text) {
		if text[i] > ' ' {
			kept = append(kept, text[i])
		}
	}
	return string(kept)
}

func callDigest(c transcript.Call) digest { return mix(hash(c.Tool), argsDigest(c.Args)) }

// argsDigest hashes arguments as a value: key order, white space, escapes,
// the spelling of numbers and members that are null make no difference.
func argsDigest(args string) digest {
	args = strings.TrimSpace(args)
	if args == "" || args == "null" {
		args = "{}"
	}
	if !json.Valid([]byte(args)) {
		return hash(args)
	}
	return valueDigest(gjson.Parse(args), 0)
}

// maxValueDepth bounds recursion over arguments, each level of which reads its text again.
const maxValueDepth = 16

func valueDigest(v gjson.Result, depth int) digest {
	d := digest(v.Type)
	switch {
	case v.Type == gjson.String:
		return mix(d, hash(v.Str))
	case v.Type == gjson.Number:
		return mix(d, digest(math.Float64bits(v.Num)))
	case v.Type != gjson.JSON:
		return mix(d)
	case depth == maxValueDepth:
		return textDigest(v.Raw)
	case v.IsArray():
		for _, item := range v.ForEach {
			d = mix(d, valueDigest(item, depth+1))
		}
		return mix(d)
	}
	for key, member := range v.ForEach {
		if member.Type != gjson.Null {
			d += mix(hash(key.Str), valueDigest(member, depth+1))
		}
	}
	return d
}
