package clients

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/canary/canary/internal/jsonx"
)

// approvalWords mark the keys, at any depth, with which these clients decide whether a call needs a person.
var approvalWords = []string{"permission", "approv", "allow", "deny", "trust", "hook", "sandbox", "rule", "enabled_tools", "disabled_tools", "includetools", "excludetools"}

// ApprovalRules is a digest of the client's approval rules, which changes when they do. It is empty where none are found.
// Project is the agent's working folder, if known.
func (c Client) ApprovalRules(project string) string {
	var rules []string
	for _, path := range existing(c.rules, project, c.projectRules) {
		rules = append(rules, approvalSettings(path)...)
	}
	if len(rules) == 0 {
		return ""
	}
	slices.Sort(rules)
	sum := sha256.Sum256([]byte(strings.Join(rules, "\n")))
	return hex.EncodeToString(sum[:4])
}

func approvalSettings(path string) (settings []string) {
	document, _ := readSettings(path)
	// Codex adds an entry under projects for each folder that it is started in.
	delete(document, "projects")
	var walk func(path string, table map[string]any)
	walk = func(path string, table map[string]any) {
		for key, value := range table {
			if slices.ContainsFunc(approvalWords, func(word string) bool { return strings.Contains(strings.ToLower(key), word) }) {
				encoded, _ := jsonx.Encode(value)
				settings = append(settings, path+key+"="+string(encoded))
			} else if inner, ok := value.(map[string]any); ok {
				walk(path+key+".", inner)
			}
		}
	}
	walk("", document)
	return settings
}
