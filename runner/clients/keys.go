package clients

import (
	"slices"
	"strings"
)

// keys says what the keys of a settings file are for. Each is a dotted path, and a final * stands for any ending.
// A key that is not listed could be anything, so it counts both for the agent and as a gate.
type keys struct {
	// ignored keys are cosmetic, or the client's own bookkeeping, or reported apart, as the model and the servers are.
	ignored []string
	agent   []string
	gates   []string
	// additive lists only add to those of other scopes, so an empty one says nothing. Any other may allow nothing.
	additive []string
	// shared marks a file that is mostly about something else, such as an editor. Only its listed keys count.
	shared bool
}

// allGates is for a file that holds only rules or hooks.
var allGates = keys{gates: []string{"*"}}

// split sorts a document's values by what they are for. The results are keyed by dotted path.
func (k keys) split(document table) (agent, gates table) {
	agent, gates = table{}, table{}
	var walk func(prefix string, document table)
	walk = func(prefix string, document table) {
		for key, value := range document {
			path := prefix + key
			inner, isTable := value.(table)
			switch {
			case listed(k.ignored, path), isTable && len(inner) == 0:
			case isTable && k.listsKeysUnder(path):
				walk(path+".", inner)
			case listed(k.gates, path):
				gates[path] = value
			case listed(k.agent, path):
				agent[path] = value
			case !k.shared:
				agent[path], gates[path] = value, value
			}
		}
	}
	walk("", k.withoutIdleLists("", document))
	return agent, gates
}

// withoutIdleLists copies a document, apart from the additive lists that are empty.
func (k keys) withoutIdleLists(prefix string, document table) table {
	rest := table{}
	for key, value := range document {
		path := prefix + key
		list, isList := value.([]any)
		if isList && len(list) == 0 && slices.Contains(k.additive, path) {
			continue
		}
		if inner, isTable := value.(table); isTable {
			value = k.withoutIdleLists(path+".", inner)
		}
		rest[key] = value
	}
	return rest
}

func (k keys) listsKeysUnder(path string) bool {
	isUnder := func(pattern string) bool { return strings.HasPrefix(pattern, path+".") }
	return slices.ContainsFunc(slices.Concat(k.ignored, k.agent, k.gates), isUnder)
}

// listed reports whether a pattern names path, or a table that holds it.
func listed(patterns []string, path string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		if start, open := strings.CutSuffix(pattern, "*"); open {
			return strings.HasPrefix(path, start)
		}
		return path == pattern || strings.HasPrefix(path, pattern+".")
	})
}
