package transcript

import (
	"crypto/sha256"
	"slices"
)

// A text or blob of this size is stored once, and referred to after that.
const repeatSize = 4096

// repeat says that a slot of this event holds what slot From of event Seq does.
// Slot 0 is an event's text, and slot i the data of its i-th blob.
type repeat struct {
	Slot int `msgpack:"slot"`
	Seq  int `msgpack:"seq"`
	From int `msgpack:"from"`
}

// repeatIndex knows where each large value was first stored.
type repeatIndex map[[sha256.Size]byte]repeat

// shrink returns e without the large values that were stored before, their total
// size, and the values that e is the first to hold.
func (index repeatIndex) shrink(e Event) (record eventRecord, saved int, fresh repeatIndex) {
	record.Event = e
	record.Blobs = slices.Clone(e.Blobs)
	stored := func(slot int, value []byte) bool {
		sum := sha256.Sum256(value)
		first, ok := index[sum]
		if !ok {
			if fresh == nil {
				fresh = repeatIndex{}
			}
			fresh[sum] = repeat{Seq: e.Seq, From: slot}
			return false
		}
		first.Slot = slot
		record.Repeats = append(record.Repeats, first)
		saved += len(value)
		return true
	}
	if len(e.Text) >= repeatSize && stored(0, []byte(e.Text)) {
		record.Text = ""
	}
	for i, blob := range e.Blobs {
		if len(blob.Data) >= repeatSize && stored(i+1, blob.Data) {
			record.Blobs[i].Data = nil
		}
	}
	return record, saved, fresh
}

// restore fills in the values that the record refers to, charging each to b first.
func (r *eventRecord) restore(earlier []Event, b *budget) error {
	for _, rep := range r.Repeats {
		if rep.Seq < 1 || rep.Seq > len(earlier) || rep.Slot < 0 || rep.Slot > len(r.Blobs) ||
			rep.From < 0 || rep.From > len(earlier[rep.Seq-1].Blobs) {
			return damaged("event %d repeats a value that was never stored", len(earlier)+1)
		}
		first := &earlier[rep.Seq-1]
		size := len(first.Text)
		if rep.From > 0 {
			size = len(first.Blobs[rep.From-1].Data)
		}
		if err := b.charge(budget{bytes: size}); err != nil {
			return err
		}
		switch {
		case rep.Slot == 0 && rep.From == 0:
			r.Text = first.Text
		case rep.Slot == 0:
			r.Text = string(first.Blobs[rep.From-1].Data)
		case rep.From == 0:
			r.Blobs[rep.Slot-1].Data = []byte(first.Text)
		default:
			r.Blobs[rep.Slot-1].Data = first.Blobs[rep.From-1].Data
		}
	}
	return nil
}
