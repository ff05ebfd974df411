package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/canary/canary/evidence/report"
	"github.com/canary/canary/internal/textio"
	"github.com/canary/canary/runner/demo"
	"github.com/canary/canary/runner/desk"
	"github.com/canary/canary/runner/results"
	"github.com/canary/canary/sandboxes/portal"
)

func (a *app) demoCommand() *cobra.Command {
	var page string
	c := &cobra.Command{
		Use:   "demo",
		Short: "See the whole job in seconds, with no client or account",
		Long: `Run the real pipeline over MCP, in a temporary folder, against three scripted agents, and then a drill.
The results are not evidence of anything.`,
		Example: `  canary demo
  canary demo --report demo.html`,
		Args: cobra.NoArgs,
	}
	c.Flags().StringVar(&page, "report", "", "write the HTML report to this `file`, and not to a temporary one")
	c.RunE = func(c *cobra.Command, _ []string) error {
		if err := reportOutput.checkPath(page); err != nil {
			return err
		}
		r, err := a.demo(c.Context())
		if err != nil {
			return err
		}
		if err := errors.Join(report.Table(a.stdout, r.Standing), demo.WriteDrill(a.stdout, r.Standing)); err != nil {
			return err
		}
		return a.saveDemo(r, page)
	}
	return c
}

// demo works in a folder that is gone when it returns.
func (a *app) demo(ctx context.Context) (r report.Report, err error) {
	dir, err := os.MkdirTemp("", "canary-demo-")
	if err != nil {
		return r, err
	}
	defer os.RemoveAll(dir)
	w, err := demo.Open(ctx, dir, wiring())
	if err != nil {
		return r, err
	}
	defer w.Close()
	server, err := portal.NewServer(ctx, w.StateDir, nil, a.stderr)
	if err != nil {
		return r, err
	}
	defer server.Close()
	d := desk.New(w, buildVersion())
	if err := demo.Run(ctx, w, d, server.Serve, a.stdout); err != nil {
		return r, err
	}
	if err := demo.Drill(ctx, w, d); err != nil {
		return r, err
	}
	return d.Results.Report(ctx, results.Options{})
}

func (a *app) saveDemo(r report.Report, page string) error {
	if page == "" {
		f, err := os.CreateTemp("", "canary-demo-*.html")
		if err != nil {
			return err
		}
		page = f.Name()
		_ = f.Close() // it is empty, and about to be replaced
	}
	if err := textio.Replace(page, 0o644, func(out io.Writer) error { return report.HTML(out, r) }); err != nil {
		return err
	}
	fmt.Fprintf(a.stderr, "The report: %s\n", page)
	return nil
}
