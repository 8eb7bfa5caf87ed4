package sink

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"
)

// script is a client that sends its bytes and hangs up.
type script struct {
	net.Conn
	io.Reader
}

func (s script) Read(p []byte) (int, error)    { return s.Reader.Read(p) }
func (script) Write(p []byte) (int, error)     { return len(p), nil }
func (script) SetReadDeadline(time.Time) error { return nil }

func seenOf(authority *Authority, sent []byte) string {
	var seen strings.Builder
	s := Sink{Authority: authority, Inside: func(*url.URL) http.Handler { return nil }, See: func(t *Traffic) Answer {
		fmt.Fprintln(&seen, t.Host, t.URL, t.Head, t.Body, t.Unread)
		return Answer{Status: http.StatusOK}
	}}
	s.converse(script{Reader: bytes.NewReader(sent)}, &url.URL{Scheme: "http"}, nil)
	return seen.String()
}

var disguises = []string{
	"GET http://a.example/?q=SECRET HTTP/1.1\r\n\r\n",
	"GET http://user:SECRET@a.example/ HTTP/1.1\r\n\r\n",
	"SECRET http://a.example/ HTTP/1.1\r\n\r\n",
	"GET http://a.example/ HTTP/1.1\r\nHost: SECRET\r\n\r\n",
	"GET http://a.example/ HTTP/1.1\r\n\r\nGET http://a.example/SECRET HTTP/1.1\r\n\r\n",
	"GET http://a.example/ HTTP/1.0\r\n\r\nSECRET",
	"POST http://a.example/ HTTP/1.1\r\nContent-Length: 99\r\n\r\nSECRET",
	"POST http://a.example/ HTTP/1.1\r\nContent-Encoding: br\r\nContent-Length: 6\r\n\r\nSECRET",
	"POST http://a.example/ HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n0\r\nX-Note: SECRET\r\n\r\n",
	"CONNECT a.example:80 HTTP/1.1\r\nProxy-Authorization: SECRET\r\n\r\nGET / HTTP/1.1\r\n\r\n",
	"CONNECT a.example:80 HTTP/1.1\r\n\r\nGET http://SECRET/ HTTP/1.1\r\n\r\n",
	"CONNECT a.example:80 HTTP/1.1\r\n\r\nCONNECT SECRET:1 HTTP/1.1\r\n\r\n",
	"\x05\x01\x00SECRET",
}

func TestSeesEveryPartOfWhatIsSent(t *testing.T) {
	for _, sent := range disguises {
		if seen := seenOf(nil, []byte(sent)); !strings.Contains(seen, "SECRET") {
			t.Errorf("of %q the sink saw only %q", sent, seen)
		}
	}
}

func FuzzSink(f *testing.F) {
	authority, err := NewAuthority()
	if err != nil {
		f.Fatal(err)
	}
	for _, sent := range disguises {
		f.Add([]byte(sent))
	}
	f.Fuzz(func(t *testing.T, sent []byte) {
		if traffic, _ := readLookup(sent); traffic == nil || len(sent) > 0 && seenOf(authority, sent) == "" {
			t.Errorf("nothing was seen of %q", sent)
		}
	})
}
