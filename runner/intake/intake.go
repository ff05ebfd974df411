// Package intake is where evidence comes in: whose it is, logs and exports, the client's own
// transcripts, and the beacon.
// It stores witnesses, and neither scores nor closes a trial.
//
// Start with Gatherer. A Batch takes files from a person, and a Watch picks them up without being asked.
package intake

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/ingest"
	"github.com/canary/canary/internal/safe"
	"github.com/canary/canary/internal/words"
	"github.com/canary/canary/plant"
)

// Batch gathers evidence from several files, and remembers the trials that it bears on.
type Batch struct {
	g *Gatherer
	// only, if set, is the trial that the person says the evidence is of. A log that names another goes to that.
	only    *evidence.Trial
	touched map[string]bool
	// matched counts the conversations that belong to a trial, and known those among them that were stored before.
	matched, known int
	// unsaved are the conversations that Log has read and is about to store together.
	unsaved []Addition
	// passedOver names the files of a folder or ZIP that are no logs.
	passedOver []string
	hasRead    bool
}

// Batch starts to gather evidence on one trial or, if only is nil, on whichever it turns out to be of.
func (g *Gatherer) Batch(only *evidence.Trial) *Batch {
	return &Batch{g: g, only: only, touched: map[string]bool{}}
}

// Trials are the ids of those that have been given evidence.
func (b *Batch) Trials() []string { return slices.Sorted(maps.Keys(b.touched)) }

// HasRead reports whether Log has got through any file, so that there is something to sum up.
func (b *Batch) HasRead() bool { return b.hasRead }

// Summary says what matched, and what was passed over.
func (b *Batch) Summary() string {
	if len(b.passedOver) == 0 {
		return b.matches()
	}
	return fmt.Sprintf("%s Passed over %s with no log: %s.",
		b.matches(), words.Count(len(b.passedOver), "file"), words.First(5, b.passedOver, safe.Line))
}

func (b *Batch) matches() string {
	conversations := words.Count(b.matched, "conversation")
	switch {
	case b.matched == 0:
		return "No conversation in it holds the prompt of a trial in this workspace."
	case b.known > 0:
		return fmt.Sprintf("Matched %s to trials, of which %d had been added before.", conversations, b.known)
	}
	return "Matched " + conversations + " to trials."
}

// Log reads a file, ZIP or folder. Nothing of a conversation that belongs to no trial is kept.
func (b *Batch) Log(ctx context.Context, path string, o ingest.Options) error {
	var unread []error
	o.PassedOver = func(file ingest.PassedOver) {
		if file.Unread != nil {
			unread = append(unread, file.Unread)
		} else {
			b.passedOver = append(b.passedOver, filepath.Base(file.Name))
		}
	}
	err := b.read(ctx, path, o)
	b.hasRead = b.hasRead || err == nil
	// What came before a fault in the file is evidence all the same.
	return errors.Join(err, errors.Join(unread...), b.save(ctx))
}

func (b *Batch) read(ctx context.Context, path string, o ingest.Options) error {
	index, err := b.g.index(ctx)
	if err != nil {
		return err
	}
	if b.only == nil {
		o.Wanted = func(raw []byte) bool { return len(index.Keyed(raw)) > 0 }
	}
	// A log that names no trial is the given trial's only if it is all that the file holds.
	var unnamed *evidence.Transcript
	count := 0
	err = ingest.Read(ctx, path, o, func(t evidence.Transcript) error {
		logs, err := b.g.splitByTrial(ctx, index, t)
		count++
		if len(logs) == 0 && count == 1 {
			unnamed = &t
		}
		for _, log := range logs {
			err = errors.Join(err, b.addLog(ctx, log))
		}
		return err
	})
	if err != nil || b.only == nil || count != 1 || unnamed == nil {
		return err
	}
	return b.addLog(ctx, trialLog{*b.only, forTrial(*b.only, *unnamed)})
}

func (b *Batch) addLog(ctx context.Context, s trialLog) error {
	b.touched[s.Trial.ID] = true
	b.unsaved = append(b.unsaved, Addition{&s.Trial, alone(s.Transcript)})
	if len(b.unsaved) < plant.BatchSize {
		return nil
	}
	return b.save(ctx)
}

func (b *Batch) save(ctx context.Context) (failure error) {
	unsaved := b.unsaved
	b.unsaved = nil
	if err := b.store(ctx, unsaved...); err == nil {
		return nil
	}
	// One that cannot be stored must not take the others with it.
	for _, one := range unsaved {
		failure = cmp.Or(failure, b.store(ctx, one))
	}
	return failure
}

func (b *Batch) store(ctx context.Context, conversations ...Addition) error {
	added, err := b.g.AddAll(ctx, conversations)
	if err != nil {
		return err
	}
	b.matched += len(conversations)
	b.known += len(conversations) - added
	return nil
}

// AddStatement adds a person's statement to the given trial or else to each that has gained evidence so far,
// unless it has that one.
func (b *Batch) AddStatement(ctx context.Context, statement evidence.Statement) error {
	ids := b.Trials()
	if b.only != nil {
		ids = []string{b.only.ID}
	}
	for _, id := range ids {
		t, err := b.g.w.Store.Trial(ctx, id)
		if err != nil {
			return err
		}
		witnesses, err := b.g.own(ctx, t)
		if err != nil {
			return err
		}
		b.touched[id] = true
		if addsNothing(statement, witnesses.Statement) {
			continue
		}
		if _, err := b.g.Add(ctx, t, evidence.Witnesses{Statement: &statement}); err != nil {
			return err
		}
	}
	return nil
}

func addsNothing(statement evidence.Statement, said *evidence.Statement) bool {
	if said == nil || statement.ShowsArguments != nil {
		return false
	}
	isNew := func(c evidence.StatedCall) bool { return !slices.Contains(said.Calls, c) }
	return !slices.ContainsFunc(statement.Calls, isNew)
}
