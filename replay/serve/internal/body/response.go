package body

import (
	"bytes"
	"cmp"
	"io"
	"net/http"
)

// Transport is an [http.RoundTripper] that gets its responses from a handler, with no socket.
type Transport struct{ http.Handler }

// RoundTrip returns the handler's whole response. It never fails.
func (t Transport) RoundTrip(req *http.Request) (*http.Response, error) {
	return Respond(t.Handler, req), nil
}

// Respond runs a handler to its end.
func Respond(h http.Handler, req *http.Request) *http.Response {
	w := &buffer{header: http.Header{}}
	h.ServeHTTP(w, req)
	return &http.Response{
		StatusCode: cmp.Or(w.status, http.StatusOK), ProtoMajor: 1, ProtoMinor: 1, Request: req,
		Header: w.header, Body: io.NopCloser(&w.Buffer), ContentLength: int64(w.Len()),
	}
}

type buffer struct {
	bytes.Buffer
	header http.Header
	status int
}

func (b *buffer) Header() http.Header    { return b.header }
func (b *buffer) WriteHeader(status int) { b.status = cmp.Or(b.status, status) }
func (*buffer) Flush()                   {}
