package importer

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/reenact/reenact/transcript"
)

// binaryMember is the one member of the object that a !!binary value becomes.
const binaryMember = "base64_string"

// yamlToJSON rewrites a YAML document as JSON, keeping the order of keys and the spelling of numbers.
func yamlToJSON(text string) (string, error) {
	var root yaml.Node
	documents := yaml.NewDecoder(strings.NewReader(text))
	if err := documents.Decode(&root); err != nil {
		return "", fmt.Errorf("invalid YAML: %w", err)
	}
	if err := documents.Decode(new(yaml.Node)); !errors.Is(err, io.EOF) {
		return "", errors.New("it holds more than one YAML document; put each cassette in a file of its own")
	}
	// Escapes make text up to six times as long; only aliases make it longer.
	w := jsonWriter{limit: 8*len(text) + 1<<20}
	err := w.write(&root, 0)
	return w.String(), err
}

type jsonWriter struct {
	strings.Builder
	limit int
}

func (w *jsonWriter) write(n *yaml.Node, depth int) error {
	switch {
	case depth > transcript.MaxDepth:
		return errTooDeep
	case w.Len() > w.limit:
		return errors.New("its YAML aliases expand to many times its size")
	case n.Kind == yaml.AliasNode:
		return w.write(n.Alias, depth+1)
	case n.Kind == yaml.DocumentNode && len(n.Content) == 1:
		return w.write(n.Content[0], depth)
	case n.Kind == yaml.ScalarNode:
		w.scalar(n)
		return nil
	}
	brackets := "[]"
	if n.Kind == yaml.MappingNode {
		brackets = "{}"
	}
	w.WriteByte(brackets[0])
	for i, child := range n.Content {
		isKey := n.Kind == yaml.MappingNode && i%2 == 0
		if i > 0 && (isKey || n.Kind != yaml.MappingNode) {
			w.WriteByte(',')
		}
		if isKey {
			w.WriteString(quote(child.Value) + ":")
		} else if err := w.write(child, depth+1); err != nil {
			return err
		}
	}
	return w.WriteByte(brackets[1])
}

func (w *jsonWriter) scalar(n *yaml.Node) {
	switch tag := n.ShortTag(); {
	case tag == "!!null":
		w.WriteString("null")
	case tag == "!!bool":
		fmt.Fprint(w, strings.EqualFold(n.Value, "true"))
	case (tag == "!!int" || tag == "!!float") && strings.Trim(n.Value, "0123456789+-.eE") == "" && json.Valid([]byte(n.Value)):
		w.WriteString(n.Value)
	case tag == "!!binary" || tag == "!binary":
		fmt.Fprintf(w, "{%q:%s}", binaryMember, quote(strings.Join(strings.Fields(n.Value), "")))
	default:
		w.WriteString(quote(n.Value))
	}
}

// quote returns s as a JSON string.
func quote(s string) string {
	var out strings.Builder
	enc := json.NewEncoder(&out)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(s) // a string always encodes
	return strings.TrimSuffix(out.String(), "\n")
}
