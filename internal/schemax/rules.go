package schemax

import (
	"cmp"
	"math"
	"slices"
)

// The kinds of value, as schemas name them.
const (
	String  = "string"
	Number  = "number"
	Integer = "integer"
	Boolean = "boolean"
	Array   = "array"
	Object  = "object"
	null    = "null"
)

// maxRules is the most schemas that one value is made to meet at once.
const maxRules = 64

// rules are schemas that one value must all meet, with references followed and one branch taken of each choice.
type rules []*node

func (g *generator) expand(found rules, schema *node) rules {
	g.steps--
	if schema == nil || len(found) >= maxRules || slices.Contains(found, schema) {
		return found
	}
	found = append(found, schema)
	found = g.expand(found, g.root.follow(schema.get("$ref").text()))
	for _, part := range schema.get("allOf").list() {
		found = g.expand(found, part)
	}
	found = g.expand(found, g.branch(schema.get("oneOf").list()))
	found = g.expand(found, g.branch(schema.get("anyOf").list()))
	switch {
	case schema.get("if") == nil:
		return found
	case g.choose(2) == 0:
		return g.expand(g.expand(found, schema.get("if")), schema.get("then"))
	}
	return g.expand(found, schema.get("else"))
}

// branch prefers a value to null, unless the value is getting deep.
func (g *generator) branch(choices []*node) *node {
	if len(choices) == 0 {
		return nil
	}
	nothing := slices.IndexFunc(choices, (*node).onlyNull)
	if nothing >= 0 && g.wantsOnlyRequired() {
		return choices[nothing]
	}
	at := g.choose(len(choices))
	if at == nothing && g.attempt == 0 {
		at = (at + 1) % len(choices)
	}
	return choices[at]
}

// all returns each rule's value for a keyword.
func (r rules) all(keyword string) (values []*node) {
	for _, schema := range r {
		if value := schema.get(keyword); value != nil {
			values = append(values, value)
		}
	}
	return values
}

func (r rules) first(keyword string) *node { return cmp.Or(r.all(keyword)...) }

// least is the greatest of a keyword's lower bounds, or -Inf.
func (r rules) least(keyword string) float64 {
	bound := math.Inf(-1)
	for _, n := range r.all(keyword) {
		if value, ok := n.number(); ok {
			bound = max(bound, value)
		}
	}
	return bound
}

// most is the smallest of a keyword's upper bounds, or +Inf.
func (r rules) most(keyword string) float64 {
	bound := math.Inf(1)
	for _, n := range r.all(keyword) {
		if value, ok := n.number(); ok {
			bound = min(bound, value)
		}
	}
	return bound
}

// size reads a pair of bounds on a length or a count. Neither is over limit.
func (r rules) size(least, most string, limit int) (low, high int) {
	clamp := func(bound float64) int { return int(min(max(bound, 0), float64(limit))) }
	return clamp(r.least(least)), clamp(r.most(most))
}

func (r rules) forbidsAll() bool {
	return slices.ContainsFunc(r, func(schema *node) bool { return schema.kind() == 'f' })
}

func (r rules) allows(kind string) bool {
	return !slices.ContainsFunc(r, func(schema *node) bool {
		types := schema.types()
		asNumber := kind == Integer && slices.Contains(types, Number)
		return len(types) > 0 && !slices.Contains(types, kind) && !asNumber
	})
}

// impliedKinds are what a schema without a type is taken for, by its keywords.
var impliedKinds = []struct{ keyword, kind string }{
	{"properties", Object}, {"required", Object}, {"additionalProperties", Object},
	{"items", Array}, {"prefixItems", Array}, {"minimum", Number}, {"maximum", Number},
}

// kind is the first that all the rules allow, and null only if there is no other.
func (r rules) kind() string {
	var kinds []string
	for _, schema := range r {
		kinds = append(kinds, schema.types()...)
	}
	for _, implied := range impliedKinds {
		if r.first(implied.keyword) != nil {
			kinds = append(kinds, implied.kind)
		}
	}
	for _, kind := range append(kinds, String) {
		if kind != null && r.allows(kind) {
			return kind
		}
	}
	return null
}

// choices are the only values allowed, if the rules list any.
func (r rules) choices() []*node {
	if only := r.first("const"); only != nil {
		return []*node{only}
	}
	return r.first("enum").list()
}

// required are the names that an object must have.
func (r rules) required() (names []string) {
	for _, list := range r.all("required") {
		for _, name := range list.list() {
			names = append(names, name.text())
		}
	}
	return names
}

// member returns the schemas of one member of an object.
func (r rules) member(name string) (schemas []*node) {
	for _, schema := range r {
		own := cmp.Or(schema.get("properties").get(name), schema.get("additionalProperties"))
		if own != nil {
			schemas = append(schemas, own)
		}
	}
	return schemas
}

// item returns the schemas of one item of an array.
func (r rules) item(index int) (schemas []*node) {
	for _, schema := range r {
		tuple, rest := schema.get("prefixItems").list(), schema.get("items")
		if rest.kind() == '[' {
			tuple, rest = rest.list(), schema.get("additionalItems")
		}
		if index < len(tuple) {
			rest = tuple[index]
		}
		if rest != nil {
			schemas = append(schemas, rest)
		}
		if wanted := schema.get("contains"); wanted != nil && index == 0 {
			schemas = append(schemas, wanted)
		}
	}
	return schemas
}

// closed reports whether an object takes only the members that it declares.
func (r rules) closed() bool {
	limits := slices.Concat(r.all("additionalProperties"), r.all("unevaluatedProperties"))
	return slices.ContainsFunc(limits, func(n *node) bool { return n.kind() == 'f' })
}
