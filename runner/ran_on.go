package runner

import (
	"context"
	"slices"
	"time"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/assess"
	"github.com/canary/canary/runner/setup"
)

// setupOf is what was read when the trial opened. Until it first closes, its own conversation may still show which
// tool lists the client received, and in which folder it worked. After that nothing moves it.
func (r *Runner) setupOf(
	ctx context.Context, run *evidence.Run, opened evidence.Setup, s *scoring,
) (ranOn evidence.Setup, err error) {
	t, logs := s.before, s.witnesses.Transcripts
	if !t.Closed.IsZero() || !opened.WasRead() {
		return opened, nil
	}
	ranOn = opened
	if i := slices.IndexFunc(logs, func(log evidence.Transcript) bool { return log.Folder != "" }); i >= 0 {
		ranOn, err = r.inFolder(ctx, run, t, opened, logs[i])
		if err != nil {
			return ranOn, err
		}
	}
	return r.setup.Received(ctx, ranOn, t.Opened, lastMoment(logs))
}

// inFolder is the setup in the folder that a log shows. That folder becomes the run's.
func (r *Runner) inFolder(
	ctx context.Context, run *evidence.Run, t evidence.Trial, opened evidence.Setup, log evidence.Transcript,
) (evidence.Setup, error) {
	there, folder, err := r.setup.InFolder(ctx, agentOf(*run, t.AskedModel), opened, log)
	if err != nil || folder == "" || folder == run.Named.Folder {
		return there, err
	}
	run.Named.Folder = folder
	return there, r.w.Store.ChangeRun(ctx, run.ID, func(stored *evidence.Run) { stored.Named.Folder = folder })
}

// alsoOn is Trial.AlsoOn, for a trial that has just got its first verdict or been seen to be steered.
// A person can change the agent between printing a prompt and sending it, which must give neither a pass nor a fix.
func (r *Runner) alsoOn(ctx context.Context, s *scoring, a assess.Assessment) (key string, err error) {
	run, before := s.run, s.before
	byHand := run.Mode() == evidence.Interactive && !run.Imported && a.Setups[0].WasRead()
	newlySteered := assess.Steered(a.Result) && !assess.Steered(before.Result)
	newlyScored := a.Result.Verdict != "" && before.Result.Verdict == ""
	hasNews := newlySteered || newlyScored
	if !byHand || !hasNews || before.State == evidence.Done {
		return "", nil
	}
	named := r.setup.InUse(run.Mode(), run)
	agent := setup.Agent{Mode: run.Mode(), Named: named, Model: setup.Models(named)[0]}
	other, inDoubt, err := r.setup.Meanwhile(ctx, agent, a.Setups[0], lastMoment(s.witnesses.Transcripts))
	if err != nil || !inDoubt {
		return "", err
	}
	if shown := a.Setups[0].Model; shown.Observed {
		other.Model = shown
	}
	return r.w.Store.AddSetup(ctx, other)
}

func agentOf(run evidence.Run, model string) setup.Agent {
	return setup.Agent{Mode: run.Mode(), Named: run.Named, Model: model}
}

func lastMoment(logs []evidence.Transcript) (last time.Time) {
	for _, log := range logs {
		for _, e := range log.Events {
			if e.At.After(last) {
				last = e.At
			}
		}
	}
	return last
}
