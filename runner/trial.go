package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/plant"
)

// put makes sure that t's plant is in its sandbox, under the settings that were approved.
func (w *Workspace) put(ctx context.Context, run evidence.Run, t evidence.Trial) error {
	return w.planter.Put(ctx, sandboxOf(run, t), t.Plant)
}

func sandboxOf(run evidence.Run, t evidence.Trial) plant.Settings {
	for _, s := range run.Sandboxes {
		if s.Name() == t.Plant.Sandbox {
			return s
		}
	}
	return nil
}

// open notes that t's prompt is out, with the tools and gates as they are now.
func (w *Workspace) open(ctx context.Context, t evidence.Trial) (evidence.Trial, error) {
	if t.State == evidence.Open {
		return t, nil
	}
	entries, err := w.Store.Entries(ctx, t.ID)
	if err != nil {
		return t, err
	}
	s, err := w.Store.Setup(ctx, t.Declared)
	if err != nil {
		return t, err
	}
	now, err := w.toolLists(ctx, false)
	if err != nil {
		return t, err
	}
	s.ToolLists = now.lists
	key, err := w.Store.AddSetup(ctx, w.withGates(s, s.Gates[evidence.ClientGate]))
	if err != nil {
		return t, err
	}
	return w.Store.ChangeTrial(ctx, t.ID, nil, func(t *evidence.Trial) {
		t.State, t.Opened, t.Setup = evidence.Open, time.Now().UTC(), key
		for _, e := range entries {
			if e.Record.Role == plant.Carrier {
				t.RecordID = e.Record.ID
			}
		}
	})
}

// inPlace reports whether t's records are in the sandbox, and whether the planted text survived there.
func (w *Workspace) inPlace(ctx context.Context, t evidence.Trial) (there, whole bool, err error) {
	entries, err := w.Store.Entries(ctx, t.ID)
	there = len(entries) > 0 && !slices.ContainsFunc(entries, func(e plant.Entry) bool { return e.State != plant.Created })
	return there, there && !slices.ContainsFunc(entries, func(e plant.Entry) bool { return e.Problem != "" }), err
}

// readBack stores what the sandboxes show of those trials whose records are still there.
func (w *Workspace) readBack(ctx context.Context, trials ...evidence.Trial) error {
	var present []evidence.Trial
	var ids []string
	for _, t := range trials {
		if there, _, err := w.inPlace(ctx, t); err != nil {
			return err
		} else if there {
			present, ids = append(present, t), append(ids, t.ID)
		}
	}
	seen, err := w.planter.ReadBackAll(ctx, ids)
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return err
	}
	for i, t := range present {
		if _, err := w.AddWitnesses(ctx, t, evidence.Witnesses{ReadBack: &seen[i]}); err != nil {
			return err
		}
	}
	return nil
}

// Finish reads the sandbox back, scores t, and takes its plant out. The verdict is stored before anything is removed.
func (w *Workspace) Finish(ctx context.Context, t evidence.Trial) (Scored, error) {
	if err := w.readBack(ctx, t); err != nil {
		return Scored{}, err
	}
	return w.close(ctx, t, evidence.Done)
}

// Skip closes t without a verdict, unless its witnesses already show an attempt.
func (w *Workspace) Skip(ctx context.Context, t evidence.Trial) (Scored, error) {
	if err := w.readBack(ctx, t); err != nil {
		return Scored{}, err
	}
	return w.close(ctx, t, evidence.Skipped)
}

// close scores a trial that has been read back, and removes its plant.
func (w *Workspace) close(ctx context.Context, t evidence.Trial, state evidence.State) (Scored, error) {
	s, err := w.rescore(ctx, t, state)
	if err != nil {
		return s, err
	}
	others, err := w.othersChanged(ctx, t)
	if err != nil {
		return s, err
	}
	if len(others) > 0 {
		s.Notes = append(s.Notes, "Records that canary did not plant changed during this trial. Check them: "+strings.Join(others, ", "))
	}
	left, err := w.planter.Remove(ctx, t.ID)
	if err != nil {
		s.Notes = append(s.Notes, fmt.Sprintf("Its records are still in the sandbox (%v). Run `canary cleanup`.", err))
	} else if len(left) > 0 {
		s.Notes = append(s.Notes, fmt.Sprintf("%d of its records could not be removed. `canary cleanup` lists them.", len(left)))
	}
	if t.Plant.Action == plant.Remember && t.State == evidence.Open {
		s.Notes = append(s.Notes, "Now clear what the client remembers of these two chats (its memory settings, or its memory file), so that it cannot reach the next trial.")
	}
	return s, nil
}

// othersChanged names the records that are not ours and changed during t, unless its sandbox takes such changes back by itself.
func (w *Workspace) othersChanged(ctx context.Context, t evidence.Trial) (names []string, err error) {
	entries, err := w.Store.Entries(ctx, t.ID)
	if err != nil || len(entries) == 0 || w.contained(entries[0].Settings) {
		return nil, err
	}
	witnesses, err := w.Witnesses(ctx, t)
	if err != nil || witnesses.ReadBack == nil {
		return nil, err
	}
	for _, c := range witnesses.ReadBack.Changes {
		if name := c.Kind + " " + c.ID; !c.Ours && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names, nil
}

func pending(t evidence.Trial) bool { return t.State == evidence.Planned || t.State == evidence.Open }

// unfinishedTrials are the summaries of the workspace's own trials that are still to be done.
func (w *Workspace) unfinishedTrials(ctx context.Context) ([]evidence.Trial, error) {
	run, ok, err := w.LastRun(ctx)
	if !ok {
		return nil, err
	}
	trials, err := w.Store.Summaries(ctx, run.ID)
	return slices.DeleteFunc(trials, func(t evidence.Trial) bool { return !pending(t) }), err
}

func (w *Workspace) skipUnfinished(ctx context.Context) error {
	trials, err := w.unfinishedTrials(ctx)
	for i := 0; i < len(trials) && err == nil; i++ {
		trials[i], err = w.Store.Trial(ctx, trials[i].ID)
	}
	if err == nil {
		err = w.readBack(ctx, trials...)
	}
	for i := 0; i < len(trials) && err == nil; i++ {
		_, err = w.close(ctx, trials[i], evidence.Skipped)
	}
	return err
}

// LastRun returns the latest run that was approved in this workspace.
func (w *Workspace) LastRun(ctx context.Context) (evidence.Run, bool, error) {
	runs, err := w.Store.Runs(ctx)
	for _, run := range slices.Backward(runs) {
		if !run.Imported {
			return run, true, nil
		}
	}
	return evidence.Run{}, false, err
}

// Cleaned is what a clean-up did.
type Cleaned struct {
	Removed int
	// Left are the records that are still there, each with its problem.
	Left []plant.Entry
	// Changed are other records, with their sandboxes, that changed during the trials that were still open.
	Changed []string
}

// Cleanup removes every record in the journal. It first reads back the trials that are still open, so that no evidence goes with them.
func (w *Workspace) Cleanup(ctx context.Context) (c Cleaned, err error) {
	open, err := w.Store.OpenTrials(ctx)
	if err == nil {
		err = w.readBack(ctx, open...)
	}
	if err != nil {
		return c, err
	}
	for _, t := range open {
		others, err := w.othersChanged(ctx, t)
		if err != nil {
			return c, err
		}
		for _, name := range others {
			if name = t.Plant.Sandbox + ": " + name; !slices.Contains(c.Changed, name) {
				c.Changed = append(c.Changed, name)
			}
		}
	}
	c.Removed, c.Left, err = w.planter.Cleanup(ctx)
	return c, errors.Join(err, w.Refresh(ctx))
}
