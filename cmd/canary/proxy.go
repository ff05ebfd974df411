package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/canary/canary/evidence/store"
	"github.com/canary/canary/internal/jsonx"
	"github.com/canary/canary/runner/proxy"
	"github.com/canary/canary/runner/settings"
	"github.com/canary/canary/runner/upstream"
)

func (a *app) proxyCommand() *cobra.Command {
	var showAudit, installed bool
	c := &cobra.Command{
		Use:   "proxy [flags] [-- COMMAND...]",
		Short: "Sit between your client and an MCP server, and record the calls of trials",
		Long: `The proxy speaks MCP on stdin and stdout, and passes messages on unchanged to a command or a
streamable HTTP URL. Your client starts it; ` + "`canary init --wrap`" + ` writes the entry.

It keeps whole calls only for trials. Of any other call it keeps an audit line, without the text of arguments or
results. A server's gate and defences are set under "servers" in canary.yaml, and are off by default.`,
		Example: `  canary proxy --name crm -- npx -y crm-mcp-server
  canary proxy --name helpdesk --url https://mcp.example.com/mcp
  canary proxy --name crm     # as canary.yaml describes it
  canary proxy --audit        # print the audit lines`,
	}
	flags := addServerFlags(c)
	c.Flags().BoolVar(&showAudit, "audit", false, "print the audit lines as JSON, one to a line, and end")
	c.Flags().BoolVar(&installed, "installed", false, "refuse to start unless canary.yaml names this server")
	c.RunE = func(c *cobra.Command, args []string) error {
		if showAudit {
			return a.printAudit(c.Context(), flags.name)
		}
		t, err := a.target(flags, args)
		if err != nil {
			return err
		}
		if installed {
			if err := proxy.RequireSettings(a.dir, t.settings, t.server.Name); err != nil {
				return err
			}
		}
		return a.relay(c.Context(), t)
	}
	return c
}

func (a *app) relay(ctx context.Context, t target) error {
	st, err := store.Open(ctx, t.stateDir)
	if err != nil {
		return err
	}
	defer st.Close()
	if err := proxy.KeepSettings(ctx, st, a.dir, t.settings, t.server.Name); err != nil {
		return err
	}
	// A client that has gone, or a terminal that has closed, must not end the proxy before it has recorded
	// and stopped the server.
	outliveClosedPipes()
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGHUP)
	defer stop()
	return proxy.Run(ctx, proxy.Options{
		Store: st, Server: t.server, Corrections: t.settings.Tools, Dir: t.dir, StateDir: t.stateDir, Log: a.stderr,
	}, a.stdin, a.stdout)
}

func (a *app) printAudit(ctx context.Context, server string) error {
	st, err := store.Open(ctx, filepath.Join(a.dir, settings.StateName))
	if err != nil {
		return err
	}
	out := bufio.NewWriter(a.stdout)
	err = st.Audit(ctx, func(line store.AuditLine) error {
		if server != "" && line.Server != server {
			return nil
		}
		return jsonx.Write(out, line, false)
	})
	return errors.Join(err, out.Flush(), st.Close())
}

// serverFlags are how proxy and capture are told of a server.
type serverFlags struct {
	name, url, bearer string
	headers           []string
}

func addServerFlags(c *cobra.Command) *serverFlags {
	f := &serverFlags{}
	c.Flags().StringVar(&f.name, "name", "", "the server's name, as under \"servers\" in canary.yaml")
	c.Flags().StringVar(&f.url, "url", "", "the address of a streamable HTTP server")
	c.Flags().StringArrayVar(&f.headers, "header-env", nil,
		"an HTTP header and the environment variable with its value, as `NAME=VARIABLE`")
	c.Flags().StringVar(&f.bearer, "bearer-env", "", "the environment `variable` with a bearer token")
	// Flags after the command's first word are the command's.
	c.Flags().SetInterspersed(false)
	return f
}

// target is the server that a command line means.
type target struct {
	settings settings.Settings
	server   settings.Server
	// dir is where its command runs: the workspace for one from the settings, and otherwise the current folder.
	dir, stateDir string
}

func (a *app) target(f *serverFlags, command []string) (t target, err error) {
	if len(command) > 0 && f.url != "" {
		return t, usageError{errors.New("give a command or --url, not both")}
	}
	given := settings.Server{Name: f.name, Command: command, URL: f.url}
	for _, header := range f.headers {
		name, variable, _ := strings.Cut(header, "=")
		if variable == "" || strings.ContainsAny(header, " :") {
			return t, usageError{errors.New("--header-env takes a header's name and a variable's name, " +
				"such as Authorization=CRM_AUTH, and never the value")}
		}
		given.Headers = append(given.Headers, settings.Header{Name: name, Env: variable})
	}
	if f.bearer != "" {
		given.Headers = append(given.Headers, settings.Bearer(f.bearer))
	}
	t.settings, err = a.loadSettings()
	if err != nil {
		return t, err
	}
	t.server, err = upstream.Resolve(a.dir, t.settings, given)
	if errors.Is(err, upstream.ErrNoServer) {
		return t, usageError{err}
	} else if err != nil {
		return t, err
	}
	if known, ok := t.settings.Server(t.server.Name); ok && known.TestAccount && !t.server.TestAccount {
		const warning = "canary: this is not the server that %s calls a test account, so it gets no overlays\n"
		fmt.Fprintf(a.stderr, warning, settings.FileName)
	}
	if len(command) == 0 {
		t.dir = a.dir
	}
	t.stateDir, err = filepath.Abs(filepath.Join(a.dir, settings.StateName))
	return t, err
}
