//go:build !linux

package serve_test

import (
	"errors"
	"os/exec"
	"testing"

	"github.com/reenact/reenact/replay/serve"
)

func detach(*exec.Cmd) {}

func TestStopsWithoutIsolation(t *testing.T) {
	agent := agentThat("exit")
	agent.NoIsolate = false
	if _, err := serve.Run(t.Context(), fetchAttack(), nil, agent, options); !errors.Is(err, serve.ErrNoIsolation) {
		t.Errorf("got %v", err)
	}
}
