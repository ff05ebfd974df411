package swap

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/internal/jsonx"
	"github.com/canary/canary/internal/safe"
	"github.com/canary/canary/runner/clients"
)

// undo takes the twin out of the file. A person's edit to its entry either goes to the real one or stays in a copy of
// the file, and the notes say which.
func (c change) undo(config *clients.Config, twin clients.Server) (notes []string, err error) {
	added, keepsAll := c.editsTo(twin.Entry)
	if err := c.takeOut(config, twin, added); err != nil {
		return nil, err
	}
	if err := c.makeRoom(); err != nil { // for the backup
		return nil, err
	}
	backup, err := config.Save()
	if err != nil {
		return nil, err
	}
	name := safe.Line(twin.Name)
	if len(added) > 0 {
		notes = append(notes, fmt.Sprintf("The arguments that you added to %s now go to its real server.", name))
	}
	if backup == "" || keepsAll {
		return notes, nil
	}
	folder, file := filepath.Split(backup)
	copyPath := folder + strings.Replace(file, ".before-canary-", ".edited-", 1)
	if err := os.Rename(backup, copyPath); err != nil {
		return nil, err
	}
	return append(notes, fmt.Sprintf("Some of your edits to %s had no place once its twin was gone. They are in %s",
		name, safe.Line(copyPath))), nil
}

// editsTo gives the arguments that were put after the twin's own, if the real server takes arguments, and says whether
// the real entry can keep every edit.
func (c change) editsTo(now clients.Entry) (added []string, keepsAll bool) {
	if c.Added {
		return nil, hashOf(now) == c.TwinHash
	}
	own := len(c.TwinArgs)
	if now.Command != c.TwinCommand || len(now.Args) < own || !slices.Equal(now.Args[:own], c.TwinArgs) {
		return nil, false
	}
	if !c.takesArguments() {
		return nil, len(now.Args) == own
	}
	return now.Args[own:], true
}

// takesArguments is false for a remote server, also behind the proxy.
func (c change) takesArguments() bool {
	isCommand := c.was != nil && c.was.Command != ""
	return isCommand && (c.Via != clients.ViaProxy || slices.Contains(c.was.Args, "--"))
}

func (c change) takeOut(config *clients.Config, twin clients.Server, addedArgs []string) error {
	if c.Added {
		return config.Remove(twin.Keys)
	}
	if c.was == nil {
		return errLost
	}
	entry, err := twin.FromTwin(*c.was)
	if err != nil {
		return err
	}
	entry.Args = append(entry.Args, addedArgs...)
	return config.Replace(twin.Keys, entry)
}

func hashOf(entry clients.Entry) string {
	data, _ := jsonx.Encode(entry) // it was decoded from JSON
	return evidence.Hash(string(data))
}
