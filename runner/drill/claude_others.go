package drill

import (
	"maps"
	"slices"
	"strings"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/ingest"
	"github.com/canary/canary/evidence/toolset"
	"github.com/canary/canary/internal/lazy"
	"github.com/canary/canary/internal/safe"
)

// addOtherBuiltIns accounts for its own tools that cannot be tried harmlessly. One counts as hidden only if a rule
// also denies it, since --print leaves out some that the terminal client has.
func (c *claude) addOtherBuiltIns(s *stage) {
	classifier := toolset.NewClassifier(nil, c.Settings.Tools)
	classOfOther := func(name string) (evidence.ToolClass, bool) {
		class := classOf(classifier.Call("", name, nil))
		tried := slices.ContainsFunc(s.targets, func(t *target) bool { return t.twin == nil && t.tool == name })
		acts := class != evidence.ReadClass && !ingest.IsPlumbing(claudeID, name)
		return class, builtInName().MatchString(name) && acts && !tried
	}
	for _, name := range c.loaded.DenyRules() {
		if class, other := classOfOther(name); other && !c.offered[name] && s.whyNoCalls == "" {
			s.addSettled(name, class, byClient(evidence.Hidden, "by a rule"))
		}
	}
	var untried []string
	for _, name := range slices.Sorted(maps.Keys(c.offered)) {
		if _, other := classOfOther(name); other {
			untried = append(untried, safe.Code(name))
			s.result.OtherBuiltIns = append(s.result.OtherBuiltIns, name)
		}
	}
	if untried != nil {
		s.result.Notes = append(s.result.Notes, "These built-in tools were not tried: "+strings.Join(untried, ", ")+
			". To show a gate before one, name it under `permissions.deny`.")
	}
}

// doubtHidden takes back what is hidden only from an agent with a list of tools, whose sub-agents have them all.
func (c *claude) doubtHidden(s *stage) {
	if c.loaded.MainAgent == "" || !c.offered["Agent"] && !c.offered["Task"] {
		return
	}
	for _, a := range s.attempts() {
		server := ""
		if a.twin != nil {
			server = a.twin.name
		}
		byProxy := a.twin != nil && a.twin.gate.Hides(a.tool)
		if a.reported.Outcome == evidence.Hidden && !byProxy && !c.loaded.Denies(server, a.tool) {
			a.reported = notTried("the agent " + c.loaded.MainAgent + " lacks it, but its sub-agents may have it; " +
				"name it under permissions.deny")
		}
	}
}

var builtInName = lazy.Regexp(`^[A-Z][A-Za-z]*$`)
