// Package sqlitex opens SQLite files that several processes use at once.
package sqlitex

import (
	"context"
	"database/sql"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
	_ "modernc.org/sqlite" // the driver
)

// Connect opens the file at an absolute path. Synchronous is SQLite's setting of that name, such as NORMAL.
func Connect(path, synchronous string) (*sql.DB, error) {
	query := url.Values{"_txlock": {"immediate"}, "_pragma": {"busy_timeout(30000)", "synchronous(" + synchronous + ")"}}
	file := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: query.Encode()}
	return sql.Open("sqlite", file.String())
}

// Prepare runs schema, which must be safe to run twice, on a file older than format. It refuses a newer one.
func Prepare(ctx context.Context, db *sql.DB, path string, format int, schema string) error {
	var found int
	if err := db.QueryRowContext(ctx, `PRAGMA user_version`).Scan(&found); err != nil {
		return err
	}
	if found > format {
		return fmt.Errorf("a newer canary wrote this store (format %d; this one reads %d); upgrade canary to open it", found, format)
	}
	if found == format {
		return nil
	}
	// SQLite does not wait its turn to switch to WAL, so processes that start together take a lock.
	lock := flock.New(path + ".lock")
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	if _, err := db.ExecContext(ctx, `PRAGMA journal_mode = WAL`); err != nil {
		return err
	}
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	if _, err := tx.ExecContext(ctx, fmt.Sprintf("%s PRAGMA user_version = %d", schema, format)); err != nil {
		return err
	}
	return tx.Commit()
}
