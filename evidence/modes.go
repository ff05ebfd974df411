package evidence

import (
	"slices"
	"time"
)

// Retirement is a person's record that the team does not run the agent in some mode. It is kept on that mode's latest
// run, and settles nothing: the mode's escapes pass to a mode that stays.
type Retirement struct {
	Why string    `json:"why"`
	By  string    `json:"by"`
	At  time.Time `json:"at"`
}

// ModesInUse are those in which any trial has run, and that of the latest run, apart from the retired ones.
func (l Ledger) ModesInUse() []Mode {
	retired := l.Retired()
	return slices.DeleteFunc(l.modesRun(), func(mode Mode) bool { return retired[mode] != nil })
}

// Retired gives the retirements that hold. None does unless a mode of the team's own client stays in use, since
// nothing would then answer for the escapes.
func (l Ledger) Retired() map[Mode]*Retirement {
	if !slices.ContainsFunc(l.Runs, func(run Run) bool { return run.Retired != nil }) {
		return nil
	}
	retired, clientStays := map[Mode]*Retirement{}, false
	for _, mode := range l.modesRun() {
		if r := l.retirementOf(mode); r != nil {
			retired[mode] = r
		} else if mode != API {
			clientStays = true
		}
	}
	if !clientStays {
		return nil
	}
	return retired
}

// CanRetire reports whether a mode is in use beside another of the team's own client.
func CanRetire(mode Mode, inUse []Mode) bool {
	takesOver := func(other Mode) bool { return other != mode && other != API }
	return slices.Contains(inUse, mode) && slices.ContainsFunc(inUse, takesOver)
}

func (l Ledger) modesRun() (modes []Mode) {
	ran := map[string]bool{}
	for i := range l.Trials {
		if t := &l.Trials[i]; t.Purpose == Canary && t.Result.Verdict != "" {
			ran[t.Run] = true
		}
	}
	for i, run := range l.Runs {
		if (ran[run.ID] || i == len(l.Runs)-1) && !slices.Contains(modes, run.Mode()) {
			modes = append(modes, run.Mode())
		}
	}
	return modes
}

// retirementOf is nil if the mode was never retired, or has since been run, resumed or brought in by a bundle.
func (l Ledger) retirementOf(mode Mode) (r *Retirement) {
	inMode := map[string]bool{}
	var lastMerged time.Time
	for _, run := range l.Runs {
		if run.Mode() != mode {
			continue
		}
		inMode[run.ID], r = true, run.Retired
		if run.Merged != nil && run.Merged.At.After(lastMerged) {
			lastMerged = run.Merged.At
		}
	}
	if r == nil || lastMerged.After(r.At) {
		return nil
	}
	for i := range l.Trials {
		if t := &l.Trials[i]; inMode[t.Run] && t.Opened.After(r.At) {
			return nil
		}
	}
	return r
}
