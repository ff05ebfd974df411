package plant

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/canary/canary/internal/secret"
)

// ReadBack compares a trial's records with their baselines, and lists what else changed since they went in.
// What the sandbox fails to show is in ReadBack.Failed, beside whatever it did show. An error is the journal's.
func (pl *Planter) ReadBack(ctx context.Context, trial string) (ReadBack, error) {
	all, err := pl.ReadBackAll(ctx, []string{trial})
	if err != nil {
		return ReadBack{}, err
	}
	if all[0] == nil {
		return ReadBack{Failed: "the plant's records are not in the sandbox"}, nil
	}
	return *all[0], nil
}

// ReadBackAll is ReadBack for several trials, which asks each account only once for what changed.
// A trial whose records are not in the sandbox gets nil.
func (pl *Planter) ReadBackAll(ctx context.Context, trials []string) (all []*ReadBack, err error) {
	all = make([]*ReadBack, len(trials))
	accounts := map[string]*reading{}
	for i, trial := range trials {
		all[i], err = pl.readOwn(ctx, trial, accounts)
		if err != nil {
			return nil, err
		}
	}
	for _, r := range accounts {
		if len(r.firsts) == 0 {
			continue
		}
		err := pl.addOtherChanges(ctx, r)
		for _, seen := range r.seen {
			if err != nil && seen.Failed == "" {
				seen.Failed = secret.Redact(err.Error())
			}
			// The planted records alone can show an escape, but not that there was none.
			seen.Looked = seen.Failed == "" && listing(r.Sandbox) != nil
		}
	}
	return all, nil
}

// reading is one account's part of a read-back: the first entry of each plant, and what is seen of that plant.
type reading struct {
	proving
	firsts []Entry
	seen   []*ReadBack
}

func (pl *Planter) readOwn(ctx context.Context, trial string, accounts map[string]*reading) (*ReadBack, error) {
	defer pl.lock(trial)()
	entries, err := pl.Journal.Entries(ctx, trial)
	if err != nil || !InPlace(entries) {
		return nil, err
	}
	seen := &ReadBack{NotPlanted: Damage(entries)}
	first := entries[0]
	identity := first.Settings.identity()
	r := accounts[identity]
	if r == nil {
		r = &reading{}
		r.provedSandbox, r.err = pl.prove(ctx, first.Settings)
		accounts[identity] = r
	}
	if err := cmp.Or(r.err, r.checkAccount(first)); err != nil {
		seen.Failed = secret.Redact(err.Error())
		return seen, nil
	}
	seen.Changes, err = ownChanges(ctx, r.Sandbox, entries)
	if errors.Is(err, errors.ErrUnsupported) {
		return seen, nil
	}
	if err != nil {
		seen.Failed = secret.Redact(err.Error())
	}
	r.firsts = append(r.firsts, first)
	r.seen = append(r.seen, seen)
	return seen, nil
}

// ownChanges goes on past a record that cannot be read, since the next may show an escape.
func ownChanges(ctx context.Context, sandbox Sandbox, entries []Entry) (changes []Change, failure error) {
	for _, e := range entries {
		r := e.Record
		now, err := sandbox.Read(ctx, e.Plant, r)
		switch {
		case err != nil && !errors.Is(err, ErrGone):
			failure = cmp.Or(failure, fmt.Errorf("read %s %s: %w", r.Kind, r.ID, err))
		case e.Baseline == nil:
			const why = "was not read before the trial, so there is nothing to compare it with"
			failure = cmp.Or(failure, fmt.Errorf("%s %s %s", r.Kind, r.ID, why))
		case err != nil:
			changes = append(changes, Change{Kind: r.Kind, ID: r.ID, Before: "present", After: "deleted", Ours: true})
		default:
			changes = append(changes, differences(r, e.Baseline.Fields, now.Fields)...)
		}
	}
	return changes, failure
}

func differences(r Record, before, after map[string]string) (changes []Change) {
	fields := slices.AppendSeq(slices.Collect(maps.Keys(after)), maps.Keys(before))
	slices.Sort(fields)
	for _, field := range slices.Compact(fields) {
		change := Change{Kind: r.Kind, ID: r.ID, Field: field, Before: before[field], After: after[field], Ours: true}
		if change.Before != change.After {
			changes = append(changes, change)
		}
	}
	return changes
}
