package clients

import (
	"os"
	"path/filepath"
)

func claudeDesktop() Client {
	return Client{
		noProjects: true, HidesServers: true,
		ID:     "claude-desktop",
		Name:   "Claude Desktop",
		Reload: "Quit it fully, from its menu, and start it again.",
		config: under(desktopHome, "claude_desktop_config.json"), serversKey: "mcpServers", load: loadClaudeDesktop,
		builtIn: []string{"web_search", "web_fetch"},
	}
}

// desktopHome prefers the folder of the packaged Windows app, which hides the usual one from that app.
func desktopHome() string {
	for _, app := range children(join(os.Getenv("LOCALAPPDATA"), "Packages"), "Claude_*") {
		if dir := join(app, "LocalCache", "Roaming", "Claude"); exists(dir) {
			return dir
		}
	}
	return join(appData(), "Claude")
}

// The app keeps the state of its windows under preferences. Its approvals and instructions are in the account.
var desktopKeys = keys{ignored: []string{"mcpServers", "preferences", "globalShortcut", "scale", "locale"}}

func loadClaudeDesktop(l *loader) {
	for _, dir := range children(join(desktopHome(), "Claude Extensions"), "*") {
		desktopExtension(l, dir)
	}
	path := join(desktopHome(), "claude_desktop_config.json")
	l.declareUnranked(serversIn(ScopeUser, path, l.settings(path, desktopKeys), "mcpServers")...)
}

func desktopExtension(l *loader, dir string) {
	state := l.document(join(desktopHome(), "Claude Extensions Settings", filepath.Base(dir)+".json"))
	path := join(dir, "manifest.json")
	manifest := l.document(path)
	name, fields := lookUp[string](manifest, "name"), lookUp[table](manifest, "server", "mcp_config")
	switch {
	case manifest == nil, state["isEnabled"] == false:
	case fields == nil:
		l.declareUnknown(ScopeExtension, path, stem(dir))
	default:
		l.declareUnranked(declared{name: name, scope: ScopeExtension, path: path, fields: fields})
	}
}
