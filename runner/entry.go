package runner

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/canary/canary/internal/textio"
)

// Command is what a client runs to start canary on this workspace. The program that `go run` builds is deleted when it ends,
// so a copy is kept for the client.
func (w *Workspace) Command() ([]string, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	if strings.Contains(self, "go-build") {
		source, err := os.Open(self)
		if err != nil {
			return nil, err
		}
		defer source.Close()
		self = filepath.Join(w.StateDir, filepath.Base(self))
		err = textio.Replace(self, 0o700, func(out io.Writer) error {
			_, err := io.Copy(out, source)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return []string{self, "-C", w.Dir}, nil
}

// Entry is how the client reaches the built-in portal.
type Entry struct {
	// Text says what to do, and Snippet is what to add or run.
	Text, Snippet string
	// Installable is true if InstallEntry knows the client's config.
	Installable bool
}

// PortalEntry is nil for a workspace that does not use the portal.
func (w *Workspace) PortalEntry() (*Entry, error) {
	if _, uses := w.portalSandbox(); !uses {
		return nil, nil
	}
	client := w.Client()
	if client.Remote {
		return &Entry{
			Text:    client.Name + " calls from the cloud, so it needs a tunnel of yours to 127.0.0.1:8378. Run this with the tunnel's host, and add the URL that it prints as a custom connector:",
			Snippet: "canary serve --http 127.0.0.1:8378 --public-host YOUR-TUNNEL-HOST\n",
		}, nil
	}
	command, err := w.Command()
	if err != nil {
		return nil, err
	}
	e := &Entry{Text: "Add this MCP server to " + client.Name + ":"}
	if path, err := client.ConfigPath(); err == nil {
		e.Text, e.Installable = "Add this MCP server to "+client.Name+", in "+path+":", true
	}
	e.Snippet, err = client.Snippet(w.wiring.PortalName, append(command, "serve"))
	return e, err
}

// InstallEntry adds the portal to the client's config at path, or in its usual place. It returns the file and its backup.
func (w *Workspace) InstallEntry(path string) (file, backup string, err error) {
	config, err := w.Client().OpenConfig(path)
	if err != nil {
		return "", "", err
	}
	entries, err := config.Entries()
	if err != nil {
		return "", "", err
	}
	if e, taken := entries[w.wiring.PortalName]; taken && !slices.Contains(e.Args, "serve") {
		return "", "", errors.New(config.Path + " already has another server named " + w.wiring.PortalName + "; rename that one first")
	}
	command, err := w.Command()
	if err == nil {
		err = config.Set(w.wiring.PortalName, append(command, "serve"))
	}
	if err != nil {
		return "", "", err
	}
	backup, err = config.Save()
	return config.Path, backup, err
}
