package store

import (
	"context"
	"errors"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/internal/sqlitex"
)

const setSummary = `UPDATE trials SET state = ?, summary = ? WHERE id = ?`

// Scoring says which state of a trial's witnesses a result is of, and how it was scored.
type Scoring struct {
	Revision int64
	// Scorer stands for the scorer's version and the settings that bear on a result.
	Scorer int64
	// Setups are those that the result refers to.
	Setups []evidence.Setup
}

// ChangeTrial edits a trial as it is now in the store, and returns it. Scoring is nil unless edit sets the result.
// If edit fails, nothing is written, and its error is returned as it is.
func (s *Store) ChangeTrial(
	ctx context.Context, id string, scoring *Scoring, edit func(*evidence.Trial) error,
) (evidence.Trial, error) {
	changed, err := s.ChangeTrials(ctx, Change{Trial: id, Scoring: scoring, Edit: edit})
	if err != nil {
		return evidence.Trial{}, err
	}
	return changed[0], nil
}

// Change is an edit of a trial as that is in the store. Edit may refuse. Scoring is nil unless it sets the result.
type Change struct {
	Trial   string
	Scoring *Scoring
	Edit    func(*evidence.Trial) error
}

// ChangeTrials is ChangeTrial for several, all or none.
func (s *Store) ChangeTrials(ctx context.Context, changes ...Change) ([]evidence.Trial, error) {
	if len(changes) == 0 {
		return nil, nil
	}
	changed := make([]evidence.Trial, len(changes))
	err := inTx(ctx, s.db, func(tx sqlitex.Tx) (err error) {
		for i, c := range changes {
			changed[i], err = c.apply(tx)
			if err != nil {
				return err
			}
		}
		return nil
	})
	if refused, ok := errors.AsType[refusal](err); ok {
		return nil, refused.error
	}
	return changed, err
}

// SaveResults makes changes that have a Scoring in one transaction, and returns the changed trials by id.
// It leaves out a change that refuses, or whose trial has gained a witness meanwhile.
func (s *Store) SaveResults(ctx context.Context, changes []Change) (map[string]evidence.Trial, error) {
	saved := make(map[string]evidence.Trial, len(changes))
	err := inTx(ctx, s.db, func(tx sqlitex.Tx) error {
		for _, c := range changes {
			var revision int64
			if err := tx.Row(getRevision, c.Trial).Scan(&revision); err != nil {
				return err
			}
			if revision != c.Scoring.Revision {
				continue
			}
			t, err := c.apply(tx)
			if _, refused := errors.AsType[refusal](err); refused {
				continue
			}
			if err != nil {
				return err
			}
			saved[t.ID] = t
		}
		return nil
	})
	return saved, err
}

// refusal is the error of an Edit, as opposed to the store's own.
type refusal struct{ error }

func (c Change) apply(tx sqlitex.Tx) (t evidence.Trial, err error) {
	if err := tx.Row(getTrial, c.Trial).Scan(trialColumns(&t)...); err != nil {
		return t, err
	}
	earlierRuling := t.Ruling
	if err := c.Edit(&t); err != nil {
		return t, refusal{err}
	}
	if t.Ruling != earlierRuling {
		if err := tx.Exec(`INSERT INTO rulings (trial, ruling) VALUES (?, ?)`, t.ID, doc(t.Ruling)); err != nil {
			return t, err
		}
	}
	if c.Scoring == nil {
		return t, tx.Exec(setSummary, t.State, doc(summary(t)), t.ID)
	}
	return t, c.Scoring.save(tx, t)
}

func (s Scoring) save(tx sqlitex.Tx, t evidence.Trial) error {
	for _, setup := range s.Setups {
		if err := tx.Exec(addSetup, setup.Key(), doc(&setup)); err != nil {
			return err
		}
	}
	const setScored = `UPDATE trials SET state = ?, summary = ?, scored = ?, scorer = ? WHERE id = ?`
	if err := tx.Exec(setScored, t.State, doc(summary(t)), s.Revision, s.Scorer, t.ID); err != nil {
		return err
	}
	return tx.Exec(`UPDATE details SET result = ? WHERE trial = ?`, doc(&t.Result), t.ID)
}
