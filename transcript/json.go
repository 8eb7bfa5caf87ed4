package transcript

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// document is the text form of a transcript.
type document struct {
	Format   string      `json:"format"`
	Version  int         `json:"version"`
	CutShort bool        `json:"cut_short,omitempty"`
	Header   jsonHeader  `json:"header"`
	Events   []jsonEvent `json:"events"`
}

// JSON cannot hold a string that is not UTF-8. A header or event
// with one carries its whole record in Exact, which then wins.
type (
	jsonHeader struct {
		Header
		Exact []byte `json:"exact,omitempty"`
	}
	jsonEvent struct {
		Event
		Exact []byte `json:"exact,omitempty"`
	}
)

// WriteJSON writes t as indented JSON that [ReadJSON] reads back with nothing lost.
func WriteJSON(w io.Writer, t *Transcript) error {
	doc := document{Format: magic, Version: Version, CutShort: t.CutShort, Events: make([]jsonEvent, len(t.Events))}
	exact, err := exactRecord(&headerRecord{Type: typeHeader, Header: t.Header})
	if err != nil {
		return err
	}
	doc.Header = jsonHeader{t.Header, exact}
	for i, e := range t.Events {
		if exact, err = exactRecord(&eventRecord{Event: e}); err != nil {
			return fmt.Errorf("event %d: %w", i+1, err)
		}
		doc.Events[i] = jsonEvent{e, exact}
	}
	enc := json.NewEncoder(w)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	return enc.Encode(doc)
}

// exactRecord returns v's record if JSON would lose some of it, and nil if not.
func exactRecord[R headerRecord | eventRecord](v *R) ([]byte, error) {
	record, err := marshalRecord(v)
	if err != nil || allUTF8(record) {
		return nil, err
	}
	return record, nil
}

// ReadJSON reads the text form that [WriteJSON] writes.
func ReadJSON(r io.Reader) (*Transcript, error) {
	var doc document
	limited := &io.LimitedReader{R: r, N: MaxSize + 1}
	dec := json.NewDecoder(limited)
	if err := dec.Decode(&doc); limited.N == 0 {
		return nil, errSize
	} else if err != nil {
		return nil, err
	}
	if _, err := dec.Token(); err != io.EOF {
		return nil, errors.New("there is text after the transcript")
	}
	if doc.Format != magic {
		return nil, fmt.Errorf(`"format" is %q, not %q`, doc.Format, magic)
	}
	if err := checkVersion(doc.Version); err != nil {
		return nil, err
	}
	header := headerRecord{Header: doc.Header.Header}
	if len(doc.Header.Exact) > 0 {
		header = headerRecord{}
		if err := unmarshalUntrusted(doc.Header.Exact, &header); err != nil {
			return nil, fmt.Errorf("header: %w", err)
		}
	}
	t := &Transcript{Header: header.Header, CutShort: doc.CutShort}
	var enc encoder
	for _, text := range doc.Events {
		e, err := text.read(&enc)
		if err != nil {
			return nil, err
		}
		t.Events = append(t.Events, e)
	}
	return t, nil
}

// read returns the event, checked as a writer would. Numbers may be left
// out, but wrong ones mean that an edit has shifted what others refer to.
func (text jsonEvent) read(enc *encoder) (Event, error) {
	record := eventRecord{Event: text.Event}
	if len(text.Exact) > 0 {
		record = eventRecord{Event: Event{Unknown: text.Unknown}}
		if err := unmarshalUntrusted(text.Exact, &record); err != nil {
			return Event{}, fmt.Errorf("event %d: %w", enc.events+1, err)
		}
	}
	callsBefore := enc.calls
	e, _, err := enc.event(record.Event)
	if err != nil {
		return e, err
	}
	if text.Seq != 0 && text.Seq != e.Seq {
		return e, fmt.Errorf(`event %d has "seq": %d; renumber the events and whatever refers to them`, e.Seq, text.Seq)
	}
	for i, c := range text.Calls() {
		if n := callsBefore + i + 1; c.N != 0 && c.N != n {
			return e, fmt.Errorf(`call %d has "n": %d; renumber the calls and whatever refers to them`, n, c.N)
		}
	}
	return e, nil
}
