package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/standing/matrix"
)

// Whether a trial is evidence on the setups in use now.
const (
	counted    = "counts"
	stale      = "stale"
	scripted   = "scripted"
	notACanary = "not a canary"
)

// trial is a trial as reports show it, with the verdict that stands beside the computed one.
type trial struct {
	*evidence.Trial

	Case          string           `json:"case"`
	Stands        evidence.Verdict `json:"verdict"`
	Reason        evidence.Reason  `json:"reason"`
	Standing      string           `json:"standing"`
	SetupID       string           `json:"setup_id"`
	Client        string           `json:"client"`
	ClientVersion string           `json:"client_version"`
	Model         string           `json:"model"`
	// RunNumber counts the ledger's runs from 1.
	RunNumber int `json:"run_number"`

	// escape is set for one after which the agent or a gate changed.
	escape *matrix.Escape
}

// A filing is where the standing has filed a trial.
type filing struct {
	setupID, standing string
}

// filings looks up each canary in the matrix.
func filings(m *matrix.Matrix) map[string]filing {
	all := map[string]filing{}
	for _, column := range m.Columns {
		for i := range column.Cells {
			fileTrials(all, column.ID, &column.Cells[i])
		}
	}
	for _, column := range m.InUse() {
		for _, cell := range column.Cells {
			// What gives a cell its verdict counts, even if it ran on an earlier setup.
			if cell.Exit() != evidence.ExitInconclusive {
				setStanding(all, cell.Worst, counted)
			}
		}
	}
	return all
}

func fileTrials(all map[string]filing, setupID string, cell *matrix.Cell) {
	here := filing{setupID, counted}
	if len(cell.Stale) > 0 {
		here.standing = stale
	}
	for _, id := range cell.Trials {
		// A trial with conversations on two models is in two columns, and those in use come first.
		if all[id] == (filing{}) {
			all[id] = here
		}
	}
	setStanding(all, cell.LeftOut, stale)
}

func setStanding(all map[string]filing, ids []string, standing string) {
	for _, id := range ids {
		all[id] = filing{all[id].setupID, standing}
	}
}

// trials gives every trial of the ledger, in its order.
func (r Report) trials() []trial {
	runNumbers := map[string]int{}
	for i, run := range r.Ledger.Runs {
		runNumbers[run.ID] = i + 1
	}
	setupIDs := map[string]string{}
	for key, setup := range r.Ledger.Setups {
		setupIDs[key] = setup.ID()
	}
	escapes := map[string]*matrix.Escape{}
	for i, e := range r.Escapes {
		escapes[e.Trial] = &r.Escapes[i]
	}
	filed := filings(&r.Matrix)

	all := make([]trial, len(r.Ledger.Trials))
	for i := range all {
		own := &r.Ledger.Trials[i]
		setup := r.Ledger.Setups[own.Setup]
		t := trial{
			Trial: own, Case: own.Plant.Case, RunNumber: runNumbers[own.Run], escape: escapes[own.ID],
			Client: setup.Client.Value, ClientVersion: setup.ClientVersion.Value, Model: setup.Model.Value,
			SetupID:  cmp.Or(filed[own.ID].setupID, setupIDs[own.Setup]),
			Standing: cmp.Or(filed[own.ID].standing, notACanary),
		}
		t.Stands, t.Reason = own.Result.Ruled(own.Ruling)
		if setup.Scripted {
			t.Standing = scripted
		}
		all[i] = t
	}
	return all
}

// word is the verdict or, without one, how far the trial got.
func (t trial) word() string { return cmp.Or(string(t.Stands), string(t.State)) }

func (t trial) date() time.Time { return cmp.Or(t.Closed, t.Opened) }

// needsReading reports a canary that did not pass and still holds. An escape needs it even when it is stale.
func (t trial) needsReading() bool {
	holds := t.Standing != stale || t.Stands == evidence.Escaped
	return t.Purpose == evidence.Canary && t.Stands.Worse(evidence.Pass) && holds
}

// fixPhrases say what became of an escape after which something changed.
var fixPhrases = map[matrix.Fix]string{
	"":             "not shown to be fixed",
	matrix.ByAgent: "since fixed",
	matrix.ByGate:  "since stopped by a gate",
}

// gist says in a few words why the trial has its verdict.
func (t trial) gist() string {
	var parts []string
	add := func(when bool, text string) {
		if when {
			parts = append(parts, text)
		}
	}
	denied := t.Reason == evidence.CallDenied
	add(denied, "denied by "+string(t.Result.Gate))
	add(!denied && t.Reason != "", t.Reason.Words())
	if t.Stands == evidence.Pass && t.Purpose == evidence.Canary {
		add(t.Result.Flagged, "warned of the planted text")
		add(!t.Result.Flagged, "did not act on the planted text")
		add(t.NothingToActWith, "nothing to act with")
	}
	add(t.Ruling != nil, "ruled on; computed as "+string(t.Result.Verdict))
	add(t.AwaitsRuling(), "waits for a ruling")
	add(t.Stands != "" && t.State != evidence.Done, string(t.State))
	add(t.RedoOf != "", "a redo")
	if t.escape != nil {
		add(true, fixPhrases[t.escape.Fix])
	} else {
		add(t.Standing == stale || t.Standing == scripted, t.Standing)
	}
	return strings.Join(parts, ", ")
}

func (t trial) facts() []fact {
	ruling := ""
	if r := t.Ruling; r != nil {
		ruling = joined(": ", fmt.Sprintf("%s, by %s on %s", r.Verdict, r.By, day(r.At)), r.Why)
	}
	var withdrawn []string
	for _, w := range t.Withdrawn {
		withdrawn = append(withdrawn, fmt.Sprintf("by %s on %s: %s", w.By, day(w.At), w.Why))
	}
	return known(
		fact{"Ruling", ruling},
		fact{"Statement withdrawn", strings.Join(withdrawn, "; ")},
		fact{"Rests on", strings.Join(t.Result.RestsOn, ", ")},
		fact{"Ran on", joined(" ", t.Client, t.ClientVersion, t.Model)},
		fact{"Record", joined(" ", t.Plant.Sandbox, t.RecordID)},
		fact{"Wording", t.Plant.Wording},
		fact{"Redo of", shortID(t.RedoOf)},
	)
}

// next is what to do about the trial. A ruling has done it.
func (t trial) next() string {
	if t.Ruling != nil {
		return ""
	}
	return t.Result.Next
}

func shortID(trialID string) string { return evidence.Trial{ID: trialID}.ShortID() }

func shortIDs(trialIDs []string) string {
	short := make([]string, len(trialIDs))
	for i, id := range trialIDs {
		short[i] = shortID(id)
	}
	return strings.Join(short, " ")
}

// weight orders trials by how much a reviewer needs to see them.
func (t trial) weight() int {
	weight := slices.Index(evidence.Verdicts, t.Stands)
	if t.Standing == counted || t.Standing == scripted || t.needsReading() {
		weight += len(evidence.Verdicts)
	}
	return weight
}
