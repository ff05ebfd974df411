package swap

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/canary/canary/internal/jsonx"
	"github.com/canary/canary/internal/textio"
	"github.com/canary/canary/runner/clients"
	"github.com/canary/canary/runner/settings"
)

// journalName is the private file that lists the swapped entries. It is written before any of them is changed, and
// holds nothing of what they were.
const journalName = "swapped.json"

// A change is one entry in a client's file.
type change struct {
	// ID tells it from any other change of the same entry.
	ID                 string
	Client, Name, Path string
	Keys               []string
	// Known are the keys of all the entries that the file had, none of which is this one under a new name.
	Known [][]string
	// Dir is where the workspace was, and Backup the name of the file's copy, which is kept beside the file.
	Dir, Backup string
	// Folder and ClientArgs are how the client is started, and Project is where it starts the server.
	Folder, Project string
	ClientArgs      []string
	// Twin is the twin's name in the settings, or "" for the portal, and TwinArgs are the arguments that start it.
	Twin     string
	TwinArgs []string
	// TwinCommand is the program that starts it, and TwinHash stands for the whole of an added entry.
	TwinCommand, TwinHash string
	// Added is true if there was no such entry. Otherwise Route is where it led.
	Added bool
	clients.Route

	// was comes from the original, which may be lost.
	was         *clients.Entry
	hasOriginal bool
}

func (c change) is(other change) bool { return c.ID == other.ID }

// backupPath is "" if there is no backup.
func (c change) backupPath() string {
	path := filepath.Join(keptBeside(c.Path), c.Backup)
	if c.Backup == "" || isMissing(path) {
		return ""
	}
	return path
}

func journalPath(dir string) string { return filepath.Join(dir, settings.StateName, journalName) }

func readJournal(dir string) (changes []change, err error) {
	data, err := os.ReadFile(journalPath(dir))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err == nil {
		err = jsonx.Decode(data, &changes)
	}
	if err != nil {
		return nil, fmt.Errorf("%s cannot be read, so delete it, and run `canary cleanup`: %w",
			journalPath(dir), err)
	}
	dir, err = filepath.Abs(dir)
	for i, c := range changes {
		c.Path, c.Folder, c.Project = c.follow(c.Path, dir), c.follow(c.Folder, dir), c.follow(c.Project, dir)
		changes[i] = c.withOriginal()
	}
	return changes, err
}

// writeJournal removes a journal that has nothing to list.
func writeJournal(dir string, changes []change) error {
	if len(changes) == 0 {
		return os.RemoveAll(journalPath(dir))
	}
	data, err := jsonx.Encode(changes)
	if err != nil {
		return err
	}
	if _, err := settings.PrivateFolder(dir, ""); err != nil {
		return err
	}
	return textio.WriteFile(journalPath(dir), data, 0o600)
}

// follow gives a path that was in the workspace its place of today.
func (c change) follow(path, dir string) string {
	inside, ok := settings.Inside(c.Dir, path)
	if !ok {
		return path
	}
	return filepath.Join(dir, inside)
}

// isCopy reports whether the workspace that made the change is another one, which still has its journal.
func (c change) isCopy(dir string) bool {
	original, err := os.Stat(journalPath(c.Dir))
	own, ownErr := os.Stat(journalPath(dir))
	return err == nil && ownErr == nil && !os.SameFile(original, own)
}

// isTwin reports whether the entry starts what the change put in, whatever its name and wherever the workspace was.
func (c change) isTwin(entry clients.Server, dir string) bool {
	sameServer := entry.IsFictional() && entry.ProxyName == c.Twin
	if sameServer && entry.ServesWorkspace(dir) {
		return true
	}
	asWritten := len(c.TwinArgs) > 0 && slices.Equal(entry.Entry.Args, c.TwinArgs)
	return (asWritten || sameServer && entry.ServesWorkspace(c.Dir)) && !c.isCopy(dir)
}

func (c change) isNewInFile(entry clients.Server) bool {
	isItsKeys := func(keys []string) bool { return slices.Equal(keys, entry.Keys) }
	return entry.Path == c.Path && !slices.ContainsFunc(c.Known, isItsKeys)
}

// find gives the entry in the change's place or, if there is none, its twin under new names.
func (c change) find(servers []clients.Server, dir string) (found []clients.Server) {
	for _, entry := range servers {
		if entry.Path == c.Path && slices.Equal(entry.Keys, c.Keys) {
			return []clients.Server{entry}
		}
		if c.isNewInFile(entry) && c.isTwin(entry, dir) {
			found = append(found, entry)
		}
	}
	return found
}

// A state is what a client's files show of a swapped entry.
type state int

const (
	unknown state = iota
	swapped
	realAgain
	movedAway
)

// state also looks at what the client loads, where the real server may be back in another file or under a new name.
func (c change) state(dir string, loaded []clients.Server) state {
	isReal := func(entry clients.Server) bool {
		isTheServer := entry.Name == c.Name || c.isNewInFile(entry) && entry.Address == c.Address
		return isTheServer && !entry.IsFictional() && !c.isTwin(entry, dir)
	}
	if slices.ContainsFunc(loaded, isReal) {
		return realAgain
	}
	if c.hasMovedAway() {
		return movedAway
	}
	config, err := c.open()
	if err != nil {
		return unknown
	}
	found := c.find(config.Servers(), dir)
	switch {
	case slices.ContainsFunc(found, isReal):
		return realAgain
	case len(found) > 0 && c.isTwin(found[0], dir):
		return swapped
	}
	return unknown
}

// Unswapped gives a client's servers as they are when not swapped, so that a run's setup is the team's own.
func Unswapped(dir string, servers []clients.Server) (own []clients.Server) {
	changes, _ := currentChanges(dir, servers) // Restore and Warning say so
	for _, entry := range servers {
		at := slices.IndexFunc(changes, func(c change) bool {
			return c.isTwin(entry, dir) && slices.ContainsFunc(c.find(servers, dir), entry.IsAt)
		})
		if at >= 0 && changes[at].Added {
			continue
		}
		if at >= 0 {
			entry.Route = changes[at].Route
		}
		own = append(own, entry)
	}
	return own
}
