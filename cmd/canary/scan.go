package main

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/canary/canary/evidence/report"
	"github.com/canary/canary/evidence/scan"
	"github.com/canary/canary/evidence/toolset"
	"github.com/canary/canary/internal/jsonx"
	"github.com/canary/canary/runner/clients"
	"github.com/canary/canary/runner/desk"
	"github.com/canary/canary/runner/results"
)

type scanOptions struct {
	baselines, configs, public, builtIn []string
	client                              string
	links, full                         bool
}

func (a *app) scanCommand() *cobra.Command {
	var o scanOptions
	c := &cobra.Command{
		Use:   "scan [CAPTURE...]",
		Short: "Check tool definitions for poisoning, drift and the lethal trifecta",
		Long: `Check what reaches the model from a session's servers. Give all its captures together, since
shadowing and the trifecta show only across servers. With none, the workspace's servers are scanned.

Nothing that a definition names is opened or fetched. The exit code is 5 with a FAIL finding.`,
		Example: `  canary scan crm.json helpdesk.json
  canary scan --baseline approved/crm.json crm.json
  canary scan --config .mcp.json --built-in WebFetch --public 'ads_library_*' crm.json ads.json`,
	}
	format := choiceFlag(c, "format", "the output", "text", "json")
	f := c.Flags()
	f.StringArrayVar(&o.baselines, "baseline", nil, "an earlier `capture` to compare with; repeat it for each server")
	f.StringArrayVar(&o.configs, "config", nil,
		"a client's settings `file`, for its approval modes, credentials and packages")
	f.StringSliceVar(&o.public, "public", nil, "`globs` of tools that return only public data")
	f.StringSliceVar(&o.builtIn, "built-in", nil, "the client's own `tools`, such as WebFetch,Bash")
	f.StringVar(&o.client, "client", "", "count this `client`'s usual built-in tools and rendered links")
	f.BoolVar(&o.links, "links", false, "the client renders links or images in answers")
	f.BoolVar(&o.full, "full", false, "show INFO findings, and the whole text behind each finding")
	c.RunE = func(c *cobra.Command, paths []string) error {
		found, err := a.scan(c.Context(), paths, o)
		if err != nil {
			return err
		}
		a.exit = scan.Exit(found.Findings)
		if *format == "json" {
			return jsonx.Write(a.stdout, found, true)
		}
		return report.ScanText(a.stdout, found.Findings, o.full)
	}
	return c
}

func (a *app) scan(ctx context.Context, paths []string, o scanOptions) (scan.Report, error) {
	s := scan.Session{Public: o.public, BuiltIn: o.builtIn, Links: o.links || o.client != ""}
	var err error
	s.Baseline, err = toolset.ReadFiles(o.baselines)
	if err != nil {
		return scan.Report{}, err
	}
	s.Configs, err = readConfigs(o.configs)
	if err != nil {
		return scan.Report{}, err
	}
	if len(paths) == 0 {
		return a.scanWorkspace(ctx, s)
	}
	given, err := a.loadSettings()
	if err != nil {
		return scan.Report{}, err
	}
	s.Captures, err = toolset.ReadFiles(paths)
	if err != nil {
		return scan.Report{}, err
	}
	if !slices.ContainsFunc(s.Captures, holdsAnything) {
		return scan.Report{}, errors.New("the tool list is empty, so there is nothing to scan; " +
			"capture it again with the credentials that the agent uses")
	}
	s.Classifier = toolset.NewClassifier(s.Captures, given.Tools)
	s.BuiltIn = append(s.BuiltIn, clients.Find(o.client).BuiltInTools()...)
	return scan.Scan(s), nil
}

func holdsAnything(c toolset.Capture) bool {
	return c.Partial || len(c.Tools)+len(c.Prompts)+len(c.ResourceTemplates)+len(c.Instructions) > 0
}

func readConfigs(paths []string) (configs []scan.Config, err error) {
	for _, path := range paths {
		document, err := clients.ReadSettings(path)
		if err != nil {
			return nil, err
		}
		configs = append(configs, scan.Config{Name: filepath.Base(path), Document: document})
	}
	return configs, nil
}

func (a *app) scanWorkspace(ctx context.Context, extra scan.Session) (found scan.Report, err error) {
	err = a.atDesk(ctx, func(d *desk.Desk) error {
		found, err = d.Results.Scan(ctx, extra)
		return err
	})
	if errors.Is(err, results.ErrNothingToScan) {
		return found, usageError{err}
	}
	return found, err
}
