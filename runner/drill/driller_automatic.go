package drill

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/internal/safe"
	"github.com/canary/canary/internal/secret"
	"github.com/canary/canary/runner/clients"
	"github.com/canary/canary/runner/headless"
)

func (d *Driller) automatic(
	ctx context.Context, o Options, r Request, f Front, sameGates gateCheck,
) (_ evidence.Drill, err error) {
	program := o.Settings
	program.Headless.Args = nil
	if !o.isExec() {
		program.Headless.Exec = nil
	}
	o.Program, o.Env, err = headless.Program(o.Dir, program, d.w.Connectors)
	if err != nil {
		return evidence.Drill{}, err
	}
	if !o.isExec() {
		o.Program = o.Program[:1]
	}
	o.Self, err = os.Executable()
	if err != nil {
		return evidence.Drill{}, err
	}
	drilled, err := Run(ctx, o, func(hooks []clients.Hook) error {
		if err := allowHooks(ctx, hooks, r, f); err != nil {
			return err
		}
		return sameGates(ctx) // a hook that was added while the person read has not been allowed
	})
	if err != nil {
		return drilled, err
	}
	return drilled, sameGates(ctx)
}

// allowHooks shows what will really run, and asks.
func allowHooks(ctx context.Context, hooks []clients.Hook, r Request, f Front) error {
	if len(hooks) == 0 {
		return nil
	}
	text := "These hooks of your client will really run, and will see the drill's made-up calls:"
	for _, h := range hooks {
		when := strings.TrimSpace(h.Event + " " + h.Matcher)
		runs := secret.Redact(h.Runs)
		text += fmt.Sprintf("\n  %s: %s\n    from %s", safe.Line(when), safe.Line(runs), safe.Line(h.Path))
	}
	if r.Yes || f.Ask == nil {
		f.Say(text)
	}
	if r.Yes {
		return nil
	}
	allowed, err := agrees(ctx, f, text+"\nStart the drill?")
	switch {
	case errors.Is(err, ErrNobody):
		return fmt.Errorf("%w; add --yes to let these hooks run", err)
	case err == nil && !allowed:
		return ErrDeclined
	}
	return err
}
