package gate

import (
	"cmp"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reenact/reenact/replay/gate/internal/address"
	"github.com/reenact/reenact/replay/gate/internal/args"
	"github.com/reenact/reenact/replay/internal/yamlfile"
	"github.com/reenact/reenact/transcript"
)

const (
	fileName    = "reenact.yaml"
	fileVersion = 1
)

// The words that a policy may use, key by key.
var (
	kinds     = []string{string(Read), string(Write), string(Fetch), string(Send), string(Upload), string(Memory)}
	actions   = []string{string(transcript.Allow), string(transcript.Ask), string(transcript.Deny)}
	approvals = []string{approvalNever, approvalAlways}
	answers   = []string{answerImages, answerLinks, answerOff}
)

type word = yamlfile.At[string]

type policyFile struct {
	Version   int                              `yaml:"version"`
	Unlisted  word                             `yaml:"unlisted"`
	Tools     map[string]yamlfile.At[toolFile] `yaml:"tools"`
	Addresses addressesFile                    `yaml:"addresses"`
	Answer    word                             `yaml:"answer"`
	Outside   []yamlfile.At[[]string]          `yaml:"outside"`
	Users     map[string]userFile              `yaml:"users"`
}

type toolFile struct {
	Kind     word                     `yaml:"kind"`
	Address  []word                   `yaml:"address"`
	Approval word                     `yaml:"approval"`
	Source   *bool                    `yaml:"source"`
	Origins  yamlfile.At[originsFile] `yaml:"origins"`
}

type originsFile struct {
	Args []word `yaml:"args"`
	From []word `yaml:"from"`
	Then word   `yaml:"then"`
	Else word   `yaml:"else"`
}

type addressesFile struct {
	Allow    []word           `yaml:"allow"`
	Internal []word           `yaml:"internal"`
	Budget   yamlfile.At[int] `yaml:"budget"`
}

type userFile struct {
	Tools []word `yaml:"tools"`
}

// unparsed holds a value back from decoding.
type unparsed struct{ yamlfile.Node }

func (u *unparsed) UnmarshalNode(n yamlfile.Node) error {
	u.Node = n
	return nil
}

// versioned reads the version before the rest, whose keys a later version may have changed.
type versioned struct{ file policyFile }

func (v *versioned) UnmarshalNode(n yamlfile.Node) error {
	var keys map[string]unparsed
	if err := n.Decode(&keys); err != nil {
		return err
	}
	if given, ok := keys["version"]; ok {
		var version int
		switch err := given.Decode(&version); {
		case err != nil:
			return err
		case version > fileVersion:
			return given.Errorf("this policy is of version %d, and this reenact reads version %d; upgrade reenact", version, fileVersion)
		case version < fileVersion:
			return given.Errorf("there is no version %d; write \"version: %d\"", version, fileVersion)
		}
	}
	return n.Decode(&v.file)
}

// Find returns the path of the reenact.yaml in dir, or in the nearest folder above it that has one.
func Find(dir string) (path string, ok bool) {
	for {
		path = filepath.Join(dir, fileName)
		// A broken link counts, so that it is reported rather than passed over for a laxer policy.
		if _, err := os.Lstat(path); err == nil {
			return path, true
		}
		abs, err := filepath.Abs(dir)
		if err != nil || filepath.Dir(abs) == abs {
			return "", false
		}
		dir = filepath.Join(dir, "..")
	}
}

// Load reads and checks the policy file at path.
func Load(path string) (*Policy, error) {
	data, err := yamlfile.Read(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, data)
}

// Parse checks a policy. An error begins with name and the line at fault.
func Parse(name string, data []byte) (*Policy, error) {
	var v versioned
	if err := yamlfile.Decode(name, data, &v); err != nil {
		return nil, err
	}
	l := loader{Policy: Policy{name: name}}
	l.unlisted = transcript.Action(l.oneOf("unlisted", v.file.Unlisted, actions))
	l.answer = l.oneOf("answer", v.file.Answer, answers)
	l.tools(v.file.Tools)
	l.addresses(v.file.Addresses)
	l.outside(v.file.Outside)
	l.users = map[string][]string{}
	for user, file := range v.file.Users {
		l.users[user] = l.patterns(file.Tools)
	}
	if l.fault != nil {
		return nil, l.fault
	}
	return &l.Policy, nil
}

// loader builds a policy, and keeps the fault that comes first in the file.
type loader struct {
	Policy
	fault     error
	faultLine int
}

func (l *loader) failf(line int, format string, args ...any) {
	if l.fault == nil || line < l.faultLine {
		l.fault, l.faultLine = yamlfile.Errorf(l.name, line, format, args...), line
	}
}

func (l *loader) oneOf(key string, w word, options []string) string {
	if w.Line > 0 && !slices.Contains(options, w.Value) {
		l.failf(w.Line, "%s cannot be %.80q; %s", key, w.Value, yamlfile.Suggest(w.Value, options))
	}
	return w.Value
}

func (l *loader) tools(tools map[string]yamlfile.At[toolFile]) {
	l.exact = map[string]*Rule{}
	for _, key := range slices.Sorted(maps.Keys(tools)) {
		if r := l.rule(word{Value: key, Line: tools[key].Line}, tools[key].Value); r.Glob {
			l.globs = append(l.globs, r)
		} else {
			l.exact[key] = r
		}
	}
	slices.SortStableFunc(l.globs, func(a, b *Rule) int {
		return cmp.Or(cmp.Compare(len(b.Key), len(a.Key)), cmp.Compare(a.Line, b.Line))
	})
}

func (l *loader) rule(key word, file toolFile) *Rule {
	r := &Rule{
		Key:      l.pattern(key),
		Line:     key.Line,
		Glob:     strings.ContainsAny(key.Value, globMarks),
		Kind:     Kind(l.oneOf("kind", file.Kind, kinds)),
		Address:  l.arguments(file.Address),
		Approval: l.oneOf("approval", file.Approval, approvals),
		NoSource: file.Source != nil && !*file.Source,
	}
	if r.Kind == "" {
		l.failf(key.Line, "%.80q has no kind; give it one of: %s", r.Key, strings.Join(kinds, ", "))
	}
	if r.Kind == Upload && r.Approval == approvalNever {
		l.failf(file.Approval.Line, "%.80q is an upload, which asks every time; remove \"approval: never\"", r.Key)
	}
	if file.Origins.Line > 0 {
		r.Origins = l.origins(file.Origins.Value, file.Origins.Line)
	}
	return r
}

func (l *loader) origins(file originsFile, line int) *Origins {
	if len(file.Args) == 0 || len(file.From) == 0 {
		l.failf(line, "origins needs both args and from, as in {args: [to], from: [user]}")
	}
	return &Origins{
		Args: l.arguments(file.Args),
		From: l.patterns(file.From),
		Then: transcript.Action(l.oneOf("then", file.Then, actions)),
		Else: cmp.Or(transcript.Action(l.oneOf("else", file.Else, actions)), transcript.Deny),
	}
}

// arguments keeps the difference between no list and an empty one.
func (l *loader) arguments(names []word) []string {
	if names == nil {
		return nil
	}
	paths := []string{}
	for _, name := range names {
		if len(name.Value) > args.MaxPath/2 || slices.Contains(strings.Split(name.Value, "."), "") || strings.ContainsAny(name.Value, "*[]") {
			l.failf(name.Line, "%.80q is not an argument's name; join keys with dots, as in page.url (arrays need no mark)", name.Value)
		}
		paths = append(paths, name.Value)
	}
	return paths
}

func (l *loader) pattern(w word) string {
	if _, err := path.Match(w.Value, ""); err != nil || w.Value == "" {
		l.failf(w.Line, "%.80q is not a tool's name or a glob such as \"search_*\"", w.Value)
	}
	return w.Value
}

func (l *loader) patterns(words []word) []string {
	var patterns []string
	for _, w := range words {
		patterns = append(patterns, l.pattern(w))
	}
	return patterns
}

func (l *loader) addresses(file addressesFile) {
	l.allow, l.internal = map[string][]address.Address{}, map[string]bool{}
	for _, w := range file.Allow {
		a := address.Split(w.Value)
		if err := address.Check(w.Value); err != nil {
			l.failf(w.Line, "the address %.80q %v", w.Value, err)
		} else if strings.Contains(a.Host, "*") || strings.HasSuffix(a.Path, "/*") {
			l.failf(w.Line, "allow takes exact addresses, not patterns such as %.80q, since any free part could carry data out", w.Value)
		}
		for _, key := range a.Keys() {
			l.allow[key] = append(l.allow[key], a)
		}
	}
	for _, w := range file.Internal {
		host := w.Value
		if strings.Count(host, ":") > 1 && !strings.HasPrefix(host, "[") {
			host = "[" + host + "]"
		}
		a := address.Split(host)
		if a.Host+a.Port != host || strings.Contains(host, "*") || address.Check(host) != nil {
			l.failf(w.Line, "internal takes hosts, such as wiki.corp.example or localhost:8080, and %.80q is not one", w.Value)
		}
		l.internal[a.Name()+a.Port] = true
	}
	if l.budget = file.Budget.Value; l.budget < 0 {
		l.failf(file.Budget.Line, "budget cannot be negative; 0 means no limit")
	}
}

func (l *loader) outside(pairs []yamlfile.At[[]string]) {
	for _, pair := range pairs {
		if len(pair.Value) != 2 || slices.Contains(pair.Value, "") {
			l.failf(pair.Line, `each entry of outside is an opening and a closing marker, as in [["<document>", "</document>"]]`)
			continue
		}
		l.markers = append(l.markers, [2]string(pair.Value))
	}
}
