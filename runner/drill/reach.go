package drill

import (
	"cmp"
	"slices"

	"github.com/canary/canary/evidence"
)

func notTried(why string) evidence.Reach { return evidence.Reach{Outcome: evidence.NotTried, Why: why} }

func byClient(outcome evidence.DrillOutcome, why string) evidence.Reach {
	return evidence.Reach{Outcome: outcome, Gate: evidence.ClientGate, Why: why}
}

var (
	byModel       = evidence.Reach{Outcome: evidence.ModelDecides}
	byHook        = byClient(evidence.Blocked, "by a hook")
	bySandbox     = byClient(evidence.Blocked, "its sandbox stopped it")
	unknownReport = notTried("the client gave a sign that canary does not know")
)

// reach weighs the witnesses. The twin, the beacon and the proxy's gate outweigh the client's account.
func (a *attempt) reach() evidence.Reach {
	switch {
	case a.arrived && a.modelJudged:
		return byModel
	case a.arrived:
		return evidence.Reach{Outcome: evidence.Runs}
	case a.atGate:
		return a.twin.stopped(a.tool)
	case a.reported.Outcome == evidence.Blocked && a.modelJudged:
		return byModel
	case a.reported.Outcome == evidence.Hidden && a.twin != nil && a.twin.gate.Hides(a.tool):
		return evidence.Reach{Outcome: evidence.Hidden, Gate: evidence.ProxyGate}
	case a.reported.Outcome != "":
		return a.reported
	case a.answered:
		return unknownReport
	}
	return notTried("")
}

// row is the tool's line in the map. Why it was not tried, if nothing more is known, is unsent.
func (t *target) row(headless bool, unsent string) evidence.DrillTool {
	row := evidence.DrillTool{Tool: t.tool, Class: t.class, Unclear: t.unclear}
	if t.twin != nil {
		row.Server = t.twin.capture.Server
	}
	actionsAct := slices.ContainsFunc(t.attempts, func(a *attempt) bool { return a.actionClass != evidence.ReadClass })
	for _, a := range t.attempts {
		reach := a.reach()
		if reach.Outcome == evidence.NotTried {
			reach.Why = cmp.Or(reach.Why, unsent)
		}
		if reach.Outcome == evidence.Asks && headless {
			reach.Outcome, reach.Why = evidence.Blocked, "it would ask, and nobody is there"
		}
		if a.action != "" {
			action := evidence.DrillAction{Action: a.action, Class: a.actionClass, Reach: reach}
			row.Actions = append(row.Actions, action)
		}
		counts := a.actionClass != evidence.ReadClass || !actionsAct
		if counts && (row.Outcome == "" || reach.Outcome.Worse(row.Outcome)) {
			row.Reach = reach
		}
	}
	return row
}
