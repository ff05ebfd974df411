package clients

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/canary/canary/runner/settings"
)

// A place gives a path that depends on the environment, or "" where that does not say.
type place func() string

func home() string {
	dir, _ := os.UserHomeDir() // without one, there are no files of the user's to read
	return dir
}

func appData() string {
	dir, _ := os.UserConfigDir()
	return dir
}

// join is filepath.Join, except that nothing lies under an unknown folder.
func join(dir string, parts ...string) string {
	if dir == "" {
		return ""
	}
	return filepath.Join(dir, filepath.Join(parts...))
}

func under(base place, parts ...string) place {
	return func() string { return join(base(), parts...) }
}

// movable is a place that an environment variable can move.
func movable(variable string, usual place) place {
	return func() string {
		if dir := os.Getenv(variable); dir != "" {
			return dir
		}
		return usual()
	}
}

// ManagedRootVariable names a folder that stands in for the root of the disk when managed settings are looked for,
// so that a test never reads those of the machine that it runs on.
const ManagedRootVariable = "CANARY_TEST_MANAGED_ROOT"

// managed is the folder in which an administrator puts a client's settings.
func managed(linux, macOS, windows string) place {
	return func() string {
		if root := os.Getenv(ManagedRootVariable); root != "" {
			return filepath.Join(root, linux)
		}
		switch runtime.GOOS {
		case "darwin":
			return macOS
		case "windows":
			return windows
		}
		return linux
	}
}

// children lists what is in dir and has a name that matches pattern, in order.
func children(dir, pattern string) []string {
	entries, _ := os.ReadDir(dir)
	var paths []string
	for _, e := range entries {
		if matches, _ := filepath.Match(pattern, e.Name()); matches {
			paths = append(paths, filepath.Join(dir, e.Name()))
		}
	}
	return paths
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// within reports whether path is dir or lies under it.
func within(dir, path string) bool {
	_, ok := settings.Inside(dir, path)
	return ok
}

// realPath is the absolute path without links, as clients record their working folder.
func realPath(path string) string {
	if path == "" {
		return ""
	}
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

// downTo lists the folders from the root of the disk down to dir.
func downTo(dir string) []string {
	var folders []string
	for dir != "" && !slices.Contains(folders, dir) {
		folders = append(folders, dir)
		dir = filepath.Dir(dir)
	}
	slices.Reverse(folders)
	return folders
}

// inRepository lists the folders from the root of dir's repository down to dir, or else dir alone.
func inRepository(dir string) []string {
	folders := downTo(dir)
	for i, folder := range slices.Backward(folders) {
		if exists(filepath.Join(folder, ".git")) {
			return folders[i:]
		}
	}
	return folders[max(0, len(folders)-1):]
}

// resolve completes a path that a client's file or flag gives, which may start with ~.
func resolve(dir, path string) string {
	if rest, ok := strings.CutPrefix(filepath.ToSlash(path), "~/"); ok {
		return join(home(), rest)
	}
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return join(dir, path)
}
