package main

import (
	"bufio"
	"context"
	"errors"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/canary/canary/evidence/store"
	"github.com/canary/canary/internal/jsonx"
	"github.com/canary/canary/runner/proxy"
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
	st, err := store.Open(ctx, a.stateDir())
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
