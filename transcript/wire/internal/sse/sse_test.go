package sse

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var streams = map[string][]Frame{
	": hi\nevent:a\nid: 1\ndata: 1\ndata:  2\n\ndata:3\r\r": {{Event: "a", Data: []byte("1\n 2")}, {Data: []byte("3")}},
	"event: empty\r\ndata:\r\n\r\ndata: 1\r\n":              {{Data: []byte("1"), Open: true}},
	"data: 1\n{\n}\n":      {{Data: []byte("1")}, {Data: []byte("{\n}\n"), Loose: true}},
	"junk\n Data:1\n\ndat": {{Data: []byte("1"), Loose: true}},
}

func TestFrames(t *testing.T) {
	for stream, want := range streams {
		if diff := cmp.Diff(want, slices.Collect(Frames([]byte(stream)))); diff != "" {
			t.Errorf("%q (-want +got):\n%s", stream, diff)
		}
	}
}

func FuzzFrames(f *testing.F) {
	for stream := range streams {
		f.Add(stream)
	}
	f.Fuzz(func(t *testing.T, stream string) {
		body, size := []byte(stream), 0
		for frame := range Frames(body) {
			size += len(frame.Data)
		}
		if string(body) != stream || size > len(stream) {
			t.Fatalf("%q became %q, with %d bytes of data", stream, body, size)
		}
	})
}
