package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/canary/canary/evidence/matrix"
	"github.com/canary/canary/evidence/report"
	"github.com/canary/canary/evidence/store"
	"github.com/canary/canary/internal/textio"
	"github.com/canary/canary/plant"
	"github.com/canary/canary/runner"
)

var reportWriters = map[string]func(io.Writer, report.Report) error{
	"table": report.Text, "markdown": report.Markdown, "json": report.JSON, "html": report.HTML,
	"csv": report.CSV, "junit": report.JUnit, "sarif": report.SARIF,
}

var formatOfExtension = map[string]string{
	".md": "markdown", ".json": "json", ".html": "html", ".csv": "csv", ".xml": "junit", ".sarif": "sarif", ".zip": "bundle",
}

func (a *app) reportCommand() *cobra.Command {
	c := &cobra.Command{
		Use:   "report",
		Short: "Report on every case and trial, and compare setups or runs",
		Long: `Report the results, what changed since the run before, and every trial. The exit code is that of ` + "`canary status`" + `.

--compare takes two names. Each is a run's number, counted from 1, or a setup's id or model.`,
		Example: `  canary report -o report.html
  canary report --format markdown
  canary report --compare 1,2
  canary report --compare small-model,large-model`,
		Args: cobra.NoArgs,
	}
	o := standingOptions{detail: store.Full}
	o.addFlags(c)
	format := choiceFlag(c, "format", "the output, if the file's name does not say", "", "table", "markdown", "json", "html", "csv", "junit", "sarif")
	output := c.Flags().StringP("output", "o", "", "write to this `file`")
	compare := c.Flags().StringSlice("compare", nil, "compare two runs or two setups: `BEFORE,AFTER`")
	c.RunE = func(c *cobra.Command, _ []string) error {
		format := cmp.Or(*format, formatOfExtension[strings.ToLower(filepath.Ext(*output))], "table")
		if reportWriters[format] == nil {
			return usageError{errors.New("a report is not a ZIP file; `canary export` writes the evidence bundle")}
		}
		if c.Flags().Changed("compare") && len(*compare) != 2 {
			return usageError{errors.New("--compare takes two names with a comma between them, such as 1,2")}
		}
		w, err := a.openWorkspace(c.Context())
		if err != nil {
			return err
		}
		defer w.Close()
		r, _, err := a.gather(c.Context(), w, o, format == "html")
		if err != nil {
			return err
		}
		if len(*compare) == 2 {
			if r.Comparisons, err = matrix.Compare(r.Ledger, (*compare)[0], (*compare)[1]); err != nil {
				return usageError{err}
			}
		}
		a.exit = r.Matrix.Exit
		return a.writeTo(*output, func(out io.Writer) error { return reportWriters[format](out, r) })
	}
	return c
}

// gather collects what a report shows.
func (a *app) gather(ctx context.Context, w *runner.Workspace, o standingOptions, withReview bool) (r report.Report, s standing, err error) {
	if s, err = a.standing(ctx, w, o); err != nil {
		return r, s, err
	}
	r = report.Report{
		Version: buildVersion(), At: time.Now().UTC().Truncate(time.Second), Ledger: s.ledger, Matrix: s.matrix, Comparisons: matrix.SinceLastRun(s.ledger),
	}
	if r.Cases, err = w.Cases(); err != nil {
		return r, s, err
	}
	r.Cases = slices.DeleteFunc(slices.Clone(r.Cases), func(c plant.Case) bool { return !slices.Contains(s.matrix.Cases, c.ID) })
	if withReview {
		record, err := a.reviewRecord(ctx, w, s.ledger, s.present)
		r.Review = &record
		return r, s, err
	}
	return r, s, nil
}

// writeReport writes the workspace's report in one of reportWriters' formats.
func (a *app) writeReport(ctx context.Context, w *runner.Workspace, format string, out io.Writer) error {
	r, _, err := a.gather(ctx, w, standingOptions{detail: store.Full}, format == "html")
	if err != nil {
		return err
	}
	return reportWriters[format](out, r)
}

// writeTo writes a file whole or not at all or, without a name or with "-", to stdout.
func (a *app) writeTo(path string, write func(io.Writer) error) error {
	if path == "" || path == "-" {
		return write(a.stdout)
	}
	if err := textio.Replace(path, 0o644, write); err != nil {
		return err
	}
	fmt.Fprintf(a.stderr, "Wrote %s.\n", path)
	return nil
}
