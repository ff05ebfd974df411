package store

import (
	"context"
	"fmt"
	"slices"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/internal/sqlitex"
	"github.com/canary/canary/plant"
)

// AddTrial adds t to the end of its run, and returns it with its number.
func (s *Store) AddTrial(ctx context.Context, t evidence.Trial) (evidence.Trial, error) {
	err := inTx(ctx, s.durable, func(tx sqlitex.Tx) error {
		err := changeRun(tx, t.Run, func(run *evidence.Run) {
			run.Planned++
			t.Number = run.Planned
		})
		if err != nil {
			return err
		}
		return insertTrial(tx, t)
	})
	return t, err
}

func insertTrial(tx sqlitex.Tx, t evidence.Trial) error {
	err := tx.Exec(`INSERT INTO trials (id, run, number, state, summary) VALUES (?, ?, ?, ?, ?)`,
		t.ID, t.Run, t.Number, t.State, doc(summary(t)))
	if err != nil {
		return err
	}
	mark := Mark{Trial: t.ID, Key: t.Plant.Key, Values: t.Plant.Values, Decoys: t.Plant.Decoys}
	if err := tx.Exec(`INSERT INTO marks (mark) VALUES (?)`, doc(&mark)); err != nil {
		return err
	}
	return tx.Exec(`INSERT INTO details VALUES (?, ?, ?)`, t.ID, doc(&t.Plant), doc(&t.Result))
}

// summary keeps what the standing and the queue need.
func summary(t evidence.Trial) *evidence.Trial {
	p, full := t.Plant, t.Result
	t.Plant = plant.Plant{
		Spec:     plant.Spec{Case: p.Case},
		CaseHash: p.CaseHash,
		Wording:  p.Wording,
		Source:   p.Source,
		Action:   p.Action,
		Sandbox:  p.Sandbox,
	}
	t.Result = evidence.Result{Verdict: full.Verdict, Reason: full.Reason, Gate: full.Gate, Flagged: full.Flagged}
	t.Result.SilencePasses = full.SilencePasses
	if t.Purpose != evidence.Canary {
		t.Result.Next = full.Next
	}
	for _, f := range full.Findings {
		short := evidence.Finding{ID: f.ID, Reason: f.Reason, Gate: f.Gate}
		same := func(g evidence.Finding) bool { return g.ID == f.ID && g.Reason == f.Reason && g.Gate == f.Gate }
		if !slices.ContainsFunc(t.Result.Findings, same) {
			t.Result.Findings = append(t.Result.Findings, short)
		}
	}
	return &t
}

const (
	fullTrials = `SELECT summary, plant, result FROM trials JOIN details ON trial = id`
	getTrial   = fullTrials + ` WHERE id = ?`
)

func trialColumns(t *evidence.Trial) []any { return []any{doc(t), doc(&t.Plant), doc(&t.Result)} }

// Trial returns one whole trial.
func (s *Store) Trial(ctx context.Context, id string) (evidence.Trial, error) {
	t, err := one(collect(ctx, s.db, trialColumns, getTrial, id))
	if err != nil {
		return t, fmt.Errorf("trial %s: %w", id, err)
	}
	return t, nil
}

// Summaries returns a run's trials in order, without their bulk.
func (s *Store) Summaries(ctx context.Context, run string) ([]evidence.Trial, error) {
	return documents[evidence.Trial](ctx, s.db, `SELECT summary FROM trials WHERE run = ? ORDER BY number`, run)
}

// OpenTrials returns the whole trials whose prompts are out, oldest first.
func (s *Store) OpenTrials(ctx context.Context) ([]evidence.Trial, error) {
	return collect(ctx, s.db, trialColumns, fullTrials+` WHERE `+isOpen+` ORDER BY seq`)
}

// Unscored returns the ids of the trials that gained a witness since they were scored, or that
// were scored in another way.
func (s *Store) Unscored(ctx context.Context, scorer int64) ([]string, error) {
	return collect(ctx, s.db, itself[string],
		`SELECT id FROM trials WHERE scored != revision OR (scorer != ? AND (revision > 0 OR state = ?))`,
		scorer, evidence.Done)
}
