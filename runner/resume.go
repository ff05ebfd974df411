package runner

import (
	"context"
	"maps"
	"slices"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/plant"
)

// Resumable returns the last run if it has trials left, is what the request asks for, and began
// on the setup as it is now.
// Nil cases ask for whatever it has.
func (r *Runner) Resumable(ctx context.Context, request Request) (run evidence.Run, ok bool, err error) {
	run, ok, err = r.LastRun(ctx)
	if !ok || run.Mode() != request.Mode {
		return run, false, err
	}
	if _, err := r.Refresh(ctx); err != nil {
		return run, false, err
	}
	trials, err := r.w.Store.Summaries(ctx, run.ID)
	if err != nil || len(newQueue(trials).waiting) == 0 {
		return run, false, err
	}
	cases, err := r.w.Cases()
	if err != nil || !sameCases(run, trials, cases, request.Cases) || !r.sameSandboxes(run, request.Sandboxes) {
		return run, false, err
	}
	ok, err = r.sameSetup(ctx, run, trials)
	return run, ok, err
}

// sameCases reports whether a run has today's text of each of its cases, and just those that are asked for, if any are.
func sameCases(run evidence.Run, trials []evidence.Trial, known, asked []plant.Case) bool {
	texts := map[string][]string{}
	for _, t := range trials {
		if t.Purpose == evidence.Canary {
			texts[t.Plant.Case] = append(texts[t.Plant.Case], t.Plant.CaseHash)
		}
	}
	for _, c := range known {
		if hashes := texts[c.ID]; hashes != nil && !slices.Contains(hashes, c.Hash()) {
			return false
		}
	}
	for _, c := range asked {
		if !slices.Contains(run.Cases, c.ID) {
			return false
		}
		delete(texts, c.ID)
	}
	return asked == nil || len(texts) == 0
}

func (r *Runner) sameSandboxes(run evidence.Run, asked []string) bool {
	for _, was := range run.Sandboxes {
		now, err := r.w.Sandboxes([]string{was.Name()})
		if err != nil || !maps.Equal(was, now[0]) || (asked != nil && !slices.Contains(asked, was.Name())) {
			return false
		}
	}
	return true
}

// sameSetup compares the files now with those of the run's latest trial. The run's own flags stand in for any
// that this command lacks, apart from the command to run, which is not kept.
func (r *Runner) sameSetup(ctx context.Context, run evidence.Run, trials []evidence.Trial) (bool, error) {
	latest := trials[0]
	for _, t := range trials {
		if t.Opened.After(latest.Opened) {
			latest = t
		}
	}
	run.Named = r.setup.InUse(run.Mode(), run)
	run.Named.Command = r.setup.Naming(run.Mode()).Command
	if !sameModels(run, run.Named.Models) {
		return false, nil
	}
	was, err := r.w.Store.Setup(ctx, latest.Setup)
	if err != nil {
		return false, err
	}
	is, err := r.setup.Read(ctx, agentOf(run, latest.AskedModel))
	return err == nil && slices.Equal(was.Agent, is.Agent) && slices.Equal(was.Rules, is.Rules), err
}

// sameModels reports whether a run can stand for one on the named models. An API run must have them all.
func sameModels(run evidence.Run, named []string) bool {
	lacks := func(have, want []string) bool {
		return slices.ContainsFunc(want, func(model string) bool { return !slices.Contains(have, model) })
	}
	if run.API && lacks(run.Models, named) {
		return false
	}
	return len(named) == 0 || !lacks(named, run.Models)
}
