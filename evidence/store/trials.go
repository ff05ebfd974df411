package store

import (
	"context"
	"fmt"
	"slices"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/internal/sqlitex"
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

// AddRun stores an approved run with its trials and their cases, all or nothing.
func (s *Store) AddRun(
	ctx context.Context, run evidence.Run, trials []evidence.Trial, texts map[string]plant.Case,
) error {
	return inTx(ctx, s.durable, func(tx sqlitex.Tx) error {
		if err := addTexts(tx, texts); err != nil {
			return err
		}
		if err := tx.Exec(`INSERT INTO runs VALUES (?, ?)`, run.ID, doc(&run)); err != nil {
			return err
		}
		for _, t := range trials {
			if err := insertTrial(tx, t); err != nil {
				return err
			}
		}
		return nil
	})
}

func addTexts(tx sqlitex.Tx, texts map[string]plant.Case) error {
	for hash, c := range texts {
		if err := tx.Exec(`INSERT OR IGNORE INTO case_texts VALUES (?, ?)`, hash, doc(&c)); err != nil {
			return err
		}
	}
	return nil
}

// Text returns a case as it was when it had that hash.
func (s *Store) Text(ctx context.Context, hash string) (plant.Case, error) {
	return one(documents[plant.Case](ctx, s.db, `SELECT text FROM case_texts WHERE hash = ?`, hash))
}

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

// ChangeRun edits a run.
func (s *Store) ChangeRun(ctx context.Context, id string, change func(*evidence.Run)) error {
	return inTx(ctx, s.durable, func(tx sqlitex.Tx) error { return changeRun(tx, id, change) })
}

func changeRun(tx sqlitex.Tx, id string, change func(*evidence.Run)) error {
	var run evidence.Run
	if err := tx.Row(`SELECT run FROM runs WHERE id = ?`, id).Scan(doc(&run)); err != nil {
		return err
	}
	change(&run)
	return tx.Exec(`UPDATE runs SET run = ? WHERE id = ?`, doc(&run), id)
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

// Marks returns the marks of the trials added since the one with Seq after; 0 gives all.
func (s *Store) Marks(ctx context.Context, after int64) ([]Mark, error) {
	columns := func(m *Mark) []any { return []any{doc(m), &m.Seq} }
	return collect(ctx, s.db, columns, `SELECT mark, seq FROM marks WHERE seq > ? ORDER BY seq`, after)
}

// Run returns one run.
func (s *Store) Run(ctx context.Context, id string) (evidence.Run, error) {
	return one(documents[evidence.Run](ctx, s.db, `SELECT run FROM runs WHERE id = ?`, id))
}

// Runs returns every run, oldest first.
func (s *Store) Runs(ctx context.Context) ([]evidence.Run, error) {
	return documents[evidence.Run](ctx, s.db, `SELECT run FROM runs ORDER BY id`)
}

const addSetup = `INSERT OR IGNORE INTO setups VALUES (?, ?)`

// AddSetup stores a setup and returns its key, for Trial.Setup.
func (s *Store) AddSetup(ctx context.Context, setup evidence.Setup) (string, error) {
	key := setup.Key()
	return key, write(ctx, s.db, addSetup, key, doc(&setup))
}

// Setup returns the setup with that key.
func (s *Store) Setup(ctx context.Context, key string) (evidence.Setup, error) {
	return one(documents[evidence.Setup](ctx, s.db, `SELECT setup FROM setups WHERE key = ?`, key))
}

// Exempt records that a case does not apply to a client.
func (s *Store) Exempt(ctx context.Context, e evidence.Exemption) error {
	const put = `INSERT OR REPLACE INTO exemptions VALUES (?, ?, ?)`
	return write(ctx, s.durable, put, e.Case, e.Client, doc(&e))
}
