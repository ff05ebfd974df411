package drill

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/canary/canary/internal/jsonx"
	"github.com/canary/canary/internal/lazy"
	"github.com/canary/canary/internal/mcpwire"
	"github.com/canary/canary/runner/clients"
)

// An edit is the changes to one of a client's files, with the same in a form that people can copy.
type edit struct {
	*clients.Config
	changes []change
}

// A change is a key's new value, or what a list gains.
type change struct {
	keys  []string
	value any
}

// edits are by file, in the order in which they were begun.
type edits struct {
	Options
	files []*edit
	err   error
}

func (e *edits) of(path string) *edit {
	if at := slices.IndexFunc(e.files, func(f *edit) bool { return f.Path == path }); at >= 0 {
		return e.files[at]
	}
	config, err := e.client().OpenConfig(path, e.Dir)
	if err != nil {
		e.err = err
		return nil
	}
	e.files = append(e.files, &edit{Config: config})
	return e.files[len(e.files)-1]
}

// has reports whether a key's text, or one in its list, is value.
func (e *edits) has(path, value string, keys ...string) bool {
	f := e.of(path)
	return f != nil && slices.Contains(f.Texts(keys...), value)
}

func (e *edits) set(path string, value any, keys ...string) {
	f := e.of(path)
	if f == nil || slices.ContainsFunc(f.changes, func(c change) bool { return slices.Equal(c.keys, keys) }) {
		return
	}
	f.changes = append(f.changes, change{keys, value})
	e.err = errors.Join(e.err, f.Set(keys, value))
}

func (e *edits) add(path, item string, keys ...string) {
	f := e.of(path)
	if f == nil || e.has(path, item, keys...) {
		return
	}
	at := slices.IndexFunc(f.changes, func(c change) bool { return slices.Equal(c.keys, keys) })
	if at < 0 {
		at = len(f.changes)
		f.changes = append(f.changes, change{keys, []string(nil)})
	}
	f.changes[at].value = append(f.changes[at].value.([]string), item)
	e.err = errors.Join(e.err, f.Set(keys, append(f.Texts(keys...), item)))
}

func (e *edits) fixes(show func([]change) string) (fixes []Fix, err error) {
	for _, f := range e.files {
		if len(f.changes) > 0 {
			fixes = append(fixes, Fix{Path: f.Path, Lines: show(f.changes), save: f.Save})
		}
	}
	return fixes, e.err
}

func asJSON(changes []change) string {
	var nest func(into mcpwire.Object, keys []string, value []byte) mcpwire.Object
	nest = func(into mcpwire.Object, keys []string, value []byte) mcpwire.Object {
		if len(keys) > 1 {
			value = nest(into.Object(keys[0]), keys[1:], value).Value()
		}
		return into.With(keys[0], value)
	}
	var document mcpwire.Object
	for _, c := range changes {
		value, _ := jsonx.Encode(c.value) // it is text, a list of texts or a truth value
		document = nest(document, c.keys, value)
	}
	var lines strings.Builder
	_ = jsonx.Write(&lines, document.Value(), true)
	return lines.String()
}

var bareKey = lazy.Regexp(`^[A-Za-z0-9_-]+$`)

// asTOML puts the keys of the top level first, since all that follows a table's header is in that table.
func asTOML(changes []change) string {
	var top, tables strings.Builder
	for _, c := range changes {
		keys := slices.Clone(c.keys)
		for i, key := range keys {
			if !bareKey().MatchString(key) {
				keys[i] = string(mcpwire.Quote(key))
			}
		}
		value, _ := jsonx.Encode(c.value) // JSON's texts and lists are TOML's too
		last := len(keys) - 1
		if last == 0 {
			fmt.Fprintf(&top, "%s = %s\n", keys[0], value)
		} else {
			fmt.Fprintf(&tables, "[%s]\n%s = %s\n", strings.Join(keys[:last], "."), keys[last], value)
		}
	}
	return top.String() + tables.String()
}
