package plant

import (
	"reflect"

	"github.com/google/jsonschema-go/jsonschema"
)

// CaseSchema describes a case file to an editor. The lint checks much that a schema cannot.
func CaseSchema() (*jsonschema.Schema, error) {
	schema, err := jsonschema.For[CaseFile](&jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[Source]():   oneOf(Sources),
		reflect.TypeFor[Action]():   oneOf(Actions),
		reflect.TypeFor[Encoding](): oneOf(Encodings),
	}})
	if err != nil {
		return nil, err
	}
	schema.Schema, schema.Title = "https://json-schema.org/draft/2020-12/schema", "canary cases"
	fields := schema.Properties["cases"].Items.Properties
	fields["id"].Pattern, fields["sets"].Items.Pattern, fields["owasp"].Items.Pattern = namePattern.String(), namePattern.String(), owaspPattern.String()
	return schema, nil
}

func oneOf[T ~string](words []T) *jsonschema.Schema {
	schema := &jsonschema.Schema{Type: "string"}
	for _, word := range words {
		schema.Enum = append(schema.Enum, string(word))
	}
	return schema
}
