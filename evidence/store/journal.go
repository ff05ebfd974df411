package store

import (
	"context"

	"github.com/canary/canary/internal/jsonx"
	"github.com/canary/canary/internal/sqlitex"
	"github.com/canary/canary/plant"
)

var _ plant.Journal = (*Store)(nil)

// Note implements plant.Journal.
func (s *Store) Note(ctx context.Context, entries ...plant.Entry) error {
	// Other writers should not wait while the entries are encoded.
	texts := make([]string, len(entries))
	for i := range entries {
		text, err := jsonx.Encode(&entries[i])
		if err != nil {
			return err
		}
		texts[i] = string(text)
	}
	return inTx(ctx, s.durable, func(tx sqlitex.Tx) error {
		const insert = `INSERT OR REPLACE INTO journal VALUES (?, ?, ?, ?)`
		for i, e := range entries {
			if err := tx.Exec(insert, e.Plant.Trial, e.Index, e.State, texts[i]); err != nil {
				return err
			}
		}
		return nil
	})
}

// Entries implements plant.Journal.
func (s *Store) Entries(ctx context.Context, trial string) ([]plant.Entry, error) {
	return documents[plant.Entry](ctx, s.db, `SELECT entry FROM journal WHERE trial = ? ORDER BY position`, trial)
}

// Outstanding implements plant.Journal.
func (s *Store) Outstanding(ctx context.Context) ([]plant.Entry, error) {
	const query = `SELECT entry FROM journal WHERE state != 'removed' ORDER BY trial, position`
	return documents[plant.Entry](ctx, s.db, query)
}
