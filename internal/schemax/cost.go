package schemax

import (
	"slices"
)

// cost counts the most steps that the validator could take, which a small schema can make exponential.
type cost struct {
	root *node
	left int
}

// walk reports whether schema can be applied to value with the steps that are left. Hops counts the schemas
// that were applied to this same value on the way.
func (c *cost) walk(schema, value *node, hops int) bool {
	c.left -= 1 + len(schema.get("enum").list())/16
	if c.left < 0 || hops > maxSchemaDepth {
		return false
	}
	if !c.walkAll(c.alongside(schema), value, hops+1) {
		return false
	}
	forEachItem := subschemas(schema, forItems)
	for _, item := range value.list() {
		if !c.walkAll(forEachItem, item, 0) {
			return false
		}
	}
	forEachMember := append(subschemas(schema, forOthers), named(schema, "patternProperties")...)
	for _, name := range value.keys() {
		member, declared := value.get(name), schema.get("properties").get(name)
		if !c.walkAll(forEachMember, member, 0) || declared != nil && !c.walk(declared, member, 0) {
			return false
		}
	}
	return true
}

func (c *cost) walkAll(schemas []*node, value *node, hops int) bool {
	return !slices.ContainsFunc(schemas, func(schema *node) bool { return !c.walk(schema, value, hops) })
}

// alongside returns the schemas that apply to the same value as this one.
func (c *cost) alongside(schema *node) []*node {
	dependent := append(named(schema, "dependentSchemas"), named(schema, "dependencies")...)
	found := append(subschemas(schema, sameValue), dependent...)
	if target := c.root.follow(schema.get("$ref").text()); target != nil {
		found = append(found, target)
	}
	return found
}

func subschemas(schema *node, keywords []string) (found []*node) {
	for _, keyword := range keywords {
		if value := schema.get(keyword); value.kind() == '{' {
			found = append(found, value)
		} else {
			found = append(found, value.list()...)
		}
	}
	return found
}

func named(schema *node, keyword string) (found []*node) {
	for _, name := range schema.get(keyword).keys() {
		found = append(found, schema.get(keyword).get(name))
	}
	return found
}
