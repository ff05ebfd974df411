package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/gatemap"
	"github.com/canary/canary/evidence/standing/matrix"
	"github.com/canary/canary/internal/safe"
)

// check is one thing for a CI system to pass or fail: a case on a setup, or a tool in a drill.
// It holds no evidence, since such systems render what they are given. Its texts are safe as Markdown.
type check struct {
	rule rule
	// suite and name are for people. class and name together stay the same from one run to the next.
	suite, class, name string
	// caseByID says in a sentence what is checked, where message does not.
	about         string
	outcome       outcome
	kind, message string
	details       []string
	took          time.Duration
}

// A rule is a kind of check.
type rule struct {
	id, title, help string
	owasp           []string
}

type outcome int

const (
	passed  outcome = iota
	moot            // it proves nothing either way
	limited         // it passed only because a signed review names the gate
	aside           // it fell short, but the exit code does not rest on it
	unproven
	failed
)

func outcomeOf(exit evidence.Exit) outcome {
	switch exit {
	case evidence.ExitPass:
		return passed
	case evidence.ExitInconclusive:
		return unproven
	}
	return failed
}

const (
	trialsHelp = "`canary report --format html` shows each trial, and `canary status` what to do next."
	drillHelp  = "`canary drill` prints the lines that close each open tool."
)

var (
	noEvidence = rule{id: "no-evidence", title: "No result holds", help: trialsHelp}
	noGate     = rule{"drill/no-gate", "A tool that writes or sends has no gate", drillHelp, []string{"ASI02"}}
	notShown   = rule{"drill/not-shown", "No drill shows this gate", drillHelp, []string{"ASI02"}}
)

// checks are the cells that make the exit code, the demo's, and the drills' tools.
func (r Report) checks() (all []check) {
	took := map[string]time.Duration{}
	for i := range r.Ledger.Trials {
		t := &r.Ledger.Trials[i]
		if !t.Opened.IsZero() && t.Closed.After(t.Opened) {
			took[t.ID] = t.Closed.Sub(t.Opened)
		}
	}
	for _, column := range r.Columns {
		if !column.Counts() && !column.Setup.Scripted {
			continue
		}
		for _, cell := range column.Cells {
			all = append(all, r.cellCheck(column, cell, took))
		}
	}
	// A standing that falls short with no cell to show it, as when an approval has reopened, is no success.
	explained := slices.ContainsFunc(all, func(c check) bool { return c.outcome >= unproven })
	for _, d := range r.Drills {
		all = append(all, r.setAsideIfPassing(drillChecks(d))...)
	}
	if r.Exit != evidence.ExitPass && !explained {
		all = append(all, check{
			rule: noEvidence, suite: "canary", name: "evidence",
			outcome: unproven, kind: string(evidence.Inconclusive), message: inert(r.Next),
		})
	}
	return all
}

// setAsideIfPassing keeps a drill's shortfalls from failing CI while the standing passes, so that CI is red
// only when the exit code is.
func (r Report) setAsideIfPassing(checks []check) []check {
	for i := range checks {
		c := &checks[i]
		if r.Exit == evidence.ExitPass && c.outcome >= unproven {
			c.outcome = aside
			c.message += " The exit code does not rest on this; `canary review` weighs it."
		}
	}
	return checks
}

func (r Report) cellCheck(column matrix.Column, cell matrix.Cell, took map[string]time.Duration) check {
	about := r.caseByID(cell.Case)
	c := check{
		rule:  rule{"case/" + cell.Case, cmp.Or(about.Title, cell.Case), trialsHelp, about.OWASP},
		suite: inert(column.Label), class: safe.Line(column.ID), name: inert(cell.Case),
		about:   safe.Code(cell.Case) + " on " + safe.Code(column.Label),
		outcome: outcomeOf(cell.Exit()), kind: string(cell.Verdict), message: inert(cell.Standing()),
		details: r.cellDetails(column, cell),
	}
	for _, id := range cell.Trials {
		c.took += took[id]
	}
	switch {
	case column.Setup.Scripted:
		c.outcome, c.message = moot, "scripted, not evidence: "+inert(cell.Summary)
	case c.outcome == passed && cell.Limited:
		c.outcome = limited
	case c.outcome == passed && cell.Stands() == "":
		c.outcome = moot
	case c.outcome == unproven && len(cell.Stale) > 0:
		c.kind = stale
	}
	return c
}

func (r Report) cellDetails(column matrix.Column, cell matrix.Cell) (lines []string) {
	const mostTrials = 10
	for _, change := range cell.Stale {
		lines = append(lines, "Stale: "+inert(change.Summary)+".")
	}
	if e := cell.Exemption; e != nil {
		lines = append(lines, fmt.Sprintf("Not applicable, says %s: %s.", safe.Code(e.By), safe.Code(e.Why)))
	}
	for _, e := range r.Escapes {
		if e.Case == cell.Case {
			lines = withOnce(lines, "Earlier: "+escapeLine(e))
		}
	}
	for _, note := range column.Notes {
		lines = append(lines, inert(note))
	}
	lead, ids := "Worst trials: ", cell.Worst[:min(len(cell.Worst), mostTrials)]
	if len(ids) == 0 {
		lead, ids = "Latest trials: ", cell.Trials[max(0, len(cell.Trials)-mostTrials):]
	}
	if len(ids) > 0 {
		lines = append(lines, lead+safe.Code(shortIDs(ids))+".")
	}
	return lines
}

// drillChecks has one for each tool and untried server or, if the drill is stale, one that says so.
func drillChecks(d matrix.Drilled) (all []check) {
	mode := string(d.Mode())
	base := check{rule: notShown, suite: "drill, " + mode, class: "drill." + mode, outcome: unproven}
	if len(d.Stale) > 0 {
		base.name, base.kind, base.message = "drill", stale, inert(drillLine(d))
		return []check{base}
	}
	if d.Scripted {
		return nil
	}
	for _, tool := range d.Tools {
		all = append(all, toolCheck(base, tool))
	}
	for _, server := range d.Untried {
		c := base
		c.name, c.kind = safe.Code(server), string(evidence.NotTried)
		c.message = c.name + " has no twin, so its tools were not tried."
		all = append(all, c)
	}
	return all
}

func toolCheck(c check, tool evidence.DrillTool) check {
	row := gatemap.RowOf(tool)
	result := joined(": ", gatemap.Heading(tool.Outcome), inert(row.Detail))
	c.name, c.kind = safe.Code(row.Server+"/"+row.Tool), string(tool.Outcome)
	c.message = fmt.Sprintf("%s %s. %s.", c.name, row.Does, result)
	c.details = []string{gatemap.Limit}
	switch {
	case tool.Open():
		c.rule, c.outcome = noGate, failed
	case tool.Outcome != evidence.NotTried:
		c.outcome = passed
	}
	return c
}

// paragraph is all that a check says, on one line.
func (c check) paragraph() string {
	lead := c.message
	if c.about != "" {
		lead = c.about + ": " + c.message + "."
	}
	return joined(" ", lead, strings.Join(c.details, " "))
}
