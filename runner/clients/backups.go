package clients

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/canary/canary/internal/textio"
	"github.com/canary/canary/runner/settings"
)

// backups are the earlier versions of one file. They hold its secrets, so they are kept in the workspace's private
// folder, and not beside a file that may be in version control.
type backups struct {
	workspace, file string
	// elsewhere, if set, is a private folder that takes the place of the workspace's.
	elsewhere string
}

// KeepBackupsIn names an existing private folder for this file's backups, in place of the workspace's.
func (c *Config) KeepBackupsIn(folder string) { c.backups.elsewhere = folder }

// backupsRead is how many of the newest are searched for an entry's earlier text.
const backupsRead = 8

func (b backups) folder() string { return filepath.Join("backups", digest([]byte(b.file))) }

func (b backups) prefix() string { return filepath.Base(b.file) + ".before-canary-" }

func (b backups) add(data []byte) (path string, err error) {
	dir := b.elsewhere
	if dir == "" {
		dir, err = settings.PrivateFolder(b.workspace, b.folder())
	}
	if err != nil {
		return "", err
	}
	path = filepath.Join(dir, b.prefix()+time.Now().UTC().Format("20060102T150405.000000"))
	return path, textio.WriteFile(path, data, 0o600)
}

// BackUp copies a file to the workspace's private folder, and returns the copy's path.
func BackUp(path, workspace string) (string, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	return backups{workspace: workspace, file: realPath(path)}.add(data)
}

// texts gives the newest first. The first version of canary put them beside the file.
func (b backups) texts() [][]byte {
	if b.file == "" {
		return nil
	}
	paths := append(
		children(filepath.Dir(b.file), "*"),
		children(cmp.Or(b.elsewhere, join(b.workspace, settings.StateName, b.folder())), "*")...)
	var texts [][]byte
	for _, path := range slices.Backward(paths) {
		if len(texts) == backupsRead || !strings.HasPrefix(filepath.Base(path), b.prefix()) {
			continue
		}
		if text, err := textio.ReadFile(path); err == nil {
			texts = append(texts, text)
		}
	}
	return texts
}
