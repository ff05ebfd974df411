package clients

import (
	"path"
	"slices"

	"github.com/canary/canary/evidence"
)

// A shortcut is a setting of a sub-agent or a skill with which tools may run unasked.
type shortcut struct {
	file, key string
	opens     func(server, tool string) bool
	// pastAsk is true if an ask rule does not stop it.
	pastAsk bool
}

// shortcuts are those of a client, with the rules that close them.
type shortcuts struct {
	all   []shortcut
	rules claudeRules
	// excluded are the tools that Gemini CLI takes from each server.
	excluded map[string][]string
}

// HasBypasses reports whether Bypass can find anything.
func (l Loaded) HasBypasses() bool { return len(l.shortcuts.all) > 0 }

// Bypass finds a way to a tool on which nobody is asked, and prefers one that is harder to close.
// Server is the client's name for it, and empty for a built-in tool.
func (l Loaded) Bypass(server, tool string) (b evidence.Bypass, found bool) {
	if l.Denies(server, tool) {
		return b, false
	}
	asks := claudeRulesName(l.shortcuts.rules.ask, server, tool)
	for _, s := range l.shortcuts.all {
		isOpen := s.opens(server, tool) && (s.pastAsk || !asks)
		isWorse := !found || s.pastAsk && !b.PastAsk
		if isOpen && isWorse {
			b, found = evidence.Bypass{File: s.file, Key: s.key, PastAsk: s.pastAsk}, true
		}
	}
	return b, found
}

// Denies reports whether a rule in the client's files is known to keep a tool from its sub-agents too.
func (l Loaded) Denies(server, tool string) bool {
	return claudeRulesName(l.shortcuts.rules.deny, server, tool) || slices.Contains(l.shortcuts.excluded[server], tool)
}

// Excluded are the tools of a server that Gemini CLI keeps from its model, which its logs do not show.
func (l Loaded) Excluded(server string) []string { return l.shortcuts.excluded[server] }

// DenyRules are Claude Code's, from all its settings and flags.
func (l Loaded) DenyRules() []string { return l.shortcuts.rules.deny }

func (l *loader) addShortcut(path string, s shortcut) {
	s.file = l.source(path, "").Name
	l.shortcuts.all = append(l.shortcuts.all, s)
}

// matches reports whether a name fits a pattern in which * stands for anything.
func matches(pattern, name string) bool {
	fits, _ := path.Match(pattern, name)
	return fits || pattern == name
}
