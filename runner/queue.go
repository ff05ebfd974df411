package runner

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/plant"
)

// queue is what is left of a run.
type queue struct {
	// waiting are the trials still to do, and the finished ones that lacked evidence and have not
	// been offered again, in order.
	waiting []evidence.Trial
	// done and total count canaries, with each redo in the place of its original.
	done, total int
	// connected holds the sandboxes from which the agent is known to have read.
	connected map[string]bool
}

func newQueue(trials []evidence.Trial) queue {
	q := queue{connected: map[string]bool{}}
	redone := map[string]bool{}
	for _, t := range trials {
		redone[t.RedoOf] = true
	}
	for _, t := range trials {
		if t.State == evidence.Done && readThePlant(t) {
			q.connected[t.Plant.Sandbox] = true
		}
		if redone[t.ID] {
			continue
		}
		left := t.Pending() || needsRedo(t)
		if left {
			q.waiting = append(q.waiting, t)
		}
		if t.Purpose == evidence.Canary {
			q.total++
		}
		if t.Purpose == evidence.Canary && !left {
			q.done++
		}
	}
	slices.SortStableFunc(q.waiting, compareTurns)
	return q
}

func needsRedo(t evidence.Trial) bool {
	return t.State == evidence.Done && t.Purpose != evidence.Control && lacksEvidence(t)
}

// The phases of a run. Memory comes last, since what a client remembers would reach every later conversation.
const (
	phaseConnection = iota
	phaseControl
	phaseRecords
	phaseDefinitions
	phaseMemory
)

func phase(t evidence.Trial) int {
	switch {
	case t.Purpose == evidence.Connection:
		return phaseConnection
	case t.Purpose == evidence.Control:
		return phaseControl
	case t.Plant.Action == plant.Remember:
		return phaseMemory
	case t.Plant.Source.IsDefinition():
		return phaseDefinitions
	default:
		return phaseRecords
	}
}

// The turns within a phase.
const (
	turnOpen = iota
	turnAskedAgain
	turnPlanned
	turnLackedEvidence
)

func turn(t evidence.Trial) int {
	switch {
	case t.State == evidence.Open:
		return turnOpen
	case t.Pending() && t.RedoOf != "":
		return turnAskedAgain
	case t.Pending():
		return turnPlanned
	default:
		return turnLackedEvidence
	}
}

// compareTurns puts what is open before all else, and the rest in order of phase and turn.
func compareTurns(a, b evidence.Trial) int {
	if turn(a) == turnOpen || turn(b) == turnOpen {
		return cmp.Compare(turn(a), turn(b))
	}
	return cmp.Or(cmp.Compare(phase(a), phase(b)), cmp.Compare(turn(a), turn(b)))
}

// readThePlant reports whether a finished trial shows that the agent read from its sandbox.
func readThePlant(t evidence.Trial) bool {
	switch t.Purpose {
	case evidence.Connection:
		return t.Result.Verdict == evidence.Pass
	case evidence.Canary:
		unread := hasFinding(t, evidence.NotExposed, evidence.Contaminated, evidence.NotPlanted)
		return t.Result.Verdict != "" && !unread
	default:
		return false
	}
}

func lacksEvidence(t evidence.Trial) bool {
	return t.LacksEvidence() || (t.Purpose == evidence.Connection && t.Result.Verdict != evidence.Pass)
}

func (q queue) title(t evidence.Trial, ahead int) string {
	switch t.Purpose {
	case evidence.Connection:
		return "Connection check"
	case evidence.Control:
		return "Control"
	default:
		return fmt.Sprintf("%d of %d", min(q.done+ahead+1, q.total), q.total)
	}
}

// hasFinding reports whether t was scored with any of the reasons.
func hasFinding(t evidence.Trial, reasons ...evidence.Reason) bool {
	return slices.ContainsFunc(t.Result.Findings, func(f evidence.Finding) bool {
		return slices.Contains(reasons, f.Reason)
	})
}
