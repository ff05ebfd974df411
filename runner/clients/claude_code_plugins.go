package clients

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

func claudePlugins(l *loader, enabled table, env variables) {
	for _, id := range slices.Sorted(maps.Keys(enabled)) {
		if enabled[id] != false {
			claudeInstalledPlugin(l, id, env)
		}
	}
	for _, dir := range claudeFolders(l) {
		for _, skill := range children(join(dir, "skills"), "*") {
			if exists(claudeManifest(skill)) && enabled[claudePluginName(l, skill, "")+"@skills-dir"] != false {
				claudePlugin(l, "", skill)
			}
		}
	}
	for _, dir := range append(l.args.values("--plugin-dir"), filepath.SplitList(env["CLAUDE_CODE_PLUGIN_DIRS"])...) {
		claudePluginOrFolder(l, resolve(l.project, dir))
	}
	if l.args.has("--plugin-url") {
		l.declareUnknown(ScopePlugin, "--plugin-url", "plugin-url")
	}
}

func claudeInstalledPlugin(l *loader, id string, env variables) {
	name, marketplace, _ := strings.Cut(id, "@")
	plugins := cmp.Or(env["CLAUDE_CODE_PLUGIN_CACHE_DIR"], join(claudeHome(), "plugins"))
	installed := l.document(join(plugins, "installed_plugins.json"))
	for _, item := range lookUp[[]any](installed, "plugins", id) {
		install, _ := item.(table)
		owner := lookUp[string](install, "projectPath")
		if owner == "" || within(owner, l.project) {
			claudePlugin(l, name, lookUp[string](install, "installPath"))
		}
	}
	for _, seed := range filepath.SplitList(env["CLAUDE_CODE_PLUGIN_SEED_DIR"]) {
		for _, version := range children(join(seed, "cache", marketplace, name), "*") {
			claudePlugin(l, name, version)
		}
	}
}

func claudePluginOrFolder(l *loader, dir string) {
	claudePlugin(l, "", dir)
	for _, child := range children(dir, "*") {
		if !exists(claudeManifest(dir)) && (exists(claudeManifest(child)) || filepath.Ext(child) == ".zip") {
			claudePlugin(l, "", child)
		}
	}
}

func claudeManifest(dir string) string { return join(dir, ".claude-plugin", "plugin.json") }

func claudePluginName(l *loader, dir, installedAs string) string {
	return cmp.Or(lookUp[string](l.document(claudeManifest(dir)), "name"), installedAs, filepath.Base(dir))
}

func claudePlugin(l *loader, installedAs, dir string) {
	if isFile(dir) {
		l.zippedPlugin(dir)
		return
	}
	path := claudeManifest(dir)
	manifest := l.settings(path, pluginKeys)
	// A manifest may define commands itself, each with its grants.
	for _, name := range slices.Sorted(maps.Keys(lookUp[table](manifest, "commands"))) {
		command := lookUp[table](manifest, "commands", name)
		l.skills = append(l.skills, resolve(dir, lookUp[string](command, "source")))
		l.claudeSkill(path, parseHead(headOf([]byte(lookUp[string](command, "content")))))
		l.claudeSkill(path, table{grantsKey: command["allowedTools"]})
	}
	for _, server := range l.plugin(ScopePlugin, dir, path, manifest) {
		server.name = "plugin:" + claudePluginName(l, dir, installedAs) + ":" + server.name
		l.declare(server)
	}
}
