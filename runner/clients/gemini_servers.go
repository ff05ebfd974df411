package clients

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/canary/canary/internal/program"
)

// geminiServers declares all in one file of settings that gives the agent tools.
func geminiServers(l *loader, scope, path string, settings table) {
	l.declare(serversIn(scope, path, settings, "mcpServers")...)
	if command := program.Words(lookUp[string](settings, "mcp", "serverCommand")); len(command) > 0 {
		l.declareBeside("it is set by mcp.serverCommand; "+moveIt, declared{
			name: "mcp", scope: scope, path: path, at: []string{"mcp", "serverCommand"},
			fields: withCommand(nil, command),
		})
	}
	if lookUp[string](settings, "tools", "discoveryCommand") != "" {
		l.declareUnknown(scope, path, "tools.discoveryCommand")
	}
	for _, key := range []string{"config", "requiredConfig"} {
		l.declareBeside(notListed, serversIn(ScopeManaged, path, settings, "admin", "mcp", key)...)
	}
	overrides := lookUp[table](settings, "agents", "overrides")
	for _, agent := range slices.Sorted(maps.Keys(overrides)) {
		l.agentServers(ScopeAgent, path, lookUp[table](overrides, agent), "agents", "overrides", agent)
	}
}

// geminiLogsIn reports whether the client may use a Google login. It then fetches an organisation's required servers,
// and keeps them only in memory.
func geminiLogsIn(settings table, env variables) bool {
	if chosen := lookUp[string](settings, "security", "auth", "selectedType"); chosen != "" {
		return !slices.Contains([]string{"gemini-api-key", "vertex-ai", "gateway"}, chosen)
	}
	isOn := func(variable string) bool { return env[variable] == "true" }
	return slices.ContainsFunc([]string{"GOOGLE_GENAI_USE_GCA", "CLOUD_SHELL", "GEMINI_CLI_USE_COMPUTE_ADC"}, isOn)
}

func geminiExtensions(l *loader) {
	chosen := commaSeparated(l.args.lists("-e", "--extensions"))
	enablement := l.document(join(geminiHome(), "extensions", "extension-enablement.json"))
	for _, installed := range children(join(geminiHome(), "extensions"), "*") {
		dir := installed
		if install := l.document(join(dir, ".gemini-extension-install.json")); install["type"] == "link" {
			dir = lookUp[string](install, "source")
		}
		path := join(dir, "gemini-extension.json")
		name := cmp.Or(lookUp[string](l.document(path), "name"), filepath.Base(installed))
		enabled := geminiEnables(texts(enablement, name, "overrides"), l.project)
		if len(chosen) > 0 {
			enabled = hasInAnyCase(chosen, name)
		}
		if enabled {
			geminiExtension(l, dir, path)
		}
	}
}

func geminiExtension(l *loader, dir, manifestPath string) {
	manifest := l.settings(manifestPath, pluginKeys)
	l.importing(dir, append(texts(manifest, "contextFileName"), "GEMINI.md")...)
	if names := texts(manifest, "contextFileName"); names != nil {
		geminiTellContext(l, dir, dir, names)
	} else {
		geminiTellContext(l, dir, dir, []string{"GEMINI.md"})
	}
	geminiPolicies(l, join(dir, "policies"))
	for _, server := range l.plugin(ScopeExtension, dir, manifestPath, manifest) {
		// An entry of the same name is laid over the extension's, whose URL would then beat a twin's command.
		listed, taken := l.servers[server.name]
		if taken && listed.scope != ScopeExtension && urlKey(server.fields) != "" {
			l.declareBeside(namesake, server)
		}
		l.declareWeaker([]declared{server})
	}
}

// geminiEnables applies an extension's rules, such as !/home/me/*. The last that covers the project decides.
func geminiEnables(rules []string, project string) bool {
	enabled := true
	for _, rule := range rules {
		folder, disables := strings.CutPrefix(rule, "!")
		folder, andBelow := strings.CutSuffix(folder, "*")
		if filepath.Clean(folder) == project || andBelow && within(folder, project) {
			enabled = !disables
		}
	}
	return enabled
}

func geminiSwitchedOff(l *loader, layers []table) {
	// The flag takes the place of both lists in the settings.
	allowed := commaSeparated(l.args.lists("--allowed-mcp-server-names"))
	if len(allowed) == 0 {
		allowed = geminiAllowed(layers)
		for _, layer := range layers {
			l.disable(texts(layer, "mcp", "excluded")...)
		}
	}
	allowsAll := len(allowed) == 0 || slices.Contains(allowed, "*")
	enablement := l.document(join(geminiHome(), "mcp-server-enablement.json"))
	maps.DeleteFunc(l.servers, func(name string, _ declared) bool {
		isAllowed := allowsAll || hasInAnyCase(allowed, name)
		return !isAllowed || lookUp[any](enablement, strings.ToLower(name), "enabled") == false
	})
}

// geminiAllowed are the names that are on each file's list. The client takes no name at all for no limit.
func geminiAllowed(layers []table) (allowed []string) {
	isFirst := true
	for _, layer := range layers {
		if lookUp[[]any](layer, "mcp", "allowed") == nil {
			continue
		}
		names := texts(layer, "mcp", "allowed")
		if !isFirst {
			names = slices.DeleteFunc(names, func(name string) bool { return !hasInAnyCase(allowed, name) })
		}
		allowed, isFirst = names, false
	}
	return allowed
}

func hasInAnyCase(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}
