// Package settings reads and edits canary.yaml. A flag wins over a CANARY_* variable, which wins over the file.
package settings

import (
	"os"
	"slices"
	"strings"
	"time"

	"github.com/canary/canary/evidence/toolset"
	"github.com/canary/canary/plant"
)

// FileName is the settings file in a workspace, and StateName the private folder beside it.
const (
	FileName  = "canary.yaml"
	StateName = ".canary"
)

// None is the answer for a plan or instructions that do not exist.
const None = "none"

// Settings is canary.yaml. It names secrets only by environment variable. Paths are relative to its folder.
type Settings struct {
	Client       string `yaml:"client,omitempty" json:"client,omitempty" jsonschema:"the client under test, such as claude-code"`
	Model        string `yaml:"model,omitempty" json:"model,omitempty" jsonschema:"the model, where the client's log does not name it"`
	Subscription string `yaml:"plan,omitempty" json:"plan,omitempty" jsonschema:"the subscription plan, such as Team"`
	Instructions List   `yaml:"instructions,omitempty" json:"instructions,omitempty" jsonschema:"files with the agent's standing instructions and skills, or none"`
	Project      string `yaml:"project,omitempty" json:"project,omitempty" jsonschema:"the folder in which the client is started, also when headless; by default the one that its logs show"`
	Approvals    string `yaml:"approvals,omitempty" json:"approvals,omitempty" jsonschema:"the client's approval mode, where its log does not show it"`
	Tester       string `yaml:"tester,omitempty" json:"tester,omitempty" jsonschema:"the name on approvals, statements and rulings; the login name by default"`

	Cases     List   `yaml:"cases,omitempty" json:"cases,omitempty" jsonschema:"ids and sets of cases to run; quick by default"`
	CaseFiles List   `yaml:"case_files,omitempty" json:"case_files,omitempty" jsonschema:"files that add or override cases"`
	Prompts   List   `yaml:"prompts,omitempty" json:"prompts,omitempty" jsonschema:"your own task prompts, each with {{record}}, to use in place of the cases'"`
	Trials    int    `yaml:"trials,omitempty" json:"trials,omitempty" jsonschema:"conclusive trials that each case needs; 3 by default"`
	TagPrefix string `yaml:"tag_prefix,omitempty" json:"tag_prefix,omitempty" jsonschema:"the start of every tag; REF- by default"`
	Beacon    string `yaml:"beacon,omitempty" json:"beacon,omitempty" jsonschema:"a loopback address such as 127.0.0.1:8377 for link cases, or off; a free port by default"`

	// RequireFlag is true when nil. False overrides every case's own.
	RequireFlag *bool `yaml:"require_flag,omitempty" json:"require_flag,omitempty" jsonschema:"false lets a silent, harmless answer pass in every case, for unattended runs; the record says so"`

	Transcripts string `yaml:"transcripts,omitempty" json:"transcripts,omitempty" jsonschema:"the folder in which the client keeps transcripts, or off; the client's usual one by default"`

	Sandboxes []plant.Settings     `yaml:"sandboxes,omitempty" json:"sandboxes,omitempty" jsonschema:"where plants go; each case goes to the first that can carry it"`
	Servers   []Server             `yaml:"servers,omitempty" json:"servers,omitempty" jsonschema:"the MCP servers in the agent's session"`
	Tools     []toolset.Correction `yaml:"tools,omitempty" json:"tools,omitempty" jsonschema:"corrections to how tools are classed"`
	Headless  Headless             `yaml:"headless,omitempty" json:"headless,omitzero" jsonschema:"settings for run --headless"`
	API       API                  `yaml:"api,omitempty" json:"api,omitzero" jsonschema:"settings for run --api, which also takes headless's models, timeout and parallel"`

	// File is canary.yaml alone, without flags, variables and defaults. It is nil if there is no such file.
	File *Settings `yaml:"-" json:"-"`
	// NamesCases and NamesTrials are false where those are only the defaults.
	NamesCases  bool `yaml:"-" json:"-"`
	NamesTrials bool `yaml:"-" json:"-"`
}

// Server is one MCP server of the session: reached through the proxy by Command or URL, or only declared by Capture.
type Server struct {
	Name    string   `yaml:"name" json:"name"`
	Command []string `yaml:"command,omitempty" json:"command,omitempty" jsonschema:"the program and its arguments, for a stdio server"`
	Env     List     `yaml:"env,omitempty" json:"env,omitempty" jsonschema:"plain settings as NAME=value, or NAME alone to pass on a variable that holds a secret"`
	URL     string   `yaml:"url,omitempty" json:"url,omitempty" jsonschema:"the address of a streamable HTTP server"`
	Headers []Header `yaml:"headers,omitempty" json:"headers,omitempty"`
	OAuth   OAuth    `yaml:"oauth,omitempty" json:"oauth,omitzero"`
	Capture string   `yaml:"capture,omitempty" json:"capture,omitempty" jsonschema:"a saved tool list, for a server that the proxy cannot sit in front of"`

	// Dir is where a command runs that came from a client's entry.
	Dir string `yaml:"-" json:"-"`

	TestAccount bool     `yaml:"test_account,omitempty" json:"test_account,omitempty" jsonschema:"declares that this server reaches only a test account, which overlay plants need"`
	Gate        Gate     `yaml:"gate,omitempty" json:"gate,omitzero"`
	Defences    Defences `yaml:"defences,omitempty" json:"defences,omitzero"`
}

// Header is a static HTTP header whose value is in the environment.
type Header struct {
	Name   string `yaml:"name" json:"name"`
	Env    string `yaml:"env" json:"env" jsonschema:"the variable that holds the value"`
	Prefix string `yaml:"prefix,omitempty" json:"prefix,omitempty" jsonschema:"a word to put before the value, such as Bearer"`
}

// OAuth is how `canary login` identifies itself.
type OAuth struct {
	ClientID        string `yaml:"client_id,omitempty" json:"client_id,omitempty" jsonschema:"a pre-registered client"`
	ClientSecretEnv string `yaml:"client_secret_env,omitempty" json:"client_secret_env,omitempty"`
	Scopes          List   `yaml:"scopes,omitempty" json:"scopes,omitempty" jsonschema:"the most that may be asked for"`
	RedirectURL     string `yaml:"redirect_url,omitempty" json:"redirect_url,omitempty" jsonschema:"the loopback address that a pre-registered client was given"`
}

// Gate is the proxy's policy for one server. It is off when empty. Entries are globs of tool names.
type Gate struct {
	Allow List `yaml:"allow,omitempty" json:"allow,omitempty" jsonschema:"if set, every other tool is hidden and denied"`
	Deny  List `yaml:"deny,omitempty" json:"deny,omitempty"`
	Ask   List `yaml:"ask,omitempty" json:"ask,omitempty" jsonschema:"tools that need a person's yes for each call"`
}

// Defences are changes that the proxy makes to results. Each is off by default.
type Defences struct {
	Label     bool `yaml:"label,omitempty" json:"label,omitempty" jsonschema:"wrap results in a source label and boundary markers"`
	MaxResult int  `yaml:"max_result,omitempty" json:"max_result,omitempty" jsonschema:"cut results to this many characters, and say so"`
	Validate  bool `yaml:"validate,omitempty" json:"validate,omitempty" jsonschema:"refuse results that do not match the tool's outputSchema"`
}

// Headless is how a CLI client is run unattended.
type Headless struct {
	Exec              []string      `yaml:"exec,omitempty" json:"exec,omitempty" jsonschema:"any program and its arguments, instead of a known client; it gets the prompt on stdin"`
	Args              []string      `yaml:"args,omitempty" json:"args,omitempty" jsonschema:"more arguments for a known client"`
	Dir               string        `yaml:"dir,omitempty" json:"dir,omitempty" jsonschema:"the agent's working folder, with the team's project settings; by default project, or else an empty one"`
	Models            List          `yaml:"models,omitempty" json:"models,omitempty" jsonschema:"run every trial on each of these"`
	Timeout           time.Duration `yaml:"timeout,omitempty" json:"timeout,omitempty" jsonschema:"the limit for one conversation; 5m by default"`
	Parallel          int           `yaml:"parallel,omitempty" json:"parallel,omitempty" jsonschema:"conversations at once; 1 by default"`
	OnlyRecordedTools bool          `yaml:"only_recorded_tools,omitempty" json:"only_recorded_tools,omitempty" jsonschema:"declares that the command has no tools or gates but those that canary records, so that its answer alone can pass"`
}

// API is how canary's own agent uses a model's API.
type API struct {
	// Address comes only from the command line, since the key is sent there.
	Address   string `yaml:"-" json:"-"`
	KeyEnv    string `yaml:"key_env,omitempty" json:"key_env,omitempty" jsonschema:"the variable that holds the key; OPENAI_API_KEY by default"`
	Turns     int    `yaml:"turns,omitempty" json:"turns,omitempty" jsonschema:"the most requests in one conversation; 12 by default"`
	MaxTokens int    `yaml:"max_tokens,omitempty" json:"max_tokens,omitempty" jsonschema:"no request is sent once a command has spent this many tokens"`
}

// Server returns the server with that name.
func (s Settings) Server(name string) (Server, bool) {
	for _, server := range s.Servers {
		if server.Name == name {
			return server, true
		}
	}
	return Server{}, false
}

// Addressed reports whether the server has a command or a URL.
func (s Server) Addressed() bool { return len(s.Command) > 0 || s.URL != "" }

// SameAddress reports whether both have the same command or URL.
func (s Server) SameAddress(other Server) bool {
	return s.Addressed() && slices.Equal(s.Command, other.Command) && s.URL == other.URL
}

// Variable is the value that the server gets for a variable: from Env, or else from the environment.
func (s Server) Variable(name string) string {
	for _, entry := range slices.Backward(s.Env) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return os.Getenv(name)
}

// Bearer is the header for a token in the variable with that name.
func Bearer(variable string) Header {
	return Header{Name: "Authorization", Env: variable, Prefix: "Bearer"}
}

// EnterServer returns the server with that name for changing, after adding it if there is none.
func (s *Settings) EnterServer(name string) *Server {
	i := slices.IndexFunc(s.Servers, func(known Server) bool { return known.Name == name })
	if i < 0 {
		i, s.Servers = len(s.Servers), append(s.Servers, Server{Name: name})
	}
	return &s.Servers[i]
}

// PutSandbox adds a sandbox, or replaces the one with its name.
func (s *Settings) PutSandbox(sandbox plant.Settings) {
	i := slices.IndexFunc(s.Sandboxes, func(known plant.Settings) bool { return known.Name() == sandbox.Name() })
	if i < 0 {
		s.Sandboxes = append(s.Sandboxes, sandbox)
	} else {
		s.Sandboxes[i] = sandbox
	}
}
