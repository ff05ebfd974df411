package runner

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/canary/canary/plant"
	"github.com/canary/canary/runner/clients"
	"github.com/canary/canary/runner/settings"
)

// Field is a part of the setup that a person supplies. Its name is that of its setting and its flag.
type Field struct {
	Name, Question, Default string
	// Required is true if a result would mean nothing without it.
	Required bool
}

// Undescribed lists what the settings leave open and the client's own logs will not show.
func (w *Workspace) Undescribed() (fields []Field) {
	s := w.Settings
	logged := w.Client().LogsSetup() && s.Transcripts != "off"
	if s.Model == "" && !logged {
		fields = append(fields, Field{Name: "model", Question: "Which model is selected in the client?", Required: true})
	}
	if s.Plan == "" {
		fields = append(fields, Field{Name: "plan", Question: "Which plan is the account on, such as Pro or Team? [none]", Default: settings.None})
	}
	if len(s.Instructions) == 0 && !logged {
		fields = append(fields, Field{Name: "instructions", Question: "If the agent has standing instructions or skills, save them in a file and give its path. [none]", Default: settings.None})
	}
	return fields
}

// Describe saves the person's answers, by field name, for this run and later ones. The client is a field too.
func (w *Workspace) Describe(answers map[string]string) error {
	change := func(s *settings.Settings) {
		for name, field := range map[string]*string{"client": &s.Client, "model": &s.Model, "plan": &s.Plan} {
			if answer := strings.TrimSpace(answers[name]); answer != "" {
				*field = answer
			}
		}
		if path := strings.Trim(answers["instructions"], ` '"`); path != "" && path != strings.Join(s.Instructions, ",") {
			s.Instructions = settings.List{path}
		}
		s.Client = clients.Find(s.Client).ID
	}
	before := w.Settings
	change(&w.Settings)
	if _, err := w.instructionsHash(); err != nil {
		w.Settings = before
		return err
	}
	return settings.Edit(w.Dir, change)
}

// sandboxes are those with the given names, or all. A name that the settings lack is taken for a kind that needs no set-up.
func (w *Workspace) sandboxes(names []string) (chosen []plant.Settings, err error) {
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
		c, known := w.Connector(name)
		if _, err := c.Complete(s); !known || err != nil {
			return nil, fmt.Errorf("%s has no sandbox %q; set one up with `canary init --sandbox KIND`", settings.FileName, name)
		}
		chosen = append(chosen, s)
	}
	return chosen, nil
}

// Connector returns the connector of a kind.
func (w *Workspace) Connector(kind string) (plant.Connector, bool) {
	i := slices.IndexFunc(w.wiring.Connectors, func(c plant.Connector) bool { return c.Kind == kind })
	if i < 0 {
		return plant.Connector{}, false
	}
	return w.wiring.Connectors[i], true
}

// Prove checks a sandbox's credentials and that it is a test account. It writes nothing.
func (w *Workspace) Prove(ctx context.Context, s plant.Settings) (plant.Proof, error) {
	sandbox, err := w.planter.Sandbox(ctx, s)
	if err != nil {
		return plant.Proof{}, err
	}
	return sandbox.Prove(ctx)
}
