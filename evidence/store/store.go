// Package store keeps a workspace's journal, trials and witnesses in SQLite. Several processes use it at once,
// because the client starts the portal and each proxy by itself.
package store

import (
	"context"
	"database/sql"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/canary/canary/internal/sqlitex"
)

// Format is the version of the store's layout.
const Format = 2

//go:embed schema.sql
var schema string

//go:embed format2.sql
var toFormat2 string

// ErrNotFound means that the store has no such row.
var ErrNotFound = errors.New("not found")

// Store is safe for concurrent use.
type Store struct {
	// db's commits survive the death of the process. durable's also survive that of the machine, and cost a flush.
	db, durable *sql.DB
	dir         string
	attendance  attendance
}

// Open opens the store in the private folder dir, and creates both if need be.
func Open(ctx context.Context, dir string) (*Store, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if err := MakeFolder(dir); err != nil {
		return nil, fmt.Errorf("%w; the workspace must be writable, so choose another with -C", err)
	}
	path := filepath.Join(dir, "store.db")
	s := &Store{dir: dir}
	s.db, err = sqlitex.Connect(path, "NORMAL")
	if err != nil {
		return nil, err
	}
	s.durable, err = sqlitex.Connect(path, "FULL")
	if err != nil {
		return nil, err
	}
	if err := sqlitex.Prepare(ctx, s.db, path, Format, schema, toFormat2); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), s.Close())
	}
	return s, nil
}

// MakeFolder makes the folder of a store, which only its owner can read and which git ignores. Its parent must exist.
func MakeFolder(dir string) error {
	ignore := filepath.Join(dir, ".gitignore")
	if info, err := os.Stat(ignore); err == nil && info.Size() > 0 {
		return nil
	}
	if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, os.ErrExist) {
		return err
	}
	return os.WriteFile(ignore, []byte("*\n"), 0o600)
}

// Close releases the store.
func (s *Store) Close() error {
	return errors.Join(s.attendance.end(), s.durable.Close(), s.db.Close())
}
