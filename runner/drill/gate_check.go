package drill

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/runner/settings"
	"github.com/canary/canary/runner/setup"
)

// ErrGatesChanged means that a drill tested neither the gates at its start nor those at its end.
var ErrGatesChanged = errors.New("the gates changed during the drill, so it counts for neither the old nor the new")

// A gateCheck fails once the gates are not those that the drill will be credited to.
type gateCheck func(context.Context) error

func (d *Driller) watchGates(agent setup.Agent, start evidence.Setup) gateCheck {
	// The twins read the proxy's gates from the settings' file, whenever the client starts them.
	savedAtStart, startErr := settings.Load(d.w.Dir, nil)
	return func(ctx context.Context) error {
		now, readErr := d.setup.Read(ctx, agent)
		saved, loadErr := settings.Load(d.w.Dir, nil)
		if err := cmp.Or(startErr, readErr, loadErr); err != nil {
			return err
		}
		sameRules := slices.Equal(start.Rules, now.Rules) && reflect.DeepEqual(savedAtStart.Servers, saved.Servers)
		// An agent's own code may be its gate.
		sameCode := agent.Named.Command.Digest == "" || slices.Equal(start.Agent, now.Agent)
		if !sameRules || !sameCode {
			return fmt.Errorf("%w; your change stays, so run `canary drill` again", ErrGatesChanged)
		}
		return nil
	}
}

// afterEachAnswer also catches a change that is taken back before the end. Every chat ends with an answer.
func (check gateCheck) afterEachAnswer(person Person) Person {
	return func(ctx context.Context, s Step) (string, error) {
		choice, err := person(ctx, s)
		if err != nil {
			return choice, err
		}
		return choice, check(ctx)
	}
}
