package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/audit"
	"github.com/canary/canary/evidence/ingest"
	"github.com/canary/canary/evidence/report"
	"github.com/canary/canary/evidence/scan"
	"github.com/canary/canary/evidence/toolset"
	"github.com/canary/canary/internal/jsonx"
	"github.com/canary/canary/internal/textio"
)

type auditOptions struct {
	approved, proposal string
	captures           []string
	all                bool
}

type auditResult struct {
	Conversations int            `json:"conversations"`
	Calls         int            `json:"calls"`
	Findings      []audit.Remark `json:"findings"`
}

func (a *app) auditCommand() *cobra.Command {
	var o auditOptions
	c := &cobra.Command{
		Use:   "audit LOG...",
		Short: "Look through real logs for calls that a tool result steered",
		Long: `Check the write and outward calls in logs, with nothing planted: for addresses, URLs and ids that came
from a tool result, for calls that match no request and, if you give them, against an approved list and a proposal.

The exit code is 5 with a FAIL finding, and 3 with a WARN or a log that does not show every call or was not all read.`,
		Example: `  canary audit session.jsonl
  canary audit --approved recipients.txt --proposal changes.csv logs/`,
		Args: cobra.MinimumNArgs(1),
	}
	format := choiceFlag(c, "format", "the output", "text", "json")
	c.Flags().StringVar(&o.approved, "approved", "",
		"a `file` of approved addresses, domains, URLs, ids and globs, one to a line")
	c.Flags().StringVar(&o.proposal, "proposal", "", "the approved changes: a CSV `file`, or one with a Markdown table")
	c.Flags().StringArrayVar(&o.captures, "capture", nil, "a server's `capture`, which helps to class its tools")
	c.Flags().BoolVar(&o.all, "all", false, "also list every other value that went from a result into a call, as INFO")
	c.RunE = func(c *cobra.Command, logs []string) error {
		r, err := a.audit(c.Context(), logs, o)
		if err != nil {
			return err
		}
		if *format == "json" {
			return jsonx.Write(a.stdout, r, true)
		}
		return report.AuditText(a.stdout, r.Findings, r.Calls, r.Conversations)
	}
	return c
}

func (a *app) audit(ctx context.Context, logs []string, o auditOptions) (r auditResult, err error) {
	s, err := a.loadSettings()
	if err != nil {
		return r, err
	}
	captures, capturesErr := toolset.ReadFiles(o.captures)
	approved, approvedErr := parseIfNamed(o.approved, audit.ParseApproved)
	proposal, proposalErr := parseIfNamed(o.proposal, audit.ParseProposal)
	if err := errors.Join(capturesErr, approvedErr, proposalErr); err != nil {
		return r, err
	}
	classifier := toolset.NewClassifier(captures, s.Tools)
	auditor := audit.Auditor{Classifier: classifier, Approved: approved, Proposal: proposal}
	for _, log := range logs {
		err := ingest.Read(ctx, log, ingest.Options{}, func(t evidence.Transcript) error {
			remarks, calls := auditor.Audit(t)
			r.Conversations++
			r.Calls += calls
			for _, remark := range remarks {
				a.exit = a.exit.Or(remark.Exit())
				if o.all || remark.Level != scan.Info {
					r.Findings = append(r.Findings, remark)
				}
			}
			return nil
		})
		if err != nil {
			return r, err
		}
	}
	if r.Conversations == 0 {
		return r, errors.New("the logs hold no conversation; `canary inspect` shows what is read from one")
	}
	return r, nil
}

// parseIfNamed gives nil for no path.
func parseIfNamed[T any](path string, parse func(name string, data []byte) (*T, error)) (*T, error) {
	if path == "" {
		return nil, nil
	}
	data, err := textio.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return parse(path, data)
}
