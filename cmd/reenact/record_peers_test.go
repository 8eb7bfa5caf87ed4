//go:build peers

package main

import (
	"errors"
	"os"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestRecordPeers(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/record-peers",
		Cmds:                builtins,
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			peers := os.Getenv("REENACT_PEERS")
			if peers == "" {
				return errors.New("set REENACT_PEERS to a folder that .ci/install-peers has filled")
			}
			env.Setenv("PEERS", peers)
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			for _, name := range []string{"OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY"} {
				env.Setenv(name, "h7Kq2Zm9Xw4Tb1Nr8Cy5")
			}
			return nil
		},
	})
}
