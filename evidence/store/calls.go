package store

import (
	"context"
	"database/sql"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/evidence"
)

// AddExchange stores a trial's request without secrets, and returns its number. With flush, it is on disk on return.
func (s *Store) AddExchange(ctx context.Context, trial string, e evidence.Exchange, keep Keep, flush bool) (seq int64, err error) {
	text, err := redacted(e, keep)
	if err != nil {
		return 0, err
	}
	db := s.db
	if flush {
		db = s.durable
	}
	err = inTx(ctx, db, func(tx *sql.Tx) error {
		if err := tx.QueryRowContext(ctx, `INSERT INTO exchanges (trial, exchange) VALUES (?, ?) RETURNING seq`, trial, text).Scan(&seq); err != nil {
			return err
		}
		return touch(ctx, tx, trial)
	})
	return seq, err
}

// CompleteExchange replaces a stored request with the same one and its reply.
func (s *Store) CompleteExchange(ctx context.Context, trial string, seq int64, e evidence.Exchange, keep Keep) error {
	text, err := redacted(e, keep)
	if err != nil {
		return err
	}
	return inTx(ctx, s.db, func(tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx, `UPDATE exchanges SET exchange = ? WHERE seq = ?`, text, seq); err != nil {
			return err
		}
		return touch(ctx, tx, trial)
	})
}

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
