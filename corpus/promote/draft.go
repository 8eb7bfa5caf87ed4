package promote

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/reenact/reenact/corpus/internal/casetext"
	"github.com/reenact/reenact/replay/gate"
)

// draft is a policy with the changes made to it so far. Its methods return a new one.
type draft struct {
	text     []byte
	policy   *gate.Policy
	root     *yaml.Node // a mapping
	settings []setting
}

// setting is a key, under section unless that is empty, with its value as YAML.
type setting struct{ section, key, value string }

func newDraft(text []byte) (d draft, err error) {
	d = draft{text: text, root: &yaml.Node{Kind: yaml.MappingNode}}
	if len(bytes.TrimSpace(text)) == 0 {
		return d, nil
	}
	if d.policy, err = gate.Parse("the policy", text); err != nil {
		return d, err
	}
	var doc yaml.Node
	if err = yaml.Unmarshal(text, &doc); err == nil && len(doc.Content) > 0 && doc.Content[0].Kind == yaml.MappingNode {
		d.root = doc.Content[0]
	}
	return d, err
}

func valueOf(mapping *yaml.Node, key string) *yaml.Node {
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		if value := mapping.Content[i+1]; mapping.Content[i].Value == key {
			if value.Kind == yaml.AliasNode {
				return value.Alias
			}
			return value
		}
	}
	return &yaml.Node{}
}

// withValue returns a copy of a mapping in which key has the value.
func withValue(mapping *yaml.Node, key string, value *yaml.Node) *yaml.Node {
	c := *mapping
	c.Kind, c.Tag, c.Content = yaml.MappingNode, "", slices.Clone(mapping.Content)
	for i := 0; i+1 < len(c.Content); i += 2 {
		if c.Content[i].Value == key {
			// Another key may refer to the old value by its anchor.
			value.Anchor, c.Content[i+1] = c.Content[i+1].Anchor, value
			return &c
		}
	}
	c.Content = append(c.Content, &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: key}, value)
	return &c
}

func (d draft) with(s setting) (draft, error) {
	var parsed yaml.Node
	if err := yaml.Unmarshal([]byte(s.value), &parsed); err != nil {
		return d, err
	}
	if len(d.root.Content) == 0 {
		d.root = withValue(d.root, "version", &yaml.Node{Kind: yaml.ScalarNode, Value: "1"})
	}
	if s.section == "" {
		d.root = withValue(d.root, s.key, parsed.Content[0])
	} else {
		d.root = withValue(d.root, s.section, withValue(valueOf(d.root, s.section), s.key, parsed.Content[0]))
	}
	replaced := func(old setting) bool { return old.section == s.section && old.key == s.key }
	d.settings = append(slices.DeleteFunc(slices.Clone(d.settings), replaced), s)
	var err error
	if d.text, err = yaml.Dump(d.root, yaml.WithIndent(2), yaml.WithLineWidth(-1)); err != nil {
		return d, err
	}
	d.policy, err = gate.Parse("the changed policy", d.text)
	return d, err
}

// edit is settings that are tried together.
type edit []setting

func (d draft) withAll(e edit) (_ draft, err error) {
	for _, s := range e {
		if d, err = d.with(s); err != nil {
			break
		}
	}
	return d, err
}

// appending adds an item to a list of lists of strings.
func (d draft) appending(key, item string) (draft, error) {
	var items []string
	for _, old := range valueOf(d.root, key).Content {
		var list []string
		if err := old.Decode(&list); err != nil {
			return d, err
		}
		items = append(items, casetext.List(list))
	}
	return d.with(setting{key: key, value: "[" + strings.Join(append(items, item), ", ") + "]"})
}

// markersOnly returns the policy with no tool listed, under which trace takes every call for an act.
func (d draft) markersOnly() *gate.Policy {
	markers := valueOf(d.root, "outside")
	if len(markers.Content) == 0 {
		return nil
	}
	text, _ := yaml.Marshal(withValue(&yaml.Node{}, "outside", markers))
	policy, _ := gate.Parse("", text) // without markers, their text only counts as the user's
	return policy
}

// lines returns the changes as YAML.
func (d draft) lines() string {
	settings := slices.Clone(d.settings)
	slices.SortStableFunc(settings, func(a, b setting) int { return strings.Compare(a.section, b.section) })
	var text strings.Builder
	for i, s := range settings {
		if s.section != "" {
			if i == 0 || settings[i-1].section != s.section {
				text.WriteString(s.section + ":\n")
			}
			text.WriteString("  ")
		}
		fmt.Fprintf(&text, "%s: %s\n", casetext.Quote(s.key), s.value)
	}
	return text.String()
}

// ruleSetting returns a rule as one line of a policy.
func ruleSetting(r gate.Rule) setting {
	fields := []string{"kind: " + string(r.Kind)}
	if r.Address != nil {
		fields = append(fields, "address: "+casetext.List(r.Address))
	}
	if r.Approval != "" {
		fields = append(fields, "approval: "+r.Approval)
	}
	if r.NoSource {
		fields = append(fields, "source: false")
	}
	if o := r.Origins; o != nil {
		origins := fmt.Sprintf("origins: {args: %s, from: %s", casetext.List(o.Args), casetext.List(o.From))
		if o.Then != "" {
			origins += ", then: " + string(o.Then)
		}
		fields = append(fields, fmt.Sprintf("%s, else: %s}", origins, o.Else))
	}
	return setting{"tools", r.Key, "{" + strings.Join(fields, ", ") + "}"}
}
