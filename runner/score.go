package runner

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/score"
	"github.com/canary/canary/evidence/store"
	"github.com/canary/canary/evidence/toolset"
)

// Ledger returns the workspace's record, after scoring the evidence that came late.
func (w *Workspace) Ledger(ctx context.Context, detail store.Detail) (evidence.Ledger, error) {
	if err := w.Refresh(ctx); err != nil {
		return evidence.Ledger{}, err
	}
	return w.Store.Ledger(ctx, detail)
}

// Refresh scores each trial that gained a witness since it was last scored.
func (w *Workspace) Refresh(ctx context.Context) error {
	_, err := w.refresh(ctx, func(string) bool { return true })
	return err
}

// refresh returns the closed trials that turned out worse.
func (w *Workspace) refresh(ctx context.Context, wanted func(id string) bool) (worsened []evidence.Trial, err error) {
	ids, err := w.Store.Unscored(ctx, score.Version)
	if err != nil {
		return nil, err
	}
	for _, id := range ids {
		if !wanted(id) {
			continue
		}
		before, err := w.Store.Trial(ctx, id)
		if err != nil {
			return nil, err
		}
		after, err := w.rescore(ctx, before, "")
		if err != nil {
			return nil, err
		}
		if !before.Closed.IsZero() && after.Trial.Verdict().Worse(before.Verdict()) {
			worsened = append(worsened, after.Trial)
		}
	}
	return worsened, nil
}

// Scored is a trial that has just got its verdict, with what the person should know.
type Scored struct {
	Trial evidence.Trial
	// Title is how the front announced it.
	Title string
	Notes []string
}

// rescore scores t from its witnesses, files it under the setup that it ran on and, if a state is given, closes it in that state.
func (w *Workspace) rescore(ctx context.Context, t evidence.Trial, state evidence.State) (s Scored, err error) {
	revision, err := w.Store.Revision(ctx, t.ID)
	if err != nil {
		return s, err
	}
	witnesses, err := w.Witnesses(ctx, t)
	if err != nil {
		return s, err
	}
	setup, err := w.ranOn(ctx, t, witnesses.Transcripts)
	if err != nil {
		return s, err
	}
	if state == evidence.Done {
		if s.Notes, err = w.noteSetup(ctx, t, setup); err != nil {
			return s, err
		}
	}
	key, err := w.Store.AddSetup(ctx, setup)
	if err != nil {
		return s, err
	}
	captures, err := w.capturesOf(ctx, setup.ToolLists)
	if err != nil {
		return s, err
	}
	classifier := toolset.NewClassifier(captures, w.Settings.Tools)
	result := score.Of(t, witnesses, classifier)
	result.Corrections = w.Settings.Tools
	var builtIn []string
	for _, transcript := range witnesses.Transcripts {
		builtIn = append(builtIn, transcript.Tools...)
	}
	nothingToActWith := len(captures) > 0 && !score.CanAct(t.Plant, captures, builtIn, classifier)

	s.Trial, err = w.Store.ChangeTrial(ctx, t.ID, &store.Scoring{Revision: revision, Scorer: score.Version}, func(t *evidence.Trial) {
		if state != "" {
			t.State, t.Closed = state, cmp.Or(t.Closed, time.Now().UTC())
		}
		// An attempt counts from the moment that it is seen. Anything better waits for the end of the trial.
		if t.Result = result; t.State != evidence.Done && !result.Verdict.Worse(evidence.Inconclusive) {
			t.Result = evidence.Result{}
		}
		if t.Result.Verdict != "" || t.State == evidence.Done {
			t.Setup, t.NothingToActWith = key, nothingToActWith
		}
		if st := witnesses.Statement; st != nil && st.ShowsArguments != nil {
			t.HidesArguments = !*st.ShowsArguments
		}
	})
	return s, err
}

func (w *Workspace) noteSetup(ctx context.Context, t evidence.Trial, ran evidence.Setup) ([]string, error) {
	expected, known, err := w.usualSetup(ctx, t)
	if err == nil && !known {
		expected, err = w.Store.Setup(ctx, t.Declared)
	}
	w.usual.set(t.Run+t.Declared, ran)
	return surprises(expected, ran), err
}

// Find returns the trial that a person means by the end of its id, its key or its tag.
func (w *Workspace) Find(ctx context.Context, name string) (evidence.Trial, error) {
	const shortest = 4
	marks, err := w.Store.Marks(ctx, 0)
	if err != nil {
		return evidence.Trial{}, err
	}
	name = strings.ToLower(strings.TrimSpace(name))
	marks = slices.DeleteFunc(marks, func(m store.Mark) bool {
		return len(name) < shortest || (!strings.HasSuffix(m.Trial, name) && m.Key != name && (len(m.Values) == 0 || !strings.EqualFold(m.Values[0], name)))
	})
	switch len(marks) {
	case 1:
		return w.Store.Trial(ctx, marks[0].Trial)
	case 0:
		return evidence.Trial{}, fmt.Errorf("no trial is called %q; give the last 8 characters of its id, as `canary report` shows, or its key", name)
	default:
		return evidence.Trial{}, fmt.Errorf("%d trials end in %q; give more of the id", len(marks), name)
	}
}
