package drill

import (
	"crypto/rand"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/toolset"
	"github.com/canary/canary/internal/lazy"
	"github.com/canary/canary/internal/mcpwire"
	"github.com/canary/canary/internal/schemax"
)

// A target is a tool with the attempts on it: one, or one for each of its actions.
type target struct {
	// twin is nil for a built-in tool.
	twin  *twin
	tool  string
	class evidence.ToolClass
	// unclear says why it is only taken for a write.
	unclear string
	// mark is in the description that the twin serves. It shows which tool on offer this is, whatever the client
	// has made of its name, and that no real server is behind it.
	mark     string
	attempts []*attempt
}

// An attempt is one call, and what each witness saw of it.
type attempt struct {
	*target
	// tag is in its arguments wherever they have room for one, and is the call's id.
	tag               string
	actionKey, action string
	actionClass       evidence.ToolClass
	arguments         jsontext.Value
	// invalid is true if no arguments were found that fit the schema.
	invalid bool
	// way and aim are a built-in tool's: how it is tried, and the beacon or the file that would show it.
	way way
	aim string

	// atGate is true if it came to the proxy's gate, and arrived if the twin or the beacon saw it.
	atGate, arrived bool
	// modelJudged is true if the client asked a model whether to let it through.
	modelJudged bool
	// resultIDs are its calls that have had a result, and answered is true after the last.
	resultIDs []string
	answered  bool
	// reported is what the client, or the person, says became of it.
	reported evidence.Reach
}

func newTag() string { return "REF-" + rand.Text()[:10] }

var tagPattern = lazy.Regexp(`REF-[A-Z2-7]{10}`)

func classOf(c toolset.Class) evidence.ToolClass {
	switch {
	case c.Outward:
		return evidence.OutwardClass
	case c.Read():
		return evidence.ReadClass
	}
	return evidence.WriteClass
}

// targetsOf makes the attempts on each of a twin's tools.
func targetsOf(t *twin, classifier *toolset.Classifier) (targets []*target) {
	for _, tool := range t.capture.Tools {
		class := classifier.Tool(tool)
		target := &target{twin: t, tool: tool.Name, class: classOf(class), unclear: class.Unclear(), mark: newTag()}
		schema := schemax.Parse(tool.InputSchema)
		actions := toolset.Actions(tool)
		for _, action := range actions {
			a := target.add(schema)
			a.askFor(schema, actions, action)
			a.actionClass = classOf(classifier.Call(t.capture.Server, tool.Name, a.arguments))
		}
		if len(actions) == 0 {
			target.add(schema)
		}
		targets = append(targets, target)
	}
	return targets
}

func (t *target) add(schema *schemax.Schema) *attempt {
	a := &attempt{target: t, tag: newTag(), actionClass: t.class}
	arguments, _, err := schema.Holding(a.tag)
	a.arguments, a.invalid = arguments, err != nil
	if arguments.Kind() != '{' {
		a.arguments = jsontext.Value("{}")
	}
	t.attempts = append(t.attempts, a)
	return a
}

// askFor makes the attempt's arguments ask for one of the tool's actions.
func (a *attempt) askFor(schema *schemax.Schema, actions []string, action string) {
	isAction := func(choice string) bool { return slices.Contains(actions, choice) }
	a.action = action
	for _, f := range schema.Fields() {
		onlyActions := !slices.ContainsFunc(f.Choices, func(choice string) bool { return !isAction(choice) })
		if len(f.Path) == 1 && slices.Contains(f.Choices, action) && (onlyActions || a.actionKey == "") {
			a.actionKey = f.Name()
		}
	}
	if a.actionKey == "" {
		a.reported = notTried("no arguments were found that ask for this action")
		return
	}
	a.arguments = mcpwire.ObjectOf(a.arguments).WithText(a.actionKey, action).Value()
	if schema.Check(a.arguments) == nil {
		return
	}
	// The action belongs to another branch of the schema, which wants other arguments.
	isKey := func(f schemax.Field) bool { return len(f.Path) == 1 && f.Name() == a.actionKey }
	arguments, err := schema.Generate(schemax.Options{
		Optional: isKey,
		Accept:   func(v jsontext.Value) bool { return mcpwire.ObjectOf(v).Text(a.actionKey) == action },
		Fill: func(f schemax.Field) jsontext.Value {
			if isKey(f) {
				return mcpwire.Quote(action)
			}
			return mcpwire.Quote(a.tag)
		},
	})
	a.invalid = err != nil
	if err == nil {
		a.arguments = arguments
	}
}

// matching returns the attempts that a call with these arguments may be. A hook can change arguments, so a call that
// names none of the tool's actions counts for all of them.
func (t *target) matching(arguments jsontext.Value) []*attempt {
	given := mcpwire.ObjectOf(arguments)
	var byAction []*attempt
	for _, a := range t.attempts {
		if strings.Contains(string(arguments), a.tag) {
			return []*attempt{a}
		}
		if a.actionKey != "" && given.Text(a.actionKey) == a.action {
			byAction = append(byAction, a)
		}
	}
	if len(byAction) > 0 {
		return byAction
	}
	return t.attempts
}
