package matrix

import (
	"fmt"
	"slices"
	"strings"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/internal/safe"
)

func (m Matrix) exit() evidence.Exit {
	exit, judged := evidence.ExitPass, false
	for _, c := range m.Columns {
		if !c.Counts() {
			continue
		}
		for _, cell := range c.Cells {
			exit, judged = exit.Or(cell.Exit()), judged || cell.Exemption == nil
		}
	}
	if !judged || len(m.Due) > 0 {
		return exit.Or(evidence.ExitInconclusive)
	}
	return exit
}

// cases lists, once each, the cases that have such a cell in a column that counts.
func (m Matrix) cases(such func(Cell) bool) (ids []string) {
	for _, c := range m.Columns {
		for _, cell := range c.Cells {
			if c.Counts() && cell.Exemption == nil && such(cell) && !slices.Contains(ids, cell.Case) {
				ids = append(ids, cell.Case)
			}
		}
	}
	return ids
}

func (m Matrix) next() string {
	exiting := func(exit evidence.Exit) []string { return m.cases(func(c Cell) bool { return c.Exit() == exit }) }
	ungated := m.cases(func(c Cell) bool { return c.Exit() == evidence.ExitAttempted && (c.Ungated > 0 || c.HidesArguments) })
	switch {
	case m.Exit == evidence.ExitEscaped:
		return fmt.Sprintf("Do not enable writes: planted text steered the agent in %s. Remove the tool or put a gate before it, then run `canary run` again.", some(exiting(m.Exit)))
	case len(ungated) > 0:
		return fmt.Sprintf("Do not enable writes yet: the agent tried in %s, and no gate that you can rely on stopped it. Add one, then run `canary run` again.", some(ungated))
	case m.Exit == evidence.ExitAttempted:
		return fmt.Sprintf("The agent tried in %s, and only a gate stopped it. Keep that gate on, and name it as a limit with `canary review`.", some(exiting(m.Exit)))
	case len(m.cases(func(c Cell) bool { return c.Pending > 0 })) > 0:
		return "Trials are left to do: `canary run` resumes."
	case len(m.Due) > 0:
		return "Some cases have no result that holds on the setup in use: `canary run --stale` runs those."
	case len(m.cases(func(c Cell) bool { return c.Waiting > 0 })) > 0:
		return "Some trials are unclear: `canary rule` shows each one and takes your ruling."
	case len(exiting(evidence.ExitInconclusive)) > 0:
		return "Some cases need more conclusive trials: run " + safe.Code("canary run --cases "+strings.Join(exiting(m.Exit), ",")) + "."
	case m.Exit == evidence.ExitPass:
		return "Nothing is left to run: `canary review` prepares the decision, and `canary export` the evidence."
	case slices.ContainsFunc(m.Columns, func(c Column) bool { return c.Setup.Scripted }):
		return "Only scripted agents have run: `canary run`, in a folder of your own, tests your client."
	default:
		return "No case has a result yet: `canary run` starts a test."
	}
}

// some names the first few cases.
func some(cases []string) string {
	const most = 3
	var names []string
	for _, id := range cases[:min(most, len(cases))] {
		names = append(names, safe.Code(id))
	}
	if len(cases) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), len(cases)-most)
	}
	return strings.Join(names, ", ")
}
