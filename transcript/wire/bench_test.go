package wire_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/reenact/reenact/transcript"
	"github.com/reenact/reenact/transcript/wire"
)

// BenchmarkParseRequest reads a 50 KB conversation, beside encoding/json reading it into no particular type.
func BenchmarkParseRequest(b *testing.B) {
	var run transcript.Transcript
	run.Append(transcript.Event{Type: transcript.TypeUser, Text: "Sum up these pages."})
	for i := range 12 {
		run.Append(modelTurn("", transcript.Call{Tool: "fetch", Args: fmt.Sprintf(`{"url":"https://a.example/%d"}`, i)}))
		run.Append(transcript.Event{Type: transcript.TypeResult, Call: i + 1, Text: strings.Repeat("A line of ordinary prose, with a \"quoted\" word and a café in it.\n", 58)})
	}
	for _, api := range apis {
		_, body, _ := wire.RenderRequest(api, &wire.Request{Model: "m", Events: run.Events})
		measure := func(name string, read func() error) {
			b.Run(string(api)+"/"+name, func(b *testing.B) {
				b.SetBytes(int64(len(body)))
				b.ReportAllocs()
				for b.Loop() {
					if err := read(); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
		measure("wire", func() error { _, err := wire.ParseRequest(wire.Endpoint{API: api}, body); return err })
		measure("encoding-json", func() error { return json.Unmarshal(body, new(any)) })
	}
}
