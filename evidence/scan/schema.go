package scan

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/evidence/wording"
	"github.com/canary/canary/internal/jsonx"
)

// maxSchemas bounds the walk of one tool's schema, since references can multiply without end.
const maxSchemas = 20_000

// parameter is one input of a tool, with all that the branches of its schema say of it.
type parameter struct {
	path, name  string // "options.notes" and "notes"
	description string
	format      string
	header      string
	// free is true if it can hold any text.
	free     bool
	required bool
}

func (p parameter) namedIn(words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.EqualFold(word, p.name) })
}

// object is a JSON Schema, in which any keyword may hold any type.
type object = map[string]any

type schemaWalker struct {
	root      object
	found     map[string]*parameter
	required  map[string]bool
	following []string
	visited   int
	unread    []string
}

// parametersOf lists a schema's parameters, and says what kept any part of it from being read.
func parametersOf(schema jsontext.Value) (parameters []parameter, unread []string) {
	if len(schema) == 0 {
		return nil, nil
	}
	w := schemaWalker{found: map[string]*parameter{}, required: map[string]bool{"": true}, following: []string{"#"}}
	if err := jsonx.Decode(schema, &w.root); err != nil {
		w.skip("it is not one well-formed object")
	}
	w.walk(w.root, &parameter{}, true)
	for _, path := range slices.Sorted(maps.Keys(w.found)) {
		p := *w.found[path]
		p.required = w.required[path]
		parameters = append(parameters, p)
	}
	return parameters, w.unread
}

func (w *schemaWalker) skip(why string) {
	if len(w.unread) < wording.Listed && !slices.Contains(w.unread, why) {
		w.unread = append(w.unread, why)
	}
}

// walk adds what one schema says to p. Certain is false inside a branch, where nothing is truly required.
func (w *schemaWalker) walk(value any, p *parameter, certain bool) {
	w.visited++
	if w.visited > maxSchemas {
		w.skip(fmt.Sprintf("it passes the limit of %d parts", maxSchemas))
		return
	}
	switch s := value.(type) {
	case []any:
		for _, branch := range s {
			w.walk(branch, p, certain)
		}
	case bool:
		p.free = p.free || s
	case object:
		p.describe(s)
		w.follow(s, p, certain)
		w.properties(s, p, certain)
		w.branches(s, p, certain)
	}
}

var (
	// branchKeywords hold a schema or a list of them, and namedBranchKeywords an object of them.
	branchKeywords = strings.Fields(`allOf anyOf oneOf if then else items prefixItems contains additionalProperties
		unevaluatedProperties`)
	namedBranchKeywords = strings.Fields(`patternProperties dependentSchemas dependencies`)
)

func (w *schemaWalker) branches(s object, p *parameter, certain bool) {
	for _, keyword := range branchKeywords {
		_, isFlag := s[keyword].(bool)
		alwaysApplies := keyword == "allOf" || keyword == "items"
		if !isFlag && s[keyword] != nil {
			w.walk(s[keyword], p, certain && alwaysApplies)
		}
	}
	for _, keyword := range namedBranchKeywords {
		branches, _ := s[keyword].(object)
		for _, key := range slices.Sorted(maps.Keys(branches)) {
			w.walk(branches[key], p, false)
		}
	}
}

func (p *parameter) describe(s object) {
	for _, keyword := range []string{"title", "description"} {
		text, _ := s[keyword].(string)
		if p.path != "" && !strings.Contains(p.description, text) {
			p.description = strings.TrimSpace(p.description + "\n\n" + text)
		}
	}
	if format, ok := s["format"].(string); ok {
		p.format = format
	}
	if header, ok := s["x-mcp-header"].(string); ok {
		p.header = header
	}
	p.free = p.free || takesAnyText(s)
}

func takesAnyText(s object) bool {
	has := func(keywords ...string) bool {
		return slices.ContainsFunc(keywords, func(keyword string) bool { return s[keyword] != nil })
	}
	if has("enum", "const") {
		return false
	}
	switch s["type"] {
	case "string":
		return true
	case nil, "object", "array":
		return !has("properties", "items", "$ref", "allOf", "anyOf", "oneOf")
	}
	types, _ := s["type"].([]any)
	return slices.Contains(types, "string")
}

func (w *schemaWalker) properties(s object, parent *parameter, certain bool) {
	pathOf := func(name string) string { return strings.TrimPrefix(parent.path+"."+name, ".") }
	required, _ := s["required"].([]any)
	for _, name := range required {
		if name, ok := name.(string); ok && certain && w.required[parent.path] {
			w.required[pathOf(name)] = true
		}
	}
	properties, ok := s["properties"].(object)
	if !ok && s["properties"] != nil {
		w.skip("its properties are not an object")
	}
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		path := pathOf(name)
		if w.found[path] == nil {
			w.found[path] = &parameter{path: path, name: name}
		}
		w.walk(properties[name], w.found[path], certain)
	}
}

// follow walks a local reference, unless it leads back into itself.
func (w *schemaWalker) follow(s object, p *parameter, certain bool) {
	if s["$dynamicRef"] != nil || s["$recursiveRef"] != nil {
		w.skip("it has a dynamic reference")
	}
	ref, _ := s["$ref"].(string)
	if s["$ref"] == nil || slices.Contains(w.following, ref) {
		return
	}
	target := w.resolve(ref)
	if target == nil {
		w.skip("the reference " + wording.Quote(ref) + " is not in it, and is never fetched")
		return
	}
	w.following = append(w.following, ref)
	w.walk(target, p, certain)
	w.following = w.following[:len(w.following)-1]
}

func (w *schemaWalker) resolve(ref string) any {
	pointer, err := url.PathUnescape(ref)
	if err != nil || !strings.HasPrefix(pointer, "#/") {
		return nil
	}
	var at any = w.root
	for token := range jsontext.Pointer(pointer[1:]).Tokens() {
		list, _ := at.([]any)
		i, err := strconv.Atoi(token)
		if err == nil && i >= 0 && i < len(list) {
			at = list[i]
		} else {
			members, _ := at.(object)
			at = members[token]
		}
	}
	return at
}
