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
	"modernc.org/sqlite"
)

// keptConnections stay open for goroutines that work side by side, since each new one parses the schema again.
const keptConnections = 6

// Connect opens the file at an absolute path. Synchronous is SQLite's setting of that name, such as NORMAL.
//
// A connection prepares each text once and keeps it, so values go in as arguments. Within one transaction, close a
// query's rows before running it again.
func Connect(path, synchronous string) (*sql.DB, error) {
	query := url.Values{
		"_txlock": {"immediate"},
		"_pragma": {"busy_timeout(30000)", "synchronous(" + synchronous + ")"},
	}
	rooted := "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")
	file := url.URL{Scheme: "file", Path: rooted, RawQuery: query.Encode()}
	inner, err := sqlite.NewConnector(file.String())
	if err != nil {
		return nil, err
	}
	db := sql.OpenDB(connector{inner})
	db.SetMaxIdleConns(keptConnections)
	return db, nil
}

// Prepare brings a new or older file to format, all or nothing, and refuses a newer one.
// It runs schema, which creates only what is missing, and then the migrations that an older file needs:
// the first leads from format 1 to 2, and so on.
func Prepare(ctx context.Context, db *sql.DB, path string, format int, schema string, migrations ...string) error {
	found, err := formatOf(ctx, db, format)
	if err != nil || found == format {
		return err
	}
	// SQLite does not wait its turn to switch to WAL, so processes that start together take a lock.
	lock := flock.New(path + ".lock")
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	// Another process may have done the work meanwhile.
	found, err = formatOf(ctx, db, format)
	if err != nil || found == format {
		return err
	}
	if _, err := db.ExecContext(ctx, `PRAGMA journal_mode = WAL`); err != nil {
		return err
	}
	steps := []string{schema}
	if found > 0 && found <= len(migrations) {
		steps = append(steps, migrations[found-1:]...)
	}
	steps = append(steps, fmt.Sprint("PRAGMA user_version = ", format))
	return Write(ctx, db, func(tx Tx) error {
		for _, step := range steps {
			if err := tx.Exec(step); err != nil {
				return err
			}
		}
		return nil
	})
}

// formatOf is 0 for a new file.
func formatOf(ctx context.Context, db *sql.DB, newest int) (found int, err error) {
	if err := db.QueryRowContext(ctx, `PRAGMA user_version`).Scan(&found); err != nil {
		return 0, err
	}
	if found > newest {
		const problem = "a newer canary wrote this store (format %d; this one reads %d); upgrade canary to open it"
		return 0, fmt.Errorf(problem, found, newest)
	}
	return found, nil
}
