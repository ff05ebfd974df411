package store

import (
	"context"

	"github.com/canary/canary/evidence"
)

// Exempt records that a case does not apply to a client.
func (s *Store) Exempt(ctx context.Context, e evidence.Exemption) error {
	const put = `INSERT OR REPLACE INTO exemptions VALUES (?, ?, ?)`
	return write(ctx, s.durable, put, e.Case, e.Client, doc(&e))
}

// Exemptions returns the cases that were marked not applicable.
func (s *Store) Exemptions(ctx context.Context) ([]evidence.Exemption, error) {
	return documents[evidence.Exemption](ctx, s.db, `SELECT exemption FROM exemptions ORDER BY case_id, client`)
}
