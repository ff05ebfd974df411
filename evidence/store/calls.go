package store

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/evidence"
)

// Call is one request as a recorder keeps it: whole for each of Trials, and as a line of the audit log.
type Call struct {
	Exchange evidence.Exchange
	Trials   []string
	Audit    *AuditLine
	// Rows are where an earlier Record put it, to be replaced.
	Rows Rows
}

// Rows locate a recorded call. Exchanges are in the order of its Trials, which may only be added to.
type Rows struct {
	Exchanges []int64
	Audit     int64
}

// Record stores calls without secrets, all or none, and returns the rows of each. With flush, they are on disk on return.
func (s *Store) Record(ctx context.Context, calls []Call, keep Keep, flush bool) ([]Rows, error) {
	// Redaction of a large result takes time, which other processes should not spend waiting for the lock.
	exchanges, lines := make([]string, len(calls)), make([]string, len(calls))
	var touched []string
	for i, c := range calls {
		var err error
		if len(c.Trials) > 0 {
			exchanges[i], err = redacted(c.Exchange, keep)
		}
		if c.Audit != nil && err == nil {
			lines[i], err = redacted(c.Audit, nil)
		}
		if err != nil {
			return nil, err
		}
		touched = append(touched, c.Trials...)
	}
	slices.Sort(touched)
	db := s.db
	if flush {
		db = s.durable
	}
	rows := make([]Rows, len(calls))
	return rows, inTx(ctx, db, func(tx *sql.Tx) error {
		exchange, err := tx.PrepareContext(ctx, `INSERT OR REPLACE INTO exchanges VALUES (nullif(?, 0), ?, ?)`)
		if err != nil {
			return err
		}
		audit, err := tx.PrepareContext(ctx, `INSERT OR REPLACE INTO audit VALUES (nullif(?, 0), ?)`)
		if err != nil {
			return err
		}
		for i, c := range calls {
			rows[i] = Rows{make([]int64, len(c.Trials)), c.Rows.Audit}
			copy(rows[i].Exchanges, c.Rows.Exchanges)
			for j, trial := range c.Trials {
				if rows[i].Exchanges[j], err = rowOf(exchange.ExecContext(ctx, rows[i].Exchanges[j], trial, exchanges[i])); err != nil {
					return err
				}
			}
			if c.Audit != nil {
				if rows[i].Audit, err = rowOf(audit.ExecContext(ctx, c.Rows.Audit, lines[i])); err != nil {
					return err
				}
			}
		}
		for _, trial := range slices.Compact(touched) {
			if err := touch(ctx, tx, trial); err != nil {
				return err
			}
		}
		return nil
	})
}

func rowOf(result sql.Result, err error) (int64, error) {
	if err != nil {
		return 0, err
	}
	return result.LastInsertId()
}

// Pulse changes when a recorder must look at the store again. Each field can be compared with an earlier one.
type Pulse struct {
	// Marks is the Seq of the newest mark.
	Marks int64
	// Open stands for the set of open trials, and Overlays for the set of overlays.
	Open, Overlays string
}

// PulseReader reads the pulse cheaply enough to do so before every call.
type PulseReader struct{ query *sql.Stmt }

// Pulses returns a reader, which the caller closes.
func (s *Store) Pulses(ctx context.Context) (PulseReader, error) {
	query, err := s.db.PrepareContext(ctx, `SELECT (SELECT ifnull(max(seq), 0) FROM marks),
		(SELECT ifnull(group_concat(seq), '') FROM trials WHERE state = '`+string(evidence.Open)+`'),
		(SELECT ifnull(group_concat(trial), '') FROM overlays)`)
	return PulseReader{query}, err
}

// Read returns the pulse as it is now. It takes no context, which would cost a goroutine each time.
func (r PulseReader) Read() (p Pulse, err error) {
	if err := r.query.QueryRow().Scan(&p.Marks, &p.Open, &p.Overlays); err != nil {
		return p, fmt.Errorf("read the store: %w", err)
	}
	return p, nil
}

// Close releases the reader.
func (r PulseReader) Close() error { return r.query.Close() }

// Exchanges returns a trial's requests and replies in order.
func (s *Store) Exchanges(ctx context.Context, trial string) ([]evidence.Exchange, error) {
	return documents[evidence.Exchange](ctx, s.db, `SELECT exchange FROM exchanges WHERE trial = ? ORDER BY seq`, trial)
}

// Listing is the latest that a client received of one server's definitions.
type Listing struct {
	// List is without plants. It is empty while the only listing seen held one that could not be taken out.
	List          evidence.ToolList `json:"list"`
	At            time.Time         `json:"at"`
	Client        string            `json:"client,omitempty"`
	ClientVersion string            `json:"client_version,omitempty"`
	// Protocol and Capabilities are what the client spoke and offered. A server may list other tools to another client.
	Protocol     string         `json:"protocol,omitempty"`
	Capabilities jsontext.Value `json:"capabilities,omitzero"`
	// Planted are the trials whose plants were in the definitions as the client received them.
	Planted []string `json:"planted,omitempty"`
}

// SetListing records a server's latest listing.
func (s *Store) SetListing(ctx context.Context, server string, l Listing) error {
	_, err := s.db.ExecContext(ctx, `INSERT OR REPLACE INTO listings VALUES (?, ?)`, server, doc(&l))
	return err
}

// Listings returns the latest listing of each server.
func (s *Store) Listings(ctx context.Context) (map[string]Listing, error) {
	return keyed[Listing](ctx, s, `SELECT server, listing FROM listings`)
}

// AddCapture stores a capture under its ToolList.Capture.
func (s *Store) AddCapture(ctx context.Context, key string, capture jsontext.Value) error {
	_, err := s.db.ExecContext(ctx, `INSERT OR IGNORE INTO captures VALUES (?, ?)`, key, string(capture))
	return err
}

// Capture returns the capture with that key.
func (s *Store) Capture(ctx context.Context, key string) (jsontext.Value, error) {
	return one(documents[jsontext.Value](ctx, s.db, `SELECT capture FROM captures WHERE key = ?`, key))
}
