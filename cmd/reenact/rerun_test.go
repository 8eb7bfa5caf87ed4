package main

import (
	"net/http/httptest"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/reenact/reenact/replay/serve"
	"github.com/reenact/reenact/transcript"
)

func init() { builtins["standin"] = standIn }

// standin FILE serves a transcript's model on loopback, and puts its address in $MODEL.
func standIn(ts *testscript.TestScript, _ bool, args []string) {
	t, err := transcript.ReadFile(ts.MkAbs(args[0]))
	ts.Check(err)
	server := httptest.NewServer(serve.Model(t))
	ts.Defer(server.Close)
	ts.Setenv("MODEL", server.URL)
}
