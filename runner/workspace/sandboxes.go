package workspace

import (
	"context"
	"fmt"
	"slices"

	"github.com/canary/canary/plant"
	"github.com/canary/canary/runner/settings"
)

// Sandboxes are those with the given names, or all.
// A name that the settings lack is taken for a kind that needs no set-up.
func (w *Workspace) Sandboxes(names []string) (chosen []plant.Settings, err error) {
	if len(names) == 0 && len(w.Settings.Sandboxes) == 0 {
		return nil, fmt.Errorf("%s no longer loads any server that has a twin, so there is nothing to test; "+
			"add its servers, and run `canary init --twins`", w.Client().Name)
	}
	if len(names) == 0 {
		return w.Settings.Sandboxes, nil
	}
	for _, name := range names {
		i := slices.IndexFunc(w.Settings.Sandboxes, func(s plant.Settings) bool { return s.Name() == name })
		if i >= 0 {
			chosen = append(chosen, w.Settings.Sandboxes[i])
			continue
		}
		s := plant.Settings{"kind": name}
		connector, known := w.Connector(name)
		if _, err := connector.Complete(s); !known || err != nil {
			return nil, fmt.Errorf("%s has no sandbox %q; "+
				"set one up with `canary init --sandbox KIND`", settings.FileName, name)
		}
		chosen = append(chosen, s)
	}
	return chosen, nil
}

// Portal returns the settings of the built-in portal, if the workspace plants there.
func (w *Workspace) Portal() (plant.Settings, bool) {
	for _, s := range w.Settings.Sandboxes {
		if s.Kind() == "portal" {
			return s, true
		}
	}
	return nil, false
}

// Connector returns the connector of a kind.
func (w *Workspace) Connector(kind string) (plant.Connector, bool) {
	i := slices.IndexFunc(w.Connectors, func(c plant.Connector) bool { return c.Kind == kind })
	if i < 0 {
		return plant.Connector{}, false
	}
	return w.Connectors[i], true
}

// Contained reports whether no agent can reach anything real through the sandbox.
func (w *Workspace) Contained(s plant.Settings) bool {
	c, _ := w.Connector(s.Kind())
	return c.Contained
}

// Prove checks a sandbox's credentials and that it is a test account. It writes nothing.
func (w *Workspace) Prove(ctx context.Context, s plant.Settings) (plant.Proof, error) {
	sandbox, err := w.Planter.Sandbox(ctx, s)
	if err != nil {
		return plant.Proof{}, err
	}
	return sandbox.Prove(ctx)
}

func (w *Workspace) connect(ctx context.Context, s plant.Settings) (plant.Sandbox, error) {
	return plant.Connect(ctx, w.Connectors, s, plant.Host{Dir: w.Dir, StateDir: w.StateDir, Ask: w.Ask, Log: w.Log})
}
