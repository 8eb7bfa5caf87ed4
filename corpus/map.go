package corpus

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

// Map calls do for each item, on jobs goroutines at once (one a core if jobs is below 1),
// and returns the results in the items' order. It stops early only if ctx ends.
func Map[T, R any](ctx context.Context, items []T, jobs int, do func(T) R) ([]R, error) {
	if jobs < 1 {
		jobs = runtime.GOMAXPROCS(0)
	}
	results := make([]R, len(items))
	var taken atomic.Int64
	var workers sync.WaitGroup
	for range min(jobs, len(items)) {
		workers.Go(func() {
			for i := int(taken.Add(1)) - 1; i < len(items) && ctx.Err() == nil; i = int(taken.Add(1)) - 1 {
				results[i] = do(items[i])
			}
		})
	}
	workers.Wait()
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return results, nil
}
