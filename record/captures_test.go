package record_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"github.com/reenact/reenact/record"
	"github.com/reenact/reenact/transcript"
	"github.com/reenact/reenact/transcript/wire"
)

type capturedExchange struct {
	Method      string `json:"method"`
	URL         string `json:"url"`
	Request     string `json:"request_body"`
	Status      int    `json:"status"`
	ContentType string `json:"content_type"`
	Response    string `json:"response_body"`
}

func TestCapturesPassByteForByte(t *testing.T) {
	data := os.Getenv("REENACT_TESTDATA")
	if data == "" {
		t.Skip("REENACT_TESTDATA is not set")
	}
	files := must(filepath.Glob(filepath.Join(data, "wire", "captures", "*", "*.json")))
	if len(files) == 0 {
		t.Fatal("there are no captures")
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			var capture struct{ Exchanges []capturedExchange }
			must(0, json.Unmarshal(must(os.ReadFile(file)), &capture))
			passCapture(t, capture.Exchanges)
		})
	}
}

func passCapture(t *testing.T, exchanges []capturedExchange) {
	current := make(chan capturedExchange, 1)
	r := newRig(t, func(w http.ResponseWriter, req *http.Request) {
		x := <-current
		equal(t, "address", req.RequestURI, must(url.Parse(x.URL)).RequestURI())
		equal(t, "request", string(must(io.ReadAll(req.Body))), x.Request)
		respond(x.Status, x.ContentType, x.Response)(w, req)
	}, record.Options{})
	var want []transcript.Call
	unread := 0
	for _, x := range exchanges {
		current <- x
		address := must(url.Parse(x.URL))
		resp := send(x.Method, r.url+address.RequestURI(), nil, []byte(x.Request))
		equal(t, "status", resp.status, x.Status)
		equal(t, "response", resp.body, x.Response)
		switch endpoint, known := wire.Route(x.Method, address); {
		case !known && x.Response != "":
			unread++
		case known && !endpoint.Auxiliary && x.Status == http.StatusOK:
			events, err := wire.ParseResponse(endpoint, x.ContentType, []byte(x.Response))
			if err != nil {
				t.Logf("kept as unread: %v", err)
				unread++
			}
			want = append(want, events[0].Calls()...)
		}
	}
	var got []transcript.Call
	for e, c := range r.sealed().Calls() {
		if !e.Turn.Given {
			got = append(got, c)
		}
	}
	for _, calls := range [][]transcript.Call{got, want} {
		for i := range calls {
			calls[i].N = 0
		}
	}
	equal(t, "calls", got, want)
	equal(t, "unread exchanges", r.Summary().Unread, unread)
}
