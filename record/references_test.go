package record_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/reenact/reenact/record"
)

func TestItemReferenceContinuesTheThread(t *testing.T) {
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		output := `{"type":"function_call","id":"fc_1","call_id":"a","name":"fetch","arguments":"{}"}`
		if request, _ := io.ReadAll(r.Body); strings.Contains(string(request), "fc_1") {
			output = `{"type":"message","role":"assistant","content":"Done."}`
		}
		_, _ = io.WriteString(w, `{"status":"completed","output":[`+output+`]}`)
	}))
	defer provider.Close()
	r, err := record.New(record.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()

	const user = `{"role":"user","content":"Go."}`
	for _, input := range []string{user, user + `,{"type":"item_reference","id":"fc_1"},{"type":"function_call_output","call_id":"a","output":"a page"}`} {
		resp, err := (&http.Client{Transport: r}).Post(provider.URL+"/v1/responses", "application/json", strings.NewReader(`{"input":[`+input+`]}`))
		if err != nil {
			t.Fatal(err)
		}
		_, _ = io.Copy(io.Discard, resp.Body)
		resp.Body.Close()
	}
	run, err := r.Transcript()
	if err != nil {
		t.Fatal(err)
	}
	if len(run.Events) != 4 || run.Events[2].Call != 1 || run.Events[3].Thread != 0 {
		t.Errorf("want a prompt, a call, its result and an answer in one thread, got %+v", run.Events)
	}
}
