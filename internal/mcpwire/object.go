package mcpwire

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/internal/jsonx"
)

// Object is a JSON object whose members keep their order and their bytes, so that an edit changes nothing else.
// It shares memory with what it was read from. Edits return a copy.
type Object []Member

// Member is one name and its value.
type Member struct {
	Name  string
	Value jsontext.Value
}

var decoders = sync.Pool{New: func() any { return new(jsontext.Decoder) }}

// parts returns the names and values of an object, or the elements of an array, if data is just that.
func parts(data []byte, kind jsontext.Kind) (values []jsontext.Value, ok bool) {
	if jsontext.Value(data).Kind() != kind {
		return nil, false
	}
	d := decoders.Get().(*jsontext.Decoder)
	defer decoders.Put(d)
	d.Reset(bytes.NewBuffer(data), jsonx.Lenient)
	if _, err := d.ReadToken(); err != nil {
		return nil, false
	}
	for next := d.PeekKind(); next != '}' && next != ']'; next = d.PeekKind() {
		value, err := d.ReadValue()
		if err != nil {
			return nil, false
		}
		end := int(d.InputOffset())
		values = append(values, data[end-len(value):end:end])
	}
	if _, err := d.ReadToken(); err != nil {
		return nil, false
	}
	_, err := d.ReadToken()
	return values, errors.Is(err, io.EOF)
}

// ObjectOf returns nil unless data is one JSON object.
func ObjectOf(data []byte) Object {
	values, ok := parts(data, '{')
	if !ok {
		return nil
	}
	o := make(Object, 0, len(values)/2)
	for pair := range slices.Chunk(values, 2) {
		o = append(o, Member{Text(pair[0]), pair[1]})
	}
	return o
}

// Elements returns nil unless data is one JSON array with something in it.
func Elements(data []byte) []jsontext.Value {
	if values, ok := parts(data, '['); ok {
		return values
	}
	return nil
}

// Text is the text of a JSON string, and empty for any other value.
func Text(v jsontext.Value) string {
	if v.Kind() != '"' {
		return ""
	}
	text, _ := jsontext.AppendUnquote(nil, v) // a broken character becomes U+FFFD
	return string(text)
}

// Quote makes a JSON string.
func Quote(text string) jsontext.Value {
	v, _ := jsontext.AppendQuote(nil, text) // a broken character becomes U+FFFD
	return v
}

// Array makes a JSON array.
func Array(elements ...jsontext.Value) jsontext.Value {
	v := jsontext.Value{'['}
	for i, e := range elements {
		if i > 0 {
			v = append(v, ',')
		}
		v = append(v, e...)
	}
	return append(v, ']')
}

// Get returns a member's value, or nil if it is absent or null. Of a repeated name the last counts, as in clients.
func (o Object) Get(name string) jsontext.Value {
	for _, m := range slices.Backward(o) {
		if m.Name == name {
			if m.Value.Kind() == 'n' {
				return nil
			}
			return m.Value
		}
	}
	return nil
}

// Text returns a member that is a string.
func (o Object) Text(name string) string { return Text(o.Get(name)) }

// Object returns a member that is an object.
func (o Object) Object(name string) Object { return ObjectOf(o.Get(name)) }

// With sets a member, in its old place if it had one.
func (o Object) With(name string, value jsontext.Value) Object {
	at := slices.IndexFunc(o, func(m Member) bool { return m.Name == name })
	if at < 0 {
		at = len(o)
	}
	return slices.Insert(o.Without(name), at, Member{name, value})
}

// WithText sets a member to a string.
func (o Object) WithText(name, text string) Object { return o.With(name, Quote(text)) }

// Without leaves out the named members.
func (o Object) Without(names ...string) Object {
	return slices.DeleteFunc(slices.Clone(o), func(m Member) bool { return slices.Contains(names, m.Name) })
}

// Value writes the object.
func (o Object) Value() jsontext.Value {
	v := jsontext.Value{'{'}
	for i, m := range o {
		if i > 0 {
			v = append(v, ',')
		}
		v = append(append(append(v, Quote(m.Name)...), ':'), m.Value...)
	}
	return append(v, '}')
}

// UnmarshalJSON lets an Object stand in a struct. Null leaves it nil.
func (o *Object) UnmarshalJSON(data []byte) error {
	*o = ObjectOf(bytes.Clone(data))
	if *o == nil && jsontext.Value(data).Kind() != 'n' {
		return errors.New("not a JSON object")
	}
	return nil
}
