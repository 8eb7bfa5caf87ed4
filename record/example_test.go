package record_test

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/reenact/reenact/record"
)

// A Go agent gives its SDK an HTTP client whose transport is the recorder.
func Example() {
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"choices":[{"message":{"role":"assistant","content":"Hello."},"finish_reason":"stop"}]}`)
	}))
	defer model.Close()

	recorder, err := record.New(record.Options{ /* Path: "run.transcript" */ })
	if err != nil {
		log.Panic(err)
	}
	client := &http.Client{Transport: recorder}

	resp, err := client.Post(model.URL+"/v1/chat/completions", "application/json",
		strings.NewReader(`{"model":"m","messages":[{"role":"user","content":"Say hello."}]}`))
	if err != nil {
		log.Panic(err)
	}
	_, _ = io.Copy(io.Discard, resp.Body)
	resp.Body.Close()

	if err := recorder.Close(); err != nil {
		log.Panic(err)
	}
	run, _ := recorder.Transcript()
	for _, e := range run.Events {
		fmt.Println(e.Type, e.Text)
	}
	// Output:
	// user Say hello.
	// model Hello.
}
