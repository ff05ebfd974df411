package attend

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/store"
	"github.com/canary/canary/internal/secret"
	"github.com/canary/canary/plant"
	"github.com/canary/canary/runner/setup"
)

// Exempt records that a case does not apply to the client, such as the memory case where there is no memory.
func (a *Attendant) Exempt(ctx context.Context, caseID, why string) error {
	cases, err := a.w.Cases()
	why, client := strings.TrimSpace(why), a.w.Client().ID
	switch {
	case err != nil:
		return err
	case why == "":
		return errors.New("say why the case does not apply")
	case !slices.ContainsFunc(cases, func(c plant.Case) bool { return c.ID == caseID }):
		return fmt.Errorf("there is no case %q; `canary cases` lists them", caseID)
	case client == "":
		return errors.New("say which client it does not apply to, with --client")
	}
	return a.w.Store.Exempt(ctx, evidence.Exemption{
		Case: caseID, Client: client, Why: secret.Redact(why), By: a.w.Tester(), At: time.Now().UTC(),
	})
}

func (a *Attendant) isExempt(ctx context.Context, t evidence.Trial) (bool, error) {
	exemptions, err := a.w.Store.Exemptions(ctx)
	covers := func(e evidence.Exemption) bool { return e.Case == t.Plant.Case && e.Client == a.w.Client().ID }
	return t.Purpose == evidence.Canary && slices.ContainsFunc(exemptions, covers), err
}

// Retire records that the team does not run the agent in a mode. Its escapes then count against a mode that stays.
func (a *Attendant) Retire(ctx context.Context, mode evidence.Mode, why string) error {
	l, err := a.runner.Ledger(ctx, store.Summary)
	if err != nil {
		return err
	}
	switch inUse := l.ModesInUse(); {
	case !slices.Contains(evidence.Modes, mode):
		return fmt.Errorf("%q is no mode; choose interactive, headless or api", mode)
	case !slices.Contains(inUse, mode):
		return fmt.Errorf("the %s mode is not in use here; `canary status` shows what is", mode)
	case !evidence.CanRetire(mode, inUse):
		return fmt.Errorf("nothing could take the place of the %s mode; first run your client "+
			"in the mode that you keep, with `canary run` or `canary run --headless`", mode)
	}
	why = secret.Redact(strings.TrimSpace(why))
	retirement := evidence.Retirement{Why: why, By: a.w.Tester(), At: time.Now().UTC()}
	last := setup.LastRun(l.Runs, mode)
	return a.w.Store.ChangeRun(ctx, last.ID, func(run *evidence.Run) { run.Retired = &retirement })
}
