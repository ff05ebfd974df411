package bundle

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/store"
	"github.com/canary/canary/plant/match"
)

// Import adds the trials of a Trusted bundle to a store, all or nothing, and counts those that
// were new or have changed.
func (b *Bundle) Import(ctx context.Context, st *store.Store) (int, error) {
	places := make(map[string]int, len(b.Ledger.Trials))
	for i := range b.Ledger.Trials {
		places[b.Ledger.Trials[i].ID] = i
	}
	merge := &evidence.Merge{At: time.Now().UTC()}
	for _, c := range b.Check.Results.Columns {
		if c.Counts() {
			merge.Setups = append(merge.Setups, c.ID)
		}
	}
	l := b.Ledger
	l.Runs = slices.Clone(l.Runs)
	for i := range l.Runs {
		l.Runs[i].Merged = merge
	}
	return st.Import(ctx, l, func(add func(store.Imported) error) error {
		return b.archive.entries(ctx, func(entries []Entry) error {
			for _, e := range entries {
				t := skippedUnlessDone(b.Ledger.Trials[places[e.Trial.ID]])
				if t.Closed.IsZero() {
					t.Closed = b.Check.Manifest.Created
				}
				if err := add(store.Imported{Trial: t, Witnesses: e.Witnesses, Keep: keepPlanted(e)}); err != nil {
					return err
				}
			}
			return nil
		})
	})
}

// keepPlanted keeps a planted value that looks like a credential from being redacted.
func keepPlanted(e Entry) store.Keep {
	values := sync.OnceValue(func() *match.Matcher {
		all := slices.Concat(e.Trial.Plant.Values, e.Trial.Plant.Decoys)
		for _, other := range e.Witnesses.Others {
			all = append(all, other.Values...)
		}
		return match.New(all...)
	})
	return func(run string) bool { return values().Contains(run) }
}
