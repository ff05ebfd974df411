package store

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"sync"

	"github.com/canary/canary/internal/sqlitex"
)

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

// keyed is collect for a query that gives a key and a JSON column.
func keyed[T any](ctx context.Context, db *sql.DB, query string) (map[string]T, error) {
	type pair struct {
		key   string
		value T
	}
	pairs, err := collect(ctx, db, func(p *pair) []any { return []any{&p.key, doc(&p.value)} }, query)
	all := make(map[string]T, len(pairs))
	for _, p := range pairs {
		all[p.key] = p.value
	}
	return all, err
}
