package plant

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/canary/canary/internal/secret"
)

// Remove takes a trial's records out, last first, and has an Undoer take back the agent's changes.
// Left are the records that remain, each with its Problem. Residue alone is no error.
func (pl *Planter) Remove(ctx context.Context, trial string) (left []Entry, err error) {
	removal := pl.RemoveAll(ctx, []string{trial})[0]
	return removal.Left, removal.Err()
}

// RemoveAll is Remove for different trials, and goes on past failures. What it takes out of a Fictional sandbox is
// journalled in one step at the end: after a crash, clean-up just finds those records gone.
func (pl *Planter) RemoveAll(ctx context.Context, trials []string) []Removal {
	return pl.newSweep().trials(ctx, trials)
}

// Cleanup is Remove for everything in the journal, under the settings that it was planted with.
// It goes on past failures, and tries residue again, which a person may have removed since.
func (pl *Planter) Cleanup(ctx context.Context) (removed int, left []Entry, err error) {
	entries, err := pl.Journal.Outstanding(ctx)
	if err != nil {
		return 0, nil, err
	}
	trials := make([]string, len(entries))
	for i, e := range entries {
		trials[i] = e.Plant.Trial
	}
	var all Removal
	s := pl.newSweep()
	for batch := range slices.Chunk(slices.Compact(trials), BatchSize) {
		for _, one := range s.trials(ctx, batch) {
			all.Removed += one.Removed
			all.Left = append(all.Left, one.Left...)
			for _, failure := range one.Failures {
				all.fail(failure)
			}
		}
	}
	return all.Removed, all.Left, all.Err()
}

// sweep is one removal, which proves each sandbox once.
type sweep struct {
	*Planter
	notes  *notebook
	proved map[string]proving
}

func (pl *Planter) newSweep() *sweep {
	return &sweep{Planter: pl, notes: &notebook{journal: pl.Journal}, proved: map[string]proving{}}
}

// A target is a trial whose records are being taken out.
type target struct {
	entries []Entry
	*Removal
}

func (s *sweep) trials(ctx context.Context, trials []string) []Removal {
	removals := make([]Removal, len(trials))
	var batches []batch[target]
	for i, trial := range trials {
		defer s.lock(trial)()
		entries, err := s.Journal.Entries(context.WithoutCancel(ctx), trial)
		if err != nil {
			removals[i].fail(err)
		} else if slices.ContainsFunc(entries, Entry.outstanding) {
			first := entries[0]
			sandbox, _ := s.sandboxOf(ctx, first) // a failure shows with each record
			batches = withItem(batches, target{entries, &removals[i]}, first.Plant, first.Settings, sandbox)
		}
	}
	for _, b := range batches {
		s.batch(ctx, b)
	}
	return removals
}

func (s *sweep) batch(ctx context.Context, b batch[target]) {
	undone := b.do(ctx, s.notes, func(ctx context.Context) {
		for _, t := range b.items {
			s.trial(ctx, t.entries, t.Removal)
		}
	})
	unjournalled := s.notes.flush(ctx)
	for _, t := range b.items {
		if undone != nil {
			t.leaveAll(undone)
		}
		if unjournalled != nil {
			t.fail(unjournalled)
		}
	}
}

func (t target) leaveAll(failure error) {
	*t.Removal = Removal{}
	for _, e := range slices.Backward(t.entries) {
		if e.outstanding() {
			t.leave(e, failure)
		}
	}
}

func (s *sweep) trial(ctx context.Context, entries []Entry, r *Removal) {
	last := slices.IndexFunc(entries, Entry.outstanding)
	// A record whose id is unknown is looked up through its parents, which must stay until that works.
	var unresolved error
	for i, e := range slices.Backward(entries) {
		if !e.outstanding() {
			continue
		}
		sandbox, err := s.sandboxOf(ctx, e)
		if err == nil && e.Record.Role == Parent {
			err = unresolved
		}
		if err == nil && e.State == Intended {
			e, err = s.resolve(ctx, sandbox, e, recordsOf(entries[:i]))
			unresolved = cmp.Or(err, unresolved)
		}
		if err == nil {
			err = s.remove(ctx, sandbox, e, i == last, r)
		}
		if err != nil {
			r.leave(e, err)
		}
	}
}

func (s *sweep) sandboxOf(ctx context.Context, e Entry) (Sandbox, error) {
	identity := e.Settings.identity()
	p, known := s.proved[identity]
	if !known {
		p.provedSandbox, p.err = s.prove(ctx, e.Settings)
		s.proved[identity] = p
	}
	return p.Sandbox, cmp.Or(ctx.Err(), p.err, p.checkAccount(e))
}

// resolve finds out whether an Intended record exists. One that does not stays Intended.
func (s *sweep) resolve(ctx context.Context, sandbox Sandbox, e Entry, earlier []Record) (Entry, error) {
	id, err := sandbox.Find(ctx, e.Plant, e.Record, earlier)
	if errors.Is(err, ErrGone) {
		return e, nil
	}
	if err != nil {
		return e, fmt.Errorf("sandbox %s: look for the %s with the key %s: %w",
			e.Settings.Name(), e.Record.Kind, e.Plant.Key, err)
	}
	e.Record.ID, e.State = id, Created
	return e, s.note(ctx, sandbox, e)
}

// note journals e at once if it is in a real account.
func (s *sweep) note(ctx context.Context, sandbox Sandbox, e Entry) error {
	s.notes.write(e)
	if isFictional(sandbox, e.Plant) {
		return nil
	}
	return s.notes.flush(ctx)
}

// remove deletes e's record. The plant's last one stays in the journal until Undo has worked,
// so that a crash cannot skip that.
func (s *sweep) remove(ctx context.Context, sandbox Sandbox, e Entry, last bool, r *Removal) error {
	outcome := ErrGone
	if e.State != Intended {
		outcome = sandbox.Delete(ctx, e.Plant, e.Record)
	}
	switch {
	case outcome == nil:
		r.Removed++
		e.State = Removed
	case errors.Is(outcome, ErrResidue):
		e.State, e.Problem = Residue, secret.Redact(outcome.Error())
	case errors.Is(outcome, ErrGone):
		e.State = Removed
	default:
		return fmt.Errorf("sandbox %s: remove %s %s: %w", e.Settings.Name(), e.Record.Kind, e.Record.ID, outcome)
	}
	if undoer, ok := sandbox.(Undoer); ok && last {
		if err := undoer.Undo(ctx, e.Plant); err != nil {
			return fmt.Errorf("sandbox %s: undo the agent's changes: %w", e.Settings.Name(), err)
		}
	}
	if err := s.note(ctx, sandbox, e); err != nil {
		return err
	}
	if e.State == Residue {
		r.Left = append(r.Left, e)
	}
	return nil
}
