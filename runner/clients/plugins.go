package clients

import (
	"archive/zip"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// pluginKeys are those of a plugin's or an extension's manifest, which clients have in common.
var pluginKeys = keys{
	ignored: []string{"$schema", "mcpServers", "version", "author", "homepage", "repository", "license", "keywords"},
	agent:   []string{"name", "description", "interface", "skills", "agents", "commands", "contextFileName"},
	gates:   []string{"hooks", "excludeTools"},
}

// Clients read each other's plugins, so a manifest or a file of servers may be in any client's place for it.
var (
	manifestFolders   = []string{".", ".plugin", ".github/plugin", ".claude-plugin", ".codex-plugin", ".cursor-plugin"}
	pluginSkillPlaces = []string{"skills", "commands", "SKILL.md"}
	pluginServerFiles = []string{".github/mcp.json", "mcp.json", ".mcp.json"}
)

// anyPlugin is plugin for one that may have been made for any client.
func (l *loader) anyPlugin(dir string) (servers []declared) {
	for _, folder := range manifestFolders {
		if path := join(dir, folder, "plugin.json"); exists(path) {
			servers = append(servers, l.plugin(ScopePlugin, dir, path, l.settings(path, pluginKeys))...)
		}
	}
	if servers == nil {
		return l.plugin(ScopePlugin, dir, join(dir, "plugin.json"), nil)
	}
	return servers
}

// plugin counts the instructions and hooks of the plugin in dir, and returns its servers.
func (l *loader) plugin(scope, dir, manifestPath string, manifest table) []declared {
	l.folders(dir, claudeParts...)
	for _, key := range []string{"skills", "agents", "commands", "outputStyles"} {
		for _, path := range texts(manifest, key) {
			l.tree(l.agent, resolve(dir, path))
		}
	}
	for _, path := range slices.Concat(texts(manifest, "skills"), texts(manifest, "commands"), pluginSkillPlaces) {
		l.skills = append(l.skills, resolve(dir, path))
	}
	for _, path := range append(texts(manifest, "agents"), "agents") {
		l.subAgents(scope, resolve(dir, path))
	}
	for _, path := range append(texts(manifest, "hooks"), "hooks/hooks.json", "hooks.json") {
		l.settings(resolve(dir, path), allGates)
	}
	var servers []declared
	for _, name := range slices.Concat(pluginServerFiles, texts(manifest, "mcpServers")) {
		if path := resolve(dir, name); strings.EqualFold(filepath.Ext(path), ".json") {
			servers = append(servers, serversWithOrWithoutKey(scope, path, l.document(path))...)
		} else {
			l.declareUnknown(scope, manifestPath, stem(name)) // a bundle, or a bundle's URL
		}
	}
	inline, understood := inlineServers(scope, manifestPath, manifest["mcpServers"])
	if !understood {
		l.declareUnknown(scope, manifestPath, stem(dir))
	}
	return append(servers, inline...)
}

// serversWithOrWithoutKey reads a file whose entries may stand at its top.
func serversWithOrWithoutKey(scope, path string, document table) []declared {
	if document["mcpServers"] == nil && document["servers"] == nil {
		return serversIn(scope, path, document)
	}
	return append(serversIn(scope, path, document, "servers"), serversIn(scope, path, document, "mcpServers")...)
}

// zippedPlugin counts a plugin that is one file.
func (l *loader) zippedPlugin(file string) {
	l.text(l.agent, file)
	l.text(l.gates, file)
	l.skills = append(l.skills, file)
	if mayHoldServers(file) {
		l.declareUnknown(ScopePlugin, file, stem(file))
	}
}

func mayHoldServers(file string) bool {
	archive, err := zip.OpenReader(file)
	if err != nil {
		return true
	}
	defer archive.Close()
	return slices.ContainsFunc(archive.File, func(f *zip.File) bool {
		name := path.Base(f.Name)
		if name != "plugin.json" {
			return slices.Contains(pluginServerFiles, name)
		}
		manifest, err := fs.ReadFile(archive, f.Name)
		return err != nil || namesServers().Match(manifest)
	})
}
