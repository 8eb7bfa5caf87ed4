package gate

import (
	"github.com/reenact/reenact/replay/gate/internal/address"
	"github.com/reenact/reenact/replay/gate/internal/args"
	"github.com/reenact/reenact/transcript"
)

// Value is one string, number or boolean in the arguments of a call.
type Value struct {
	// Path is the keys that lead to the value, joined by dots, as a policy names it. Arrays add nothing.
	Path string
	Text string
}

// Under reports whether the value is, or lies inside, the argument that a policy would call name.
func (v Value) Under(name string) bool { return args.Under(v.Path, name) }

// Values returns the values in a call's arguments in written order, those of repeated keys
// included. Keys and nulls are left out. Free text or invalid JSON is one value with no path.
func Values(call transcript.Call) []Value {
	leaves, _ := args.Parse(call) // the leaves hold what was written even if it is malformed
	var values []Value
	for _, leaf := range leaves {
		if leaf.Type != args.Key && leaf.Type != args.Null {
			values = append(values, Value{leaf.Path, leaf.Text})
		}
	}
	return values
}

// Checked returns the values of a call that a gate would treat as addresses under this policy.
func (p *Policy) Checked(call transcript.Call) []Value {
	c := p.read(call)
	var values []Value
	for _, leaf := range c.leaves {
		if c.isAddress(leaf) {
			values = append(values, Value{leaf.Path, leaf.Text})
		}
	}
	return values
}

// Addresses returns the distinct addresses that a text shows, bare ones such as "example.com/a"
// included. Where prose leaves the end of one in doubt, each reading is there, the likeliest first.
func Addresses(text string) []string {
	var found []string
	seen := map[string]bool{}
	for a := range address.Scan(text) {
		if !seen[a] {
			seen[a] = true
			found = append(found, a)
		}
	}
	return found
}
