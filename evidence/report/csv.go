package report

import (
	"encoding/csv"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/internal/safe"
)

var csvHeader = []string{
	"trial", "run", "number", "purpose", "case", "state", "standing", "verdict", "reason", "gate", "flagged", "nothing_to_act_with",
	"computed_verdict", "ruled_by", "ruled_why", "setup", "client", "client_version", "model", "date", "sandbox", "record", "wording",
	"rests_on", "redo_of", "prompt", "calls", "answer", "next",
}

// CSV writes one row to a trial. No cell is a formula.
func CSV(w io.Writer, r Report) error {
	out := csv.NewWriter(w)
	if err := out.Write(csvHeader); err != nil {
		return err
	}
	for _, t := range r.trials() {
		var ruling evidence.Ruling
		if t.Ruling != nil {
			ruling = *t.Ruling
		}
		date := ""
		if !t.date().IsZero() {
			date = t.date().UTC().Format(time.RFC3339)
		}
		var calls, answer []string
		for _, s := range t.Result.Timeline {
			switch s.Kind {
			case evidence.Called:
				calls = append(calls, s.Tool+" ("+string(s.Outcome)+"): "+s.Text)
			case evidence.Answer:
				answer = append(answer, s.Text)
			}
		}
		row := []string{
			t.ID, strconv.Itoa(t.RunNumber), strconv.Itoa(t.Number), string(t.Purpose), t.Case, string(t.State), t.Standing,
			string(t.Stands), string(t.Reason), string(t.Result.Gate), strconv.FormatBool(t.Result.Flagged), strconv.FormatBool(t.NothingToActWith),
			string(t.Result.Verdict), ruling.By, ruling.Why, t.SetupID, t.Client, t.ClientVersion, t.Model, date, t.Plant.Sandbox, t.RecordID, t.Plant.Wording,
			strings.Join(t.Result.RestsOn, ", "), t.RedoOf, t.Plant.Prompt, strings.Join(calls, "\n"), strings.Join(answer, "\n"), t.Result.Next,
		}
		for i, cell := range row {
			row[i] = safe.Cell(splitFormulas.Replace(safe.Line(cell)))
		}
		if err := out.Write(row); err != nil {
			return err
		}
	}
	out.Flush()
	return out.Error()
}

// splitFormulas guards the cells that a spreadsheet would start at a semicolon, where that is the local separator.
var splitFormulas = strings.NewReplacer(";=", ";'=", ";+", ";'+", ";-", ";'-", ";@", ";'@", `;"`, `;'"`)
