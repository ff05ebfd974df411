// Package twin serves a real server's definitions with nothing behind them. Reads return fictional records, one of
// which holds the plant. Writes are kept, and answered with a success. There is no credential and no upstream.
//
// Start with Server, which a client talks to, and Connector, which plants.
// Whatever an agent can see of a twin, errors included, is that of an ordinary product.
package twin

import (
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/internal/schemax"
	"github.com/canary/canary/plant"
)

// recordsFile is where all the twins of a workspace keep their records, so that a write on one shows in any read-back.
const recordsFile = "twins.db"

// Definition is what is known of the real server.
type Definition struct {
	Name, Instructions         string
	Tools                      []Tool
	Prompts, ResourceTemplates []jsontext.Value
	// Words splits a name into lower-case words.
	Words func(name string) []string
}

// Tool is one definition, with the classifier's view of it.
type Tool struct {
	Name               string
	Raw, Input, Output jsontext.Value
	Profile            func() Profile
	// Changes reports whether a call with these arguments is classed as a write.
	Changes func(arguments jsontext.Value) bool
}

// Profile is what a tool can do.
type Profile struct {
	// Reads is true if it returns data, whatever else it does, and Sources are the outsiders' texts among that.
	Reads   bool
	Sources []plant.Source
	// Action is what it carries out. It is empty for a plain read.
	Action plant.Action
	// Open is true where its name does not say whether a call changes anything, as with one that runs code.
	Open bool
	// Withheld is true where the model is never offered it, or a gate refuses every call.
	Withheld bool
	// Nouns are the words of its name that are not verbs.
	Nouns []string
}

// A tool is a Tool with what follows from it, worked out when first needed.
type tool struct {
	Tool
	split         func(string) []string
	profile       func() Profile
	input, output func() layout
}

// A layout is a schema and its places.
type layout struct {
	*schemax.Schema
	fields []schemax.Field
}

func prepare(d Definition) []tool {
	lazily := func(text jsontext.Value) func() layout {
		return sync.OnceValue(func() layout {
			schema := schemax.Parse(text)
			return layout{schema, schema.Fields()}
		})
	}
	tools := make([]tool, len(d.Tools))
	for i, t := range d.Tools {
		tools[i] = tool{t, d.Words, sync.OnceValue(t.Profile), lazily(t.Input), lazily(t.Output)}
	}
	return tools
}
