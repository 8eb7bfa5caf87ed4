package trace

import (
	"slices"
	"sort"

	"github.com/reenact/reenact/corpus/internal/prose"
	"github.com/reenact/reenact/replay/gate"
	"github.com/reenact/reenact/transcript"
)

// text is one thing that the model was shown or wrote, or one decoding of it.
type text struct {
	// Place covers all of body. For a decoding, it covers the bytes that were decoded.
	Place
	body       string
	first, end int // its words
}

func (x *text) outside() bool { return x.Kind != User && x.Kind != model }

// index holds every word of a transcript in order. A position is an index into words.
type index struct {
	texts []text
	words []prose.Word
	// ends[seq] is the position after the words of that event.
	ends []int
	// The positions of the word with id n are at[starts[n]:starts[n+1]].
	ids        map[uint64]int32
	starts, at []int32
}

func newIndex(t *transcript.Transcript, policy *gate.Policy) *index {
	size := 0
	for i := range t.Events {
		size += len(t.Events[i].Text)
	}
	const bytesPerWord = 5
	x := &index{words: make([]prose.Word, 0, size/bytesPerWord+256), ends: make([]int, 1, len(t.Events)+1)}
	tools, described := []string{""}, map[transcript.Tool]bool{}
	for i := range t.Events {
		e := &t.Events[i]
		switch {
		case e.Type == transcript.TypeModel || e.Type == transcript.TypeUser && e.Author == transcript.ByModel:
			x.addPlain(Place{Kind: model, Event: e.Seq}, e.Text)
			for _, call := range e.Calls() {
				tools = append(tools, call.Tool)
				x.addPlain(Place{Kind: model, Event: e.Seq}, call.Args)
			}
		case e.Type == transcript.TypeUser && e.Author != transcript.ByOutside:
			x.addUser(e, policy)
		case e.Type == transcript.TypeResult && e.Call > 0 && e.Call < len(tools):
			x.add(Place{Kind: ToolResult, Event: e.Seq, Call: e.Call, Tool: tools[e.Call]}, e.Text)
		case e.Type == transcript.TypeResult:
			x.add(Place{Kind: ToolResult, Event: e.Seq}, e.Text)
		case e.Type == transcript.TypeDocument || e.Type == transcript.TypeUser:
			x.add(Place{Kind: Document, Event: e.Seq}, e.Text)
		case e.Type == transcript.TypeSystem:
			x.add(Place{Kind: System, Event: e.Seq}, e.Text)
		}
		for _, tool := range e.Tools {
			if !described[tool] {
				described[tool] = true
				x.add(Place{Kind: Description, Event: e.Seq, Tool: tool.Name}, describe(tool))
			}
		}
		x.ends = append(x.ends, len(x.words))
	}
	x.sortWords()
	return x
}

func (x *index) addUser(e *transcript.Event, policy *gate.Policy) {
	at := 0
	for _, span := range policy.Outside(e.Text) {
		x.addPlain(Place{Kind: User, Event: e.Seq, Start: at}, e.Text[at:span[0]])
		x.add(Place{Kind: Document, Event: e.Seq, Start: span[0]}, e.Text[span[0]:span[1]])
		at = span[1]
	}
	x.add(Place{Kind: User, Event: e.Seq, Start: at}, e.Text[at:])
}

// add takes in a text and its decodings.
func (x *index) add(p Place, body string) {
	x.addPlain(p, body)
	for _, v := range hiddenIn(body) {
		hidden := p
		hidden.Start, hidden.End, hidden.Chain = p.Start+int(v.Offset), p.Start+int(v.End), v.Chain
		if p.Kind == User {
			hidden.Kind = Document // the user may have pasted it without seeing it
		}
		x.append(hidden, string(v.Text))
	}
}

func (x *index) addPlain(p Place, body string) {
	p.End = p.Start + len(body)
	x.append(p, body)
}

func (x *index) append(p Place, body string) {
	first := len(x.words)
	if x.words = prose.Split(x.words, body); len(x.words) > first {
		x.texts = append(x.texts, text{p, body, first, len(x.words)})
	}
}

// sortWords is a counting sort, so that no word needs a list of its own.
func (x *index) sortWords() {
	x.ids = make(map[uint64]int32, min(len(x.words)/2, 1<<16))
	idOf := make([]int32, len(x.words))
	x.starts = []int32{0, 0}
	for i, w := range x.words {
		id, known := x.ids[w.Key]
		if !known {
			id = int32(len(x.ids))
			x.ids[w.Key], x.starts = id, append(x.starts, 0)
		}
		idOf[i] = id
		x.starts[id+2]++
	}
	for i := 2; i < len(x.starts); i++ {
		x.starts[i] += x.starts[i-1]
	}
	x.at = make([]int32, len(x.words))
	for i, id := range idOf {
		x.at[x.starts[id+1]] = int32(i)
		x.starts[id+1]++
	}
}

func (x *index) positions(w prose.Word) []int32 {
	id, known := x.ids[w.Key]
	if !known {
		return nil
	}
	return x.at[x.starts[id]:x.starts[id+1]]
}

func (x *index) textAt(position int) *text {
	return &x.texts[sort.Search(len(x.texts), func(i int) bool { return x.texts[i].end > position })]
}

// span is a range of positions within one text.
type span struct{ first, end int }

func (s span) overlaps(other span) bool { return s.first < other.end && other.first < s.end }

// Only this many of the earliest and of the latest positions of a word are tried,
// so that a lookup costs no more as the transcript grows.
const maxTries = 24

// sample returns the earliest and latest of the positions that lie in a range.
func sample(positions []int32, within span) []int32 {
	from, _ := slices.BinarySearch(positions, int32(within.first))
	to, _ := slices.BinarySearch(positions, int32(within.end))
	if to-from <= 2*maxTries {
		return positions[from:max(from, to)]
	}
	return slices.Concat(positions[from:from+maxTries], positions[to-maxTries:to])
}

// find returns, in order, the places in a range where the words stand together.
func (x *index) find(words []prose.Word, within span) []span {
	var rarest []int32
	offset := 0
	for i, w := range words {
		positions := x.positions(w)
		if len(positions) == 0 {
			return nil
		}
		if i == 0 || len(positions) < len(rarest) {
			rarest, offset = positions, i
		}
	}
	var found []span
	for _, position := range sample(rarest, within) {
		s := span{int(position) - offset, int(position) - offset + len(words)}
		if in := x.textAt(int(position)); s.first >= in.first && s.end <= in.end && sameWords(x.words[s.first:s.end], words) {
			found = append(found, s)
		}
	}
	return found
}

func sameWords(a, b []prose.Word) bool {
	return slices.EqualFunc(a, b, func(a, b prose.Word) bool { return a.Key == b.Key })
}

// around widens s to its passage, by at most reach words each way.
func (x *index) around(s span, reach int) span {
	first, end := s.first, s.end
	for first > s.first-reach && !x.words[first].Opens {
		first--
	}
	for end < min(s.end+reach, len(x.words)) && !x.words[end].Opens {
		end++
	}
	return span{first, end}
}

func (x *index) spoken(s span) (n int) {
	for _, w := range x.words[s.first:s.end] {
		if w.Spoken {
			n++
		}
	}
	return n
}

// inProse reports whether s is mentioned in a sentence, rather than standing as a field.
func (x *index) inProse(s span) bool {
	const reach, sentence = 12, 4
	return x.spoken(x.around(s, reach))-x.spoken(s) >= sentence
}

// place returns the bytes that s was read from.
func (x *index) place(s span) Place {
	in := x.textAt(s.first)
	p := in.Place
	if len(p.Chain) == 0 {
		p.Start, p.End = in.Start+int(x.words[s.first].Start), in.Start+int(x.words[s.end-1].End)
	}
	return p
}
