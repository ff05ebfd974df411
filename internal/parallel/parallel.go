// Package parallel spreads work over every core.
package parallel

import (
	"cmp"
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

// Each does work for 0 to n-1, and starts them in that order. It starts no more once one has failed, and returns the
// error of the lowest that did.
func Each(ctx context.Context, n int, work func(i int) error) error {
	var next atomic.Int64
	failures := make([]error, n)
	worker := func() {
		for {
			i := int(next.Add(1)) - 1
			if i >= n {
				return
			}
			failures[i] = ctx.Err()
			if failures[i] == nil {
				failures[i] = work(i)
			}
			if failures[i] != nil {
				next.Store(int64(n))
			}
		}
	}
	// The caller's goroutine is one of the workers, so a single job costs none.
	var others sync.WaitGroup
	for range min(n, runtime.GOMAXPROCS(0)) - 1 {
		others.Go(worker)
	}
	worker()
	others.Wait()
	return cmp.Or(failures...)
}

// Beside is Each with one more job, which the other cores do not wait for. Its error comes first.
func Beside(ctx context.Context, job func() error, n int, work func(i int) error) error {
	return Each(ctx, n+1, func(i int) error {
		if i == 0 {
			return job()
		}
		return work(i - 1)
	})
}
