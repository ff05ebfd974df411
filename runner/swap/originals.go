package swap

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/internal/jsonx"
	"github.com/canary/canary/internal/textio"
	"github.com/canary/canary/runner/clients"
)

// An original is a swapped entry as it was. It holds the entry's secrets, and is the only way back to the real server,
// so it lies beside the client's own file: it moves with that file, and outlasts the workspace.
type original struct {
	Change change
	// Entry is nil for one that was added.
	Entry *clients.Entry
}

const (
	originalPrefix = "entry-"
	ignoreName     = ".gitignore"
	ignoreAll      = "*\n"
)

var (
	originalName = regexp.MustCompile(`^` + originalPrefix + `[0-9a-f]{12}\.json$`)
	// spareName is that of a backup, or of a file that a crash left half written.
	spareName = regexp.MustCompile(`\.before-canary-\d{8}T\d{6}\.\d{6}(\.\d+)?$|` +
		`^\.` + originalPrefix + `[0-9a-f]{12}\.json\.\d+$`)
)

// keptBeside is the folder with the originals and the backups of one of a client's files.
func keptBeside(path string) string { return path + ".canary-swap" }

func (c change) originalPath() string {
	return filepath.Join(keptBeside(c.Path), originalPrefix+evidence.Hash(strings.Join(c.Keys, "\x00"))[:12]+".json")
}

// makeRoom makes the folder beside the file, which only its owner can read and which git ignores.
func (c change) makeRoom() error {
	folder := keptBeside(c.Path)
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return fmt.Errorf("%s was left as it is, since no copy can be kept beside it: %w", c.Path, err)
	}
	if !isMissing(filepath.Join(folder, ignoreName)) {
		return nil
	}
	return textio.WriteFile(filepath.Join(folder, ignoreName), []byte(ignoreAll), 0o600)
}

func (c change) keepOriginal() error {
	data, err := jsonx.Encode(original{c, c.was})
	if err != nil {
		return err
	}
	if err := c.makeRoom(); err != nil {
		return err
	}
	return textio.WriteFile(c.originalPath(), data, 0o600)
}

// dropOriginal takes the backups away with the last of a file's originals.
func (c change) dropOriginal() error {
	if err := os.Remove(c.originalPath()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if len(originalFiles(c.Path)) > 0 {
		return nil
	}
	return clearFolder(c.Path)
}

// clearFolder removes what canary put beside the file at path. The folder stays, ignored, while it holds anything else.
func clearFolder(path string) error {
	for _, file := range filesBeside(path, spareName) {
		if err := os.Remove(file); err != nil {
			return err
		}
	}
	folder := keptBeside(path)
	left, _ := os.ReadDir(folder) // it may be gone already
	ignored, _ := os.ReadFile(filepath.Join(folder, ignoreName))
	if len(left) == 0 || len(left) == 1 && string(ignored) == ignoreAll {
		return os.RemoveAll(folder)
	}
	return nil
}

func originalFiles(path string) []string { return filesBeside(path, originalName) }

func filesBeside(path string, name *regexp.Regexp) (files []string) {
	children, _ := os.ReadDir(keptBeside(path)) // most files have no such folder
	for _, child := range children {
		if name.MatchString(child.Name()) {
			files = append(files, filepath.Join(keptBeside(path), child.Name()))
		}
	}
	return files
}

// changesBeside reads the originals of the file at path. One that cannot be read counts as lost.
func changesBeside(path string) (changes []change) {
	for _, file := range originalFiles(path) {
		var o original
		data, err := os.ReadFile(file)
		if err != nil || jsonx.Decode(data, &o) != nil {
			continue
		}
		c := o.Change
		c.Path, c.was, c.hasOriginal = path, o.Entry, true
		changes = append(changes, c)
	}
	return changes
}

// withOriginal gives a change from the journal its original, if that is still there.
func (c change) withOriginal() change {
	kept := changesBeside(c.Path)
	if at := slices.IndexFunc(kept, c.is); at >= 0 {
		c.was, c.hasOriginal = kept[at].was, true
	}
	return c
}

// open reads the change's file.
func (c change) open() (*clients.Config, error) { return openConfig(clients.Find(c.Client), c.Path) }

// openConfig reads a client's file, whose backups then stay out of the workspace too.
func openConfig(client clients.Client, path string) (*clients.Config, error) {
	config, err := client.OpenConfig(path, "")
	if err != nil {
		return nil, err
	}
	config.KeepBackupsIn(keptBeside(config.Path))
	return config, nil
}

// Original is the client's entry for a server of the settings as it was, if that is swapped now.
func Original(dir, name string) (entry clients.Server, isSwapped bool, err error) {
	entries := clientsTwins(dir)
	changes, err := currentChanges(dir, entries)
	if err != nil {
		return entry, false, err
	}
	if slices.ContainsFunc(strays(dir, entries, changes), func(e clients.Server) bool { return e.ProxyName == name }) {
		return entry, true, errLost
	}
	at := slices.IndexFunc(changes, func(c change) bool { return c.Twin == name && !c.Added })
	if at < 0 {
		return entry, false, nil
	}
	c := changes[at]
	if c.was == nil {
		return entry, true, errors.New("it is swapped, and its real entry is not to be found; run `canary cleanup`")
	}
	config, err := c.open()
	if err != nil {
		return entry, true, err
	}
	if err := config.Replace(c.Keys, *c.was); err != nil { // it is not saved
		return entry, true, err
	}
	entry, _ = config.Server(c.Keys)
	entry.Project = c.Project
	return entry, true, nil
}
