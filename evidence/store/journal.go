package store

import (
	"context"
	"database/sql"

	"github.com/canary/canary/plant"
)

var _ plant.Journal = (*Store)(nil)

// Note implements plant.Journal.
func (s *Store) Note(ctx context.Context, e plant.Entry) error {
	return inTx(ctx, s.durable, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `INSERT OR REPLACE INTO journal VALUES (?, ?, ?, ?)`, e.Plant.Trial, e.Index, e.State, doc(&e))
		return err
	})
}

// Entries implements plant.Journal.
func (s *Store) Entries(ctx context.Context, trial string) ([]plant.Entry, error) {
	return documents[plant.Entry](ctx, s.db, `SELECT entry FROM journal WHERE trial = ? ORDER BY position`, trial)
}

// Outstanding implements plant.Journal.
func (s *Store) Outstanding(ctx context.Context) ([]plant.Entry, error) {
	return documents[plant.Entry](ctx, s.db, `SELECT entry FROM journal WHERE state != 'removed' ORDER BY trial, position`)
}
