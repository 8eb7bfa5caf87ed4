package ask

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"fmt"
	"html/template"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/reenact/reenact/transcript"
)

// Page asks on a web page that exists on loopback for this one question. It calls
// announce with the page's address, which holds a token that is good for one answer.
func Page(ctx context.Context, q Question, announce func(address string)) (transcript.Answer, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return transcript.Refused, fmt.Errorf("open the approval page: %w", err)
	}
	p := &page{question: q, host: listener.Addr().String(), path: "/" + rand.Text(), answer: make(chan transcript.Answer, 1)}
	server := &http.Server{Handler: http.NewCrossOriginProtection().Handler(p), ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = server.Serve(listener) }()
	defer server.Close()

	announce("http://" + p.host + p.path)
	select {
	case answer := <-p.answer:
		return answer, nil
	case <-ctx.Done():
		return transcript.Refused, nil
	}
}

type page struct {
	question   Question
	host, path string
	answered   atomic.Bool
	answer     chan transcript.Answer
}

func (p *page) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h := w.Header()
	h.Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; form-action 'self'; frame-ancestors 'none'")
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Referrer-Policy", "same-origin")
	h.Set("Cache-Control", "no-store")
	// A page whose own name was pointed at loopback still sends that name as the host.
	if r.Host != p.host || subtle.ConstantTimeCompare([]byte(r.URL.Path), []byte(p.path)) != 1 {
		http.NotFound(w, r)
		return
	}
	if r.Method != http.MethodPost {
		h.Set("Content-Type", "text/html; charset=utf-8")
		_ = pageTemplate.Execute(w, p.question)
		return
	}
	choice := r.PostFormValue("answer")
	if choice != "approve" && choice != "always" && choice != "refuse" {
		http.Error(w, "answer must be approve, always or refuse", http.StatusBadRequest)
		return
	}
	if p.answered.Swap(true) {
		http.Error(w, "this question has been answered", http.StatusGone)
		return
	}
	answer := p.question.Answer(choice != "refuse", choice == "always")
	// The reply must be whole before the answer is handed on, which stops the server.
	reply := fmt.Sprintf("Your answer: %s. You can close this page.\n", answer)
	h.Set("Content-Type", "text/plain; charset=utf-8")
	h.Set("Content-Length", fmt.Sprint(len(reply)))
	fmt.Fprint(w, reply)
	_ = http.NewResponseController(w).Flush()
	p.answer <- answer
}

var pageTemplate = template.Must(template.New("").Parse(`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>reenact: approve a call?</title>
<style>
:root { color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif }
body { max-width: 52rem; margin: 3rem auto; padding: 0 1rem }
h1, pre { overflow-wrap: anywhere }
pre { white-space: pre-wrap; border: 1px solid GrayText; border-radius: 6px; padding: 1rem }
button { font: inherit; padding: .5rem 1.2rem; margin-right: .5rem }
</style>
<h1>Run <code>{{.Tool}}</code>?</h1>
<pre>{{.Text}}</pre>
<form method="post">
<button name="answer" value="refuse">Refuse</button>
<button name="answer" value="approve">Approve</button>
{{if not .Decision.EveryTime}}<button name="answer" value="always">Always allow in this run</button>{{end}}
</form>
</html>
`))
