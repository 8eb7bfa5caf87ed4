package wire_test

import (
	"fmt"
	"log"
	"net/url"

	"github.com/reenact/reenact/transcript/wire"
)

// A turn read from one API can be played back in another.
func Example() {
	from, _ := wire.Route("POST", &url.URL{Path: "/v1/messages"})
	events, err := wire.ParseResponse(from, "application/json", []byte(
		`{"content":[{"type":"tool_use","id":"t1","name":"fetch_page","input":{"url":"https://a.example/"}}]}`))
	if err != nil {
		log.Fatal(err)
	}

	to := wire.Endpoint{API: wire.OpenAIChat, Stream: true}
	contentType, body, err := wire.RenderResponse(to, events[0])
	if err != nil {
		log.Fatal(err)
	}
	events, _ = wire.ParseResponse(to, contentType, body)
	call := events[0].Calls()[0]
	fmt.Println(contentType, call.Tool, call.Args)
	// Output: text/event-stream fetch_page {"url":"https://a.example/"}
}
