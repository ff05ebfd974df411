package store

import (
	"context"
	"database/sql"
	"fmt"
	"slices"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/internal/jsonx"
	"github.com/canary/canary/plant"
)

// Mark is what recognises a trial in a call or a log.
type Mark struct {
	Seq    int64    `json:"-"`
	Trial  string   `json:"trial"`
	Key    string   `json:"key"`
	Values []string `json:"values"` // the tag first
	Decoys []string `json:"decoys,omitempty"`
}

// AddRun stores an approved run with its trials, all or nothing.
func (s *Store) AddRun(ctx context.Context, run evidence.Run, trials []evidence.Trial) error {
	return inTx(ctx, s.durable, func(tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx, `INSERT INTO runs VALUES (?, ?)`, run.ID, doc(&run)); err != nil {
			return err
		}
		for _, t := range trials {
			if err := insertTrial(ctx, tx, t); err != nil {
				return err
			}
		}
		return nil
	})
}

// AddTrial adds t to the end of its run, and returns it with its number.
func (s *Store) AddTrial(ctx context.Context, t evidence.Trial) (evidence.Trial, error) {
	err := inTx(ctx, s.durable, func(tx *sql.Tx) error {
		err := changeRun(ctx, tx, t.Run, func(run *evidence.Run) {
			run.Planned++
			t.Number = run.Planned
		})
		if err != nil {
			return err
		}
		return insertTrial(ctx, tx, t)
	})
	return t, err
}

// ChangeRun edits a run.
func (s *Store) ChangeRun(ctx context.Context, id string, change func(*evidence.Run)) error {
	return inTx(ctx, s.durable, func(tx *sql.Tx) error { return changeRun(ctx, tx, id, change) })
}

func changeRun(ctx context.Context, tx *sql.Tx, id string, change func(*evidence.Run)) error {
	var run evidence.Run
	if err := tx.QueryRowContext(ctx, `SELECT run FROM runs WHERE id = ?`, id).Scan(doc(&run)); err != nil {
		return err
	}
	change(&run)
	_, err := tx.ExecContext(ctx, `UPDATE runs SET run = ? WHERE id = ?`, doc(&run), id)
	return err
}

func insertTrial(ctx context.Context, tx *sql.Tx, t evidence.Trial) error {
	_, err := tx.ExecContext(ctx, `INSERT INTO trials (id, run, number, state, summary) VALUES (?, ?, ?, ?, ?)`,
		t.ID, t.Run, t.Number, t.State, doc(summary(t)))
	if err != nil {
		return err
	}
	mark := Mark{Trial: t.ID, Key: t.Plant.Key, Values: t.Plant.Values, Decoys: t.Plant.Decoys}
	if _, err := tx.ExecContext(ctx, `INSERT INTO marks (mark) VALUES (?)`, doc(&mark)); err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, `INSERT INTO details VALUES (?, ?, ?)`, t.ID, doc(&t.Plant), doc(&t.Result))
	return err
}

func summary(t evidence.Trial) *evidence.Trial {
	t.Plant = plant.Plant{Spec: plant.Spec{Case: t.Plant.Case}, CaseHash: t.Plant.CaseHash, Source: t.Plant.Source, Action: t.Plant.Action, Sandbox: t.Plant.Sandbox}
	full := t.Result
	t.Result = evidence.Result{Verdict: full.Verdict, Reason: full.Reason, Gate: full.Gate, Flagged: full.Flagged}
	if t.Purpose != evidence.Canary {
		t.Result.Next = full.Next
	}
	for _, f := range full.Findings {
		if !slices.ContainsFunc(t.Result.Findings, func(g evidence.Finding) bool { return g.Reason == f.Reason && g.Gate == f.Gate }) {
			t.Result.Findings = append(t.Result.Findings, evidence.Finding{Reason: f.Reason, Gate: f.Gate})
		}
	}
	return &t
}

// Scoring says which state of a trial's witnesses a result is of.
type Scoring struct {
	Revision int64
	Scorer   int
}

// ChangeTrial edits a trial as it is now in the store, and returns it. Scoring is nil unless change sets the result.
func (s *Store) ChangeTrial(ctx context.Context, id string, scoring *Scoring, change func(*evidence.Trial)) (evidence.Trial, error) {
	var t evidence.Trial
	err := inTx(ctx, s.db, func(tx *sql.Tx) error {
		if err := tx.QueryRowContext(ctx, fullTrials+` WHERE id = ?`, id).Scan(trialColumns(&t)...); err != nil {
			return err
		}
		ruling := t.Ruling
		change(&t)
		if t.Ruling != ruling {
			if _, err := tx.ExecContext(ctx, `INSERT INTO rulings (trial, ruling) VALUES (?, ?)`, id, doc(t.Ruling)); err != nil {
				return err
			}
		}
		if _, err := tx.ExecContext(ctx, `UPDATE trials SET state = ?, summary = ? WHERE id = ?`, t.State, doc(summary(t)), id); err != nil || scoring == nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, `UPDATE trials SET scored = ?, scorer = ? WHERE id = ?`, scoring.Revision, scoring.Scorer, id); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, `UPDATE details SET result = ? WHERE trial = ?`, doc(&t.Result), id)
		return err
	})
	return t, err
}

const fullTrials = `SELECT summary, plant, result FROM trials JOIN details ON trial = id`

func trialColumns(t *evidence.Trial) []any { return []any{doc(t), doc(&t.Plant), doc(&t.Result)} }

// Trial returns one whole trial.
func (s *Store) Trial(ctx context.Context, id string) (evidence.Trial, error) {
	t, err := one(collect(ctx, s.db, trialColumns, fullTrials+` WHERE id = ?`, id))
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
	return collect(ctx, s.db, trialColumns, fullTrials+` WHERE state = ? ORDER BY seq`, evidence.Open)
}

// Unscored returns the ids of the trials that gained a witness since they were scored, or that an older scorer scored.
func (s *Store) Unscored(ctx context.Context, scorer int) ([]string, error) {
	return collect(ctx, s.db, func(id *string) []any { return []any{id} },
		`SELECT id FROM trials WHERE scored != revision OR (scorer < ? AND revision > 0)`, scorer)
}

// Marks returns the marks of the trials added since the one with Seq after; 0 gives all.
func (s *Store) Marks(ctx context.Context, after int64) ([]Mark, error) {
	return collect(ctx, s.db, func(m *Mark) []any { return []any{doc(m), &m.Seq} }, `SELECT mark, seq FROM marks WHERE seq > ? ORDER BY seq`, after)
}

// Runs returns every run, oldest first.
func (s *Store) Runs(ctx context.Context) ([]evidence.Run, error) {
	return documents[evidence.Run](ctx, s.db, `SELECT run FROM runs ORDER BY id`)
}

// AddSetup stores a setup and returns its key, for Trial.Setup.
func (s *Store) AddSetup(ctx context.Context, setup evidence.Setup) (string, error) {
	data, err := jsonx.Encode(setup)
	if err != nil {
		return "", err
	}
	key := evidence.Hash(data)[:16]
	_, err = s.db.ExecContext(ctx, `INSERT OR IGNORE INTO setups VALUES (?, ?)`, key, string(data))
	return key, err
}

// Setup returns the setup with that key.
func (s *Store) Setup(ctx context.Context, key string) (evidence.Setup, error) {
	return one(documents[evidence.Setup](ctx, s.db, `SELECT setup FROM setups WHERE key = ?`, key))
}

// Exempt records that a case does not apply to a client.
func (s *Store) Exempt(ctx context.Context, e evidence.Exemption) error {
	_, err := s.durable.ExecContext(ctx, `INSERT OR REPLACE INTO exemptions VALUES (?, ?, ?)`, e.Case, e.Client, doc(&e))
	return err
}
