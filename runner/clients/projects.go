package clients

import (
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// ProjectsAddServers reports whether the folder that a person starts the client in can add to a run's servers.
// It cannot where the run's command line keeps those out, or names the folder.
func (c Client) ProjectsAddServers() bool { return c.usedIn != nil }

// UsedIn lists the folders that are on the client's own record of where it has been started, and are still there.
func (c Client) UsedIn() []string {
	if !c.ProjectsAddServers() {
		return nil
	}
	folders := slices.DeleteFunc(c.usedIn(c.blankLoader("", nil)), func(folder string) bool {
		info, err := os.Stat(folder)
		return err != nil || !info.IsDir()
	})
	return slices.Compact(slices.Sorted(slices.Values(folders)))
}

func geminiUsedIn(l *loader) []string {
	started := lookUp[table](l.document(join(geminiHome(), "projects.json")), "projects")
	return slices.Collect(maps.Keys(merge(started, l.document(geminiTrusted()))))
}

func copilotUsedIn(l *loader) []string {
	state := l.document(join(copilotHome(), "config.json"))
	return append(texts(state, "trustedFolders"), texts(state, "trusted_folders")...)
}

// openedIn reads the record of an editor that is built on VS Code.
func openedIn(editorHome place) func(*loader) []string {
	return func(l *loader) (folders []string) {
		for _, dir := range children(join(editorHome(), "workspaceStorage"), "*") {
			address, err := url.Parse(lookUp[string](l.document(join(dir, "workspace.json")), "folder"))
			if err != nil || address.Scheme != "file" {
				continue
			}
			if runtime.GOOS == "windows" {
				address.Path = strings.TrimPrefix(address.Path, "/")
			}
			folders = append(folders, filepath.FromSlash(address.Path))
		}
		return folders
	}
}
