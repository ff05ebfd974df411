package store

import (
	"context"
	"slices"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/internal/sqlitex"
)

// Call is one request as a recorder keeps it: as an exchange if it has Trials, and as a line of the audit log.
type Call struct {
	Exchange evidence.Exchange
	// Trials may be added to when the call is recorded again. None is ever taken away.
	Trials []string
	Audit  *AuditLine
	// Rows are where an earlier Record put it, to be replaced.
	Rows Rows
}

// Rows locate a recorded call.
type Rows struct {
	exchange, audit int64
	// linked counts the first of its Trials, which already lead to it.
	linked int
}

// encodedCall is a Call as text without secrets.
type encodedCall struct {
	exchange, audit string
	trials          []string
	rows            Rows
}

// Record stores calls without secrets, all or none, and returns the rows of each.
// With flush, they are on disk on return.
func (s *Store) Record(ctx context.Context, calls []Call, keep Keep, flush bool) ([]Rows, error) {
	// Redaction of a large result takes time, which other processes should not spend waiting for the lock.
	encoded := make([]encodedCall, len(calls))
	for i, c := range calls {
		var err error
		encoded[i], err = c.encode(keep)
		if err != nil {
			return nil, err
		}
	}
	db := s.db
	if flush {
		db = s.durable
	}
	var rows []Rows
	err := inTx(ctx, db, func(tx sqlitex.Tx) (err error) {
		rows, err = insertCalls(tx, encoded)
		return err
	})
	return rows, err
}

func (c Call) encode(keep Keep) (encoded encodedCall, err error) {
	encoded = encodedCall{trials: c.Trials, rows: c.Rows}
	if len(c.Trials) > 0 {
		encoded.exchange, err = redacted(c.Exchange, keep)
	}
	if c.Audit != nil && err == nil {
		encoded.audit, err = redacted(c.Audit, nil)
	}
	return encoded, err
}

func insertCalls(tx sqlitex.Tx, calls []encodedCall) ([]Rows, error) {
	rows := make([]Rows, len(calls))
	var touched []string
	for i, c := range calls {
		var err error
		rows[i], err = c.insert(tx)
		if err != nil {
			return nil, err
		}
		touched = append(touched, c.trials...)
	}
	slices.Sort(touched)
	for _, trial := range slices.Compact(touched) {
		if err := touch(tx, trial); err != nil {
			return nil, err
		}
	}
	return rows, nil
}

func (c encodedCall) insert(tx sqlitex.Tx) (rows Rows, err error) {
	const (
		putAudit    = `INSERT OR REPLACE INTO audit VALUES (nullif(?, 0), ?)`
		putExchange = `INSERT OR REPLACE INTO calls VALUES (nullif(?, 0), ?)`
		link        = `INSERT OR IGNORE INTO trial_calls VALUES (?, ?)`
	)
	rows = c.rows
	if c.audit != "" {
		rows.audit, err = tx.Insert(putAudit, rows.audit, c.audit)
		if err != nil {
			return rows, err
		}
	}
	if c.exchange != "" {
		rows.exchange, err = tx.Insert(putExchange, rows.exchange, c.exchange)
		if err != nil {
			return rows, err
		}
	}
	for ; rows.linked < len(c.trials); rows.linked++ {
		if err := tx.Exec(link, c.trials[rows.linked], rows.exchange); err != nil {
			return rows, err
		}
	}
	return rows, nil
}

// Exchanges returns a trial's requests and replies in order.
func (s *Store) Exchanges(ctx context.Context, trial string) ([]evidence.Exchange, error) {
	const query = `SELECT exchange FROM trial_calls JOIN calls ON seq = call WHERE trial = ? ORDER BY call`
	return documents[evidence.Exchange](ctx, s.db, query, trial)
}
