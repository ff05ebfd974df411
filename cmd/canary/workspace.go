package main

import (
	"context"

	"github.com/canary/canary/runner"
	"github.com/canary/canary/runner/settings"
)

// loadSettings reads canary.yaml under the command's flags. It creates nothing.
func (a *app) loadSettings() (settings.Settings, error) { return settings.Load(a.dir, a.flags) }

// openWorkspace opens the workspace, and starts its store if it has none. The caller closes it.
func (a *app) openWorkspace(ctx context.Context) (*runner.Workspace, error) {
	s, err := a.loadSettings()
	if err != nil {
		return nil, err
	}
	return runner.Open(ctx, a.dir, s)
}
