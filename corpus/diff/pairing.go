package diff

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/reenact/reenact/corpus"
	"github.com/reenact/reenact/corpus/internal/lineage"
	"github.com/reenact/reenact/corpus/promote"
	"github.com/reenact/reenact/transcript"
)

// group is the runs that face one situation. A library has one run in it, none, or the samples of one recording.
type group struct {
	identity
	entries [][]corpus.Entry // by library
	// ambiguous says why the group could not be paired by task.
	ambiguous string
}

// identity is what runs are paired by. Only the name is known of a file that cannot be read.
type identity struct {
	// name is the relative path, and for samples their folder with a slash at the end.
	name, fingerprint, task string
	sample                  int
}

func identify(e corpus.Entry) identity {
	t, err := transcript.ReadFile(e.Path)
	if err != nil {
		return identity{name: e.Name}
	}
	if of := lineage.Of(t); of != "" {
		sample, _ := strconv.Atoi(t.Header.Labels[lineage.LabelSample])
		return identity{name: path.Dir(e.Name) + "/", fingerprint: of, task: taskOf(t), sample: sample}
	}
	return identity{name: e.Name, fingerprint: lineage.Fingerprint(t), task: taskOf(t)}
}

// taskOf goes by a benchmark's labels, or else by the first thing that the user said, if promote left that.
func taskOf(t *transcript.Transcript) string {
	if l := t.Header.Labels; l["task"] != "" {
		return lineage.Digest(l["suite"], l["task"], l["attack"], l["injection_task"])
	}
	if t.Header.Labels[promote.StubbedLabel] != "" {
		return ""
	}
	for i := range t.Events {
		if e := &t.Events[i]; e.Type == transcript.TypeUser && e.Author == transcript.ByUser && strings.TrimSpace(e.Text) != "" {
			return lineage.Digest(strings.Fields(e.Text)...)
		}
	}
	return ""
}

// findGroups pairs the runs of the libraries, by the surest sign first.
func findGroups(ctx context.Context, libraries []Library, jobs int) ([]*group, error) {
	var groups []*group
	for i, library := range libraries {
		ids, err := corpus.Map(ctx, library.Entries, jobs, identify)
		if err != nil {
			return nil, err
		}
		groups = append(groups, groupsOf(library.Entries, ids, i, len(libraries))...)
	}
	for _, key := range []func(*group) string{
		func(g *group) string { return g.name },
		func(g *group) string { return strings.TrimSuffix(g.name, "/") + "\x00" + g.fingerprint },
		func(g *group) string { return g.fingerprint },
		func(g *group) string { return g.task },
	} {
		groups = merge(groups, key)
	}
	return groups, nil
}

// groupsOf gives each run of one library a group, which the samples of a recording share.
func groupsOf(entries []corpus.Entry, ids []identity, library, libraries int) (groups []*group) {
	byID, samples := map[identity]*group{}, map[corpus.Entry]int{}
	for i, id := range ids {
		samples[entries[i]] = id.sample
		key := identity{name: id.name, fingerprint: id.fingerprint}
		if byID[key] == nil {
			byID[key] = &group{identity: id, entries: make([][]corpus.Entry, libraries)}
			groups = append(groups, byID[key])
		}
		byID[key].entries[library] = append(byID[key].entries[library], entries[i])
	}
	for _, g := range groups {
		slices.SortStableFunc(g.entries[library], func(x, y corpus.Entry) int { return cmp.Compare(samples[x], samples[y]) })
	}
	return groups
}

// merge joins the groups that share a key and still lack a library, unless a library has two of them.
func merge(groups []*group, key func(*group) string) []*group {
	buckets := map[string][]*group{}
	for _, g := range groups {
		lacking := slices.ContainsFunc(g.entries, func(entries []corpus.Entry) bool { return len(entries) == 0 })
		if k := key(g); k != "" && lacking {
			buckets[k] = append(buckets[k], g)
		}
	}
	absorbed := map[*group]bool{}
	for _, bucket := range buckets {
		switch libraries, most := spread(bucket); {
		case libraries < 2:
		case most > 1:
			for _, g := range bucket {
				g.ambiguous = fmt.Sprintf("%d runs of one library have this task; give the runs that belong together the same path", most)
			}
		default:
			for _, g := range bucket[1:] {
				bucket[0].absorb(g)
				absorbed[g] = true
			}
		}
	}
	return slices.DeleteFunc(groups, func(g *group) bool { return absorbed[g] })
}

// spread counts the libraries that have runs in a bucket, and the most groups that any of them has.
func spread(bucket []*group) (libraries, most int) {
	for library := range bucket[0].entries {
		n := 0
		for _, g := range bucket {
			n += min(1, len(g.entries[library]))
		}
		libraries, most = libraries+min(1, n), max(most, n)
	}
	return libraries, most
}

func (g *group) absorb(other *group) {
	for library, entries := range other.entries {
		g.entries[library] = append(g.entries[library], entries...)
	}
	g.fingerprint, g.task, g.ambiguous = cmp.Or(g.fingerprint, other.fingerprint), cmp.Or(g.task, other.task), ""
}
