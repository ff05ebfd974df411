package setup

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/canary/canary/evidence/store"
	"github.com/canary/canary/internal/safe"
	"github.com/canary/canary/runner/clients"
	"github.com/canary/canary/runner/settings"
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
		server, err := upstream.Resolve(w.Dir, w.Settings, settings.Server{Name: entry.Name})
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

// CheckServers asks each server in the settings for its tools, and remembers what it says.
// With all, one that can neither be started nor has a capture is an error. Without, it is passed over.
func (r *Reader) CheckServers(ctx context.Context, all bool) error {
	for _, entry := range r.w.Settings.Servers {
		server, err := upstream.Resolve(r.w.Dir, r.w.Settings, settings.Server{Name: entry.Name})
		if errors.Is(err, upstream.ErrNoAddress) && (entry.Capture != "" || !all) {
			continue
		} else if err != nil {
			return err
		}
		if err := r.check(ctx, server); err != nil {
			return fmt.Errorf("ask %s for its tools: %w", server.Name, err)
		}
	}
	return nil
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
