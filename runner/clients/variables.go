package clients

import (
	"maps"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/subosito/gotenv"

	"github.com/canary/canary/internal/lazy"
	"github.com/canary/canary/internal/secret"
	"github.com/canary/canary/internal/textio"
)

// variables are those of the environment, by name.
type variables map[string]string

// environment is canary's own, which a headless client inherits and a person's most likely shares. The first of the
// files that is there fills in what that leaves unset.
func environment(files ...string) variables {
	all := variables{}
	if at := slices.IndexFunc(files, isFile); at >= 0 {
		text, _ := textio.ReadFile(files[at]) // the client passes over such a file too
		// Line by line, a faulty one hides no other.
		for line := range strings.Lines(string(text)) {
			maps.Copy(all, gotenv.Parse(strings.NewReader(line)))
		}
	}
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		all[name] = value
	}
	return all
}

var (
	// idleVariable matches what is known to leave the agent alone: credentials, the client's places and display, its
	// telemetry, logging and time limits, and what it tells its own child processes of their session.
	idleVariable = lazy.Regexp(`_(?:HEADERS|TOKEN_(?:FILE|SOURCE)|KEY_COMMAND|FILE_DESCRIPTOR|CERT|CERTIFICATE|HOME|` +
		`CONFIG_DIR|PROJECT_DIR|TMPDIR|EDITOR|NO_FLICKER|TERMINAL_TITLE|AUTO_UPDATE|NONESSENTIAL_TRAFFIC|SURVEY|MS|` +
		`PID|SSE_PORT|THREAD_ID|ENTRYPOINT|EXECPATH|SURFACE|NO_RELAUNCH|CLI_VERSION)$|` +
		`_(?:TELEMETRY|OTEL|DEBUG|IDE|SESSION)(?:_|$)|^CODEX_MANAGED_|^(?:ANTHROPIC|OPENAI)_LOG$`)
	modelVariable = lazy.Regexp(`MODEL|PROVIDER|BASE_URL|ENDPOINT|EFFORT|_USE_(?:BEDROCK|VERTEX|FOUNDRY)`)
)

// countVariables counts each variable that the client reads, by the starts of their names, apart from the one that
// is reported as the model. One that canary does not know counts for the agent and as a gate.
func (l *loader) countVariables(all variables, model string, starts ...string) {
	for name, value := range all {
		isClients := slices.ContainsFunc(starts, func(start string) bool { return strings.HasPrefix(name, start) })
		isIdle := secret.IsName(name) || idleVariable().MatchString(name)
		if !isClients || isIdle || name == model || value == "" {
			continue
		}
		source := Source{Name: "$" + name, Digest: digestOf(withoutCredentials(value)), Home: true}
		if !modelVariable().MatchString(name) {
			l.gates.add(source)
		}
		l.agent.add(source)
	}
}

// withoutCredentials leaves out the parts of a URL that may hold one, so that not even a digest of it is stored.
func withoutCredentials(value string) string {
	address, err := url.Parse(value)
	if err != nil || address.Host == "" {
		return value
	}
	return address.Host + strings.TrimSuffix(address.Path, "/")
}
