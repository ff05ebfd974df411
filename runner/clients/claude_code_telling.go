package clients

import (
	"regexp"
	"slices"
	"strings"
)

const (
	claudeImportDepth = 4
	// Past these lengths, which are on the safe side, it shortens a skill's description or leaves some out.
	claudeLongestOffer = 1024
	claudeAllOffers    = 4000
)

var (
	claudeOwnFiles      = []string{"CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"}
	claudeBuiltInStyles = []string{"Explanatory", "Learning"}
)

// claudeTelling comes after all has been counted.
func claudeTelling(l *loader, layers []table, merged table, env variables) {
	for _, flag := range []string{"--system-prompt-file", "--append-system-prompt-file"} {
		l.tellInstructions(instructionStyle{}, resolve(l.project, l.args.last(flag)))
	}
	isPlain := l.args.has("--bare", "--safe-mode", "--restricted")
	if isPlain || env["CLAUDE_CODE_SIMPLE"] != "" || env["CLAUDE_CODE_SAFE_MODE"] != "" {
		return
	}
	l.tellSettings(merged, "language", "effortLevel", "alwaysThinkingEnabled")
	if env["CLAUDE_CODE_DISABLE_CLAUDE_MDS"] == "" {
		claudeTellInstructions(l, claudeExcludes(layers))
	}
	style := lookUp[string](merged, "outputStyle")
	if claudeTellChosen(l, "output-styles", style) || slices.Contains(claudeBuiltInStyles, style) {
		l.tellSettings(merged, "outputStyle")
	}
	if claudeTellChosen(l, "agents", l.mainAgent) && !l.args.has("--agent") {
		l.tellSettings(merged, "agent")
	}
	if claudeOffersSkills(l) {
		claudeTellSkills(l, lookUp[table](merged, "skillOverrides"))
	}
}

// claudeExcludes reports whether claudeMdExcludes may name a file. A pattern with more than stars may name any.
func claudeExcludes(layers []table) func(path string) bool {
	stars := strings.NewReplacer(`\*\*/`, ".*", `\*`, ".*")
	var patterns []*regexp.Regexp
	for _, layer := range layers {
		for _, glob := range texts(layer, "claudeMdExcludes") {
			if strings.ContainsAny(glob, "?[{(!") {
				glob = "*"
			}
			patterns = append(patterns, regexp.MustCompile(stars.Replace(regexp.QuoteMeta(glob))+"$"))
		}
	}
	return func(path string) bool {
		path = strings.ReplaceAll(path, `\`, "/")
		return slices.ContainsFunc(patterns, func(pattern *regexp.Regexp) bool { return pattern.MatchString(path) })
	}
}

func claudeTellInstructions(l *loader, isExcluded func(path string) bool) {
	style := instructionStyle{stripped: true, importDepth: claudeImportDepth, importsWithin: home(), afterImport: ".,"}
	l.tellInstructions(style, join(claudeManaged(), "CLAUDE.md"))
	style.skips = isExcluded
	if claudeReads(l, ScopeUser) {
		l.tellInstructions(style, append(claudeStandingRules(l, claudeHome()), join(claudeHome(), "CLAUDE.md"))...)
	}
	if claudeReads(l, ScopeProject) {
		style.importsWithin = l.project // any other needs a person's consent
		l.tellInstructions(style, claudeProjectInstructions(l)...)
	}
}

// claudeProjectInstructions has AGENTS.md only where no folder has a file of Claude Code's own.
func claudeProjectInstructions(l *loader) (paths []string) {
	var shared []string
	hasOwn := false
	main, root := mainCheckout(l.project), repositoryRoot(l.project)
	for _, dir := range downTo(l.project) {
		if join(dir, ".claude") == realPath(claudeHome()) {
			paths = append(paths, join(dir, "CLAUDE.md"))
			hasOwn = hasOwn || isFile(join(dir, "CLAUDE.md"))
			continue
		}
		own := filesIn(dir, claudeOwnFiles...)
		hasOwn = hasOwn || slices.ContainsFunc(own, func(path string) bool { return !isBlank(l.textOf(path)) })
		if within(main, dir) && !within(root, dir) { // the checkout around a worktree is passed over
			continue
		}
		if !claudeReads(l, ScopeLocal) {
			own = slices.DeleteFunc(own, func(path string) bool { return strings.HasSuffix(path, ".local.md") })
		}
		paths = slices.Concat(paths, own, claudeStandingRules(l, join(dir, ".claude")))
		shared = append(shared, filesIn(dir, "AGENTS.md", ".claude/AGENTS.md")...)
	}
	if hasOwn {
		return paths
	}
	return append(paths, shared...)
}

// claudeStandingRules are those that do not wait for certain files to be opened.
func claudeStandingRules(l *loader, folder string) (paths []string) {
	for _, rule := range l.definitionsIn(join(folder, "rules")) {
		if rule.head["paths"] == nil {
			paths = append(paths, rule.path)
		}
	}
	return paths
}

// claudeSureFolders are those of claudeFolders whose skills, agents and styles it is known to load.
func claudeSureFolders(l *loader) []string {
	folders := []string{join(claudeManaged(), ".claude")}
	if claudeReads(l, ScopeUser) {
		folders = append(folders, claudeHome())
	}
	for _, dir := range inRepository(l.project) {
		if folder := join(dir, ".claude"); claudeReads(l, ScopeProject) && folder != realPath(claudeHome()) {
			folders = append(folders, folder)
		}
	}
	return folders
}

// claudeTellChosen tells the text of the style or the agent with a name, and reports whether there is one.
func claudeTellChosen(l *loader, part, name string) bool {
	if name == "" {
		return false
	}
	var all []definition
	for _, folder := range claudeSureFolders(l) {
		all = append(all, l.definitionsIn(join(folder, part))...)
	}
	for _, d := range unrivalled(all) {
		if d.name == name {
			l.tell(d.path, withoutHead(l.textOf(d.path)))
			return true
		}
	}
	return false
}

// claudeOffersSkills reports whether the model is sure to have the tool with which they are listed.
func claudeOffersSkills(l *loader) bool {
	isSkills := func(rule string) bool { return strings.HasPrefix(rule, "Skill") }
	tools := claudeRuleList(l.args.lists("--tools"))
	hasTool := !l.args.has("--tools") || slices.Contains(tools, "Skill") || slices.Contains(tools, "default")
	isOff := l.args.has("--disable-slash-commands") || slices.ContainsFunc(l.shortcuts.rules.deny, isSkills)
	return hasTool && !isOff && l.mainAgent == ""
}

// claudeTellSkills tells the descriptions by which skills and commands are offered. Their bodies wait to be asked for.
func claudeTellSkills(l *loader, overrides table) {
	var all []definition
	for _, folder := range claudeSureFolders(l) {
		all = slices.Concat(all, l.skillsIn(join(folder, "skills")), l.definitionsIn(join(folder, "commands")))
	}
	offers, length := map[string]string{}, 0
	for _, skill := range unrivalled(all) {
		isForPeople := skill.head[userStartKey] != nil && skill.head[userStartKey] != false
		if isForPeople || skill.head["paths"] != nil || overrides[skill.name] != nil {
			continue
		}
		offer := lookUp[string](skill.head, "description") + " " + lookUp[string](skill.head, "when_to_use")
		offers[skill.path] = offer[:min(len(offer), claudeLongestOffer)]
		length += len(offer)
	}
	if length > claudeAllOffers {
		return
	}
	for path, offer := range offers {
		l.tell(path, offer)
	}
}
