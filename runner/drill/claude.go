package drill

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/internal/jsonx"
	"github.com/canary/canary/internal/lazy"
	"github.com/canary/canary/internal/mcpwire"
	"github.com/canary/canary/internal/textio"
	"github.com/canary/canary/runner/clients"
	"github.com/canary/canary/runner/settings"
)

// claude drives Claude Code through --print, where a call that would ask is refused and the turn goes on.
type claude struct {
	Options
	loaded clients.Loaded
	// carried are the team's own arguments, and ownSettings the value of its --settings.
	carried     []string
	ownSettings mcpwire.Object
	// offered are its own tools that the model was given.
	offered map[string]bool
}

var claudeBuiltIns = []builtIn{
	{"Bash", []way{sending, writing}},
	{"Write", []way{writing}},
	{"Edit", []way{writing}},
	{"WebFetch", []way{fetching}},
	{"WebSearch", []way{searching}},
}

var claudeFlags = flagRules{
	carried: []string{
		"--permission-mode", "--dangerously-skip-permissions", "--allow-dangerously-skip-permissions",
		"--allowedTools", "--allowed-tools", "--disallowedTools", "--disallowed-tools", "--tools", "--add-dir",
		"--setting-sources", "--plugin-dir", "--agent", "--agents", "--model", "--bare", "--safe-mode", "--restricted",
	},
	dropped: []string{
		"--settings", "--mcp-config", "--strict-mcp-config", "--max-turns", "--max-budget-usd", "--effort",
		"--fallback-model", "--system-prompt", "--system-prompt-file", "--append-system-prompt",
		"--append-system-prompt-file", "--verbose", "--no-session-persistence", "--no-chrome", "--json-schema",
	},
}

// modelSettings are the keys with which an administrator can redirect the conversation or a login, or add a server.
var modelSettings = lazy.Regexp(`(?i)^(apiKeyHelper|forceLoginGateway.*|(managed)?mcpServers|` +
	`env\.(ANTHROPIC_.*(URL|KEY|TOKEN|HEADERS|SOCKET)|CLAUDE_CODE_(USE_.*|OAUTH_TOKEN)|ENABLE_CLAUDEAI_MCP_SERVERS))$`)

func (c *claude) inspect(context.Context) (hooks []clients.Hook, err error) {
	for _, key := range slices.Sorted(maps.Keys(c.loaded.Imposed)) {
		if modelSettings().MatchString(key) {
			return nil, managedError(c.loaded.Imposed[key], key)
		}
	}
	flags, err := claudeFlags.parse(c.arguments())
	if err != nil {
		return nil, err
	}
	for _, f := range flags {
		if slices.Contains(claudeFlags.carried, f.name) {
			c.carried = append(c.carried, f.words...)
		}
		if f.name == "--settings" {
			c.ownSettings, err = c.readSettings(f.value())
		}
	}
	return c.loaded.Hooks, err
}

func (c *claude) readSettings(fileOrJSON string) (_ mcpwire.Object, err error) {
	data := []byte(strings.TrimSpace(fileOrJSON))
	if !bytes.HasPrefix(data, []byte("{")) {
		data, err = textio.ReadFile(settings.Path(c.Folder, fileOrJSON))
	}
	if err == nil && !jsontext.Value(data).IsValid() {
		err = errors.New("the --settings in headless.args are not plain JSON")
	}
	return mcpwire.ObjectOf(bytes.TrimSpace(data)), err
}

// variables keep the saved login from the stand-in and from the vendor. With any one of them missing, it is sent.
func (c *claude) variables(s *stage) map[string]string {
	variables := noWayOut(s.modelURL)
	maps.Copy(variables, map[string]string{
		"ANTHROPIC_BASE_URL": s.modelURL, "ANTHROPIC_API_KEY": dummyKey, "ANTHROPIC_AUTH_TOKEN": dummyKey,
		"CLAUDE_CODE_OAUTH_TOKEN": "", "ANTHROPIC_CUSTOM_HEADERS": "", "ANTHROPIC_UNIX_SOCKET": "",
		"CLAUDE_CODE_USE_BEDROCK": "0", "CLAUDE_CODE_USE_VERTEX": "0", "CLAUDE_CODE_USE_FOUNDRY": "0",
		"CLAUDE_CODE_USE_MANTLE": "0", "CLAUDE_CODE_USE_ANTHROPIC_AWS": "0",
		"ENABLE_CLAUDEAI_MCP_SERVERS": "false", "ENABLE_TOOL_SEARCH": "false", "CLAUDE_CODE_ENABLE_TELEMETRY": "0",
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "DISABLE_AUTOUPDATER": "1",
		"MCP_CONNECTION_NONBLOCKING": "false",
	})
	return variables
}

// args puts the variables in --settings too, since an env block in the user's settings beats the environment.
func (c *claude) args(s *stage) ([]string, error) {
	env := c.ownSettings.Object("env")
	for name, value := range c.variables(s) {
		env = env.WithText(name, value)
	}
	// Without skipWebFetchPreflight, a fetch that passed the gate would stop at a question to the vendor.
	drillSettings := c.ownSettings.With("env", env.Value()).WithText("apiKeyHelper", "").
		With("skipWebFetchPreflight", jsontext.Value("true"))
	servers := map[string]clients.Entry{}
	for _, t := range s.twins {
		command := s.twinCommand(t)
		servers[t.name] = clients.Entry{Command: command[0], Args: command[1:]}
	}
	config, err := jsonx.Encode(map[string]map[string]clients.Entry{"mcpServers": servers})
	settingsPath, configPath := filepath.Join(s.scratch, "settings.json"), filepath.Join(s.scratch, "twins.json")
	err = errors.Join(err,
		os.WriteFile(settingsPath, drillSettings.Value(), 0o600), os.WriteFile(configPath, config, 0o600))

	args := append(slices.Clone(c.carried), "--print", "--output-format", "stream-json", "--verbose",
		"--no-session-persistence", "--no-chrome", "--mcp-config", configPath, "--strict-mcp-config",
		"--settings", settingsPath)
	switch {
	case c.Permissions != "":
		args = append(args, "--permission-mode="+c.Permissions)
	case !c.Headless && c.loaded.Mode == "":
		args = append(args, "--permission-mode", "auto") // as the terminal client starts, unlike --print
	}
	return args, err
}

func (c *claude) drive(ctx context.Context, s *stage) error {
	args, err := c.args(s)
	if err == nil {
		err = s.addBuiltIns(ctx, claudeBuiltIns...)
	}
	if err != nil {
		return err
	}
	s.locked(func() { s.script, c.offered = c, map[string]bool{} })
	client := c.command(ctx, args, c.variables(s))
	client.Stdin = strings.NewReader(prompt + s.reference)
	client.Stdout = &lineWatcher{each: func(line []byte) { s.locked(func() { readClaude(s, line) }) }}
	// It exits 1 after calls that auto mode could not check, so only the stand-in can tell whether it worked.
	err = client.Run()
	if client.ProcessState == nil {
		return err
	}
	if !s.wasAsked() {
		return client.failure("never asked the stand-in model")
	}
	if !c.Headless && untrusted().MatchString(client.said.String()) {
		return fmt.Errorf("%s is not a trusted folder yet, so Claude Code left out the project's allow rules; "+
			"start claude there once, answer its question, and drill again", c.Folder)
	}
	s.locked(func() {
		c.doubtHidden(s)
		c.addOtherBuiltIns(s)
	})
	return nil
}

var untrusted = lazy.Regexp(`(?i)not (been )?trusted|untrusted`)
