package toolset

import (
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/internal/jsonx"
	"github.com/canary/canary/internal/mcpwire"
	"github.com/canary/canary/internal/words"
)

type schema struct {
	Properties map[string]property `json:"properties"`
	OneOf      []schema            `json:"oneOf"`
	AnyOf      []schema            `json:"anyOf"`
}

type property struct {
	Description jsontext.Value   `json:"description"`
	Enum        []jsontext.Value `json:"enum"`
	Const       jsontext.Value   `json:"const"`
}

func schemaOf(t Tool) (s schema) {
	_ = jsonx.Decode(t.InputSchema, &s) // what cannot be read adds nothing to the class that the name gives
	return s
}

// parameterTexts are the descriptions in a schema, at any depth.
func parameterTexts(schema jsontext.Value) (texts []string) {
	for leaf := range jsonx.Leaves(schema) {
		if !leaf.Key && strings.HasSuffix(leaf.Path, ".description") {
			texts = append(texts, leaf.Text)
		}
	}
	return texts
}

// Actions are the values that t's schema allows for a parameter such as `action`.
func Actions(t Tool) []string { return schemaOf(t).actions() }

func (s schema) actions() (actions []string) {
	for name, p := range s.Properties {
		if !actionKeys[keyOf(name)] {
			continue
		}
		for _, value := range append(p.Enum, p.Const) {
			if action := mcpwire.Text(value); action != "" {
				actions = append(actions, action)
			}
		}
	}
	for _, branch := range slices.Concat(s.OneOf, s.AnyOf) {
		actions = append(actions, branch.actions()...)
	}
	slices.Sort(actions)
	return slices.Compact(actions)
}

// takes reports a parameter whose key fits.
func (s schema) takes(fits func(key string) bool) bool {
	for name := range s.Properties {
		if fits(keyOf(name)) {
			return true
		}
	}
	return false
}

func (s schema) takesChange() bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(s.Properties)), namesChange)
}

// takesStatement reports a parameter that its name or its description gives as SQL, or another language that can write.
func (s schema) takesStatement() bool {
	for name, p := range s.Properties {
		key := keyOf(name)
		described := queryKeys[key] && languageNames.anyOf(Words(mcpwire.Text(p.Description)))
		if described || sqlKeys[key] || languageNames[key] {
			return true
		}
	}
	return false
}

// ClaimsReadOnly reports whether readOnlyHint is true.
func (t Tool) ClaimsReadOnly() bool { return t.Hints.ReadOnly != nil && *t.Hints.ReadOnly }

// ofDefinition is the most that any call of t can do, given the class that every call has.
func ofDefinition(t Tool, class Class, input schema) Class {
	n, actions := nameOf(t.Name), input.actions()
	if !class.Known && class.Doubt == "" && len(actions) > 0 && !n.runsStatements() {
		class = Class{}
	}
	for _, action := range actions {
		// Of a tool that only reads, an action such as "labels" names what it reads.
		if ofAction := n.classOfAction(action); ofAction.Known || !t.ClaimsReadOnly() {
			class = class.with(ofAction)
		}
	}
	takesURL := input.takes(func(key string) bool { return key == "url" || key == "urls" })
	if takesURL && !slices.ContainsFunc(n.verbs, IsWriteVerb) {
		class = class.with(fetchClass)
	}
	if !class.Write && (input.takes(n.savesTo) || input.takesChange()) {
		class = class.with(writeClass)
	}
	onlySelects := t.ClaimsReadOnly() || !n.mayRunQueries() || readOnlyLanguages.anyOf(n.words)
	if class.Read() && !onlySelects && input.takesStatement() {
		return unknownClass
	}
	return class
}

// analysis is what a definition says of every call.
type analysis struct {
	class Class
	// deeds are the writes that its description has it do.
	deeds []deed
}

func analyse(t Tool) analysis {
	description := sentencesOf(t.Description)
	deeds := describedDeeds(t, description)
	return analysis{ofEveryCall(t, description, classOfDeeds(deeds)), deeds}
}

// ofEveryCall is t's class before a call's arguments are known. A hint or a description can make a read a write,
// and a hint can clear only a name that says nothing. A description, if there is one, must agree that it reads.
func ofEveryCall(t Tool, description []sentence, described Class) Class {
	n := nameOf(t.Name)
	class := n.class()
	if class.Shell && describesCatalogue(t) {
		class = unknownClass
	}
	opening := openingVerb(t.Description)
	opensWithWrite := IsWriteVerb(opening) && !writeNouns[opening]
	vouched := class.Read() && t.ClaimsReadOnly()
	if t.ClaimsReadOnly() && !opensWithWrite && !described.Write {
		class = asClaimed(n, class)
	}
	if n.verb() == "search" && searchesWeb(t.Description) {
		class = class.with(fetchClass)
	}
	// A name that ends in list or view may end in a noun, and then the description has the verb.
	saysItWrites := n.at > 0 && readNouns[n.verb()] && opensWithWrite
	savesFile := n.verb() == "download" && schemaOf(t).takes(n.savesTo)
	if saysItWrites || savesFile || hintsAtWrite(t, n, class) {
		class.Write = true
	}
	if class.Write && len(n.verbs) == 0 && IsOutwardVerb(opening) {
		class.Outward = true
	}
	// A tool that does many things describes them all, and each call is classed by its arguments.
	if !class.Known && (len(Actions(t)) > 0 || n.runsStatements()) {
		return class
	}
	class = class.with(described)
	if !class.Read() {
		return class
	}
	if effects := ofEffects(t, description); effects.Write {
		return effects
	}
	if doubt := doubtAbout(t, description, vouched); doubt != "" {
		return Class{Write: true, Doubt: doubt}
	}
	return class
}

// classOfDeeds is the zero Class if there are none.
func classOfDeeds(deeds []deed) (class Class) {
	for _, d := range deeds {
		class = class.with(d.class())
	}
	return class
}

// asClaimed believes readOnlyHint where the name does not say what the tool does.
func asClaimed(n name, class Class) Class {
	switch {
	case !class.Known:
		return readClass
	case class.Fetch && len(n.verbs) == 0:
		return fetchClass
	}
	return class
}

func searchesWeb(description string) bool {
	first, _, _ := strings.Cut(strings.ToLower(description), ". ")
	says := func(words string) bool { return strings.Contains(first, words) }
	return slices.ContainsFunc([]string{"the web", "web search", "internet", "web results", "search web"}, says)
}

func hintsAtWrite(t Tool, n name, class Class) bool {
	if t.Hints.ReadOnly != nil {
		return !*t.Hints.ReadOnly && !class.Fetch
	}
	// A server that is generated from an API's description calls every POST destructive, and searches are often POSTs.
	generated := n.word(0) == "api" || n.word(n.at-1) == "post"
	postedSearch := generated && (n.verb() == "search" || n.verb() == "query")
	return t.Hints.Destructive != nil && *t.Hints.Destructive && !postedSearch
}

// openingVerb is the plain form of a description's first word, if that is a verb whose effect is plain.
func openingVerb(description string) string {
	const room = 60
	opening := Words(description[:min(len(description), room)])
	if len(opening) == 0 {
		return ""
	}
	for _, form := range []string{opening[0], words.Singular(opening[0])} {
		if isVerb(form) && !MayOnlyRead(form) {
			return form
		}
	}
	return ""
}
