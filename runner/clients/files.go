package clients

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"

	"github.com/canary/canary/internal/jsonx"
	"github.com/canary/canary/internal/textio"
)

// SettingsFiles are the files that hold the client's servers and approval rules. Project is the agent's working folder, if known.
func (c Client) SettingsFiles(project string) []string {
	places := c.rules
	if c.config != nil {
		places = append(slices.Clip(places), c.config)
	}
	return slices.Compact(slices.Sorted(slices.Values(existing(places, project, c.projectRules))))
}

// existing lists the files at places, and under project. The last part of each path may be a glob.
func existing(places []place, project string, inProject []string) (paths []string) {
	var patterns []string
	for _, p := range places {
		if pattern, err := p(); err == nil {
			patterns = append(patterns, pattern)
		}
	}
	if project != "" {
		for _, name := range inProject {
			patterns = append(patterns, filepath.Join(project, name))
		}
	}
	for _, pattern := range patterns {
		files, _ := os.ReadDir(filepath.Dir(pattern))
		for _, f := range files {
			if ok, _ := filepath.Match(filepath.Base(pattern), f.Name()); ok {
				paths = append(paths, filepath.Join(filepath.Dir(pattern), f.Name()))
			}
		}
	}
	return paths
}

// ReadSettings gives any client's settings file as JSON, from TOML or from JSON with comments.
func ReadSettings(path string) (jsontext.Value, error) {
	document, err := readSettings(path)
	if err != nil {
		return nil, err
	}
	return jsonx.Encode(document)
}

func readSettings(path string) (document map[string]any, err error) {
	data, err := textio.ReadFile(path)
	if err != nil || len(bytes.TrimSpace(data)) == 0 {
		return nil, err
	}
	if strings.EqualFold(filepath.Ext(path), ".toml") {
		err = toml.Unmarshal(data, &document)
	} else if data, err = hujson.Standardize(append(data, '\n')); err == nil {
		err = jsonx.Decode(data, &document)
	}
	if err != nil {
		return nil, fmt.Errorf("%s is not a client's settings in JSON or TOML: %w", path, err)
	}
	return document, nil
}

// BuiltInTools are those of the client's own tools that read files, run commands or reach the web, unless someone has removed them.
func (c Client) BuiltInTools() []string {
	return map[string][]string{
		"claude-code":    {"Read", "Bash", "WebFetch", "WebSearch"},
		"codex":          {"exec_command", "web_search"},
		"gemini-cli":     {"read_file", "run_shell_command", "web_fetch", "google_web_search"},
		"copilot-cli":    {"view", "bash", "web_fetch"},
		"cursor":         {"read_file", "run_terminal_cmd", "web_search"},
		"vscode":         {"read_file", "run_in_terminal", "fetch_webpage"},
		"claude-desktop": {"web_search", "web_fetch"},
		"claude-ai":      {"web_search", "web_fetch"},
		"chatgpt":        {"web_search"},
	}[c.ID]
}
