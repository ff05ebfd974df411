package store

import "context"

// Mark is what recognises a trial in a call or a log.
type Mark struct {
	Seq    int64    `json:"-"`
	Trial  string   `json:"trial"`
	Key    string   `json:"key"`
	Values []string `json:"values"` // the tag first
	Decoys []string `json:"decoys,omitempty"`
}

// Marks returns the marks of the trials added since the one with Seq after; 0 gives all.
func (s *Store) Marks(ctx context.Context, after int64) ([]Mark, error) {
	columns := func(m *Mark) []any { return []any{doc(m), &m.Seq} }
	return collect(ctx, s.db, columns, `SELECT mark, seq FROM marks WHERE seq > ? ORDER BY seq`, after)
}
