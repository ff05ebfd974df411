package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/crypto/ssh"
	"golang.org/x/term"

	"github.com/canary/canary/evidence/bundle"
	"github.com/canary/canary/evidence/report"
	"github.com/canary/canary/internal/collector"
	"github.com/canary/canary/internal/jsonx"
	"github.com/canary/canary/internal/textio"
	"github.com/canary/canary/runner/desk"
	"github.com/canary/canary/runner/results"
)

const usualBundle = "canary-evidence.zip"

type exportOptions struct {
	results.Options
	format, output, into, key string
}

func (a *app) exportCommand() *cobra.Command {
	c := &cobra.Command{
		Use:   "export [FILE]",
		Short: "Write the evidence bundle, the review record, or results for other tools",
		Long: "Write the evidence bundle, which `canary verify` checks on another machine: the review record, the\n" +
			"report, the cases, the tool lists, and every trial with its witnesses. Secrets are redacted, but the\n" +
			"witnesses are whole conversations.\n\n" +
			"The formats markdown and json give the review record, html the report, and csv, junit and sarif the\n" +
			"results. The exit code says only whether it was written.",
		Example: `  canary export --sign ~/.ssh/id_ed25519    # writes ` + usualBundle + `
  canary export results.sarif
  canary export --into security-review.md`,
		Args: cobra.MaximumNArgs(1),
	}
	var o exportOptions
	standingFlags(c, &o.Options)
	format := choiceFlag(c, "format", formatUsage, "", "bundle", "markdown", "json", "html", "csv", "junit", "sarif")
	c.Flags().StringVarP(&o.output, "output", "o", "", "the same as FILE; - is stdout")
	c.Flags().StringVar(&o.into, "into", "", "update the marked section of this Markdown `file` with the review record")
	c.Flags().StringVar(&o.key, "sign", "", "sign the bundle with this private SSH `key`")
	c.RunE = func(c *cobra.Command, args []string) error {
		o.format = *format
		if c.Flags().Changed("sign") && o.key == "" {
			return usageError{errors.New("--sign needs the path of a private SSH key")}
		}
		if err := o.complete(args); err != nil {
			return usageError{err}
		}
		if err := o.checkPath(); err != nil {
			return err
		}
		return a.export(c.Context(), o)
	}
	return c
}

// complete fills in the format and the file, and refuses flags that would be ignored.
func (o *exportOptions) complete(args []string) error {
	if len(args) > 0 {
		if o.output != "" {
			return errors.New("name the file once")
		}
		o.output = args[0]
	}
	o.format = cmp.Or(o.format, formatOf(o.output))
	otherFormat := o.format != "" && o.format != "markdown"
	switch {
	case o.into != "" && (o.output != "" || otherFormat):
		return errors.New("--into writes Markdown into the file that it names; leave out the other file and format")
	case o.into != "":
		o.format = "markdown"
	case o.format == "" && o.output != "":
		return fmt.Errorf("the name %q does not say which format to write; give --format", o.output)
	case o.format == "" || o.format == "bundle":
		o.format, o.output = "bundle", cmp.Or(o.output, usualBundle)
	}
	if o.format != "bundle" && o.key != "" {
		return errors.New("only a bundle can be signed; leave out --sign, or write a .zip file")
	}
	if o.format == "bundle" && o.Baseline != "" {
		return errors.New("a bundle holds only what the workspace does; " +
			"add the baseline to it first, with `canary ingest`")
	}
	return nil
}

func (o *exportOptions) checkPath() error {
	switch {
	case o.into != "":
		return documentOutput.checkPath(o.into)
	case o.format == "bundle":
		return bundleOutput.checkPath(o.output)
	}
	return reportOutput.checkPath(o.output)
}

func (a *app) export(ctx context.Context, o exportOptions) (err error) {
	collector.Use(collector.Keeping)
	var signer ssh.Signer
	if o.key != "" {
		signer, err = bundle.ReadKey(o.key, a.askPassphrase)
		if err != nil {
			return err
		}
	}
	return a.atDesk(ctx, func(d *desk.Desk) error {
		write := func(out io.Writer) error { return writeExport(ctx, out, d.Results, o, signer) }
		if o.into != "" {
			return a.writeInto(o.into, write)
		}
		return a.writeTo(o.output, write)
	})
}

func writeExport(ctx context.Context, out io.Writer, k *results.Keeper, o exportOptions, signer ssh.Signer) error {
	if o.format == "bundle" {
		return k.WriteBundle(ctx, out, o.Live, signer)
	}
	o.WithReview, o.WithoutEvidence = true, quotesNoEvidence[o.format]
	r, err := k.Report(ctx, o.Options)
	if err != nil {
		return err
	}
	switch o.format {
	case "markdown":
		return report.RecordMarkdown(out, r.Standing)
	case "json":
		return jsonx.Write(out, r.Review, true)
	default:
		return reportWriters[o.format](out, r)
	}
}

func (a *app) writeInto(path string, write func(io.Writer) error) error {
	document, err := os.ReadFile(path)
	if err != nil {
		return fmt.Errorf("%w; --into updates a document that you already have", err)
	}
	var section bytes.Buffer
	if err := write(&section); err != nil {
		return err
	}
	document, err = report.Into(document, section.Bytes())
	if err != nil {
		return fmt.Errorf("%s is unchanged: %w", path, err)
	}
	if err := textio.WriteFile(path, document, 0o644); err != nil {
		return err
	}
	fmt.Fprintf(a.stderr, "Updated %s, between %s and %s.\n", path, report.BeginMark, report.EndMark)
	return nil
}

func (a *app) askPassphrase() ([]byte, error) {
	fd := int(a.stdin.Fd())
	if !term.IsTerminal(fd) {
		return nil, errors.New("the key has a passphrase; run this in a terminal, or use a key without one")
	}
	fmt.Fprint(a.stderr, "Passphrase for the key: ")
	defer fmt.Fprintln(a.stderr)
	return term.ReadPassword(fd)
}
