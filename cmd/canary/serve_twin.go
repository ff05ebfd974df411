package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/canary/canary/evidence/toolset"
	"github.com/canary/canary/internal/mcpwire"
	"github.com/canary/canary/runner/drill"
	"github.com/canary/canary/runner/proxy"
	"github.com/canary/canary/runner/settings"
	"github.com/canary/canary/runner/twins"
	"github.com/canary/canary/sandboxes/twin"
)

// A servedTwin is a twin with its server's gate, defences and recorder in front.
type servedTwin struct {
	twin    *twin.Server
	options proxy.Options
}

// openTwin takes the name of a server in the settings, or else a capture file. The caller closes the twin.
func (a *app) openTwin(ctx context.Context, s settings.Settings, name string) (servedTwin, error) {
	capture, err := a.twinCapture(ctx, s, name)
	if err != nil {
		return servedTwin{}, err
	}
	stateDir := a.stateDir()
	st, err := a.openServerStore(ctx)
	if err != nil {
		return servedTwin{}, err
	}
	entry, _ := s.Server(capture.Server)
	server := twin.NewServer(twinDefinition(capture, s.Tools), stateDir, a.stderr)
	return servedTwin{server, proxy.Options{
		Store: st, Corrections: s.Tools, Log: a.stderr, Upstream: mcpwire.InProcess(server.Serve), Twin: true,
		// Nothing that reaches the real server is passed on.
		Server: settings.Server{Name: capture.Server, Gate: entry.Gate, Defences: entry.Defences},
	}}, nil
}

func (a *app) twinCapture(ctx context.Context, s settings.Settings, name string) (toolset.Capture, error) {
	if _, known := s.Server(name); known {
		return twins.Load(ctx, a.dir, s, name)
	}
	for _, path := range []string{name, settings.Path(a.dir, name)} {
		if info, err := os.Stat(path); err == nil && !info.IsDir() {
			return twins.ReadFile(path)
		}
	}
	var names []string
	for _, server := range s.Servers {
		names = append(names, server.Name)
	}
	hint := "`canary init` captures your client's servers"
	if names != nil {
		hint = "the servers are " + strings.Join(names, ", ")
	}
	return toolset.Capture{}, fmt.Errorf("%q is neither a server in %s nor a capture file; %s",
		name, settings.FileName, hint)
}

// Serve speaks to one client.
func (t servedTwin) Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	return proxy.Run(ctx, t.options, in, out)
}

func (t servedTwin) Close() error { return errors.Join(t.twin.Close(), t.options.Store.Close()) }

// hostTwin serves a twin in the process of a run, for a client that needs it on HTTP.
func (a *app) hostTwin(ctx context.Context, name string) (mcpwire.InProcess, io.Closer, error) {
	s, err := a.loadSettings()
	if err != nil {
		return nil, nil, err
	}
	t, err := a.openTwin(ctx, s, name)
	return t.Serve, t, err
}

// joinDrill lets a running drill serve the twin, which is a server's name or a capture file.
func (a *app) joinDrill(ctx context.Context, name string) (joined bool, err error) {
	stateDir := a.stateDir()
	if !drill.IsRunning(stateDir) {
		return false, nil
	}
	joined, err = drill.Join(ctx, stateDir, name, a.stdin, a.stdout)
	if joined {
		return true, err
	}
	capture, err := a.twinCapture(ctx, settings.Settings{}, name)
	if err != nil {
		return false, nil //nolint:nilerr // serving it says what is wrong
	}
	return drill.Join(ctx, stateDir, capture.Server, a.stdin, a.stdout)
}
