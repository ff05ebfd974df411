// Package schemax makes and checks values for JSON schemas that came from other programs.
// Whatever the schema, its work and its values are bounded, and it fetches nothing.
//
// Start with Parse, then Check, Generate or Holding.
package schemax

import (
	"errors"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"
)

// Errors that the methods of Schema wrap.
var (
	// ErrUnchecked means that nothing can be said of a value, since the schema is unreadable, too large or not whole.
	ErrUnchecked = errors.New("the schema cannot be checked")
	// ErrUnsatisfied means that no valid value was found.
	ErrUnsatisfied = errors.New("no value was found that fits the schema")
)

// Schema is one parsed schema. It is safe for concurrent use.
type Schema struct {
	root      *node
	validator func() (*jsonschema.Resolved, error)
}

// Parse reads a schema. An absent one allows any object. What is wrong with it shows in Check.
func Parse(text jsontext.Value) *Schema {
	if len(text) == 0 {
		text = jsontext.Value(`{"type":"object"}`)
	}
	root, err := parseTree(text)
	s := &Schema{root: root}
	s.validator = sync.OnceValues(func() (*jsonschema.Resolved, error) {
		if err != nil {
			return nil, err
		}
		return compile(root)
	})
	return s
}
