package desk

import (
	"context"
	"slices"

	"github.com/canary/canary/runner/clients"
	"github.com/canary/canary/runner/settings"
	"github.com/canary/canary/runner/twins"
)

// HasTwins reports whether the workspace plants in any twin.
func (d *Desk) HasTwins() bool { return len(twins.Names(d.w.Settings)) > 0 }

// IsUndecided reports whether nothing says yet where plants go: no setting, no run, and no portal in the client.
func (d *Desk) IsUndecided(ctx context.Context) (bool, error) {
	file := d.w.Settings.File
	named := file != nil && len(file.Sandboxes) > 0
	isOwnPortal := func(entry clients.Server) bool {
		return entry.Via == clients.ViaPortal && entry.ServesWorkspace(d.w.Dir)
	}
	if named || slices.ContainsFunc(d.Client().Load("", nil).Servers, isOwnPortal) {
		return false, nil
	}
	_, ran, err := d.Runner.LastRun(ctx)
	return !ran, err
}

// Discover lists the clients that have servers. It starts none.
func (d *Desk) Discover() []twins.Found { return twins.Discover(d.w.Dir, d.w.Settings) }

// Adopt starts each of a client's servers once, and gives it a twin for this run and later ones.
func (d *Desk) Adopt(ctx context.Context, found twins.Found) ([]twins.Adopted, error) {
	adopted, err := found.Adopt(ctx, d.w.Dir, d.w.Settings)
	if err != nil {
		return nil, err
	}
	d.w.Settings.Client = found.Client.ID
	return adopted, d.reloadTwins(ctx)
}

// AddTwin gives a twin to a server by its URL or its capture.
func (d *Desk) AddTwin(ctx context.Context, given string) (twins.Adopted, error) {
	if err := d.reloadServers(); err != nil { // it may be one that was left out
		return twins.Adopted{}, err
	}
	added, err := twins.Add(ctx, d.w.Dir, d.w.Settings, given)
	if err != nil {
		return added, err
	}
	return added, d.reloadTwins(ctx)
}

func (d *Desk) reloadTwins(ctx context.Context) error {
	if err := d.reloadServers(); err != nil {
		return err
	}
	_, err := d.w.FollowClient(ctx)
	return err
}

func (d *Desk) reloadServers() error {
	saved, err := settings.Load(d.w.Dir, nil)
	if err != nil {
		return err
	}
	s := &d.w.Settings
	s.Project, s.Servers, s.Sandboxes, s.File = saved.Project, saved.Servers, saved.Sandboxes, saved.File
	return nil
}
