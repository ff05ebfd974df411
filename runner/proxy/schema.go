package proxy

import (
	stdjson "encoding/json"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"
)

// outputSchema checks a tool's structured content. Resolved is nil for a schema that cannot be read.
type outputSchema struct{ resolved *jsonschema.Resolved }

// compileSchema never fetches: a reference to another document makes the schema unreadable.
func compileSchema(text jsontext.Value) outputSchema {
	var schema jsonschema.Schema
	if stdjson.Unmarshal(text, &schema) != nil {
		return outputSchema{}
	}
	resolved, _ := schema.Resolve(nil)
	return outputSchema{resolved}
}

// accepts is false for a value with a repeated key, since the client might read the one that was not checked.
func (s outputSchema) accepts(value jsontext.Value) bool {
	var instance any
	return s.resolved != nil && json.Unmarshal(value, &instance) == nil && s.resolved.Validate(instance) == nil
}
