package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/internal/sqlitex"
)

// Imported is a closed trial from another workspace, with all its evidence.
type Imported struct {
	Trial     evidence.Trial
	Witnesses evidence.Witnesses
	Keep      Keep
}

// Import adds another workspace's record, all or nothing, and counts the trials that were new or have changed.
// It takes all but the trials from l, and those from trials. They are then scored under this workspace's settings.
//
// It takes nothing away. A trial that was imported before gains the new evidence and is scored again. This workspace's
// own runs stay as they are, so their copies in a bundle change nothing.
func (s *Store) Import(
	ctx context.Context, l evidence.Ledger, trials func(add func(Imported) error) error,
) (changed int, err error) {
	err = inTx(ctx, s.durable, func(tx sqlitex.Tx) error {
		own, err := importRuns(tx, l.Runs)
		if err != nil {
			return err
		}
		if err := importContext(tx, l); err != nil {
			return err
		}
		return trials(func(in Imported) error {
			if own[in.Trial.Run] {
				return nil
			}
			news, err := importTrial(tx, in)
			if news {
				changed++
			}
			return err
		})
	})
	if err != nil {
		return 0, err
	}
	return changed, nil
}

// importRuns returns the ids of those that are this workspace's own.
func importRuns(tx sqlitex.Tx, runs []evidence.Run) (own map[string]bool, err error) {
	own = map[string]bool{}
	for _, run := range runs {
		var known evidence.Run
		err := tx.Row(`SELECT run FROM runs WHERE id = ?`, run.ID).Scan(doc(&known))
		if err != nil && !errors.Is(err, sql.ErrNoRows) {
			return nil, err
		}
		own[run.ID] = err == nil && !known.Imported
		if own[run.ID] {
			continue
		}
		run.Imported = true
		run.Planned, run.Required = max(run.Planned, known.Planned), max(run.Required, known.Required)
		if err := tx.Exec(`INSERT OR REPLACE INTO runs VALUES (?, ?)`, run.ID, doc(&run)); err != nil {
			return nil, err
		}
	}
	return own, nil
}

func importContext(tx sqlitex.Tx, l evidence.Ledger) error {
	for _, d := range l.Drills {
		if err := tx.Exec(addDrill, d.ID, doc(&d)); err != nil {
			return err
		}
	}
	for key, setup := range l.Setups {
		var stored evidence.Setup
		const addOrGet = `INSERT INTO setups VALUES (?, ?) ON CONFLICT DO UPDATE SET key = key RETURNING setup`
		err := tx.Row(addOrGet, key, doc(&setup)).Scan(doc(&stored))
		if err != nil {
			return err
		}
		if stored.Key() != setup.Key() {
			return fmt.Errorf("the bundle gives the key of a setup in this workspace, %s, to another setup", key)
		}
	}
	for key, capture := range l.Captures {
		err := tx.Exec(`INSERT OR IGNORE INTO captures VALUES (?, ?)`, key, string(capture))
		if err != nil {
			return err
		}
	}
	for _, e := range l.Exemptions {
		err := tx.Exec(`INSERT OR IGNORE INTO exemptions VALUES (?, ?, ?)`, e.Case, e.Client, doc(&e))
		if err != nil {
			return err
		}
	}
	return addTexts(tx, l.Texts)
}

func importTrial(tx sqlitex.Tx, in Imported) (changed bool, err error) {
	t := in.Trial
	var known evidence.Trial
	err = tx.Row(`SELECT summary FROM trials WHERE id = ?`, t.ID).Scan(doc(&known))
	fresh := errors.Is(err, sql.ErrNoRows)
	switch {
	case fresh:
		err = insertTrial(tx, t)
	case err == nil && known.Run != t.Run:
		err = fmt.Errorf("trial %s belongs to another run in this workspace", t.ShortID())
	}
	if err != nil {
		return false, err
	}
	text, err := redacted(in.Witnesses, in.Keep)
	if err != nil {
		return false, err
	}
	added, err := insertWitnesses(tx, t.ID, text)
	if err != nil {
		return false, err
	}
	if fresh {
		return true, nil
	}

	finished := t.State == evidence.Done && known.State != evidence.Done
	ruled := t.Ruling != nil && known.Ruling.YieldsTo(t.Ruling)
	if !finished && !ruled {
		return added, nil
	}
	if finished {
		t.Result, t.Ruling = known.Result, known.Ruling
		known = t
	}
	if ruled {
		known.Ruling = in.Trial.Ruling
	}
	if err := tx.Exec(setSummary, known.State, doc(summary(known)), t.ID); err != nil {
		return false, err
	}
	return true, touch(tx, t.ID)
}
