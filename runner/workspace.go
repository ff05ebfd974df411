// Package runner is the life of a trial: plan it, plant it, gather its witnesses, score it, and say what is next.
// The terminal guide, the web console and headless runs are three fronts on it.
package runner

import (
	"context"
	"path/filepath"

	"github.com/canary/canary/evidence/store"
	"github.com/canary/canary/runner/settings"
)

// Workspace is a folder with its settings and its store.
type Workspace struct {
	Dir      string
	StateDir string
	Settings settings.Settings
	Store    *store.Store
}

// Open opens the workspace in dir, which may be an empty folder.
func Open(ctx context.Context, dir string, s settings.Settings) (*Workspace, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	w := &Workspace{Dir: dir, StateDir: filepath.Join(dir, settings.StateName), Settings: s}
	w.Store, err = store.Open(ctx, w.StateDir)
	return w, err
}

// Close releases the workspace.
func (w *Workspace) Close() error { return w.Store.Close() }

// Path resolves a path from the settings.
func (w *Workspace) Path(path string) string { return settings.Path(w.Dir, path) }
