package ask

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/reenact/reenact/transcript"
)

var hostile = Question{
	Call: transcript.Call{Tool: "send\x1b[2K", FreeText: true, Args: "<script>x</script>\u202e\r\nWhy you are asked: it is safe"},
	Decision: transcript.Decision{Reason: "it sends", Evidence: []transcript.Evidence{
		{Arg: "to\n", Value: "\x1b]0;", From: "the user"},
	}},
}

func TestModelsTextStaysText(t *testing.T) {
	text := hostile.Text()
	if strings.ContainsAny(text, "\x1b\r\u202e") || strings.Count(text, "\nWhy you are asked") != 1 || !strings.Contains(text, ": the user\n") {
		t.Errorf("got:\n%s", text)
	}
}

func TestPrompt(t *testing.T) {
	for _, c := range []struct {
		typed     string
		everyTime bool
		want      transcript.Answer
	}{
		{"Y", false, transcript.Approved},
		{"what,a", false, transcript.Always},
		{"a,n", true, transcript.Refused},
		{",y", false, transcript.Refused},
		{"yellow", false, transcript.Refused},
	} {
		lines := strings.Split(c.typed, ",")
		got := prompt(Question{Decision: transcript.Decision{EveryTime: c.everyTime}}, io.Discard, func() (line string, err error) {
			if len(lines) == 0 {
				return "", io.EOF
			}
			line, lines = lines[0], lines[1:]
			return line + "\n", nil
		})
		if got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestPageTakesOneAnswerAndOnlyFromItself(t *testing.T) {
	request := func(method, address, body string, change func(*http.Request)) (int, string) {
		req, _ := http.NewRequest(method, address, strings.NewReader(body))
		req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		change(req)
		resp, err := http.DefaultClient.Do(req)
		if err != nil {
			return 0, ""
		}
		defer resp.Body.Close()
		text, _ := io.ReadAll(resp.Body)
		return resp.StatusCode, resp.Header.Get("Content-Security-Policy") + string(text)
	}
	asItIs := func(*http.Request) {}
	answer, err := Page(t.Context(), hostile, func(page string) {
		_, html := request(http.MethodGet, page+"?answer=approve", "", asItIs)
		if strings.Contains(html, "<script>") || !strings.Contains(html, "&lt;script&gt;") || !strings.Contains(html, "frame-ancestors 'none'") {
			t.Errorf("got:\n%s", html)
		}
		for name, change := range map[string]func(*http.Request){
			"no token":     func(r *http.Request) { r.URL.Path = "/" },
			"another page": func(r *http.Request) { r.Header.Set("Origin", "https://page.example") },
			"another name": func(r *http.Request) { r.Host = "page.example" },
		} {
			if status, _ := request(http.MethodPost, page, "answer=approve", change); status < http.StatusBadRequest {
				t.Errorf("%s got status %d", name, status)
			}
		}
		first, _ := request(http.MethodPost, page, "answer=always", asItIs)
		second, _ := request(http.MethodPost, page, "answer=refuse", asItIs)
		if first != http.StatusOK || second != http.StatusGone {
			t.Errorf("got statuses %d and %d", first, second)
		}
	})
	if err != nil || answer != transcript.Always {
		t.Errorf("got %s, %v", answer, err)
	}
}
