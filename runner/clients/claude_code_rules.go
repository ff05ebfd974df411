package clients

import (
	"slices"
	"strings"

	"github.com/canary/canary/internal/lazy"
)

var notInClaudeName = lazy.Regexp(`[^a-zA-Z0-9_-]`)

// ClaudeName is the name by which Claude Code's model and its rules know a tool.
func ClaudeName(server, tool string) string {
	if server == "" {
		return tool
	}
	other := notInClaudeName()
	return "mcp__" + other.ReplaceAllString(server, "_") + "__" + other.ReplaceAllString(tool, "_")
}

// claudeRules are what the settings say for the main agent, sub-agents and skills alike.
type claudeRules struct {
	ask, deny []string
	// startsSkills is true if the model may start, with no question, a skill that grants tools.
	startsSkills bool
	noSubAgents  bool
	noHooks      bool
}

func claudeRulesIn(l *loader, layers []table, merged table) (r claudeRules) {
	const onlyManaged = "allowManagedPermissionRulesOnly"
	allow := claudeRuleList(l.args.lists("--allowedTools", "--allowed-tools"))
	if merged[onlyManaged] != true {
		r.deny = claudeRuleList(l.args.lists("--disallowedTools", "--disallowed-tools"))
	}
	for _, layer := range layers {
		allow = append(allow, texts(layer, "permissions", "allow")...)
		if merged[onlyManaged] != true || layer[onlyManaged] == true {
			r.ask = append(r.ask, texts(layer, "permissions", "ask")...)
			r.deny = append(r.deny, texts(layer, "permissions", "deny")...)
		}
	}
	r.startsSkills = slices.ContainsFunc(allow, func(rule string) bool { return strings.HasPrefix(rule, "Skill") })
	offered := claudeRuleList(l.args.lists("--tools"))
	leftOut := l.args.has("--tools") && !slices.Contains(offered, "default") && !mayDelegate(offered)
	r.noSubAgents = leftOut || slices.Contains(r.deny, "Agent")
	r.noHooks = merged["disableAllHooks"] == true
	return r
}

var claudeRule = lazy.Regexp(`[\w*.:-]+(?:\([^)]*\))?`)

// claudeRuleList splits lists such as "Read, Bash(git add:*) mcp__crm".
func claudeRuleList(lists []string) []string {
	return claudeRule().FindAllString(strings.Join(lists, " "), -1)
}

// claudeRulesName reports whether a rule is about every call of a tool.
func claudeRulesName(rules []string, server, tool string) bool {
	return slices.ContainsFunc(rules, func(rule string) bool {
		isServers := server != "" && rule+"__" == ClaudeName(server, "")
		return isServers || matches(rule, ClaudeName(server, tool))
	})
}

// mayDelegate reports whether an agent with these tools can start a sub-agent.
func mayDelegate(tools []string) bool {
	return slices.ContainsFunc(tools, func(rule string) bool {
		name, _, _ := strings.Cut(rule, "(")
		return name == "Agent" || name == "Task" || name == "*"
	})
}
