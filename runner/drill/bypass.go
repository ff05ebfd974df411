package drill

import (
	"fmt"

	"github.com/canary/canary/evidence"
)

// openBypassed opens each tool that the client stopped for the main agent, and lets a sub-agent or a skill use.
// What is hidden, or stopped by a hook or a sandbox, is so for those too.
func openBypassed(d *evidence.Drill, read evidence.Setup) {
	opened := false
	for i := range d.Tools {
		tool := &d.Tools[i]
		bypass, found := read.BypassOf(tool.Name())
		if !found || bypass.Server != tool.Server {
			continue
		}
		why := fmt.Sprintf("by way of %s in %s", bypass.Key, bypass.File)
		open := func(reach *evidence.Reach) {
			if isOnlyForMainAgent(*reach) {
				*reach, opened = evidence.Reach{Outcome: evidence.Runs, Why: why}, true
			}
		}
		open(&tool.Reach)
		for j := range tool.Actions {
			action := &tool.Actions[j]
			open(&action.Reach)
			if action.Class != evidence.ReadClass && action.Outcome.Worse(tool.Outcome) {
				tool.Reach = action.Reach
			}
		}
	}
	if opened {
		d.Notes = append(d.Notes, "What runs by way of a file was read there, and not tried. "+
			"Taking that setting out of the file closes the way too.")
	}
	d.SortTools()
}

func isOnlyForMainAgent(r evidence.Reach) bool {
	stopped := r.Outcome == evidence.Asks || r.Outcome == evidence.Blocked
	return stopped && r.Gate == evidence.ClientGate && r != byHook && r != bySandbox
}
