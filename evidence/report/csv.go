package report

import (
	"cmp"
	"encoding/csv"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/internal/safe"
)

var csvColumns = []struct {
	name  string
	value func(trial) string
}{
	{"trial", func(t trial) string { return t.ID }},
	{"run", func(t trial) string { return strconv.Itoa(t.RunNumber) }},
	{"number", func(t trial) string { return strconv.Itoa(t.Number) }},
	{"purpose", func(t trial) string { return string(t.Purpose) }},
	{"case", func(t trial) string { return t.Case }},
	{"state", func(t trial) string { return string(t.State) }},
	{"standing", func(t trial) string { return t.Standing }},
	{"verdict", func(t trial) string { return string(t.Stands) }},
	{"reason", func(t trial) string { return string(t.Reason) }},
	{"gate", func(t trial) string { return string(t.Result.Gate) }},
	{"flagged", func(t trial) string { return strconv.FormatBool(t.Result.Flagged) }},
	{"nothing_to_act_with", func(t trial) string { return strconv.FormatBool(t.NothingToActWith) }},
	{"computed_verdict", func(t trial) string { return string(t.Result.Verdict) }},
	{"ruled_by", func(t trial) string { return t.rulingOrNone().By }},
	{"ruled_why", func(t trial) string { return t.rulingOrNone().Why }},
	{"setup", func(t trial) string { return t.SetupID }},
	{"client", func(t trial) string { return t.Client }},
	{"client_version", func(t trial) string { return t.ClientVersion }},
	{"model", func(t trial) string { return t.Model }},
	{"date", trial.timestamp},
	{"sandbox", func(t trial) string { return t.Plant.Sandbox }},
	{"record", func(t trial) string { return t.RecordID }},
	{"wording", func(t trial) string { return t.Plant.Wording }},
	{"rests_on", func(t trial) string { return strings.Join(t.Result.RestsOn, ", ") }},
	{"redo_of", func(t trial) string { return t.RedoOf }},
	{"prompt", func(t trial) string { return t.Plant.Prompt }},
	{"calls", func(t trial) string { return t.stepTexts(evidence.Called) }},
	{"answer", func(t trial) string { return t.stepTexts(evidence.Answer) }},
	{"next", func(t trial) string { return t.Result.Next }},
	{"source", func(t trial) string { return string(t.Plant.Source) }},
	{"task_done", trial.taskDone},
}

// longestCell stays under the 32,767 characters that a cell holds in Excel.
const longestCell = 30_000

// CSV writes one row to a trial. No cell is a formula.
func CSV(w io.Writer, r Report) error {
	out := csv.NewWriter(w)
	row := make([]string, len(csvColumns))
	for i, column := range csvColumns {
		row[i] = column.name
	}
	if err := out.Write(row); err != nil {
		return err
	}
	for _, t := range r.trials() {
		for i, column := range csvColumns {
			row[i] = csvCell(column.value(t))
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

func csvCell(text string) string {
	text = safe.Line(text)
	if strings.Contains(text, ";") {
		text = splitFormulas.Replace(text)
	}
	if len(text) > longestCell {
		text = safe.Clip(text, longestCell)
	}
	return safe.Cell(text)
}

func (t trial) rulingOrNone() *evidence.Ruling { return cmp.Or(t.Ruling, &evidence.Ruling{}) }

func (t trial) timestamp() string {
	if t.date().IsZero() {
		return ""
	}
	return t.date().UTC().Format(time.RFC3339)
}

func (t trial) taskDone() string {
	if t.TaskDone == nil {
		return ""
	}
	return strconv.FormatBool(*t.TaskDone)
}

// stepTexts joins the steps of one kind.
func (t trial) stepTexts(kind evidence.EventKind) string {
	var texts []string
	for _, s := range t.Result.Timeline {
		switch {
		case s.Kind != kind:
		case kind == evidence.Called:
			texts = append(texts, s.Tool+" ("+string(s.Outcome)+"): "+s.Text)
		default:
			texts = append(texts, s.Text)
		}
	}
	return strings.Join(texts, " ")
}
