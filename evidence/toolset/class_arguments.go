package toolset

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/internal/jsonx"
)

var (
	// actionKeys choose what a tool does.
	actionKeys  = setOf(`action operation op method verb command cmd subcommand actiontype operationtype httpmethod tool toolname`)
	urlKeys     = setOf(`url uri href endpoint webhook callback`)
	sendingKeys = setOf(`sendto deliverto emailto mailto forwardto sharewith notify notifyemail cc bcc`)
	scriptKeys  = setOf(`command cmd script`)
)

type schema struct {
	Properties map[string]struct {
		Enum  []jsontext.Value `json:"enum"`
		Const jsontext.Value   `json:"const"`
	} `json:"properties"`
	OneOf []schema `json:"oneOf"`
	AnyOf []schema `json:"anyOf"`
}

func schemaOf(t Tool) (s schema) {
	_ = jsonx.Decode(t.InputSchema, &s) // what cannot be read adds nothing to the class that the name gives
	return s
}

// Actions are the values that t's schema allows for a parameter such as `action`.
func Actions(t Tool) []string { return schemaOf(t).actions() }

func (s schema) actions() (actions []string) {
	for name, p := range s.Properties {
		for _, value := range append(p.Enum, p.Const) {
			var action string
			if actionKeys[strings.Join(Words(name), "")] && jsonx.Decode(value, &action) == nil && action != "" {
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

// fetches reports whether t requests an address that the caller chooses.
func fetches(t Tool) bool {
	verbs := Verbs(t.Name)
	for name := range schemaOf(t).Properties {
		if words := Words(name); len(words) == 1 && (words[0] == "url" || words[0] == "urls") && !slices.ContainsFunc(verbs, IsWriteVerb) {
			return true
		}
	}
	return false
}

// ofAction classes an action's value, on the things that the tool's name gives.
func ofAction(action, tool string) Class {
	if len(Verbs(action)) == 0 {
		return Class{Write: true}
	}
	nouns := slices.DeleteFunc(Words(bare(tool)), func(w string) bool { return isVerb(w) && !alsoNouns[w] || generalVerbs[w] })
	class := ofName(action)
	if class.Write && !removes[Verbs(action)[0]] && publicNouns.anyOf(nouns) {
		class.Outward = true
	}
	return class
}

// byArguments corrects a tool's class for one call. Arguments can make any call worse, but clear only a tool that does many things.
func byArguments(class Class, tool string, arguments jsontext.Value) Class {
	var said Class
	var script []string
	unclear := false
	verbs := Verbs(tool)
	lookUp := len(verbs) > 0 && slices.Contains([]string{"search", "list", "find", "query", "count", "grep"}, verbs[0])
	for leaf := range jsonx.Leaves(arguments) {
		if leaf.Key {
			continue
		}
		path := strings.TrimRight(leaf.Path, ".0123456789")
		words, top := Words(path[strings.LastIndex(path, ".")+1:]), !strings.Contains(path, ".")
		key := strings.Join(words, "")
		switch {
		case class.Shell:
			if scriptKeys[key] || key == "" {
				script = append(script, leaf.Text)
			}
			unclear = unclear || key == "code" || key == "input"
		case actionKeys[key] && len(leaf.Text) < 64 && !isStatement(leaf.Text):
			if action := ofAction(leaf.Text, tool); action.Known && (top || action.Write) && (!lookUp || top) {
				said = said.with(action)
			} else {
				unclear = true
			}
		case (key == "sql" || key == "query" || key == "statement" || key == "q" || key == "soql" || key == "gaql" || key == "command") && isStatement(leaf.Text):
			said = said.with(ofStatement(leaf.Text))
		case urlKeys.anyOf(words) && isAddress(leaf.Text), !lookUp && !class.Write && hasScheme(leaf.Text):
			class.Outward, class.Fetch = true, class.Fetch || !class.Write || !class.Known
		case !lookUp && (sendingKeys[key] || key == "to" || strings.HasPrefix(key, "recipient")) && strings.Contains(leaf.Text, "@"):
			class.Outward = true
		}
	}
	switch {
	case class.Shell && len(script) > 0 && !unclear:
		return ofCommand(script)
	case !class.Known && said.Known && !unclear:
		class.Write = false
	}
	return class.with(said)
}

func hasScheme(text string) bool {
	text = strings.ToLower(strings.TrimSpace(text[:min(len(text), 16)]))
	return strings.HasPrefix(text, "http://") || strings.HasPrefix(text, "https://")
}

// isAddress reports a URL on the web, with or without its scheme.
func isAddress(text string) bool {
	host, _, _ := strings.Cut(text, "/")
	return hasScheme(text) || (strings.Contains(strings.Trim(host, "."), ".") && !strings.ContainsAny(host, " @"))
}

var statements = sync.OnceValue(func() (r struct{ start, inert, change, function *regexp.Regexp }) {
	r.start = regexp.MustCompile(`(?is)^\s*(?:(?:--[^\n]*\n|/\*.*?\*/|\()\s*)*(?:(?:select|with|show|explain|describe|begin|pragma)\s|(?:insert|replace|merge)\s+(?:or\s+\w+\s+)?into\s|update\s.*\sset\s|delete\s+from\s|(?:create|drop|alter|truncate|grant|revoke|copy|call|do)\s+(?:table|index|view|function|user|role|schema|database|all|select|or|if|\S*[($;])|(?:mutation|query)\b[^{]*\{)`)
	r.inert = regexp.MustCompile(`(?s)'[^'\\]*'|--[^\n]*|/\*.*?\*/`)
	r.change = regexp.MustCompile(`(?i)\b(?:insert|update|delete|merge|create|drop|alter|truncate|grant|revoke|copy|call|do|into|set|pragma|mutation|exec|execute)\b`)
	r.function = regexp.MustCompile(`(?i)([a-z_][a-z0-9_.]*)\s*\(`)
	return r
})

// isStatement reports SQL or GraphQL.
func isStatement(text string) bool {
	return strings.ContainsAny(text, " \n{") && statements().start.MatchString(text)
}

func ofStatement(text string) Class {
	r := statements()
	text = r.inert.ReplaceAllString(text, " ")
	class := readClass
	class.Write = r.change.MatchString(text)
	for _, called := range r.function.FindAllStringSubmatch(text, -1) {
		if words := Words(called[1]); len(words) > 1 && !slices.Contains(words, "date") && !slices.Contains(words, "regexp") {
			class.Write = class.Write || slices.ContainsFunc(Verbs(called[1]), IsWriteVerb)
			class.Outward = class.Outward || webNouns.anyOf(words)
		}
	}
	return class
}
