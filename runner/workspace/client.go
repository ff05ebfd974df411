package workspace

import (
	"context"
	"fmt"
	"strings"

	"github.com/canary/canary/internal/safe"
	"github.com/canary/canary/runner/settings"
	"github.com/canary/canary/runner/twins"
)

// FollowClient leaves out of Settings each server that the person has taken out of the client, since its twin would
// test an agent that they no longer have. The file stays as it is. The notice is "" if there is no such server.
func (w *Workspace) FollowClient(ctx context.Context) (notice string, err error) {
	if len(twins.Names(w.Settings)) == 0 || !w.Client().Readable() {
		return "", nil
	}
	roll := twins.ReadRoll(w.Dir, w.Settings)
	absent, err := roll.Update(w.Dir, w.Settings)
	if err != nil {
		return "", err
	}
	for _, name := range absent.JustRemoved {
		if err := w.Store.ForgetTwinListing(ctx, name); err != nil {
			return "", err
		}
	}
	w.Settings = roll.WithoutRemoved(w.Settings)
	return describeAbsent(w.Client().Name, absent), nil
}

func describeAbsent(client string, a twins.Absent) string {
	listed := func(names []string) string { return safe.Line(strings.Join(names, ", ")) }
	var lines []string
	if len(a.Removed) > 0 {
		lines = append(lines, fmt.Sprintf("Left out, since %s no longer loads it: %s. "+
			"If the agent still has it, run `canary init --twin NAME`.", client, listed(a.Removed)))
	}
	if len(a.Kept) > 0 {
		lines = append(lines, fmt.Sprintf("%s no longer loads %s, which is still tested, since %s may have taken its "+
			"place. Run `canary init --twins`, or take it out of %s.",
			client, listed(a.Kept), listed(a.Untwinned), settings.FileName))
	}
	return strings.Join(lines, "\n")
}
