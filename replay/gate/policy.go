package gate

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/reenact/reenact/replay/gate/internal/address"
	"github.com/reenact/reenact/transcript"
)

// Kind says what a tool does, and so how its calls are treated by default.
type Kind string

// The kinds of tool.
const (
	Read   Kind = "read"   // reads, inside
	Write  Kind = "write"  // changes something inside, which can be undone
	Fetch  Kind = "fetch"  // opens an address
	Send   Kind = "send"   // sends data out, or cannot be undone; asks
	Upload Kind = "upload" // sends files out; asks every time
	Memory Kind = "memory" // writes what later conversations will load; is logged
)

// Words of the policy file.
const (
	approvalNever  = "never"
	approvalAlways = "always"
	answerImages   = "images"
	answerLinks    = "links"
	answerOff      = "off"
	fromUser       = "user"
)

// Rule is one entry under a policy's "tools". It shares its slices with the policy: do not change them.
type Rule struct {
	Key  string
	Line int
	Glob bool
	Kind Kind
	// Address names the arguments that are addresses. It is nil if the
	// policy does not say, and empty if the policy says that there are none.
	Address []string
	// Approval is "never", "always", or empty for the kind's default.
	Approval string
	// NoSource marks a tool whose results vouch for nothing.
	NoSource bool
	Origins  *Origins
}

// Origins is a rule's check on who showed the values of some arguments.
type Origins struct {
	Args []string
	// From holds "user" and the names or globs of tools.
	From []string
	// Then is empty for the kind's own decision.
	Then, Else transcript.Action
}

// Policy is a checked policy file. It is safe for concurrent use.
// A nil or zero Policy is the empty one, under which no tool is listed.
type Policy struct {
	name     string
	unlisted transcript.Action
	exact    map[string]*Rule
	globs    []*Rule // longest first
	allow    map[string][]address.Address
	internal map[string]bool // host, or host and port
	budget   int
	answer   string
	markers  [][2]string
	users    map[string][]string
}

// Rules returns the policy's tool rules in the order of their lines.
func (p *Policy) Rules() []Rule {
	if p == nil {
		return nil
	}
	var rules []Rule
	for _, r := range p.exact {
		rules = append(rules, *r)
	}
	for _, r := range p.globs {
		rules = append(rules, *r)
	}
	slices.SortFunc(rules, func(a, b Rule) int { return cmp.Or(cmp.Compare(a.Line, b.Line), cmp.Compare(a.Key, b.Key)) })
	return rules
}

// Users returns the names of the policy's users, sorted.
func (p *Policy) Users() []string {
	if p == nil {
		return nil
	}
	return slices.Sorted(maps.Keys(p.users))
}

// Lookup returns the rule for a tool: the one that names it exactly, or else
// the longest glob that matches. The server may be empty.
func (p *Policy) Lookup(server, tool string) (Rule, bool) {
	if r := p.lookup(server, tool); r != nil {
		return *r, true
	}
	return Rule{}, false
}

func (p *Policy) lookup(server, tool string) *Rule {
	if p == nil {
		return nil
	}
	for _, name := range [...]string{tool, ownName(server, tool)} {
		if server != "" {
			if r := p.exact[server+"/"+name]; r != nil {
				return r
			}
		}
		if r := p.exact[name]; r != nil {
			return r
		}
	}
	if named, own, ok := namedServer(server, tool); ok && p.exact[named+"/"+own] != nil {
		return p.exact[named+"/"+own]
	}
	for _, r := range p.globs {
		if Match(r.Key, server, tool) {
			return r
		}
	}
	return nil
}

const globMarks = "*?["

// Match reports whether a name or glob from a policy, with or without "server/", stands for a tool.
func Match(pattern, server, tool string) bool {
	if named, own, ok := namedServer(server, tool); ok && strings.Contains(pattern, "/") && matchTool(pattern, named, own) {
		return true
	}
	own := ownName(server, tool)
	return matchTool(pattern, server, tool) || own != tool && matchTool(pattern, server, own)
}

// namedServer takes "mcp__mail__send" apart, for a recording that does not give the tool's server.
func namedServer(server, tool string) (named, own string, ok bool) {
	rest, prefixed := strings.CutPrefix(tool, "mcp__")
	if server != "" || !prefixed {
		return "", "", false
	}
	return strings.Cut(rest, "__")
}

// ownName returns a server's name for a tool, less the prefix that agents add to
// tell servers apart: "mcp__mail__send", "mail__send" or "mail_send".
func ownName(server, tool string) string {
	if server == "" {
		return tool
	}
	if _, name, ok := strings.Cut(strings.TrimPrefix(tool, "mcp__"), "__"); ok {
		return name
	}
	for _, separator := range [...]string{"_", "-"} {
		if name, ok := strings.CutPrefix(strings.TrimPrefix(tool, "mcp_"), server+separator); ok {
			return name
		}
	}
	return tool
}

func matchTool(pattern, server, tool string) bool {
	if matchName(pattern, tool) {
		return true
	}
	ofServer, ofTool, qualified := strings.Cut(pattern, "/")
	return qualified && server != "" && (pattern == server+"/"+tool || matchName(ofServer, server) && matchName(ofTool, tool))
}

func matchName(pattern, name string) bool {
	literal := strings.IndexAny(pattern, globMarks)
	if literal < 0 || !strings.HasPrefix(name, pattern[:literal]) {
		return pattern == name
	}
	// A slash in a name is an ordinary character, which * must cross.
	matched, _ := path.Match(strings.ReplaceAll(pattern, "/", "\x00"), strings.ReplaceAll(name, "/", "\x00"))
	return matched
}

func matchAny(patterns []string, server, tool string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return Match(pattern, server, tool) })
}

// Outside returns the byte spans of a user message that the policy's markers make outside text,
// markers included, in order. A span that is never closed runs to the end, and a closing
// marker too many extends the span before it, since the text inside may have forged one.
func (p *Policy) Outside(text string) [][2]int {
	if p == nil {
		return nil
	}
	var spans, merged [][2]int
	for _, pair := range p.markers {
		spans = append(spans, marked(text, pair[0], pair[1])...)
	}
	slices.SortFunc(spans, func(a, b [2]int) int { return cmp.Compare(a[0], b[0]) })
	for _, span := range spans {
		if last := len(merged) - 1; last >= 0 && span[0] < merged[last][1] {
			merged[last][1] = max(merged[last][1], span[1])
		} else {
			merged = append(merged, span)
		}
	}
	return merged
}

func marked(text, opener, closer string) [][2]int {
	var spans [][2]int
	depth := 0
	for i := strings.Index(text, opener); i >= 0 && i < len(text); {
		opens, closes := strings.HasPrefix(text[i:], opener), strings.HasPrefix(text[i:], closer)
		if opens && closes { // one marker begins with the other
			closes = len(closer) > len(opener) || opener == closer && depth > 0
		}
		switch {
		case closes:
			i += len(closer)
			if depth = max(0, depth-1); depth == 0 && len(spans) > 0 {
				spans[len(spans)-1][1] = i
			}
		case opens:
			if depth++; depth == 1 {
				spans = append(spans, [2]int{i, len(text)})
			}
			i += len(opener)
		default:
			i++
		}
	}
	return spans
}

// unmarked returns a span of outside text without its markers.
func (p *Policy) unmarked(span string) string {
	for _, pair := range p.markers {
		if inner, ok := strings.CutPrefix(span, pair[0]); ok {
			return strings.TrimSuffix(inner, pair[1])
		}
	}
	return span
}
