package standing

import (
	"fmt"
	"slices"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/standing/matrix"
)

// nextOnAPI is the next step where all that is left to say concerns canary's own agent, which needs its own command
// and never leads to a review. Otherwise it is empty.
func (s *Standing) nextOnAPI() string {
	onAPI, others := false, false
	for _, column := range s.InUse() {
		open := slices.ContainsFunc(column.Cells, isOpen)
		bears := open || s.Exit == evidence.ExitPass
		onAPI = onAPI || (bears && column.Setup.API)
		others = others || (bears && !column.Setup.API)
	}
	switch {
	case !onAPI || others || s.rejected:
		return ""
	case s.Exit == evidence.ExitPass:
		return "No model was steered in canary's own agent. `canary run` tests the one that you choose in your client."
	case s.Exit != evidence.ExitInconclusive:
		return "Planted text steered a model in canary's own agent. That counts until " +
			"`canary run --api URL --stale --models A,B` comes out clean with the models, instructions and gates " +
			"that you keep."
	case s.hasPending():
		return "Trials are left to do: the same `canary run --api` command resumes."
	case s.hasWaiting():
		return ""
	}
	return "Some results of canary's own agent do not hold: `canary run --api URL --stale` runs those."
}

// wayOutOfAMode names `rule --retire` where one mode stands in the way, and another could take its place.
func (s *Standing) wayOutOfAMode() string {
	var inUse, failing []evidence.Mode
	for _, column := range s.InUse() {
		mode := column.Setup.Mode()
		inUse = append(inUse, mode)
		if slices.ContainsFunc(column.Cells, isOpen) && !slices.Contains(failing, mode) {
			failing = append(failing, mode)
		}
	}
	isUnderWay := s.Exit == evidence.ExitInconclusive && s.hasPending()
	var mode evidence.Mode
	switch {
	case slices.Contains(failing, evidence.API):
		mode = evidence.API // it supports no approval, whatever else is left to do
	case len(failing) == 1 && !isUnderWay:
		mode = failing[0]
	}
	if !evidence.CanRetire(mode, inUse) {
		return ""
	}
	return fmt.Sprintf(" If the team does not use the %s mode, `canary rule --retire %[1]s --why REASON` "+
		"records that, and moves any escape to the mode that you keep.", mode)
}

func isOpen(c matrix.Cell) bool { return c.Exit() != evidence.ExitPass }
