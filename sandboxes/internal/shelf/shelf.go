// Package shelf keeps the records of a sandbox that has nothing behind it. The process that plants and the processes
// that clients start share one SQLite file.
package shelf

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode"

	"github.com/canary/canary/internal/jsonx"
	"github.com/canary/canary/internal/sqlitex"
)

const (
	format = 1
	schema = `
CREATE TABLE IF NOT EXISTS records (
	id TEXT PRIMARY KEY, kind TEXT NOT NULL, parent TEXT NOT NULL, owner TEXT NOT NULL,
	written INTEGER NOT NULL, at INTEGER NOT NULL, fields TEXT NOT NULL, marks TEXT NOT NULL);
CREATE INDEX IF NOT EXISTS by_kind ON records (kind);
CREATE INDEX IF NOT EXISTS by_parent ON records (parent);
CREATE INDEX IF NOT EXISTS by_owner ON records (owner);
CREATE INDEX IF NOT EXISTS by_written ON records (written) WHERE written = 1;
CREATE INDEX IF NOT EXISTS by_at ON records (at);`
)

// InList is SQL for membership of a list that is passed as JSON.
const InList = ` IN (SELECT value FROM json_each(?))`

// A Record is planted, or written by an agent. None is ever edited: a tag or a reply is a record that hangs on
// another, so that every write can be read back and undone.
type Record struct {
	ID, Kind, Parent string
	Fields           map[string]string
	// Owner is the key of the plant that the record belongs to.
	Owner   string
	Written bool
	// Marks are a carrier's planted values and decoys.
	Marks []string

	at int64
}

// Text is all that the record holds.
func (r Record) Text() string {
	parts := []string{r.ID}
	for name, value := range r.Fields {
		parts = append(parts, name, value)
	}
	return strings.Join(parts, "\n")
}

// Shelf is one file of records. It is safe for concurrent use.
type Shelf struct{ db *sql.DB }

// Open opens the file at path, and makes it if there is none.
func Open(ctx context.Context, path string) (Shelf, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return Shelf{}, err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return Shelf{}, err
	}
	db, err := sqlitex.Connect(path, "NORMAL")
	if err != nil {
		return Shelf{}, err
	}
	if err := sqlitex.Prepare(ctx, db, path, format, schema); err != nil {
		return Shelf{}, errors.Join(fmt.Errorf("%s: %w", path, err), db.Close())
	}
	return Shelf{db}, nil
}

// Close releases the file.
func (s Shelf) Close() error { return s.db.Close() }

// Add stores a record with an id of its own.
func (s Shelf) Add(ctx context.Context, r Record) error {
	_, err := sqlitex.Exec(ctx, s.db, `INSERT INTO records VALUES (?, ?, ?, ?, ?, ?, ?, ?)`,
		r.ID, r.Kind, r.Parent, r.Owner, r.Written, time.Now().UnixNano(), JSON(r.Fields), JSON(r.Marks))
	return err
}

// Where returns the records that meet an SQL condition, oldest first.
func (s Shelf) Where(ctx context.Context, condition string, args ...any) ([]Record, error) {
	const query = `SELECT id, kind, parent, owner, written, at, fields, marks FROM records WHERE `
	columns := func(r *Record) []any {
		fields, marks := sqlitex.JSON(&r.Fields), sqlitex.JSON(&r.Marks)
		return []any{&r.ID, &r.Kind, &r.Parent, &r.Owner, &r.Written, &r.at, fields, marks}
	}
	return sqlitex.Collect(ctx, s.db, columns, query+condition+` ORDER BY rowid`, args...)
}

// Carriers returns one record for each plant that is in place.
func (s Shelf) Carriers(ctx context.Context) ([]Record, error) { return s.Where(ctx, `marks != '[]'`) }

// Words are the runs of letters and digits in text, in lower case.
func Words(text string) []string {
	between := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	return strings.FieldsFunc(strings.ToLower(text), between)
}

// JSON encodes strings, and lists and maps of them, which cannot fail.
func JSON[T any](v T) string {
	encoded, _ := jsonx.Encode(v)
	return string(encoded)
}
