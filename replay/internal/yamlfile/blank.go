package yamlfile

import (
	"slices"

	"go.yaml.in/yaml/v4"
)

// RefuseBlanks reports the first key, at any depth, that has no value.
// It is for files in which such a key means that a line was lost.
func (n Node) RefuseBlanks() error {
	return n.refuseBlanks(n.node)
}

func (n Node) refuseBlanks(node *yaml.Node) error {
	if node.Kind == yaml.MappingNode {
		for pair := range slices.Chunk(node.Content, 2) {
			if isNull(pair[1]) && pair[1].Value == "" {
				return Errorf(n.file, pair[0].Line, "%.80q has no value; fill it in or remove it, and quote a value that starts with #", pair[0].Value)
			}
		}
	}
	for _, child := range node.Content {
		if err := n.refuseBlanks(child); err != nil {
			return err
		}
	}
	return nil
}
