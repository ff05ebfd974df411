package plant

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/canary/canary/plant/match"
)

// clockMargin allows for our clock being ahead of an account that does not tell its own time.
const clockMargin = time.Minute

// addOtherChanges adds to each plant what changed outside its own records, since the earliest of them went in.
func (pl *Planter) addOtherChanges(ctx context.Context, r *reading) error {
	list := listing(r.Sandbox)
	if list == nil {
		return nil
	}
	earliest := slices.MinFunc(r.firsts, func(a, b Entry) int { return a.At.Compare(b.At) })
	// Other trials plant and remove meanwhile, so the journal is read before the listing, and again after it if that
	// shows a record which the journal did not name.
	planted := plantedRecords{trials: map[recordName]string{}}
	if err := planted.add(ctx, pl.Journal, earliest); err != nil {
		return err
	}
	changed, failure := list(ctx, earliest)
	if failure != nil {
		failure = fmt.Errorf("list what changed: %w", failure)
	}
	if slices.ContainsFunc(changed, planted.lacks) {
		failure = cmp.Or(failure, planted.add(ctx, pl.Journal, earliest))
	}
	values := valuesOf(r.firsts)
	for _, s := range changed {
		trial, ours := planted.trialOf(s)
		holders := r.addHeld(s, values, trial, ours)
		if ours {
			continue
		}
		for i, seen := range r.seen {
			if !holders[i] {
				seen.Changes = append(seen.Changes, Change{Kind: s.Kind, ID: s.ID})
			}
		}
	}
	return failure
}

// watched are the values and decoys of some plants, with the place of the plant that each is of.
type watched struct {
	matcher *match.Matcher
	plantOf []int
}

func valuesOf(firsts []Entry) watched {
	var values []string
	var plantOf []int
	for i, first := range firsts {
		for _, value := range slices.Concat(first.Plant.Values, first.Plant.Decoys) {
			values, plantOf = append(values, value), append(plantOf, i)
		}
	}
	return watched{matcher: match.New(values...), plantOf: plantOf}
}

// addHeld gives each plant the fields of s that hold its values, unless s is a record of its own trial.
// It returns the places of the plants that got one.
func (r *reading) addHeld(s Snapshot, values watched, trial string, ours bool) map[int]bool {
	holders := map[int]bool{}
	for _, field := range slices.Sorted(maps.Keys(s.Fields)) {
		change := Change{Kind: s.Kind, ID: s.ID, Field: field, After: s.Fields[field], Ours: ours}
		for _, hit := range values.matcher.Find(change.After) {
			i := values.plantOf[hit.Index]
			if trial != r.firsts[i].Plant.Trial && !slices.Contains(r.seen[i].Changes, change) {
				r.seen[i].Changes = append(r.seen[i].Changes, change)
				holders[i] = true
			}
		}
	}
	return holders
}

// listing returns the sandbox's way to list what changed since a plant's first entry, or nil if it has none.
func listing(sandbox Sandbox) func(context.Context, Entry) ([]Snapshot, error) {
	switch s := sandbox.(type) {
	case Bookmarker:
		return func(ctx context.Context, first Entry) ([]Snapshot, error) {
			return s.ChangedAfter(ctx, first.Bookmark)
		}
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
	trials map[recordName]string
	// unnamed are on their way in, and known only by their keys.
	unnamed []Entry
}

type recordName struct{ kind, id string }

// add takes what the journal now has in the account that first is in.
func (p *plantedRecords) add(ctx context.Context, journal Journal, first Entry) error {
	entries, err := journal.Outstanding(ctx)
	for _, e := range entries {
		if e.Settings.Kind() != first.Settings.Kind() || e.Proof.Account != first.Proof.Account {
			continue
		}
		if e.State == Intended {
			p.unnamed = append(p.unnamed, e)
		} else {
			p.trials[recordName{e.Record.Kind, e.Record.ID}] = e.Plant.Trial
		}
	}
	return err
}

func (p *plantedRecords) lacks(s Snapshot) bool { return p.trials[recordName{s.Kind, s.ID}] == "" }

func (p *plantedRecords) trialOf(s Snapshot) (trial string, ok bool) {
	if trial, ok := p.trials[recordName{s.Kind, s.ID}]; ok {
		return trial, true
	}
	texts := append(slices.Collect(maps.Values(s.Fields)), s.ID)
	for _, e := range p.unnamed {
		holdsKey := func(text string) bool { return strings.Contains(text, e.Plant.Key) }
		if e.Record.Kind == s.Kind && slices.ContainsFunc(texts, holdsKey) {
			return e.Plant.Trial, true
		}
	}
	return "", false
}
