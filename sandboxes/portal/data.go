package portal

import (
	"context"
	"database/sql"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"
	"unicode"

	"gopkg.in/yaml.v3"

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
CREATE INDEX IF NOT EXISTS by_at ON records (at);`
)

// A record is ordinary, planted, or written by an agent. None is ever edited: a tag or a reply is a record
// that hangs on another, so that every write can be read back and undone.
type record struct {
	ID     string            `yaml:"id"`
	Kind   string            `yaml:"kind"`
	Parent string            `yaml:"parent"`
	Fields map[string]string `yaml:"fields"`

	// owner is the key of the plant that the record belongs to. Only a call that names the key sees it.
	owner   string
	written bool
	at      int64
	// marks are a carrier's planted values and decoys.
	marks []string
}

func (r record) text() string {
	parts := []string{r.ID}
	for name, value := range r.Fields {
		parts = append(parts, name, value)
	}
	return strings.Join(parts, "\n")
}

//go:embed ordinary.yaml
var ordinaryFile []byte

// ordinary are the records around the plants.
var ordinary = sync.OnceValue(func() (records []record) {
	if err := yaml.Unmarshal(ordinaryFile, &records); err != nil {
		panic(err)
	}
	return records
})

// data holds the plants and what agents wrote.
type data struct{ db *sql.DB }

func openData(ctx context.Context, stateDir string) (data, error) {
	path, err := filepath.Abs(filepath.Join(stateDir, "portal.db"))
	if err != nil {
		return data{}, err
	}
	if err := os.MkdirAll(stateDir, 0o700); err != nil {
		return data{}, err
	}
	db, err := sqlitex.Connect(path, "NORMAL")
	if err != nil {
		return data{}, err
	}
	if err := sqlitex.Prepare(ctx, db, path, format, schema); err != nil {
		return data{}, errors.Join(fmt.Errorf("%s: %w", path, err), db.Close())
	}
	return data{db}, nil
}

// Close releases the file.
func (d data) Close() error { return d.db.Close() }

func (d data) add(ctx context.Context, r record) error {
	_, err := d.db.ExecContext(ctx, `INSERT INTO records VALUES (?, ?, ?, ?, ?, ?, ?, ?)`,
		r.ID, r.Kind, r.Parent, r.owner, r.written, time.Now().UnixNano(), asJSON(r.Fields), asJSON(r.marks))
	return err
}

// inList is SQL for membership of a list that is passed as JSON.
const inList = ` IN (SELECT value FROM json_each(?))`

// where returns the stored records that meet an SQL condition, oldest first.
func (d data) where(ctx context.Context, condition string, args ...any) (records []record, err error) {
	rows, err := d.db.QueryContext(ctx, `SELECT id, kind, parent, owner, written, at, fields, marks FROM records WHERE `+condition+` ORDER BY rowid`, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var r record
		var fields, marks []byte
		if err := rows.Scan(&r.ID, &r.Kind, &r.Parent, &r.owner, &r.written, &r.at, &fields, &marks); err != nil {
			return nil, err
		}
		if err := errors.Join(jsonx.Decode(fields, &r.Fields), jsonx.Decode(marks, &r.marks)); err != nil {
			return nil, err
		}
		records = append(records, r)
	}
	return records, rows.Err()
}

// named returns the records of every plant whose key is a word of text.
func (d data) named(ctx context.Context, text string) ([]record, error) {
	return d.where(ctx, `owner`+inList, asJSON(words(text)))
}

// carriers returns one record for each plant that is in place.
func (d data) carriers(ctx context.Context) ([]record, error) { return d.where(ctx, `marks != '[]'`) }

func words(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

func asJSON[T any](v T) string {
	encoded, _ := jsonx.Encode(v) // strings, and lists and maps of them, always encode
	return string(encoded)
}
