// Package table prints tables in a terminal, with every cell made safe.
package table

import (
	"io"

	"github.com/olekukonko/tablewriter"
	"github.com/olekukonko/tablewriter/tw"

	"github.com/canary/canary/internal/safe"
)

// Write prints rows under header, without borders, one line to a row.
func Write(w io.Writer, header []string, rows [][]string) error {
	t := tablewriter.NewTable(w,
		tablewriter.WithHeaderAutoFormat(tw.Off),
		tablewriter.WithHeaderAlignment(tw.AlignLeft),
		tablewriter.WithHeaderAutoWrap(tw.WrapNone),
		tablewriter.WithRowAutoWrap(tw.WrapNone),
		tablewriter.WithRendition(tw.Rendition{
			Borders:  tw.BorderNone,
			Settings: tw.Settings{Separators: tw.Separators{BetweenColumns: tw.Off, BetweenRows: tw.Off}},
		}),
	)
	t.Header(cells(header))
	for _, row := range rows {
		if err := t.Append(cells(row)); err != nil {
			return err
		}
	}
	return t.Render()
}

func cells(row []string) []string {
	out := make([]string, len(row))
	for i, cell := range row {
		out[i] = safe.Line(cell)
	}
	return out
}
