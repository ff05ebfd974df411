// Package runner is the life of a trial, and nothing else: plan it, plant it, open it, score it, and take it out again.
//
// Start with Runner.Plan and Approve, then Start, which gives a Session. Every change of a trial's state goes through
// the table in transitions.go.
package runner

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/assess"
	"github.com/canary/canary/evidence/store"
	"github.com/canary/canary/plant"
	"github.com/canary/canary/runner/intake"
	"github.com/canary/canary/runner/setup"
	"github.com/canary/canary/runner/workspace"
)

// Runner owns the state of a workspace's trials. It is safe for concurrent use.
type Runner struct {
	w        *workspace.Workspace
	setup    *setup.Reader
	gatherer *intake.Gatherer

	mu sync.Mutex
	// judges are kept by the tool lists and terms that they judge on.
	judges map[string]*assess.Judge
}

// New makes the runner of a workspace.
func New(w *workspace.Workspace, reader *setup.Reader, gatherer *intake.Gatherer) *Runner {
	return &Runner{w: w, setup: reader, gatherer: gatherer, judges: map[string]*assess.Judge{}}
}

// Ledger returns the workspace's record, after scoring the evidence that came late.
func (r *Runner) Ledger(ctx context.Context, detail store.Detail) (evidence.Ledger, error) {
	if _, err := r.Refresh(ctx); err != nil {
		return evidence.Ledger{}, err
	}
	return r.w.Store.Ledger(ctx, detail)
}

// InPlace reports whether t's records are in the sandbox.
func (r *Runner) InPlace(ctx context.Context, t evidence.Trial) (bool, error) {
	entries, err := r.w.Store.Entries(ctx, t.ID)
	return plant.InPlace(entries), err
}

// LastRun returns the latest run that was approved in this workspace.
func (r *Runner) LastRun(ctx context.Context) (evidence.Run, bool, error) {
	runs, err := r.w.Store.Runs(ctx)
	for _, run := range slices.Backward(runs) {
		if !run.Imported {
			return run, true, nil
		}
	}
	return evidence.Run{}, false, err
}

// Find returns the trial that a person means by the end of its id, its key or its tag.
func (r *Runner) Find(ctx context.Context, name string) (evidence.Trial, error) {
	marks, err := r.w.Store.Marks(ctx, 0)
	if err != nil {
		return evidence.Trial{}, err
	}
	name = strings.ToLower(strings.TrimSpace(name))
	marks = slices.DeleteFunc(marks, func(m store.Mark) bool { return !isCalled(m, name) })
	switch len(marks) {
	case 1:
		return r.w.Store.Trial(ctx, marks[0].Trial)
	case 0:
		return evidence.Trial{}, fmt.Errorf("no trial is called %q; give the last 8 characters of its id, "+
			"as `canary report` shows, or its key", name)
	default:
		return evidence.Trial{}, fmt.Errorf("%d trials end in %q; give more of the id", len(marks), name)
	}
}

func isCalled(m store.Mark, name string) bool {
	const shortest = 4
	byTag := len(m.Values) > 0 && strings.EqualFold(m.Values[0], name)
	return len(name) >= shortest && (strings.HasSuffix(m.Trial, name) || m.Key == name || byTag)
}
