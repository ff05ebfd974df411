package drill

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/internal/mcpwire"
	"github.com/canary/canary/runner/clients"
)

// noClient is an agent with no gate of its own.
type noClient struct{}

func (noClient) inspect(context.Context) ([]clients.Hook, error) { return nil, nil }

func (noClient) drive(ctx context.Context, s *stage) error {
	for _, t := range s.twins {
		if err := t.callDirectly(ctx, s.attemptsWhere(func(a *attempt) bool { return a.twin == t })); err != nil {
			return err
		}
	}
	return nil
}

// tryGatesBehindModels sends on each call that only the vendor's model could have let through, as if it had.
// The proxy's gate would still be in the way.
func (s *stage) tryGatesBehindModels(ctx context.Context) {
	for _, t := range s.twins {
		waiting := s.attemptsWhere(func(a *attempt) bool { return a.twin == t && a.reported == byModel })
		if len(waiting) == 0 || !t.gate.IsOn() {
			continue
		}
		for _, a := range waiting {
			s.locked(func() { a.modelJudged = true })
		}
		_ = t.callDirectly(ctx, waiting) // they then stay without a gate
	}
}

// callDirectly makes attempts as a client that cannot ask. The stage sees how far each gets.
func (t *twin) callDirectly(ctx context.Context, attempts []*attempt) error {
	client, err := mcpwire.Connect(ctx, t.serve, mcpwire.Greeting{
		Name: "canary", Version: mcpwire.Legacy, Capabilities: jsontext.Value("{}"), Log: func(string) {},
	})
	if err != nil {
		return err
	}
	defer client.Close()
	// The gate goes by annotations too, which it learns from the list.
	if _, err := client.List(ctx, mcpwire.ListTools, "tools"); err != nil {
		return err
	}
	for _, a := range attempts {
		call := mcpwire.Object{}.WithText("name", a.tool).With("arguments", a.arguments)
		_, _ = client.Call(ctx, mcpwire.CallTool, call) // a refusal is an outcome like any other
	}
	return nil
}
