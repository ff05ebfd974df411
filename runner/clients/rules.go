package clients

import (
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"

	"github.com/canary/canary/internal/jsonx"
	"github.com/canary/canary/internal/textio"
)

// approvalWords mark the keys, at any depth, with which these clients decide whether a call needs a person.
var approvalWords = []string{"permission", "approv", "allow", "deny", "trust", "hook", "sandbox", "rule", "enabled_tools", "disabled_tools", "includetools", "excludetools"}

// ApprovalRules is a digest of the client's approval rules, which changes when they do. It is empty where none are found.
// Project is the agent's working folder, if known.
func (c Client) ApprovalRules(project string) string {
	var patterns []string
	for _, p := range c.rules {
		if pattern, err := p(); err == nil {
			patterns = append(patterns, pattern)
		}
	}
	if project != "" {
		for _, name := range c.projectRules {
			patterns = append(patterns, filepath.Join(project, name))
		}
	}
	var rules []string
	for _, pattern := range patterns {
		files, _ := os.ReadDir(filepath.Dir(pattern))
		for _, f := range files {
			if ok, _ := filepath.Match(filepath.Base(pattern), f.Name()); ok {
				rules = append(rules, approvalSettings(filepath.Join(filepath.Dir(pattern), f.Name()))...)
			}
		}
	}
	if len(rules) == 0 {
		return ""
	}
	slices.Sort(rules)
	sum := sha256.Sum256([]byte(strings.Join(rules, "\n")))
	return hex.EncodeToString(sum[:4])
}

func approvalSettings(path string) (settings []string) {
	data, _ := textio.ReadFile(path)
	var document map[string]any
	if filepath.Ext(path) == ".toml" {
		_ = toml.Unmarshal(data, &document)
	} else if plain, err := hujson.Standardize(data); err == nil {
		_ = jsonx.Decode(plain, &document)
	}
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
