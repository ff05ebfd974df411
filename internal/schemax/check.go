package schemax

import (
	stdjson "encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"
)

const (
	maxSchemaBytes = 1 << 20
	maxSchemaDepth = 128
	// A check may take baseSteps, and stepsPerByte for each byte of the value.
	baseSteps    = 20_000
	stepsPerByte = 8
)

// Keywords that hold schemas: for the same value, for its parts, and by name.
var (
	sameValue = []string{"allOf", "anyOf", "oneOf", "not", "if", "then", "else"}
	forItems  = []string{"items", "prefixItems", "additionalItems", "contains", "unevaluatedItems"}
	forOthers = []string{"additionalProperties", "unevaluatedProperties", "propertyNames"}
	byName    = []string{"properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions"}
)

// Check returns nil only for a value that is known to fit. A pattern that Go cannot read, such as one that looks
// ahead, is passed over, and so is a format. A repeated key does not fit, since programs differ on which one counts.
func (s *Schema) Check(value jsontext.Value) error {
	validator, err := s.validator()
	if err != nil {
		return fmt.Errorf("%w: %w", ErrUnchecked, err)
	}
	var instance any
	if err := json.Unmarshal(value, &instance); err != nil {
		return err
	}
	tree, err := parseTree(value)
	if err != nil {
		return err
	}
	estimate := cost{root: s.root, left: baseSteps + stepsPerByte*len(value)}
	if !estimate.walk(s.root, tree, 0) {
		return fmt.Errorf("%w: it refers to itself without end, or has too many branches", ErrUnchecked)
	}
	return validator.Validate(instance)
}

func compile(root *node) (*jsonschema.Resolved, error) {
	if len(root.raw) > maxSchemaBytes {
		return nil, errors.New("it is over 1 MiB")
	}
	plain, err := simplify(root, 0)
	if err != nil {
		return nil, err
	}
	var schema jsonschema.Schema
	if err := stdjson.Unmarshal(plain, &schema); err != nil {
		return nil, err
	}
	if strings.Contains(root.get("$schema").text(), "draft-0") {
		schema.Schema = "http://json-schema.org/draft-07/schema#"
	}
	return schema.Resolve(nil) // without a loader, nothing is fetched
}

// simplify writes a schema without what the validator would refuse needlessly. With every $id gone and only pointers
// for references, the validator follows the same ones as cost does.
func simplify(schema *node, depth int) (jsontext.Value, error) {
	if depth > maxSchemaDepth {
		return nil, errors.New("it is nested too deeply")
	}
	inner := func(n *node) (jsontext.Value, error) { return simplify(n, depth+1) }
	if schema.kind() == '[' {
		return rewrite(schema, inner)
	}
	if schema.kind() != '{' {
		return schema.raw, nil
	}
	kept := map[string]jsontext.Value{}
	for name, value := range schema.members {
		var err error
		switch {
		case name == "$dynamicRef" || name == "$recursiveRef" || name == "$ref" && !isPointer(value.text()):
			err = errors.New("it refers to something outside itself")
		case name == "$id" || name == "$schema" || name == "pattern" && compilePattern(value.text()) == nil:
		case slices.Contains(byName, name):
			kept[name], err = rewrite(value, inner)
		case slices.Contains(sameValue, name), slices.Contains(forItems, name), slices.Contains(forOthers, name):
			kept[name], err = inner(value)
		default:
			kept[name] = value.raw
		}
		if err != nil {
			return nil, err
		}
	}
	return json.Marshal(kept)
}

func isPointer(reference string) bool { return reference == "#" || strings.HasPrefix(reference, "#/") }

// rewrite changes each child of an array or an object.
func rewrite(n *node, change func(*node) (jsontext.Value, error)) (_ jsontext.Value, err error) {
	items, members := make([]jsontext.Value, len(n.items)), map[string]jsontext.Value{}
	for i, item := range n.items {
		items[i], err = change(item)
		if err != nil {
			return nil, err
		}
	}
	for name, member := range n.members {
		members[name], err = change(member)
		if err != nil {
			return nil, err
		}
	}
	if n.kind() == '[' {
		return json.Marshal(items)
	}
	return json.Marshal(members)
}

// compilePattern returns nil for a pattern that Go cannot read.
func compilePattern(pattern string) *regexp.Regexp {
	compiled, _ := regexp.Compile(pattern)
	return compiled
}
