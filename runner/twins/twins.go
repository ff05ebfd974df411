// Package twins finds and keeps the captures that twins are made from.
package twins

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/canary/canary/evidence/store"
	"github.com/canary/canary/evidence/toolset"
	"github.com/canary/canary/plant"
	"github.com/canary/canary/runner/settings"
)

// ErrNoCapture means that a server's definitions have not been saved yet.
var ErrNoCapture = errors.New("has not been captured")

// Names are the servers that have twins, in the order of the settings.
func Names(s settings.Settings) (names []string) {
	for _, sandbox := range s.Sandboxes {
		if isTwin(sandbox) && !slices.Contains(names, sandbox.Server()) {
			names = append(names, sandbox.Server())
		}
	}
	return names
}

func isTwin(sandbox plant.Settings) bool { return sandbox.Kind() == plant.TwinKind }

// Has reports whether the settings plant in a twin of the server.
func Has(s settings.Settings, name string) bool { return slices.Contains(Names(s), name) }

// Load gives the definitions of a server in the settings: its capture file, or what the real server has listed
// since. It starts no server.
func Load(ctx context.Context, dir string, s settings.Settings, name string) (toolset.Capture, error) {
	server, known := s.Server(name)
	if !known {
		return toolset.Capture{}, fmt.Errorf("%s has no server %q; add it under `servers`, or run `canary init`",
			settings.FileName, name)
	}
	capture, err := load(ctx, dir, server)
	if isMissing(err) {
		return capture, fmt.Errorf("the server %q %w; run `canary init --twins`, or `canary plan`", name, ErrNoCapture)
	}
	capture.Server = name
	return capture, err
}

func load(ctx context.Context, dir string, server settings.Server) (toolset.Capture, error) {
	file, err := readSaved(dir, server)
	if err != nil {
		return toolset.Capture{}, err
	}
	st, err := openStore(ctx, dir)
	if isMissing(err) && file != nil {
		return file.Capture, nil
	}
	if err != nil {
		return toolset.Capture{}, err
	}
	defer st.Close()
	saved, err := file.listing(ctx, st, server.Name)
	if err != nil {
		return toolset.Capture{}, err
	}
	heard, err := ReadHeard(ctx, st)
	if err != nil {
		return toolset.Capture{}, err
	}
	latest := heard.Of(server.Name, saved).Latest()
	// The file has the definitions in the server's own order and spelling.
	if file != nil && (latest.Same(saved.List) || latest.Capture == "") {
		return file.Capture, nil
	}
	data, err := st.Capture(ctx, latest.Capture)
	if err != nil {
		return toolset.Capture{}, err
	}
	return toolset.Parse(server.Name, data)
}

type savedFile struct {
	toolset.Capture
	modified time.Time
}

// readSaved returns nil for a server that has no capture file in the settings.
func readSaved(dir string, server settings.Server) (*savedFile, error) {
	if server.Capture == "" {
		return nil, nil
	}
	path := settings.Path(dir, server.Capture)
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	capture, err := ReadFile(path)
	return &savedFile{capture, info.ModTime()}, err
}

// listing is the file's list, since when it has held that. It is zero for no file.
func (f *savedFile) listing(ctx context.Context, st *store.Store, name string) (store.Listing, error) {
	if f == nil {
		return store.Listing{}, nil
	}
	list, _, err := f.List()
	if err != nil {
		return store.Listing{}, err
	}
	since, err := st.SavedSince(ctx, name, list, f.modified)
	return store.Listing{List: list, At: since}, err
}

func isMissing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, store.ErrNotFound)
}

// openStore opens a workspace's store, and starts none.
func openStore(ctx context.Context, dir string) (*store.Store, error) {
	stateDir := filepath.Join(dir, settings.StateName)
	if _, err := os.Stat(stateDir); err != nil {
		return nil, err
	}
	return store.Open(ctx, stateDir)
}

// ReadFile refuses a list that is empty or incomplete, whose twin would not be the server's.
func ReadFile(path string) (toolset.Capture, error) {
	capture, err := toolset.ReadFile(path)
	if err == nil {
		_, err = capture.Fingerprint()
	}
	return capture, err
}
