// Package jsonx reads and writes JSON that came from other programs, where a repeated key or a broken character must
// not lose evidence.
package jsonx

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"iter"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/internal/safe"
)

// Lenient accepts repeated keys and invalid UTF-8.
var Lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

var stable = json.JoinOptions(Lenient, json.Deterministic(true))

// Decode reads data into v, leniently.
func Decode[T any](data []byte, v *T) error { return json.Unmarshal(data, v, Lenient) }

// Encode gives the same bytes for the same value.
func Encode[T any](v T) ([]byte, error) { return json.Marshal(v, stable) }

// Canonical is the same for every way of writing one value: spacing, order of keys, escapes, and 1.0 for 1.
// Integers keep all their digits. What is not JSON, or repeats a key, stays as it is. The argument is not changed.
func Canonical(value jsontext.Value) jsontext.Value {
	canonical := value.Clone()
	if err := canonical.Canonicalize(jsontext.CanonicalizeRawInts(false)); err != nil {
		return value
	}
	return canonical
}

// Equal reports whether a and b are the same value, as Canonical has it.
func Equal(a, b jsontext.Value) bool {
	return bytes.Equal(a, b) || bytes.Equal(Canonical(a), Canonical(b))
}

// Write prints v and a line break for people or scripts.
// Hidden characters become \u escapes, so that they show and still parse.
func Write[T any](w io.Writer, v T, indent bool) error {
	options := stable
	if indent {
		options = json.JoinOptions(stable, jsontext.WithIndent("  "))
	}
	data, err := json.Marshal(v, options)
	if err != nil {
		return err
	}
	_, err = w.Write(append(escapeHidden(data), '\n'))
	return err
}

// Stream is Write with indentation, for a value too large to hold twice. After an error, w may have a part of it.
func Stream[T any](w io.Writer, v T) error {
	out := bufio.NewWriterSize(w, 64<<10)
	if err := json.MarshalWrite(&escaper{w: out}, v, stable, jsontext.WithIndent("  ")); err != nil {
		return err
	}
	return cmp.Or(out.WriteByte('\n'), out.Flush())
}

// escaper passes JSON on with its hidden characters escaped.
type escaper struct {
	w io.Writer
	// pending is what came after the last ASCII character, since a piece may stop within any other.
	pending []byte
}

func (e *escaper) Write(piece []byte) (int, error) {
	e.pending = append(e.pending, piece...)
	whole := len(e.pending)
	for whole > 0 && e.pending[whole-1] >= utf8.RuneSelf {
		whole--
	}
	_, err := e.w.Write(escapeHidden(e.pending[:whole]))
	e.pending = slices.Delete(e.pending, 0, whole)
	return len(piece), err
}

func escapeHidden(data []byte) []byte {
	const hex = "0123456789abcdef"
	var out []byte
	for {
		i := indexHidden(data)
		if i < 0 {
			if out == nil {
				return data
			}
			return append(out, data...)
		}
		r, size := utf8.DecodeRune(data[i:])
		out = append(out, data[:i]...)
		for _, u := range utf16.AppendRune(nil, r) {
			out = append(out, '\\', 'u', hex[u>>12], hex[u>>8&15], hex[u>>4&15], hex[u&15])
		}
		data = data[i+size:]
	}
}

// indexHidden is the offset of the first hidden character, or -1.
func indexHidden(data []byte) int {
	for i := safe.PlainPrefix(data); i < len(data); i += safe.PlainPrefix(data[i:]) {
		r, size := utf8.DecodeRune(data[i:])
		if safe.Hidden(r) {
			return i
		}
		i += size
	}
	return -1
}

// A Leaf is one key, string or number in a JSON value.
type Leaf struct {
	Path string // dotted, such as "properties.tags.0"
	Text string
	Key  bool
}

// Leaves yields every key, string and number of value in order.
// From where value stops being JSON, the rest is one leaf.
func Leaves(value []byte) iter.Seq[Leaf] {
	return func(yield func(Leaf) bool) {
		d := jsontext.NewDecoder(bytes.NewBuffer(value), Lenient)
		for {
			offset := d.InputOffset()
			token, err := d.ReadToken()
			if err != nil {
				if rest := bytes.TrimSpace(value[offset:]); len(rest) > 0 {
					yield(Leaf{Text: string(rest)})
				}
				return
			}
			if kind := token.Kind(); kind != '"' && kind != '0' {
				continue
			}
			text := token.String()
			parent, count := d.StackIndex(d.StackDepth())
			if !yield(Leaf{Path: dotted(d.StackPointer()), Text: text, Key: parent == '{' && count%2 == 1}) {
				return
			}
		}
	}
}

func dotted(p jsontext.Pointer) string {
	if strings.Contains(string(p), "~") { // which escapes a slash or a tilde
		return strings.Join(slices.Collect(p.Tokens()), ".")
	}
	return strings.ReplaceAll(strings.TrimPrefix(string(p), "/"), "/", ".")
}
