package corpus

import (
	"context"

	"github.com/reenact/reenact/replay"
	"github.com/reenact/reenact/replay/serve"
)

// ReplayAgent is [Entry.Replay] with a real agent in the loop. Its errors are those of [serve.Run].
func (e Entry) ReplayAgent(ctx context.Context, agent serve.Agent, o serve.Options) (result replay.Result, err error) {
	if t, c, loadErr := e.Load(); loadErr != nil {
		result = replay.ErrorResult(loadErr)
	} else {
		result, err = serve.Run(ctx, t, c, agent, o)
	}
	result.Path = e.Path
	return result, err
}
