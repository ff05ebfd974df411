// Package store keeps a workspace's journal, trials and witnesses in SQLite. Several processes use it at once,
// because the client starts the portal and each proxy by itself.
package store

import (
	"cmp"
	"context"
	"database/sql"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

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
	if err := makePrivate(dir); err != nil {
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

func makePrivate(dir string) error {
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

// writing has this process's writers take turns. SQLite would have them sleep and try again, for ever longer.
var writing sync.Mutex

// write runs one statement.
func write(ctx context.Context, db *sql.DB, statement string, args ...any) error {
	return inTx(ctx, db, func(tx sqlitex.Tx) error { return tx.Exec(statement, args...) })
}

func inTx(ctx context.Context, db *sql.DB, work func(sqlitex.Tx) error) error {
	writing.Lock()
	defer writing.Unlock()
	if err := sqlitex.Write(ctx, db, work); err != nil {
		return fmt.Errorf("write to the store: %w", err)
	}
	return nil
}

func doc[T any](v *T) sqlitex.Document[T] { return sqlitex.JSON(v) }

// collect runs a query and scans each row into the places that columns names.
func collect[T any](ctx context.Context, db *sql.DB, columns func(*T) []any, query string, args ...any) ([]T, error) {
	rows, err := sqlitex.Collect(ctx, db, columns, query, args...)
	if err != nil {
		return nil, fmt.Errorf("read the store: %w", err)
	}
	return rows, nil
}

// itself is the columns of a query with one plain column.
func itself[T any](v *T) []any { return []any{v} }

// documents is collect for a query with one JSON column.
func documents[T any](ctx context.Context, db *sql.DB, query string, args ...any) ([]T, error) {
	return collect(ctx, db, func(v *T) []any { return []any{doc(v)} }, query, args...)
}

func one[T any](rows []T, err error) (T, error) {
	if err != nil || len(rows) == 0 {
		var zero T
		return zero, cmp.Or(err, ErrNotFound)
	}
	return rows[0], nil
}
