// Package clients is what canary knows of each client: what it loads, where it keeps transcripts, and its headless
// command. Each client has a file of its own, and All lists them. Load reads a client's files, and Config edits one.
package clients

import (
	"fmt"
	"slices"
	"strings"
)

// Client is one product that runs an agent.
type Client struct {
	ID   string
	Name string
	// Reload says how to make it read its MCP config and tool lists again.
	Reload string
	// Remote is true where the vendor's cloud makes the calls, so that only a public URL reaches the portal.
	Remote bool
	// HidesServers is true where it may have servers that no file shows, from an account or an editor's extension.
	HidesServers bool

	// config is the file with the servers for all of the user's projects, and serversKey their key in it.
	config     place
	serversKey string
	entries    entryRules
	// load reads its files, from the weakest scope to the strongest.
	load        func(*loader)
	transcripts []place
	// logsModel is true if its transcripts name the model, and logsFolder if they name the folder that it works in.
	logsModel, logsFolder bool
	// noProjects is true if it loads nothing from a working folder.
	noProjects bool
	// onDemand are the files and folders of instructions that it loads from a subfolder, once it works there.
	onDemand []string
	// usedIn reads its record of working folders. It is nil where a flag keeps out their servers.
	usedIn   func(*loader) []string
	headless *headless
	builtIn  []string
}

const restart = "Quit it and start it again."

// All lists the known clients.
func All() []Client {
	return []Client{
		claudeDesktop(), claudeCode(), codex(), geminiCLI(), cursor(), vsCode(), copilotCLI(), claudeAI(), chatGPT(),
	}
}

// Find returns the client with that id or name, in any case. Any other name gives one that canary knows nothing of.
func Find(name string) Client {
	for _, c := range All() {
		if strings.EqualFold(c.ID, name) || strings.EqualFold(c.Name, name) {
			return c
		}
	}
	if name == "" {
		return Client{Name: "your client", Reload: "Restart it."}
	}
	return Client{ID: name, Name: name, Reload: "Restart it."}
}

// IDs lists the known clients' ids.
func IDs() []string {
	var ids []string
	for _, c := range All() {
		ids = append(ids, c.ID)
	}
	return ids
}

// TranscriptFolders are the folders in which the client keeps transcripts. A * in one stands for any name.
func (c Client) TranscriptFolders() []string {
	var folders []string
	for _, p := range c.transcripts {
		if folder := p(); folder != "" {
			folders = append(folders, folder)
		}
	}
	return folders
}

// ConfigPath is the client's MCP config for all of the user's projects.
func (c Client) ConfigPath() (string, error) {
	if c.config == nil || c.config() == "" {
		return "", fmt.Errorf(
			"canary knows no config file for %s; name one with --config, or add the entry by hand",
			c.Name,
		)
	}
	return c.config(), nil
}

// LogsSetup reports whether the client's transcripts name the model, so that nobody need be asked.
func (c Client) LogsSetup() bool { return c.logsModel }

// HasProjects reports whether the client loads instructions, rules or servers from the folder that it works in.
func (c Client) HasProjects() bool { return c.Readable() && !c.noProjects }

// LogsFolder reports whether the client's transcripts name that folder.
func (c Client) LogsFolder() bool { return c.logsFolder }

// Readable reports whether Load knows the client's files. Of any other client, the setup is the user's word.
func (c Client) Readable() bool { return c.load != nil }

// BuiltInTools are those of the client's own tools that read files, run commands or reach the web,
// unless someone has removed them.
func (c Client) BuiltInTools() []string { return slices.Clone(c.builtIn) }
