package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/canary/canary/plant"
	"github.com/canary/canary/runner/desk"
	"github.com/canary/canary/runner/guide"
	"github.com/canary/canary/runner/launch"
	"github.com/canary/canary/runner/proxy"
	"github.com/canary/canary/runner/settings"
	"github.com/canary/canary/runner/swap"
	"github.com/canary/canary/runner/workspace"
	"github.com/canary/canary/sandboxes"
	"github.com/canary/canary/sandboxes/portal"
)

// loadSettings reads canary.yaml under the command's flags. It creates nothing.
func (a *app) loadSettings() (settings.Settings, error) { return settings.Load(a.dir, a.flags) }

func (a *app) stateDir() string { return filepath.Join(a.dir, settings.StateName) }

// checkDir keeps a mistyped -C from becoming a workspace.
func (a *app) checkDir() error {
	if _, err := os.Stat(a.dir); err != nil {
		return fmt.Errorf("%w; create the folder, or choose another with -C", err)
	}
	return nil
}

func wiring() workspace.Wiring {
	return workspace.Wiring{
		Connectors:  append(sandboxes.Connectors(), twinConnector),
		PortalName:  portal.ServerName,
		PortalTools: portal.Tools,
		BareTwin:    bareTwin,
	}
}

// allConnectors lists every kind of sandbox for help and schemas. Only a workspace's own can open an overlay.
func allConnectors() []plant.Connector {
	return append(sandboxes.Connectors(), twinConnector, proxy.Overlay(nil, nil))
}

// openWorkspace opens the workspace, and starts its store if it has none. The caller closes it.
func (a *app) openWorkspace(ctx context.Context) (*workspace.Workspace, error) {
	if err := a.checkDir(); err != nil {
		return nil, err
	}
	s, err := a.loadSettings()
	if err != nil {
		return nil, err
	}
	if warning := swap.Warning(a.dir); warning != "" {
		fmt.Fprintln(a.stderr, warning)
	}
	wired := wiring()
	wired.HostTwin, wired.HostPortal = a.hostTwin, a.hostPortal
	w, err := workspace.Open(ctx, a.dir, s, wired)
	if err != nil {
		return nil, err
	}
	notice, err := w.FollowClient(ctx)
	if err != nil {
		return nil, errors.Join(err, w.Close())
	}
	if notice != "" {
		fmt.Fprintln(a.stderr, notice)
	}
	return w, nil
}

// atDesk opens the workspace for as long as work takes, with nobody to ask.
func (a *app) atDesk(ctx context.Context, work func(*desk.Desk) error) error {
	w, err := a.openWorkspace(ctx)
	if err != nil {
		return err
	}
	defer w.Close()
	w.Log = a.stderr
	return work(desk.New(w, buildVersion()))
}

// attend opens the workspace with the person at the terminal, for as long as work takes.
func (a *app) attend(ctx context.Context, work func(launch.Launcher) error) error {
	w, err := a.openWorkspace(ctx)
	if err != nil {
		return err
	}
	defer w.Close()
	t := guide.NewTerminal(a.stdin, a.stderr)
	defer t.Close()
	w.Ask, w.Log = t.Ask, t
	return work(launch.Launcher{
		Workspace: w,
		Desk:      desk.New(w, buildVersion()),
		Terminal:  t,
		Sheet:     a.stdout,
		Log:       a.stderr,
	})
}

// attendAlone is attend for a command that plants or removes, which keeps others like it out.
func (a *app) attendAlone(ctx context.Context, work func(launch.Launcher) error) error {
	a.endGentlyOnClosedPipe()
	return a.attend(ctx, func(l launch.Launcher) error {
		lock, err := l.Workspace.Lock()
		if err != nil {
			return err
		}
		defer lock.Close()
		return work(l)
	})
}
