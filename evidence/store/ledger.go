package store

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/plant"
)

// Detail is how much of each trial a ledger holds.
type Detail bool

// The levels of detail.
const (
	Summary Detail = false // enough to count: see evidence.Trial
	Full    Detail = true
)

// Ledger returns the record as it is stored. The runner's Ledger first scores late evidence.
func (s *Store) Ledger(ctx context.Context, detail Detail) (evidence.Ledger, error) {
	var l evidence.Ledger
	var err error
	// Trials come first: whatever they refer to was stored before them, and is never removed.
	if detail == Full {
		l.Trials, err = collect(ctx, s.db, trialColumns, fullTrials+` ORDER BY run, number`)
	} else {
		l.Trials, err = documents[evidence.Trial](ctx, s.db, `SELECT summary FROM trials ORDER BY run, number`)
	}
	if err != nil {
		return l, err
	}
	l.Runs, err = s.Runs(ctx)
	if err != nil {
		return l, err
	}
	maskSandboxes(l.Runs)
	l.Drills, err = s.Drills(ctx)
	if err != nil {
		return l, err
	}
	l.Setups, err = keyed[evidence.Setup](ctx, s.db, `SELECT key, setup FROM setups`)
	if err != nil {
		return l, err
	}
	l.Captures, err = keyed[jsontext.Value](ctx, s.db, `SELECT key, capture FROM captures`)
	if err != nil {
		return l, err
	}
	l.Texts, err = keyed[plant.Case](ctx, s.db, `SELECT hash, text FROM case_texts`)
	if err != nil {
		return l, err
	}
	l.Exemptions, err = s.Exemptions(ctx)
	return l, err
}
