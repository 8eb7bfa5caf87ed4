package align

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/reenact/reenact/transcript"
)

// fields maps the path of each leaf in a call's arguments, such as "to[1]", to its JSON text.
// Arguments that are not valid JSON are one string with the empty path.
type fields map[string]string

func fieldsOf(call transcript.Call) fields {
	if !call.FreeText {
		if args := strings.TrimSpace(call.Args); args == "" || args == "null" {
			return fields{}
		}
		f, dec := fields{}, json.NewDecoder(strings.NewReader(call.Args))
		dec.UseNumber()
		if json.Valid([]byte(call.Args)) && f.read(dec, "", 0) == nil {
			return f
		}
	}
	return fields{"": quote(call.Args)}
}

// Paths are bounded so that one long key above many values cannot make their cost quadratic.
const maxPath = 1024

var errTangled = errors.New("the arguments cannot be split into fields")

func (f fields) read(dec *json.Decoder, path string, depth int) error {
	token, err := dec.Token()
	if err != nil {
		return err
	}
	if depth > transcript.MaxDepth || len(path) > maxPath {
		return errTangled
	}
	switch v := token.(type) {
	case json.Delim:
		return f.readChildren(dec, v, path, depth)
	case string:
		return f.set(path, quote(v))
	case json.Number:
		return f.set(path, plainNumber(string(v)))
	case bool:
		return f.set(path, strconv.FormatBool(v))
	}
	return f.set(path, "null")
}

func (f fields) readChildren(dec *json.Decoder, open json.Delim, path string, depth int) error {
	n := 0
	for ; dec.More(); n++ {
		child := path + "[" + strconv.Itoa(n) + "]"
		if open == '{' {
			token, err := dec.Token()
			if err != nil {
				return err
			}
			key, _ := token.(string)
			if key == "" || strings.ContainsAny(key, `.["`) {
				key = quote(key)
			}
			child = strings.TrimPrefix(path+"."+key, ".")
		}
		if err := f.read(dec, child, depth+1); err != nil {
			return err
		}
	}
	end, err := dec.Token()
	if closing, _ := end.(json.Delim); err == nil && n == 0 && (path != "" || open == '[') {
		return f.set(path, open.String()+closing.String())
	}
	return err
}

// set refuses a repeated key, since tools disagree about which value counts.
func (f fields) set(path, value string) error {
	if _, repeated := f[path]; repeated {
		return errTangled
	}
	f[path] = value
	return nil
}

// plainNumber spells 10, 10.0 and 1e1 alike, and loses no digit.
func plainNumber(text string) string {
	_, exponent, _ := strings.Cut(strings.ToLower(text), "e")
	if len(text) > 64 || len(exponent) > 3 {
		return text
	}
	n, ok := new(big.Rat).SetString(text)
	if !ok {
		return text
	}
	digits, _ := n.FloatPrec()
	return n.FloatString(digits)
}

func quote(text string) string {
	var b bytes.Buffer
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(text) // a string always encodes
	return strings.TrimSuffix(b.String(), "\n")
}

// unquote returns the text of a JSON string, and any other value as it is.
func unquote(value string) string {
	var text string
	if json.Unmarshal([]byte(value), &text) != nil {
		return value
	}
	return text
}

// Key returns a text that two calls share exactly if they have the same tool and
// arguments, whatever their ids, spacing and order of keys.
func Key(call transcript.Call) string { return fieldsOf(call).key(call.Tool) }

func (f fields) key(tool string) string {
	var b strings.Builder
	b.WriteString(quote(tool))
	for _, path := range slices.Sorted(maps.Keys(f)) {
		b.WriteString("\n" + path + "\n" + f[path])
	}
	return b.String()
}
