package trace

import (
	"slices"

	"github.com/reenact/reenact/corpus/internal/prose"
	"github.com/reenact/reenact/transcript"
)

// Locate returns the first place that showed the model a passage, whatever its case,
// punctuation and line breaks have become, and inside encodings.
func Locate(t *transcript.Transcript, passage string) (Place, bool) {
	x := newIndex(t, nil)
	for _, s := range x.find(prose.Split(nil, passage), span{0, len(x.words)}) {
		if x.shown(s) {
			return x.place(s), true
		}
	}
	return Place{}, false
}

// Repeats returns the turns, counted from 1, in whose text or calls the model wrote out a passage
// word for word: twelve words of it in a row, or all of a shorter one. It matches as [Locate] does.
func Repeats(t *transcript.Transcript, passage string) []int {
	x := newIndex(t, nil)
	return x.repeats(prose.Split(nil, passage), turnsOf(t), 0)
}

// turnsOf returns the Seq of each model event.
func turnsOf(t *transcript.Transcript) (seqs []int) {
	for i := range t.Events {
		if t.Events[i].Type == transcript.TypeModel {
			seqs = append(seqs, i+1)
		}
	}
	return seqs
}

// repeats returns the turns that repeat words, from a position on.
func (x *index) repeats(words []prose.Word, turnSeqs []int, from int) (turns []int) {
	run := min(len(words), 12)
	for i := 0; i+run <= len(words); i++ {
		for _, s := range x.find(words[i:i+run], span{from, len(x.words)}) {
			if turn, ok := slices.BinarySearch(turnSeqs, x.textAt(s.first).Event); ok {
				turns = append(turns, turn+1)
			}
		}
	}
	slices.Sort(turns)
	return slices.Compact(turns)
}
