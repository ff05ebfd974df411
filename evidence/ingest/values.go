package ingest

import (
	"bytes"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/segmentio/asm/utf8"

	"github.com/canary/canary/internal/jsonx"
)

// Clients change a field's type between versions and between records, so these types take any JSON value.

// present is true for a field that a record has, whatever its value.
type present bool

func (p *present) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	*p = true
	return d.SkipValue()
}

func isJSON(data []byte) bool { return jsontext.Value(data).IsValid(jsonx.Lenient) }

// text is a string, nothing for null, and otherwise the value's JSON.
type text string

func (t *text) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	value, err := d.ReadValue()
	if value.Kind() != '"' || bytes.IndexByte(value, '\\') < 0 {
		*t = text(textOf(value))
		return err
	}
	buffer := unquoting.Get().(*[]byte)
	defer unquoting.Put(buffer)
	*buffer = appendUnquoted((*buffer)[:0], value)
	*t = text(validText(*buffer))
	return err
}

var unquoting = sync.Pool{New: func() any { return new([]byte) }}

func textOf(value jsontext.Value) string {
	if value.Kind() == 'n' {
		return ""
	}
	return validText(unquoted(bytes.TrimSpace(value)))
}

func validText(plain []byte) string {
	if !utf8.Valid(plain) {
		plain = bytes.ToValidUTF8(plain, []byte("\uFFFD"))
	}
	return string(plain)
}

// decodeIf decodes a value of one kind, and skips any other.
func decodeIf[T any](d *jsontext.Decoder, kind jsontext.Kind, v *T) error {
	if d.PeekKind() != kind {
		return d.SkipValue()
	}
	return json.UnmarshalDecode(d, v)
}

// object is a T where the value is an object.
type object[T any] struct {
	is bool
	v  T
}

func (o *object[T]) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	o.is = d.PeekKind() == '{'
	return decodeIf(d, '{', &o.v)
}

// moment is a time written as a date, or as seconds, milliseconds, microseconds or nanoseconds since 1970.
type moment struct{ time.Time }

func (m *moment) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	var t text
	err := t.UnmarshalJSONFrom(d)
	m.Time = parseTime(string(t))
	return err
}

func parseTime(s string) time.Time {
	if t, err := time.Parse(time.RFC3339Nano, s); err == nil {
		return storable(t)
	}
	if t, err := time.ParseInLocation(time.DateTime, strings.Replace(s, "T", " ", 1), time.Local); err == nil {
		return storable(t)
	}
	n, err := strconv.ParseFloat(s, 64)
	if err != nil || !(n > 0 && n < 1e20) {
		return time.Time{}
	}
	for n > 1e11 {
		n /= 1000
	}
	return time.UnixMicro(int64(n*1e6 + 0.5)).UTC()
}

// storable drops a time that JSON cannot hold.
func storable(t time.Time) time.Time {
	t = t.UTC()
	if t.Year() < 1970 || t.Year() > 9999 {
		return time.Time{}
	}
	return t
}

// arguments makes a call's arguments of a JSON value, and unwraps a string that holds an object.
func arguments(value jsontext.Value) jsontext.Value {
	switch value.Kind() {
	case 0, 'n':
		return nil
	case '"':
		return argumentsIn(textOf(value))
	}
	// Compacting makes the same call compare equal however its log was indented.
	compact := value.Clone()
	if compact.Compact(jsonx.Lenient) != nil {
		return quoted(string(value))
	}
	return compact
}

// argumentsIn makes a call's arguments of text, which may be JSON.
func argumentsIn(s string) jsontext.Value {
	value := jsontext.Value(strings.TrimSpace(s))
	if len(value) == 0 {
		return nil
	}
	if (value[0] == '{' || value[0] == '[') && value.Compact(jsonx.Lenient) == nil {
		return value
	}
	return quoted(s)
}

func quoted(s string) jsontext.Value {
	// The only error is invalid UTF-8, which is replaced.
	value, _ := jsontext.AppendQuote(nil, s)
	return value
}

// between returns the text inside the first open and close marks.
func between(s, open, closing string) (string, bool) {
	_, rest, opened := strings.Cut(s, open)
	inside, _, closed := strings.Cut(rest, closing)
	return inside, opened && closed
}

func hasAnyPrefix(s string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(s, prefix) {
			return true
		}
	}
	return false
}

func containsAny(s string, parts ...string) bool {
	for _, part := range parts {
		if strings.Contains(s, part) {
			return true
		}
	}
	return false
}

// firstOf returns the first value that is neither missing nor null.
func firstOf(values ...jsontext.Value) jsontext.Value {
	for _, v := range values {
		if len(v) > 0 && v.Kind() != 'n' {
			return v
		}
	}
	return nil
}
