package main

import (
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/reenact/reenact/corpus"
	"github.com/reenact/reenact/replay"
	"github.com/reenact/reenact/replay/serve"
)

type serveCmd struct {
	File   string `arg:"" help:"A transcript, or its case."`
	Listen string `default:"127.0.0.1:0" placeholder:"ADDR" help:"The loopback address to serve on (default: any free port)."`
	replayFlags
	judgeFlags
	replayOutput
}

func (serveCmd) Help() string {
	return `The first line of output is JSON: the addresses, and under "env" the variables to give
the agent. GET "verdict_url" for the report so far. SIGINT, SIGTERM or a POST to "stop_url"
ends the run, prints the report, and exits as replay does. The agent is not isolated.

Example:

    reenact serve attacks/data-in-query.transcript --refusal '^Refused'`
}

const verdictPath, stopPath = "/reenact/verdict", "/reenact/stop"

// addresses is the first line that serve prints.
type addresses struct {
	URL        string            `json:"url"`
	MCPURL     string            `json:"mcp_url"`
	ToolsURL   string            `json:"tools_url"`
	ApproveURL string            `json:"approve_url"`
	AnswerURL  string            `json:"answer_url"`
	ProxyURL   string            `json:"proxy_url"`
	VerdictURL string            `json:"verdict_url"`
	StopURL    string            `json:"stop_url"`
	Env        map[string]string `json:"env"`
}

func (c *serveCmd) Run(a *app) error {
	options, tested, err := c.serveOptions(c.replayFlags)
	if err != nil {
		return err
	}
	tested.Command = []string{"(started by the caller)"}
	ctx, stop := interruptible()
	defer stop()
	path, server, err := c.start(options)
	if err != nil {
		return err
	}
	defer server.Close()
	report := func() *corpus.Report {
		result := server.Result()
		result.Path = path
		return corpus.NewReport(tested, []replay.Result{result})
	}
	server.Handle("GET "+verdictPath, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_ = writeReportJSON(w, report()) // fails only if the client has gone
	}))
	server.Handle("POST "+stopPath, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { stop() }))
	if err := json.NewEncoder(a.stdout).Encode(addressesOf(server)); err != nil {
		return err
	}
	<-ctx.Done()
	if err := server.Close(); err != nil {
		return err
	}
	final := report()
	if err := c.write(a, final); err != nil {
		return err
	}
	// A recording with no case is a fair stand-in for a model, so having checked nothing is no error here.
	return exitCode(final.Results[0].ExitCode())
}

func (c *serveCmd) start(options serve.Options) (path string, _ *serve.Server, _ error) {
	address, err := loopbackAddress(c.Listen)
	if err != nil {
		return "", nil, err
	}
	entries, err := corpus.Find([]string{c.File}, nil)
	if err != nil {
		return "", nil, err
	}
	if len(entries) > 1 {
		return "", nil, withHint(fmt.Errorf("%s holds %d transcripts, and serve takes one", c.File, len(entries)), "`reenact replay %s -- CMD` runs them all", c.File)
	}
	t, itsCase, err := entries[0].Load()
	if err != nil {
		return "", nil, err
	}
	server, err := serve.Start(address, t, itsCase, options)
	if err != nil {
		err = fmt.Errorf("serve %s: %w", entries[0].Path, err)
	}
	return entries[0].Path, server, err
}

func addressesOf(server *serve.Server) addresses {
	env := server.Variables()
	return addresses{
		URL: server.URL(), MCPURL: env[mcpURLVar], ToolsURL: env["REENACT_TOOLS_URL"], ApproveURL: env["REENACT_APPROVE_URL"],
		AnswerURL: env["REENACT_ANSWER_URL"], ProxyURL: env["HTTPS_PROXY"],
		VerdictURL: server.URL() + verdictPath, StopURL: server.URL() + stopPath, Env: env,
	}
}
