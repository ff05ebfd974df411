package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/canary/canary/evidence/store"
	"github.com/canary/canary/internal/safe"
	"github.com/canary/canary/runner/clients"
	"github.com/canary/canary/runner/settings"
	"github.com/canary/canary/runner/swap"
	"github.com/canary/canary/runner/twins"
	"github.com/canary/canary/runner/upstream"
)

// Start is how an agent's client is started.
type Start struct {
	Client clients.Client
	// Folder is "" for an empty one.
	Folder string
	Args   []string
}

// StartOf says how an agent's client is started.
func (r *Reader) StartOf(a Agent) Start { return Start{clientOf(a), r.folder(a), r.arguments(a)} }

// CaptureMissing asks each server in the settings whose tools are not known yet.
// It passes over one that it has no way to reach.
func (r *Reader) CaptureMissing(ctx context.Context) error {
	w := r.w
	for _, entry := range w.Settings.Servers {
		if _, err := twins.Load(ctx, w.Dir, w.Settings, entry.Name); !errors.Is(err, twins.ErrNoCapture) {
			continue
		}
		server, err := r.reach(entry.Name)
		if errors.Is(err, upstream.ErrNoAddress) {
			continue
		}
		if err != nil {
			return err
		}
		fmt.Fprintf(w.Log, "Asking %s for its tools.\n", safe.Line(entry.Name))
		if entry.Capture == "" {
			err = r.check(ctx, server)
		} else {
			_, err = twins.Save(ctx, w.Dir, server, entry.Capture)
		}
		if err != nil {
			return fmt.Errorf("capture %s: %w", entry.Name, err)
		}
	}
	return nil
}

// CheckServers asks each server for its tools, and remembers what it says. With all, one that there is no way to reach
// is an error, unless this machine has only ever had its capture. That is named, and does not count as checked.
func (r *Reader) CheckServers(ctx context.Context, all bool) (err error) {
	for _, name := range r.serversToCheck() {
		server, failure := r.reach(name)
		if errors.Is(failure, upstream.ErrNoAddress) && (!all || r.isOnlyCaptured(name)) {
			fmt.Fprintf(r.w.Log, "%s was not asked for its tools, since nothing here says how to reach it.\n",
				safe.Line(name))
			continue
		}
		if failure == nil {
			failure = r.check(ctx, server)
		}
		if failure != nil {
			err = errors.Join(err, fmt.Errorf("ask %s for its tools: %w", name, failure))
		}
	}
	return err
}

// serversToCheck are those in the settings, and any other that the client reaches through this workspace's proxy.
func (r *Reader) serversToCheck() (names []string) {
	w := r.w
	for _, server := range w.Settings.Servers {
		names = append(names, server.Name)
	}
	for _, entry := range w.Client().Load(w.Settings.ProjectDir(w.Dir), w.Settings.Headless.Args).Servers {
		isProxied := entry.Via == clients.ViaProxy && entry.ProxyName != "" && entry.ServesWorkspace(w.Dir)
		if isProxied && !slices.Contains(names, entry.ProxyName) {
			names = append(names, entry.ProxyName)
		}
	}
	return names
}

// reach finds the way to a real server, even while the client has its twin.
func (r *Reader) reach(name string) (settings.Server, error) {
	server, err := upstream.Resolve(r.w.Dir, r.w.Settings, settings.Server{Name: name})
	if !errors.Is(err, upstream.ErrNoAddress) {
		return server, err
	}
	entry, isSwapped, unread := swap.Original(r.w.Dir, name)
	if unread != nil || !isSwapped {
		return server, cmp.Or(unread, err)
	}
	return upstream.FromEntry(server, entry)
}

func (r *Reader) isOnlyCaptured(name string) bool {
	server, _ := r.w.Settings.Server(name)
	wasInClient := twins.ReadRoll(r.w.Dir, r.w.Settings).HasSeen(name)
	return server.Capture != "" && !wasInClient
}

func (r *Reader) check(ctx context.Context, server settings.Server) error {
	data, err := upstream.Capture(ctx, server, r.w.StateDir)
	if err != nil {
		return err
	}
	list, err := r.keep(ctx, server.Name, data)
	if err != nil {
		return err
	}
	// The capture file is noted first, so that it never seems to be later news.
	if _, err := r.savedList(ctx, server.Name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	list.Observed = true
	return r.w.Store.SetCheck(ctx, server.Name, store.Listing{List: list, At: time.Now().UTC()})
}
