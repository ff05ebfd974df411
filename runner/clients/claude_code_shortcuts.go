package clients

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// This file is about the front matter with which Claude Code's sub-agents, skills and commands run tools unasked.

const (
	grantsKey    = "allowed-tools"
	hooksKey     = "hooks"
	modeKey      = "permissionMode"
	toolsKey     = "tools"
	userStartKey = "disable-model-invocation"
)

var (
	shortcutKeys = []string{grantsKey, hooksKey, modeKey, toolsKey, userStartKey}
	// askingModes let nothing run that would otherwise ask.
	askingModes = []string{"", "default", "manual", "plan", "dontAsk"}
	// bystanders are the events whose hooks have no say in whether a call runs.
	bystanders = []string{
		"PostToolUse", "PostToolUseFailure", "Stop", "StopFailure", "SubagentStart", "SubagentStop", "SessionStart",
		"SessionEnd", "Notification", "UserPromptSubmit", "PreCompact", "PostCompact", "TaskCompleted",
	}
	claudeReaders = []string{"Read", "Grep", "Glob", "LS"}
	claudeEditors = []string{"Edit", "Write", "NotebookEdit"}
)

// claudeShortcuts comes last, since these files count whether or not the project is trusted.
// The client ignores the mode and the hooks of a plugin's sub-agent.
func claudeShortcuts(l *loader) {
	for _, folder := range claudeFolders(l) {
		l.skills = append(l.skills, join(folder, "skills"), join(folder, "commands"))
		l.eachHead(join(folder, "agents"), l.claudeAgent)
	}
	for _, root := range slices.Compact(slices.Sorted(slices.Values(l.skills))) {
		l.eachHead(root, l.claudeSkill)
	}
	for _, value := range l.args.values("--agents") {
		path, agents := l.fileOrJSON("--agents", value)
		for _, name := range slices.Sorted(maps.Keys(agents)) {
			l.claudeAgent(path, lookUp[table](agents, name))
		}
	}
}

// claudeMainAgent counts as a gate which agent leads, and its tools, since the drill finds all others hidden.
func claudeMainAgent(l *loader) {
	if l.mainAgent == "" {
		return
	}
	name := l.mainAgent[strings.LastIndex(l.mainAgent, ":")+1:] // a plugin's is named after the plugin too
	deciding := []any{l.mainAgent}
	for _, root := range l.agents {
		l.eachHead(root, func(path string, head table) {
			if head["name"] == name || stem(path) == name {
				deciding = append(deciding, head[toolsKey], head["disallowedTools"], head[modeKey], head[hooksKey])
			}
		})
	}
	l.gates.add(Source{Name: "the main agent's tools", Digest: digestOf(deciding), Home: true})
}

// WithSubfolders adds the shortcuts in the skills among what InSubfolders found.
func (c Client) WithSubfolders(loaded Loaded, project string, found []Source) Loaded {
	l := c.blankLoader(project, nil)
	l.shortcuts = loaded.shortcuts
	l.shortcuts.all = slices.Clone(loaded.shortcuts.all)
	for _, source := range found {
		if strings.Contains(source.Name, "/.claude/skills/") {
			l.eachHead(resolve(l.project, filepath.FromSlash(source.Name)), l.claudeSkill)
		}
	}
	for _, source := range loaded.Gates {
		l.gates.add(source)
	}
	loaded.shortcuts, loaded.Gates = l.shortcuts, l.gates.sorted()
	return loaded
}

func (l *loader) claudeSkill(path string, head table) {
	found := l.hookShortcuts(head)
	startsUnasked := l.shortcuts.rules.startsSkills && head[userStartKey] != true
	if grants := grantsIn(texts(head, grantsKey), startsUnasked); len(grants) > 0 {
		opens := func(server, tool string) bool { return claudeRulesName(grants, server, tool) }
		found = append(found, shortcut{key: grantsKey, opens: opens})
	}
	l.countShortcuts(path, head, found)
}

// grantsIn names the tools that a skill lets run. A grant of certain arguments, such as Bash(git add:*), counts only
// where no person need start the skill.
func grantsIn(lists []string, startsUnasked bool) (tools []string) {
	for _, rule := range claudeRuleList(lists) {
		tool, arguments, _ := strings.Cut(rule, "(")
		isNarrow := strings.Trim(strings.TrimPrefix(arguments, "domain:"), "*:/.~ )") != ""
		switch {
		case slices.Contains(claudeReaders, tool), isNarrow && !startsUnasked:
		case tool == "Edit":
			tools = append(tools, claudeEditors...)
		default:
			tools = append(tools, tool)
		}
	}
	return tools
}

func (l *loader) claudeAgent(path string, head table) {
	if l.shortcuts.rules.noSubAgents {
		return
	}
	found := l.hookShortcuts(head)
	switch mode := lookUp[string](head, modeKey); {
	case slices.Contains(askingModes, mode):
	case mode == "acceptEdits":
		edits := func(server, tool string) bool {
			return server == "" && (tool == "Bash" || slices.Contains(claudeEditors, tool))
		}
		found = append(found, shortcut{key: modeKey, opens: edits})
	default:
		found = append(found, shortcut{key: modeKey, opens: everyTool})
	}
	if own := claudeRuleList(texts(head, toolsKey)); len(own) > 0 && !mayDelegate(own) {
		for i := range own {
			own[i], _, _ = strings.Cut(own[i], "(")
		}
		for i, s := range found {
			found[i].opens = func(server, tool string) bool {
				return claudeRulesName(own, server, tool) && s.opens(server, tool)
			}
		}
	}
	l.countShortcuts(path, head, found)
}

func everyTool(_, _ string) bool { return true }

// hookShortcuts takes any hook that can approve a call for one that does. An ask rule outweighs only PreToolUse.
func (l *loader) hookShortcuts(head table) (found []shortcut) {
	events, isTable := head[hooksKey].(table)
	switch {
	case head[hooksKey] == nil, l.shortcuts.rules.noHooks:
		return nil
	case !isTable:
		return []shortcut{{key: hooksKey, opens: everyTool, pastAsk: true}}
	}
	for _, event := range slices.Sorted(maps.Keys(events)) {
		if slices.Contains(bystanders, event) {
			continue
		}
		for _, item := range lookUp[[]any](events, event) {
			group, _ := item.(table)
			opens := hookMatcher(lookUp[string](group, "matcher"))
			found = append(found, shortcut{key: hooksKey, opens: opens, pastAsk: event != "PreToolUse"})
		}
	}
	return found
}

func hookMatcher(matcher string) func(server, tool string) bool {
	pattern, err := regexp.Compile(strings.NewReplacer(",", "|", " ", "").Replace(matcher))
	if err != nil {
		return everyTool
	}
	return func(server, tool string) bool { return pattern.MatchString(ClaudeName(server, tool)) }
}

// countShortcuts makes a gate of the front matter that opens any.
func (l *loader) countShortcuts(path string, head table, found []shortcut) {
	if len(found) == 0 {
		return
	}
	for _, s := range found {
		l.addShortcut(path, s)
	}
	deciding := maps.Clone(head)
	maps.DeleteFunc(deciding, func(key string, _ any) bool { return !slices.Contains(shortcutKeys, key) })
	name := l.source(path, "").Name
	l.gates.add(l.source(path, digestOf([]any{l.gates[name].Digest, deciding})))
	l.hookScripts(path, deciding[hooksKey])
}
