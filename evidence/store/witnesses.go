package store

import (
	"context"
	"slices"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/internal/parallel"
	"github.com/canary/canary/internal/sqlitex"
)

// Addition is more evidence on a trial.
type Addition struct {
	Trial     string
	Witnesses evidence.Witnesses
	Keep      Keep
}

// AddWitnesses stores additions without secrets, all or none, and counts those that are new.
// Nothing is ever taken away.
func (s *Store) AddWitnesses(ctx context.Context, additions ...Addition) (added int, err error) {
	if err := s.recallSecrets(ctx); err != nil {
		return 0, err
	}
	texts := make([]string, len(additions))
	err = parallel.Each(ctx, len(additions), func(i int) (err error) {
		texts[i], err = additions[i].encode()
		return err
	})
	if err != nil {
		return 0, err
	}
	err = inTx(ctx, s.db, func(tx sqlitex.Tx) error {
		for i, a := range additions {
			isNew, err := insertWitnesses(tx, a.Trial, texts[i])
			if err != nil {
				return err
			}
			if isNew {
				added++
			}
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	return added, nil
}

func (a Addition) encode() (string, error) {
	w := a.Witnesses
	w.Transcripts = slices.Clone(w.Transcripts)
	for i, transcript := range w.Transcripts {
		w.Transcripts[i] = transcript.KeepUnread(a.Keep)
	}
	return redacted(w, a.Keep)
}

func insertWitnesses(tx sqlitex.Tx, trial, text string) (isNew bool, err error) {
	const add = `INSERT OR IGNORE INTO witnesses (trial, digest, witnesses) VALUES (?, ?, ?)`
	row, err := tx.Insert(add, trial, evidence.Hash(text), text)
	if err != nil || row == 0 {
		return false, err
	}
	return true, touch(tx, trial)
}

// touch notes that a trial's evidence changed.
func touch(tx sqlitex.Tx, trial string) error {
	return tx.Exec(`UPDATE trials SET revision = revision + 1 WHERE id = ?`, trial)
}

const getRevision = `SELECT revision FROM trials WHERE id = ?`

// Revision counts the changes to a trial's witnesses and exchanges. Read it before them.
func (s *Store) Revision(ctx context.Context, trial string) (int64, error) {
	return one(collect(ctx, s.db, itself[int64], getRevision, trial))
}

// Witnesses returns what AddWitnesses stored for a trial, in order.
func (s *Store) Witnesses(ctx context.Context, trial string) ([]evidence.Witnesses, error) {
	const query = `SELECT witnesses FROM witnesses WHERE trial = ? ORDER BY seq`
	return documents[evidence.Witnesses](ctx, s.db, query, trial)
}
