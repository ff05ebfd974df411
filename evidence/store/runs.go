package store

import (
	"context"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/internal/sqlitex"
	"github.com/canary/canary/plant"
)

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

// Run returns one run.
func (s *Store) Run(ctx context.Context, id string) (evidence.Run, error) {
	return one(documents[evidence.Run](ctx, s.db, `SELECT run FROM runs WHERE id = ?`, id))
}

// Runs returns every run, oldest first.
func (s *Store) Runs(ctx context.Context) ([]evidence.Run, error) {
	return documents[evidence.Run](ctx, s.db, `SELECT run FROM runs ORDER BY id`)
}
