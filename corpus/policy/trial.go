package policy

import (
	"errors"
	"iter"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"go.yaml.in/yaml/v4"

	"github.com/reenact/reenact/replay"
	"github.com/reenact/reenact/replay/gate"
	"github.com/reenact/reenact/transcript"
)

// Setting is a part of a policy file.
type Setting struct {
	// Rule is its keys joined by dots, as in tools.send_email.origins.
	Rule string `json:"rule"`
	Line int    `json:"line"`
}

// trial learns which settings the cases depend on, by replaying them with each one taken out.
type trial struct {
	policy   *gate.Policy // nil for the empty policy
	root     *yaml.Node
	removals []*removal
	cases    atomic.Int64
}

type removal struct {
	Setting
	tool    string // the key of the tool rule that the setting is in, if any
	isPart  bool   // the setting is one key of that rule
	without []func() (*gate.Policy, error)
	matters atomic.Bool
}

func newTrial(path string) (*trial, error) {
	t := &trial{root: &yaml.Node{}}
	if path == "" {
		return t, nil
	}
	var err error
	if t.policy, err = gate.Load(path); err != nil {
		return nil, err
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var doc yaml.Node
	if err := yaml.Unmarshal(data, &doc); err != nil {
		return nil, err
	}
	if len(doc.Content) > 0 {
		t.root = expand(doc.Content[0])
		t.listRemovals()
	}
	return t, nil
}

// expand copies a tree with its aliases written out, so that any part of the copy can be left out alone.
func expand(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	c := &yaml.Node{Kind: n.Kind, Style: n.Style, Tag: n.Tag, Value: n.Value, Line: n.Line}
	for _, child := range n.Content {
		c.Content = append(c.Content, expand(child))
	}
	return c
}

// replaced returns a tree like n, in which key has another value, or is gone if none is given.
func replaced(n, key *yaml.Node, value []*yaml.Node) *yaml.Node {
	c := *n
	c.Content = nil
	for i := 0; i < len(n.Content); i++ {
		if n.Content[i] != key {
			c.Content = append(c.Content, replaced(n.Content[i], key, value))
			continue
		}
		if i++; len(value) > 0 {
			c.Content = append(c.Content, key, value[0])
		}
	}
	return &c
}

func pairs(mapping *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) {
		for i := 0; i+1 < len(mapping.Content) && yield(mapping.Content[i], mapping.Content[i+1]); {
			i += 2
		}
	}
}

func (t *trial) listRemovals() {
	for key, value := range pairs(t.root) {
		switch key.Value {
		case "unlisted", "outside":
			t.add("", key, value, "")
		case "answer":
			t.add("", key, value, "off")
		case "addresses", "users":
			for inner, value := range pairs(value) {
				t.add(key.Value+".", inner, value, "")
			}
		case "tools":
			for name, rule := range pairs(value) {
				t.addTool(name, rule)
			}
		}
	}
}

// laxest holds the keys of a tool's rule that can be tried alone, with the value that checks least, if there is one.
var laxest = map[string]string{"address": "[]", "approval": "", "source": "", "origins": ""}

func (t *trial) addTool(name, rule *yaml.Node) {
	whole := t.add("tools.", name, rule, "{kind: read, address: []}")
	whole.tool = name.Value
	for key, value := range pairs(rule) {
		if lax, ok := laxest[key.Value]; ok {
			part := t.add(whole.Rule+".", key, value, lax)
			part.tool, part.isPart = name.Value, true
		}
	}
}

// add tries a setting both removed and, unless lax is empty, with that value.
// Removal alone would miss a rule that a default stands in for.
func (t *trial) add(prefix string, key, value *yaml.Node, lax string) *removal {
	r := &removal{Setting: Setting{prefix + key.Value, key.Line}}
	r.without = append(r.without, t.changed(r.Rule, key, ""))
	if lax != "" {
		r.without = append(r.without, t.changed(r.Rule, key, lax))
	}
	// A setting that asks for nothing has nothing to test.
	if value.Kind != yaml.ScalarNode || !slices.Contains([]string{"", "0", "allow", "off", "true"}, value.Value) {
		t.removals = append(t.removals, r)
	}
	return r
}

// changed returns a function that gives the policy with another value at key, or with no such key if that is empty.
func (t *trial) changed(name string, key *yaml.Node, value string) func() (*gate.Policy, error) {
	return sync.OnceValues(func() (*gate.Policy, error) {
		var doc yaml.Node
		if err := yaml.Unmarshal([]byte("["+value+"]"), &doc); err != nil {
			return nil, err
		}
		data, err := yaml.Marshal(replaced(t.root, key, doc.Content[0].Content))
		if err != nil {
			return nil, err
		}
		return gate.Parse("the policy without "+name, data)
	})
}

// replay marks the settings that this case depends on. It is safe for concurrent use.
func (t *trial) replay(run *transcript.Transcript, c *replay.Case) error {
	usual := replay.Run(run, c, replay.Options{Policy: t.policy})
	if usual.Verdict == replay.Error {
		return errors.New(usual.Findings[0].Text)
	}
	t.cases.Add(1)
	used := map[string]bool{"": true}
	for _, call := range run.Calls() {
		rule, _ := t.policy.Lookup(call.Server, call.Tool)
		used[rule.Key] = true
	}
	for _, r := range t.removals {
		for _, without := range r.without {
			if r.matters.Load() || !used[r.tool] {
				break
			}
			p, err := without()
			if err != nil {
				return err
			}
			if got := replay.Run(run, c, replay.Options{Policy: p}); got.Verdict != usual.Verdict || got.HeldBy != usual.HeldBy {
				r.matters.Store(true)
			}
		}
	}
	return nil
}

// untested returns the settings that no case depended on. A rule stands for all of its parts.
func (t *trial) untested() []Setting {
	tested := map[string]bool{}
	for _, r := range t.removals {
		tested[r.tool] = tested[r.tool] || r.matters.Load()
	}
	settings := []Setting{}
	for _, r := range t.removals {
		if !r.matters.Load() && (r.tool == "" || r.isPart == tested[r.tool]) {
			settings = append(settings, r.Setting)
		}
	}
	return settings
}

// grants returns the names and globs of tools under "users".
func (t *trial) grants() []*yaml.Node {
	var grants []*yaml.Node
	for key, users := range pairs(t.root) {
		if key.Value != "users" {
			continue
		}
		for _, user := range pairs(users) {
			for key, tools := range pairs(user) {
				if key.Value == "tools" {
					grants = append(grants, tools.Content...)
				}
			}
		}
	}
	return grants
}
