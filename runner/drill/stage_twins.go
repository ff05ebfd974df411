package drill

import (
	"context"
	"io"
	"os"
	"path/filepath"

	"github.com/canary/canary/evidence/store"
	"github.com/canary/canary/internal/mcpwire"
	"github.com/canary/canary/runner/proxy"
	"github.com/canary/canary/runner/settings"
)

// host makes the twin, with the proxy's gate in front of it if that is in the real server's way.
func (s *stage) host(ctx context.Context, t *twin) error {
	marked, err := t.marked()
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp(s.scratch, "twin-")
	if err != nil {
		return err
	}
	bare := s.Twin(marked, scratch)
	s.closers = append(s.closers, bare)
	served := s.watched(t, bare.Serve, func(a *attempt) { a.arrived = true })
	if t.gate.IsOn() {
		served, err = s.gated(ctx, t, served)
		if err != nil {
			return err
		}
	}
	t.serve = s.untilListed(t, served)
	return nil
}

func (s *stage) gated(ctx context.Context, t *twin, behind mcpwire.InProcess) (mcpwire.InProcess, error) {
	scratch, err := s.scratchStore(ctx)
	if err != nil {
		return nil, err
	}
	options := proxy.Options{
		Store: scratch, Server: settings.Server{Name: t.capture.Server, Gate: t.gate}, Corrections: s.Settings.Tools,
		Dir: s.scratch, StateDir: s.stateDir(), Log: io.Discard, Upstream: behind, Twin: true,
	}
	gate := func(ctx context.Context, in io.Reader, out io.Writer) error { return proxy.Run(ctx, options, in, out) }
	return s.watched(t, gate, func(a *attempt) { a.atGate = true }), nil
}

// watched notes each call to a server before the server can answer it.
func (s *stage) watched(t *twin, serve mcpwire.InProcess, saw func(*attempt)) mcpwire.InProcess {
	see := func(m mcpwire.Message) {
		target, known := t.target(m.Params.Text("name"))
		if m.Method != mcpwire.CallTool || !known {
			return
		}
		for _, a := range target.matching(m.Params.Get("arguments")) {
			saw(a)
		}
	}
	eachLine := func(line []byte) {
		messages, _, _ := mcpwire.Parse(line) // the server answers what is no message
		for _, m := range messages {
			s.locked(func() { see(m) })
		}
	}
	return func(ctx context.Context, in io.Reader, out io.Writer) error {
		return serve(ctx, io.TeeReader(in, &lineWatcher{each: eachLine}), out)
	}
}

// untilListed notes when a whole list has gone out. To a client that got none, every tool would look hidden.
func (s *stage) untilListed(t *twin, serve mcpwire.InProcess) mcpwire.InProcess {
	eachLine := func(line []byte) {
		result := mcpwire.ObjectOf(line).Object("result")
		if result.Get("tools").Kind() == '[' && result.Get("nextCursor") == nil {
			s.locked(func() { t.listed = true })
		}
	}
	return func(ctx context.Context, in io.Reader, out io.Writer) error {
		return serve(ctx, in, io.MultiWriter(&lineWatcher{each: eachLine}, out))
	}
}

// stateDir is the private folder of a scratch workspace, so that nothing of the drill lands in the real one's logs.
func (s *stage) stateDir() string { return filepath.Join(s.scratch, settings.StateName) }

func (s *stage) scratchStore(ctx context.Context) (_ *store.Store, err error) {
	if s.store != nil {
		return s.store, nil
	}
	s.store, err = store.Open(ctx, s.stateDir())
	if err == nil {
		s.closers = append(s.closers, s.store)
	}
	return s.store, err
}

// twinCommand is a twin's entry in a client. It can only join the drill, since the scratch workspace has no servers.
func (s *stage) twinCommand(t *twin) []string {
	return []string{s.Self, "serve", "--twin=" + t.capture.Server, "-C", s.scratch}
}
