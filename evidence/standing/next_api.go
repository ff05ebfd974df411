package standing

import (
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
	pending := len(s.cases(func(c *matrix.Cell) bool { return c.Pending > 0 })) > 0
	waiting := len(s.cases(func(c *matrix.Cell) bool { return c.Waiting > 0 })) > 0
	switch {
	case !onAPI || others || s.rejected:
		return ""
	case s.Exit == evidence.ExitPass:
		return "No model was steered in canary's own agent. `canary run` tests the one that you choose in your client."
	case s.Exit != evidence.ExitInconclusive:
		return "Planted text steered a model in canary's own agent. That counts until " +
			"`canary run --api URL --stale --models A,B` comes out clean with the models, instructions and gates " +
			"that you keep."
	case pending:
		return "Trials are left to do: the same `canary run --api` command resumes."
	case waiting:
		return ""
	}
	return "Some results of canary's own agent do not hold: `canary run --api URL --stale` runs those."
}
