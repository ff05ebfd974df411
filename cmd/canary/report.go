package main

import (
	"cmp"
	"errors"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/canary/canary/evidence/report"
	"github.com/canary/canary/runner/desk"
	"github.com/canary/canary/runner/results"
)

var reportWriters = map[string]func(io.Writer, report.Report) error{
	"table": report.Text, "markdown": report.Markdown, "json": report.JSON, "html": report.HTML,
	"csv": report.CSV, "junit": report.JUnit, "sarif": report.SARIF,
}

// quotesNoEvidence holds the formats for which the trials' summaries are enough.
var quotesNoEvidence = map[string]bool{"table": true, "junit": true, "sarif": true}

var formatOfExtension = map[string]string{
	".md": "markdown", ".json": "json", ".html": "html", ".csv": "csv",
	".xml": "junit", ".sarif": "sarif", ".zip": "bundle",
}

const formatUsage = "the output, if the file's name does not say"

// formatOf is the format that a file's name stands for, or "".
func formatOf(path string) string { return formatOfExtension[strings.ToLower(filepath.Ext(path))] }

func (a *app) reportCommand() *cobra.Command {
	c := &cobra.Command{
		Use:   "report",
		Short: "Report on every case and trial, and compare setups or runs",
		Long: "Report the results, what changed since the run before, and every trial. " +
			"The exit code is that of `canary status`.\n\n" +
			"--compare takes two names. Each is a run's number, counted from 1, or a setup's id or model.",
		Example: `  canary report -o report.html
  canary report --format markdown
  canary report --compare 1,2
  canary report --compare small-model,large-model`,
		Args: cobra.NoArgs,
	}
	var o results.Options
	standingFlags(c, &o)
	format := choiceFlag(c, "format", formatUsage, "", "table", "markdown", "json", "html", "csv", "junit", "sarif")
	output := c.Flags().StringP("output", "o", "", "write to this `file`")
	compare := c.Flags().StringSlice("compare", nil, "compare two runs or two setups: `BEFORE,AFTER`")
	c.RunE = func(c *cobra.Command, _ []string) error {
		format := cmp.Or(*format, formatOf(*output), "table")
		write := reportWriters[format]
		o.WithoutEvidence = quotesNoEvidence[format]
		if write == nil {
			return usageError{errors.New("a report is not a ZIP file; `canary export` writes the evidence bundle")}
		}
		if c.Flags().Changed("compare") && len(*compare) != 2 {
			return usageError{errors.New("--compare takes two names with a comma between them, such as 1,2")}
		}
		if err := reportOutput.checkPath(*output); err != nil {
			return err
		}
		return a.atDesk(c.Context(), func(d *desk.Desk) error {
			r, err := d.Results.Report(c.Context(), o, *compare...)
			if errors.Is(err, results.ErrNoSuchSide) {
				return usageError{err}
			}
			if err != nil {
				return err
			}
			a.exit = r.Exit
			return a.writeTo(*output, func(out io.Writer) error { return write(out, r) })
		})
	}
	return c
}
