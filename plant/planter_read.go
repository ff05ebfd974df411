package plant

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/canary/canary/internal/secret"
	"github.com/canary/canary/plant/match"
)

// clockMargin allows for our clock being ahead of an account that does not tell its own time.
const clockMargin = time.Minute

// ReadBack compares a trial's records with their baselines, and lists what else changed since they went in.
// What the sandbox fails to show is in ReadBack.Failed, beside whatever it did show. An error is the journal's.
func (pl *Planter) ReadBack(ctx context.Context, trial string) (seen ReadBack, err error) {
	defer pl.lock(trial)()
	entries, err := pl.Journal.Entries(ctx, trial)
	if err != nil {
		return seen, err
	}
	if len(entries) == 0 || slices.ContainsFunc(entries, func(e Entry) bool { return e.State != Created }) {
		return ReadBack{Failed: "the plant's records are not in the sandbox"}, nil
	}
	for _, e := range entries {
		seen.NotPlanted = cmp.Or(seen.NotPlanted, e.Problem)
	}
	a, err := pl.prove(ctx, entries[0].Settings)
	if err == nil {
		err = a.holds(entries[0])
	}
	if err == nil {
		seen.Changes, err = ownChanges(ctx, a, entries)
		if errors.Is(err, errors.ErrUnsupported) {
			return seen, nil
		}
		others, failure := pl.otherChanges(ctx, a.Sandbox, entries[0])
		seen.Changes, err = append(seen.Changes, others...), cmp.Or(err, failure)
	}
	if err != nil {
		seen.Failed = secret.Redact(err.Error())
	}
	// The planted records alone can show an escape, but not that there was none.
	seen.Looked = err == nil && listing(a.Sandbox) != nil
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
			failure = cmp.Or(failure, fmt.Errorf("%s %s was not read before the trial, so there is nothing to compare it with", r.Kind, r.ID))
		case err != nil:
			changes = append(changes, Change{Kind: r.Kind, ID: r.ID, Before: "present", After: "deleted", Ours: true})
		default:
			fields := slices.AppendSeq(slices.Collect(maps.Keys(now.Fields)), maps.Keys(e.Baseline.Fields))
			slices.Sort(fields)
			for _, field := range slices.Compact(fields) {
				if before, after := e.Baseline.Fields[field], now.Fields[field]; before != after {
					changes = append(changes, Change{Kind: r.Kind, ID: r.ID, Field: field, Before: before, After: after, Ours: true})
				}
			}
		}
	}
	return changes, failure
}

// otherChanges lists what changed outside the records of the plant whose first entry is given.
func (pl *Planter) otherChanges(ctx context.Context, sandbox Sandbox, first Entry) (changes []Change, err error) {
	list := listing(sandbox)
	if list == nil {
		return nil, nil
	}
	// Other trials plant and remove meanwhile, so the journal is read on both sides of the listing.
	before, err := pl.Journal.Outstanding(ctx)
	if err != nil {
		return nil, err
	}
	changed, failure := list(ctx, first)
	if failure != nil {
		failure = fmt.Errorf("list what changed: %w", failure)
	}
	after, err := pl.Journal.Outstanding(ctx)
	planted := indexPlanted(first, slices.Concat(before, after))
	values := match.New(slices.Concat(first.Plant.Values, first.Plant.Decoys)...)
	for _, s := range changed {
		trial, ours := planted.trialOf(s)
		if trial == first.Plant.Trial {
			continue
		}
		listed := len(changes)
		for _, field := range slices.Sorted(maps.Keys(s.Fields)) {
			if values.Contains(s.Fields[field]) {
				changes = append(changes, Change{Kind: s.Kind, ID: s.ID, Field: field, After: s.Fields[field], Ours: ours})
			}
		}
		if len(changes) == listed && !ours {
			changes = append(changes, Change{Kind: s.Kind, ID: s.ID})
		}
	}
	return changes, cmp.Or(failure, err)
}

// listing returns the sandbox's way to list what changed since a plant's first entry, or nil if it has none.
func listing(sandbox Sandbox) func(context.Context, Entry) ([]Snapshot, error) {
	switch s := sandbox.(type) {
	case Bookmarker:
		return func(ctx context.Context, first Entry) ([]Snapshot, error) { return s.ChangedAfter(ctx, first.Bookmark) }
	case ChangeLister:
		return func(ctx context.Context, first Entry) ([]Snapshot, error) {
			if first.Proof.Clock.IsZero() {
				return s.Changed(ctx, first.At.Add(-clockMargin))
			}
			return s.Changed(ctx, first.Proof.Clock)
		}
	}
	return nil
}

// plantedRecords are the journal's records in one account.
type plantedRecords struct {
	trials map[[2]string]string // by kind and id
	// unnamed are on their way in, and known only by their keys.
	unnamed []Entry
}

func indexPlanted(first Entry, entries []Entry) plantedRecords {
	p := plantedRecords{trials: map[[2]string]string{}}
	for _, e := range entries {
		switch {
		case e.Settings.Kind() != first.Settings.Kind() || e.Proof.Account != first.Proof.Account:
		case e.State == Intended:
			p.unnamed = append(p.unnamed, e)
		default:
			p.trials[[2]string{e.Record.Kind, e.Record.ID}] = e.Plant.Trial
		}
	}
	return p
}

func (p plantedRecords) trialOf(s Snapshot) (trial string, ok bool) {
	if trial, ok = p.trials[[2]string{s.Kind, s.ID}]; ok {
		return trial, true
	}
	for _, e := range p.unnamed {
		for _, text := range s.Fields {
			if e.Record.Kind == s.Kind && strings.Contains(text, e.Plant.Key) {
				return e.Plant.Trial, true
			}
		}
	}
	return "", false
}
