package settings

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/canary/canary/evidence/store"
)

// Path resolves a path from the settings of the workspace in dir.
func Path(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// ExpandHome writes out the home folder in a path that starts with ~/.
func ExpandHome(path string) string {
	rest, under := strings.CutPrefix(path, "~/")
	home, err := os.UserHomeDir()
	if !under || err != nil {
		return path
	}
	return filepath.Join(home, rest)
}

// Inside gives path from dir, if it is dir or lies under it.
func Inside(dir, path string) (relative string, ok bool) {
	relative, err := filepath.Rel(dir, path)
	return relative, dir != "" && err == nil && filepath.IsLocal(relative)
}

// SameFolder reports whether two paths lead to one folder.
func SameFolder(a, b string) bool {
	first, err := os.Stat(a)
	second, otherErr := os.Stat(b)
	return err == nil && otherErr == nil && os.SameFile(first, second)
}

// PrivateFolder makes a folder under .canary in dir, which only its owner can read and which git ignores.
func PrivateFolder(dir, name string) (string, error) {
	state := filepath.Join(dir, StateName)
	folder := filepath.Join(state, name)
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return "", err
	}
	return folder, store.MakeFolder(state)
}

// ProjectDir is the folder in which the agent works, or "" if the settings of the workspace in dir do not say.
func (s Settings) ProjectDir(dir string) string {
	folder := cmp.Or(s.NamedProject(), s.Headless.Dir)
	if folder == "" {
		return ""
	}
	return Path(dir, folder)
}

// HeadlessDir is the folder in which a headless agent works, as the settings write it, or "" for an empty one.
func (s Settings) HeadlessDir() string { return cmp.Or(s.Headless.Dir, s.NamedProject()) }

// NamedProject is the `project` setting, or "" if that says none.
func (s Settings) NamedProject() string {
	if strings.EqualFold(s.Project, None) {
		return ""
	}
	return s.Project
}
