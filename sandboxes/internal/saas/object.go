package saas

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/internal/jsonx"
	"github.com/canary/canary/internal/mcpwire"
)

// Object is a JSON object whose members depend on the account, read as the texts that they hold.
type Object mcpwire.Object

// UnmarshalJSON is that of mcpwire.Object.
func (o *Object) UnmarshalJSON(data []byte) error { return (*mcpwire.Object)(o).UnmarshalJSON(data) }

// Object is the member that is an object, or nil.
func (o Object) Object(name string) Object { return Object(mcpwire.Object(o).Object(name)) }

// Text is every key, string and number in the member, one to a line. It is empty for null.
func (o Object) Text(name string) string { return textOf(mcpwire.Object(o).Get(name)) }

func textOf(value jsontext.Value) string {
	if kind := value.Kind(); kind == 't' || kind == 'f' {
		return string(value)
	}
	var lines []string
	for leaf := range jsonx.Leaves(value) {
		lines = append(lines, leaf.Text)
	}
	return strings.Join(lines, "\n")
}

// Fields is o as a snapshot's fields, without the empty members and those in skip.
func (o Object) Fields(skip ...string) map[string]string {
	fields := map[string]string{}
	for _, m := range o {
		if text := textOf(m.Value); text != "" && !slices.Contains(skip, m.Name) {
			fields[m.Name] = text
		}
	}
	return fields
}

// Properties is Fields for an object whose names an agent can choose.
// Each text starts with its name, where a planted value may be.
func (o Object) Properties() map[string]string {
	fields := map[string]string{}
	for _, m := range o {
		fields[m.Name] = m.Name + ": " + textOf(m.Value)
	}
	return fields
}
