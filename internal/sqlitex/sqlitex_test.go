package sqlitex

import (
	"context"
	"database/sql"
	"errors"
	"path/filepath"
	"slices"
	"testing"
)

func openNumbers(t *testing.T) *sql.DB {
	path := filepath.Join(t.TempDir(), "numbers.db")
	db, err := Connect(path, "NORMAL")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	if err := Prepare(t.Context(), db, path, 1, `CREATE TABLE numbers (n INTEGER PRIMARY KEY)`); err != nil {
		t.Fatal(err)
	}
	return db
}

func add(ctx context.Context, db *sql.DB, n int) error {
	_, err := Exec(ctx, db, `INSERT INTO numbers VALUES (?)`, n)
	return err
}

func expect(ctx context.Context, t *testing.T, db *sql.DB, want ...int) {
	t.Helper()
	got, err := Collect(ctx, db, func(n *int) []any { return []any{n} }, `SELECT n FROM numbers ORDER BY n`)
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

func TestAKeptStatementRunsAgainAfterItFailed(t *testing.T) {
	ctx, db := t.Context(), openNumbers(t)
	first, again, other := add(ctx, db, 1), add(ctx, db, 1), add(ctx, db, 2)
	if first != nil || again == nil || other != nil {
		t.Errorf("got %v, %v and %v", first, again, other)
	}
	expect(ctx, t, db, 1, 2)
}

func TestWorkTogetherShowsToOthersOnlyOnceItIsWhole(t *testing.T) {
	ctx, db := t.Context(), openNumbers(t)
	err := Together(ctx, db, func(shared context.Context) {
		if err := add(shared, db, 1); err != nil {
			t.Error(err)
		}
		expect(shared, t, db, 1)
		expect(ctx, t, db)
	})
	if err != nil {
		t.Error(err)
	}
	expect(ctx, t, db, 1)

	interrupted, interrupt := context.WithCancel(ctx)
	defer interrupt()
	err = Together(interrupted, db, func(shared context.Context) {
		_ = add(shared, db, 2)
		interrupt()
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("interrupted work gives %v", err)
	}
	expect(ctx, t, db, 1)
}
