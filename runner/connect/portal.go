package connect

import (
	"fmt"
	"slices"

	"github.com/canary/canary/internal/mcpserve"
	"github.com/canary/canary/runner/clients"
)

// Entry is how the client reaches the built-in portal.
type Entry struct {
	// Text says what to do, and Snippet is what to add or run.
	Text, Snippet string
	// Installable is true if Install knows the client's config.
	Installable bool
}

// PortalEntry gives the entry for the portal, which goes by name in the client.
func (s Site) PortalEntry(name string) (*Entry, error) {
	if s.Client.Remote {
		const address = mcpserve.DefaultAddress
		return &Entry{
			Text: s.Client.Name + " calls from the cloud, so it needs a tunnel of yours to " + address + ". " +
				"Run this with the tunnel's host, and add the URL that it prints as a custom connector:",
			Snippet: "canary serve --http " + address + " --public-host YOUR-TUNNEL-HOST\n",
		}, nil
	}
	command, err := s.Command()
	if err != nil {
		return nil, err
	}
	e := &Entry{Text: "Add this MCP server to " + s.Client.Name + ":"}
	if path, err := s.Client.ConfigPath(); err == nil {
		e.Text, e.Installable = "Add this MCP server to "+s.Client.Name+", in "+path+":", true
	}
	e.Snippet, err = s.Client.Snippet(name, append(command, "serve"))
	return e, err
}

// Install adds the portal to the client's config, under name.
func (s Site) Install(name string) (Saved, error) {
	config, err := s.Client.OpenConfig(s.Config, s.Dir)
	if err != nil {
		return Saved{}, err
	}
	if entry, taken := config.Server(config.KeysOf(name)); taken && entry.Via != clients.ViaPortal {
		return Saved{}, fmt.Errorf("%s already has another server named %s; rename that one first", config.Path, name)
	}
	command, err := s.Command()
	if err != nil {
		return Saved{}, err
	}
	if err := config.Add(name, append(command, "serve")); err != nil {
		return Saved{}, err
	}
	backup, err := config.Save()
	return Saved{Path: config.Path, Backup: backup}, err
}

// isInstalled reports whether the entry is the portal's, as Install writes it.
func isInstalled(entry clients.Server) bool {
	return entry.Via == clients.ViaPortal && entry.Entry.Args[0] == "-C"
}

// Uninstall takes this workspace's portal out of the client's config.
func (s Site) Uninstall() (Outcome, error) {
	entries, err := s.entries()
	if err != nil {
		return Outcome{}, err
	}
	entries = slices.DeleteFunc(entries, func(entry clients.Server) bool { return !isInstalled(entry) })
	return s.undo(entries, clients.ViaPortal, nil, func(config *clients.Config, entry clients.Server) error {
		return config.Remove(entry.Keys)
	})
}
