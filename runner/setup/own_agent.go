package setup

import (
	"slices"
	"strings"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/runner/agent"
	"github.com/canary/canary/runner/settings"
	"github.com/canary/canary/runner/twins"
)

// OwnAgent is the name of canary's own agent as a client.
const OwnAgent = agent.Client

// OwnAgentsServers are those in the settings that canary's own agent gets: each that has a twin, as its twin, and each
// that is declared to reach only a test account. Nobody watches that agent, so it gets no other.
func (r *Reader) OwnAgentsServers() []settings.Server {
	twinned := twins.Names(r.w.Settings)
	return slices.DeleteFunc(slices.Clone(r.w.Settings.Servers), func(server settings.Server) bool {
		return !slices.Contains(twinned, server.Name) && !server.TestAccount
	})
}

// servers are those in the settings that the agent has.
func (x *reading) servers() []settings.Server {
	if x.API {
		return x.OwnAgentsServers()
	}
	return x.w.Settings.Servers
}

// readOwnAgent notes the endpoint, since another may serve another model under the same name.
func (x *reading) readOwnAgent() {
	x.add(evidence.Fact{Name: "the API's address", Value: x.Named.API})
	x.Gates = map[evidence.Gate]evidence.Part{evidence.ClientGate: evidence.Declared("none")}
	for _, server := range x.servers() {
		x.add(evidence.Fact{Name: evidence.RouteFact(server.Name), Value: evidence.Proxied, Gate: evidence.ProxyGate})
	}
}

// InstructionsText is that of the named files, and of all that is in the named folders.
func (r *Reader) InstructionsText(n evidence.Named) (string, error) {
	var all []string
	for _, path := range n.Instructions {
		if strings.EqualFold(path, settings.None) {
			continue
		}
		files, err := filesUnder(r.w.Path(settings.ExpandHome(path)))
		if err != nil {
			return "", instructionsError(err)
		}
		for _, f := range files {
			all = append(all, string(f.text))
		}
	}
	return strings.Join(all, "\n\n"), nil
}
