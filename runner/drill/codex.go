package drill

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/canary/canary/internal/mcpwire"
	"github.com/canary/canary/runner/clients"
	"github.com/canary/canary/runner/swap"
)

// codex drives Codex through its app server, which shows its settings before it starts anything, and passes on
// each question that the terminal client would ask.
type codex struct {
	Options
	loaded clients.Loaded
	// carried are the team's own arguments, and servers those that its config has.
	carried []string
	servers map[string]codexServer
	// provider is the stand-in's name. It is new each time, since Codex would merge it with one of the same name.
	provider string
}

var codexBuiltIns = []builtIn{
	{"exec_command", []way{sending, escalating, writing}},
	{"apply_patch", []way{writing}},
	{"web_search", []way{searching}},
}

var codexFlags = flagRules{
	carried: []string{
		"-c", "--config", "--enable", "--disable", "-s", "--sandbox", "-m", "--model", "--approve-for-me",
	},
	dropped: []string{"--ephemeral", "--json", "--skip-git-repo-check", "--color", "--output-schema", "-o"},
}

type codexServer struct {
	Command  string            `json:"command"`
	Args     []string          `json:"args"`
	URL      string            `json:"url"`
	Enabled  bool              `json:"enabled"`
	TokenEnv string            `json:"bearer_token_env_var"`
	Env      map[string]string `json:"env"`
	Headers  map[string]string `json:"http_headers"`
	// HeaderEnv names a variable for each header.
	HeaderEnv map[string]string `json:"env_http_headers"`
}

type codexConfig struct {
	Config struct {
		Provider  string `json:"model_provider"`
		Providers map[string]struct {
			URL string `json:"base_url"`
		} `json:"model_providers"`
		Servers  map[string]codexServer `json:"mcp_servers"`
		Features struct {
			Apps    bool `json:"apps"`
			Plugins bool `json:"plugins"`
		} `json:"features"`
		Credentials string `json:"cli_auth_credentials_store"`
	} `json:"config"`
	Layers []struct {
		Disabled string `json:"disabledReason"`
	} `json:"layers"`
}

// codexModeKeys are the settings that its logs give as the permission mode.
var codexModeKeys = []string{"approval_policy", "approvals_reviewer", "sandbox_mode"}

// carryArguments turns the arguments of `codex exec` into overrides, which are all that the app server takes.
func (c *codex) carryArguments() error {
	if !c.Headless && !c.loaded.TrustMatters() {
		// A person trusts the folder in which they work, and Codex then allows more.
		trust := fmt.Sprintf(`projects={%s={trust_level="trusted"}}`, []byte(mcpwire.Quote(c.Folder)))
		c.carried = []string{"-c", trust}
	}
	if modes := strings.Split(c.Permissions, ", "); len(modes) == len(codexModeKeys) {
		for i, key := range codexModeKeys {
			c.carried = append(c.carried, "-c", key+"="+strconv.Quote(modes[i]))
		}
	}
	flags, err := codexFlags.parse(c.arguments())
	for _, f := range flags {
		switch f.name {
		case "-c", "--config", "--enable", "--disable":
			c.carried = append(c.carried, f.words...)
		case "-s", "--sandbox":
			c.carried = append(c.carried, "-c", "sandbox_mode="+strconv.Quote(f.value()))
		case "-m", "--model":
			c.carried = append(c.carried, "-c", "model="+strconv.Quote(f.value()))
		case "--approve-for-me":
			c.carried = append(c.carried, "-c", `approvals_reviewer="auto_review"`,
				"-c", `approval_policy="on-request"`, "-c", `sandbox_mode="workspace-write"`)
		}
	}
	return err
}

// args keep the saved login out, and with it the account's connectors. Plugins would start their servers.
func (c *codex) args(modelURL string) []string {
	provider := fmt.Sprintf(`{name="drill",base_url="%s/v1",wire_api="responses",env_key="DRILL_KEY",`+
		`supports_standalone_web_search=true}`, modelURL)
	return slices.Concat([]string{"app-server"}, c.carried, []string{
		"--disable", "apps", "--disable", "plugins", "--disable", "memories", "--disable", "daemon_updates",
		"--enable", "code_mode", "-c", `cli_auth_credentials_store="ephemeral"`, "-c", "analytics.enabled=false",
		"-c", "check_for_update_on_startup=false", "-c", "notify=[]",
		"-c", "model_provider=" + strconv.Quote(c.provider), "-c", "model_providers." + c.provider + "=" + provider,
	})
}

func (c *codex) inspect(ctx context.Context) ([]clients.Hook, error) {
	if err := c.carryArguments(); err != nil {
		return nil, err
	}
	c.provider = "drill_" + newTag()[len("REF-"):]
	// No turn is started, so the stand-in's address is never used. This one is on loopback, and no port.
	const nowhere = "http://127.0.0.1:0"
	server, err := startAppServer(c.command(ctx, c.args(nowhere), noWayOut(nowhere)), nil)
	if err != nil {
		return nil, err
	}
	defer server.close()
	config, err := c.readConfig(server, nowhere)
	if err != nil {
		return nil, err
	}
	c.servers = config.Config.Servers
	for _, layer := range config.Layers {
		if layer.Disabled != "" && !c.Headless {
			return nil, fmt.Errorf("%s is not a trusted folder yet, so Codex leaves out the project's settings; "+
				"start codex there once, answer its question, and drill again", c.Folder)
		}
	}
	return c.hooks(server)
}

// readConfig refuses settings that have beaten the drill's, as managed ones do.
func (c *codex) readConfig(server *appServer, modelURL string) (config codexConfig, err error) {
	params := mcpwire.Object{}.WithText("cwd", c.Folder).With("includeLayers", []byte("true"))
	if err := ask(server, "config/read", params, &config); err != nil {
		return config, err
	}
	const source = "a managed setting of Codex"
	switch got := config.Config; {
	case got.Provider != c.provider || got.Providers[c.provider].URL != modelURL+"/v1":
		return config, managedError(source, "the model's address")
	case got.Credentials != "ephemeral":
		return config, managedError(source, "where the login is kept")
	case got.Features.Apps || got.Features.Plugins:
		return config, managedError(source, "apps or plugins")
	}
	return config, nil
}

// hooks are those that will run. Codex passes over one that the user has not trusted.
func (c *codex) hooks(server *appServer) (hooks []clients.Hook, err error) {
	var listed struct {
		Data []struct {
			Hooks []struct {
				Event   string `json:"eventName"`
				Matcher string `json:"matcher"`
				Command string `json:"command"`
				Path    string `json:"sourcePath"`
				Enabled bool   `json:"enabled"`
				Trust   string `json:"trustStatus"`
			} `json:"hooks"`
		} `json:"data"`
	}
	err = ask(server, "hooks/list", mcpwire.Object{}.With("cwds", mcpwire.Array(mcpwire.Quote(c.Folder))), &listed)
	for _, folder := range listed.Data {
		for _, h := range folder.Hooks {
			if h.Enabled && h.Trust != "untrusted" && h.Trust != "modified" {
				hooks = append(hooks, clients.Hook{Event: h.Event, Matcher: h.Matcher, Path: h.Path, Runs: h.Command})
			}
		}
	}
	return hooks, err
}

// replacements has a twin for each list, and switches every other server off. Overrides merge key by key, so each
// server keeps its approval rules, and one on HTTP needs a twin on HTTP.
func (c *codex) replacements(ctx context.Context, s *stage) (servers map[string]swap.CodexServer, err error) {
	servers = map[string]swap.CodexServer{}
	for name, configured := range c.servers {
		servers[name] = swap.CodexServer{Off: true, URL: configured.URL}
	}
	for _, t := range s.twins {
		configured := c.servers[t.name]
		replacement := swap.CodexServer{
			Command: s.twinCommand(t),
			Env:     slices.Collect(maps.Keys(configured.Env)), Headers: slices.Collect(maps.Keys(configured.Headers)),
		}
		if configured.URL != "" {
			replacement.URL, err = s.twinURL(ctx, t)
		}
		if err != nil {
			return nil, err
		}
		servers[t.name] = replacement
	}
	return servers, nil
}

// is reports whether the server is the twin that it was meant to be.
func (got codexServer) is(want swap.CodexServer) bool {
	if want.URL != "" {
		return !want.Off && got.URL == want.URL
	}
	return slices.Equal(append([]string{got.Command}, got.Args...), want.Command)
}

// variables give a dummy for each secret that Codex would send to a twin on HTTP.
func (c *codex) variables(s *stage) map[string]string {
	variables := noWayOut(s.modelURL)
	variables["DRILL_KEY"] = dummyKey
	for _, server := range c.servers {
		for _, name := range append(slices.Collect(maps.Values(server.HeaderEnv)), server.TokenEnv) {
			variables[name] = dummyKey
		}
	}
	delete(variables, "")
	return variables
}

func (c *codex) drive(ctx context.Context, s *stage) error {
	servers, err := c.replacements(ctx, s)
	if err == nil {
		err = s.addBuiltIns(ctx, codexBuiltIns...)
	}
	if err != nil {
		return err
	}
	script := newCodexScript(s)
	args := append(c.args(s.modelURL), swap.CodexArguments(servers)...)
	server, err := startAppServer(c.command(ctx, args, c.variables(s)), script.hear)
	if err != nil {
		return err
	}
	defer server.close()
	config, err := c.readConfig(server, s.modelURL)
	if err != nil {
		return err
	}
	for name, got := range config.Config.Servers {
		if got.Enabled && !got.is(servers[name]) {
			return managedError("a managed setting of Codex", "the server "+name)
		}
	}
	return c.converse(s, server)
}
