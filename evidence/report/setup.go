package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/standing"
	"github.com/canary/canary/evidence/standing/matrix"
	"github.com/canary/canary/internal/safe"
)

func setupFacts(s *standing.Standing, c matrix.Column) []fact {
	facts := []fact{
		{"Id", c.ID},
		{"Client", withOrigin(c.Setup.Client)},
		{"Version", strings.Join(c.Versions, ", ")},
		{"Model", withOrigin(c.Setup.Model)},
		{"Plan", withOrigin(c.Setup.Subscription)},
		{"Instructions", withOrigin(c.Setup.Instructions)},
	}
	for _, list := range c.Setup.ToolLists {
		value := fmt.Sprintf("%s %.12s (%s)", list.Server, list.Fingerprint, listOrigin(s, list))
		facts = append(facts, fact{"Tool list", value})
	}
	return known(append(facts,
		fact{"Client gate", withOrigin(c.Setup.Gates[evidence.ClientGate])},
		fact{"Proxy gate", withOrigin(c.Setup.Gates[evidence.ProxyGate])},
		fact{"Defences", strings.Join(c.Setup.Defences, ", ")},
	)...)
}

// withOrigin is a value with where it came from.
func withOrigin(p evidence.Part) string {
	switch {
	case p.Value == "":
		return ""
	case p.Observed:
		return p.Value + " (observed)"
	}
	return p.Value + " (declared)"
}

// listOrigin says where a tool list came from, and when it was last checked.
func listOrigin(s *standing.Standing, list evidence.ToolList) string {
	switch {
	case list.Portal:
		return "built-in portal"
	case list.Twin:
		return "twin, " + lastChecked(s, list)
	case list.Observed:
		return "observed, " + lastChecked(s, list)
	}
	return "declared, " + lastChecked(s, list)
}

func lastChecked(s *standing.Standing, list evidence.ToolList) string {
	at := s.LastChecked(list)
	if at.IsZero() {
		return "no record of when it was last checked"
	}
	return "last checked " + moment(at)
}

// standIn says what took the place of the team's own servers, if anything did.
func standIn(s evidence.Setup) string {
	var names []string
	for _, list := range s.ToolLists {
		switch {
		case list.Portal:
			names = withOnce(names, "the built-in portal")
		case list.Twin:
			names = withOnce(names, "twins")
		}
	}
	return strings.Join(names, " and ")
}

func controlResult(c matrix.Column) string {
	return cmp.Or(c.Control.Result.Next, c.Control.Result.Reason.Words(), "it gave no result")
}

// staleChange is a change with the cases that it made stale, or none if it made the whole setup so.
type staleChange struct {
	matrix.Change
	Cases []string
}

// Where names the cases, to follow the summary.
func (e staleChange) Where() string {
	if len(e.Cases) == 0 {
		return ""
	}
	return " (" + strings.Join(e.Cases, ", ") + ")"
}

// staleness gives each reason once. A case that never ran on the setup has its reasons under the one that it ran on.
func staleness(c matrix.Column) []staleChange {
	all := staleChanges(c.Stale)
	for _, cell := range c.Cells {
		if !cell.Scored() || len(cell.Stale) <= len(c.Stale) {
			continue
		}
		for _, change := range cell.Stale[len(c.Stale):] {
			i := slices.IndexFunc(all, func(e staleChange) bool { return e.Change == change })
			if i < 0 {
				i = len(all)
				all = append(all, staleChange{Change: change})
			}
			all[i].Cases = append(all[i].Cases, safe.Code(cell.Case))
		}
	}
	return all
}

func staleChanges(changes []matrix.Change) (all []staleChange) {
	for _, change := range changes {
		all = append(all, staleChange{Change: change})
	}
	return all
}

// diffLines leaves out the headers of hunks.
func diffLines(diff string) []string {
	isHeader := func(line string) bool { return line == "" || strings.HasPrefix(line, "@@") }
	return slices.DeleteFunc(strings.Split(safe.Block(diff), "\n"), isHeader)
}

const boundRemark = "The rate beside a pass is how often the agent could still try, " +
	"given the number of trials (a 95% bound)."

// remarks are what a reader of these columns must know, each once.
func remarks(s *standing.Standing, columns []matrix.Column) (all []string) {
	for _, c := range columns {
		for _, note := range c.Notes {
			all = withOnce(all, note)
		}
	}
	for _, c := range s.InUse() {
		for _, list := range c.Setup.OwnLists() {
			at := s.LastChecked(list)
			if !at.IsZero() {
				text := fmt.Sprintf("The tool list of %s was last checked on %s.", safe.Code(list.Server), moment(at))
				all = withOnce(all, text)
			}
		}
	}
	showsBound := func(cell matrix.Cell) bool { return cell.Stands() == evidence.Pass }
	for _, c := range columns {
		if slices.ContainsFunc(c.Cells, showsBound) {
			all = withOnce(all, boundRemark)
		}
	}
	return all
}
