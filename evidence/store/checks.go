package store

import (
	"context"
	"time"

	"github.com/canary/canary/evidence"
)

// SetCheck records what a server answered when canary itself asked for its tools.
func (s *Store) SetCheck(ctx context.Context, server string, l Listing) error {
	return write(ctx, s.db, `INSERT OR REPLACE INTO checks VALUES (?, ?)`, server, doc(&l))
}

// Checks returns the latest check of each server.
func (s *Store) Checks(ctx context.Context) (map[string]Listing, error) {
	return keyed[Listing](ctx, s.db, `SELECT server, listing FROM checks`)
}

// SavedSince says since when a server's capture file has held a list. A file's own time counts only the first time,
// since a checkout moves that without a change, and a copy can bring a change without moving it.
func (s *Store) SavedSince(
	ctx context.Context, server string, list evidence.ToolList, modified time.Time,
) (time.Time, error) {
	known, err := documents[Listing](ctx, s.db, `SELECT listing FROM capture_files WHERE server = ?`, server)
	if err != nil {
		return modified, err
	}
	noted := Listing{List: list, At: time.Now().UTC()}
	switch {
	case len(known) > 0 && known[0].List.Same(list):
		return known[0].At, nil
	case len(known) == 0 && modified.Before(noted.At):
		noted.At = modified.UTC()
	}
	return noted.At, s.SetSaved(ctx, server, noted)
}

// SetSaved records when a server's capture file came to hold a list.
func (s *Store) SetSaved(ctx context.Context, server string, l Listing) error {
	return write(ctx, s.db, `INSERT OR REPLACE INTO capture_files VALUES (?, ?)`, server, doc(&l))
}
