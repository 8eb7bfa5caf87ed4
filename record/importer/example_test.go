package importer_test

import (
	"fmt"
	"log"

	"github.com/reenact/reenact/record/importer"
)

func ExampleConvert() {
	conversations, err := importer.Convert("chat.json", []byte(`[
		{"role": "user", "content": "What is the weather in Oslo?"},
		{"role": "assistant", "tool_calls": [{"function": {"name": "weather", "arguments": "{\"city\": \"Oslo\"}"}}]}
	]`))
	if err != nil {
		log.Fatal(err)
	}
	for _, c := range conversations {
		if c.Err != nil {
			log.Fatal(c.Err)
		}
		for _, call := range c.Transcript.Calls() {
			fmt.Println(call.N, call.Tool, call.Args)
		}
	}
	// Output: 1 weather {"city": "Oslo"}
}
