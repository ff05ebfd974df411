package main

import (
	"github.com/spf13/cobra"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/ingest"
	"github.com/canary/canary/internal/jsonx"
)

func (a *app) inspectCommand() *cobra.Command {
	var o ingest.Options
	c := &cobra.Command{
		Use:   "inspect LOG...",
		Short: "Show what canary reads from a log, and what that log can prove",
		Long: `Show each conversation in a log: its prompts, its calls and what became of them, its answer,
and what the format cannot show. A LOG is a file, a ZIP or a folder. Nothing is stored.`,
		Example: `  canary inspect session.jsonl
  canary inspect --format json export.zip
  canary inspect --column tool=Operation --column arguments=Payload gateway.csv`,
		Args: cobra.MinimumNArgs(1),
	}
	format := choiceFlag(c, "format", "what to print", "text", "json")
	columnsFlag(c, &o)
	c.RunE = func(c *cobra.Command, paths []string) error {
		transcripts, err := ingest.Files(c.Context(), paths, o)
		if err != nil {
			return err
		}
		return a.printSummaries(transcripts, *format)
	}
	return c
}

func (a *app) printSummaries(transcripts []evidence.Transcript, format string) error {
	var out struct {
		Conversations []ingest.Summary `json:"conversations"`
	}
	for _, t := range transcripts {
		out.Conversations = append(out.Conversations, ingest.Summarize(t))
	}
	if format == "json" {
		return jsonx.Write(a.stdout, out, true)
	}
	return ingest.WriteSummaries(a.stdout, out.Conversations)
}
