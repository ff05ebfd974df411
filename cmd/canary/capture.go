package main

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/canary/canary/evidence/toolset"
	"github.com/canary/canary/internal/jsonx"
	"github.com/canary/canary/internal/mcpwire"
	"github.com/canary/canary/internal/safe"
	"github.com/canary/canary/internal/textio"
	"github.com/canary/canary/runner/upstream"
)

func (a *app) captureCommand() *cobra.Command {
	var (
		output       string
		capabilities []string
		wait         time.Duration
	)
	c := &cobra.Command{
		Use:   "capture [flags] [-- COMMAND...]",
		Short: "Save an MCP server's tools, instructions, prompts and resource templates",
		Long: `Capture reads every page of a server's definitions and prints them as JSON, for fingerprint, scan
and review. It calls no tool. An empty or incomplete list is refused.

A server may list other tools to another client, so capture offers the capabilities of the client that last listed
this server through the proxy or, failing that, those of the MCP Inspector.`,
		Example: `  canary capture --name crm -o crm.json
  canary capture -- npx -y crm-mcp-server > crm.json
  canary capture --url https://mcp.example.com/mcp --capabilities roots,sampling,elicitation`,
	}
	flags := addServerFlags(c)
	c.Flags().StringVarP(&output, "output", "o", "", "write to this `file`, which is left as it was on failure")
	c.Flags().StringSliceVar(&capabilities, "capabilities", nil,
		"the client capabilities to offer: roots, sampling, elicitation, or none")
	c.Flags().DurationVar(&wait, "wait", upstream.CaptureTime, "how long to wait for the server")
	c.RunE = func(c *cobra.Command, args []string) error {
		offered, err := offeredCapabilities(capabilities)
		if err != nil {
			return usageError{err}
		}
		if err := captureOutput.checkPath(output); err != nil {
			return err
		}
		t, err := a.target(flags, args)
		if err != nil {
			return err
		}
		data, err := upstream.CaptureWith(c.Context(), upstream.CaptureOptions{
			Server: t.server, Dir: t.dir, StateDir: t.stateDir, Capabilities: offered, Wait: wait,
		})
		if err != nil {
			return fmt.Errorf("capture %s: %w", t.server.Name, err)
		}
		return a.writeCapture(t.server.Name, data, output)
	}
	return c
}

// offeredCapabilities is nil where the person named no capabilities.
func offeredCapabilities(names []string) (jsontext.Value, error) {
	if len(names) == 0 {
		return nil, nil
	}
	offered := mcpwire.Object{}
	for _, name := range names {
		name = strings.TrimSpace(name)
		switch name {
		case "roots", "sampling", "elicitation":
			offered = offered.With(name, jsontext.Value("{}"))
		case "none":
		default:
			return nil, errors.New("--capabilities takes roots, sampling, elicitation or none")
		}
	}
	return offered.Value(), nil
}

func (a *app) writeCapture(server string, data jsontext.Value, output string) error {
	capture, err := toolset.Parse(server, data)
	if err != nil {
		return err
	}
	fingerprint, err := capture.Fingerprint()
	if err != nil {
		return err
	}
	var text bytes.Buffer
	if err := jsonx.Write(&text, data, true); err != nil {
		return err
	}
	if output != "" && output != "-" {
		err = textio.WriteFile(output, text.Bytes(), 0o644)
	} else {
		_, err = text.WriteTo(a.stdout)
	}
	if err == nil {
		fmt.Fprintf(a.stderr, "Captured %s. Tools: %d. Prompts: %d. Resource templates: %d.\nFingerprint: %s\n",
			safe.Line(server), len(capture.Tools), len(capture.Prompts), len(capture.ResourceTemplates), fingerprint)
	}
	return err
}
