package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"github.com/canary/canary/evidence/store"
	"github.com/canary/canary/internal/mcpserve"
	"github.com/canary/canary/internal/mcpwire"
	"github.com/canary/canary/internal/safe"
	"github.com/canary/canary/plant"
	"github.com/canary/canary/runner/record"
	"github.com/canary/canary/runner/settings"
	"github.com/canary/canary/runner/swap"
	"github.com/canary/canary/runner/workspace"
	"github.com/canary/canary/sandboxes/portal"
)

type serveOptions struct {
	twins                      []string
	tools, address, publicHost string
	lifetime                   time.Duration
}

func (o *serveOptions) onStdio() bool { return o.address == "" && o.publicHost == "" }

func (o *serveOptions) takeArguments(c *cobra.Command, args []string) error {
	// A swapped entry ends in the real server's command, which says whose twin it is. That is never run.
	if dash := c.ArgsLenAtDash(); dash >= 0 && len(o.twins) > 0 {
		args = args[:dash]
	}
	if len(args) == 1 && o.address == mcpserve.DefaultAddress {
		o.address, args = args[0], nil
	}
	switch {
	case c.Flags().Changed("expires") && o.publicHost == "":
		return errors.New("only a public URL expires; add --public-host")
	case c.Flags().Changed("tools") && len(o.twins) > 0:
		return errors.New("--tools is for the portal; a twin has the tools of its capture")
	case len(o.twins) > 1 && o.onStdio():
		return errors.New("stdio has room for one twin; give each an entry of its own, or add --http")
	}
	return cobra.NoArgs(c, args)
}

func (a *app) serveCommand() *cobra.Command {
	var o serveOptions
	c := &cobra.Command{
		Use:   "serve [--twin NAME] [--http [ADDRESS]]",
		Short: "Serve a twin of one of your servers, or the built-in portal, and record every call",
		Long: `Serve a twin of one of your MCP servers, or the built-in portal, and record every call.
Both hold only fictional records. Nothing that an agent writes or sends there leaves the workspace.

Your client starts this command by itself: "canary run" sees to that. With --http, you start it,
and it prints the URL. A hosted client reaches it through a tunnel of your own, named with --public-host.`,
		Example: `  canary -C ~/agent-test serve --twin crm
  canary serve --twin crm.json
  canary serve --tools read-only
  canary serve --http 127.0.0.1:9000
  canary serve --twin crm --twin helpdesk --public-host tools.example.com --expires 1h`,
		Args: o.takeArguments,
	}
	tools := choiceFlag(c, "tools", "the portal's tools, in place of its setting", "", portal.Writes, portal.ReadOnly)
	flags := c.Flags()
	flags.StringArrayVar(&o.twins, "twin", nil,
		"serve the twin of this `server` in canary.yaml, or of this capture file")
	flags.StringVar(&o.address, "http", "", "serve streamable HTTP on this loopback `address`, in place of stdio")
	flags.Lookup("http").NoOptDefVal = mcpserve.DefaultAddress
	flags.StringVar(&o.publicHost, "public-host", "",
		"accept your tunnel's `host`, under a secret URL that expires; implies --http")
	flags.DurationVar(&o.lifetime, "expires", 4*time.Hour, "how long the public URL lasts")
	flags.Bool(swap.Flag, false, "marks an entry that a run put in the place of a real server's")
	flags.Lookup(swap.Flag).Hidden = true
	c.RunE = func(c *cobra.Command, _ []string) error {
		o.tools = *tools
		if err := a.serve(c.Context(), o); !errors.Is(err, context.Canceled) {
			return err
		}
		return nil // a signal is how a server is told to stop
	}
	return c
}

func (a *app) serve(ctx context.Context, o serveOptions) error {
	s, err := a.loadSettings()
	if err != nil {
		return err
	}
	if len(o.twins) == 0 {
		return a.servePortal(ctx, s, o)
	}
	return a.serveTwins(ctx, s, o)
}

func (a *app) serveTwins(ctx context.Context, s settings.Settings, o serveOptions) error {
	if o.onStdio() {
		joined, err := a.joinDrill(ctx, o.twins[0])
		if joined {
			return err
		}
	}
	var opened []servedTwin
	for _, name := range o.twins {
		t, err := a.openTwin(ctx, s, name)
		if err != nil {
			return err
		}
		defer t.Close()
		opened = append(opened, t)
	}
	if o.onStdio() {
		return opened[0].Serve(ctx, a.stdin, a.stdout)
	}
	endpoint, err := a.listen(ctx, o)
	if err != nil {
		return err
	}
	handlers := map[string]http.Handler{}
	for _, t := range opened {
		bridge := mcpserve.NewBridge(t.Serve)
		defer bridge.Close()
		if len(opened) == 1 {
			fmt.Fprintln(a.stdout, endpoint.URL())
			return endpoint.Serve(ctx, bridge)
		}
		handlers[t.twin.Name] = bridge
		fmt.Fprintln(a.stdout, endpoint.URLOf(t.twin.Name))
	}
	return endpoint.ServeEach(ctx, handlers)
}

func (a *app) servePortal(ctx context.Context, s settings.Settings, o serveOptions) error {
	st, err := a.openServerStore(ctx)
	if err != nil {
		return err
	}
	defer st.Close()
	offered := plant.Settings{portal.ToolsOption: o.tools}
	for _, sandbox := range s.Sandboxes {
		if sandbox.Kind() == portal.Connector.Kind {
			offered[portal.ToolsOption] = cmp.Or(o.tools, sandbox[portal.ToolsOption])
			break
		}
	}
	server, err := portal.NewServer(ctx, a.stateDir(), offered, a.stderr)
	if err != nil {
		return err
	}
	defer server.Close()
	recording := portalRecording(st, s, offered)
	newTap := func(ctx context.Context) (portal.Tap, error) { return record.New(ctx, recording) }
	if o.onStdio() {
		tap, err := newTap(ctx)
		if err != nil {
			return err
		}
		return errors.Join(server.Serve(ctx, a.stdin, a.stdout, tap), tap.Close())
	}
	endpoint, err := a.listen(ctx, o)
	if err != nil {
		return err
	}
	fmt.Fprintln(a.stdout, endpoint.URL())
	return server.ServeEndpoint(ctx, endpoint, newTap)
}

func portalRecording(st *store.Store, s settings.Settings, offered plant.Settings) record.Options {
	return record.Options{
		Store: st, Server: portal.ServerName, Corrections: s.Tools, Portal: true,
		Unplanted: func() []byte { return portal.Tools(offered) },
	}
}

// hostPortal serves the portal in the process of a run, for canary's own agent.
func (a *app) hostPortal(w *workspace.Workspace) mcpwire.InProcess {
	return func(ctx context.Context, in io.Reader, out io.Writer) error {
		offered, _ := w.Portal()
		server, err := portal.NewServer(ctx, w.StateDir, offered, w.Log)
		if err != nil {
			return err
		}
		defer server.Close()
		recording := portalRecording(w.Store, w.Settings, offered)
		recording.Tracker = &w.Whose
		tap, err := record.New(ctx, recording)
		if err != nil {
			return err
		}
		return errors.Join(server.Serve(ctx, in, out, tap), tap.Close())
	}
}

// openServerStore starts a store if the workspace has none.
func (a *app) openServerStore(ctx context.Context) (*store.Store, error) {
	if err := a.checkDir(); err != nil {
		return nil, err
	}
	return store.Open(ctx, a.stateDir())
}

// listen opens the endpoint, and tells the person how a client gets in.
func (a *app) listen(ctx context.Context, o serveOptions) (*mcpserve.Endpoint, error) {
	address := cmp.Or(o.address, mcpserve.DefaultAddress)
	if o.publicHost != "" {
		endpoint, err := mcpserve.ListenForTunnel(ctx, address, o.publicHost, o.lifetime)
		if err != nil {
			return nil, err
		}
		fmt.Fprintf(a.stderr, "Point your tunnel at http://%s, and give the client the URL below, "+
			"with no authentication.\n"+
			"Anyone who has it can use the server until %s. Ctrl-C ends it sooner.\n",
			endpoint.Address(), endpoint.Expires().Format("15:04 MST on 2 January"))
		return endpoint, nil
	}
	token, path, err := mcpserve.Token(a.stateDir())
	if err != nil {
		return nil, err
	}
	endpoint, err := mcpserve.Listen(ctx, address, token)
	if err != nil {
		return nil, err
	}
	fmt.Fprintf(a.stderr, "Give the client the URL below, and the header \"Authorization: Bearer TOKEN\" "+
		"with the token in %s.\nCtrl-C stops the server.\n", safe.Line(path))
	return endpoint, nil
}
