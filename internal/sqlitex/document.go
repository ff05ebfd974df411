package sqlitex

import (
	"database/sql/driver"

	"github.com/canary/canary/internal/jsonx"
)

// Document binds and scans a value as JSON text.
type Document[T any] struct{ value *T }

// JSON makes a Document of v.
func JSON[T any](v *T) Document[T] { return Document[T]{v} }

// Value implements driver.Valuer.
func (d Document[T]) Value() (driver.Value, error) {
	data, err := jsonx.Encode(d.value)
	return string(data), err
}

// Scan implements sql.Scanner.
func (d Document[T]) Scan(column any) error {
	switch text := column.(type) {
	case string:
		return jsonx.Decode([]byte(text), d.value)
	case []byte:
		return jsonx.Decode(text, d.value)
	default:
		return nil
	}
}
