package store

import (
	"context"

	"github.com/canary/canary/evidence"
)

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
