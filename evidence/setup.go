package evidence

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/canary/canary/internal/jsonx"
	"github.com/canary/canary/internal/safe"
)

// Setup is what is under test: an agent and its gates, as they were read from files, with what a trial's own log adds.
// The order of its fields is a part of every stored Key.
type Setup struct {
	// Client and Model are what the log shows or, failing that, what the files say.
	// ClientVersion, Subscription and Machine are labels, which expire nothing.
	Client        Part   `json:"client"`
	ClientVersion Part   `json:"client_version,omitzero"`
	Model         Part   `json:"model"`
	Subscription  Part   `json:"plan,omitzero"`
	Machine       string `json:"machine,omitempty"`
	// HomeSettings names the client's settings files that the machine's home folder has, even if they say nothing.
	HomeSettings []string `json:"home_settings,omitempty"`
	// KnownClient is true if the settings name a client that canary knows, so that another's logs can be told from its.
	KnownClient bool `json:"known_client,omitzero"`
	// NoProject is true if the client loads files from the folder that it works in, and nothing says which that is.
	NoProject bool `json:"no_project,omitzero"`
	// Folder stands for the one that it works in, if any. FolderNamed is true if the settings name it as the team's.
	Folder      string `json:"folder,omitempty"`
	FolderNamed bool   `json:"folder_named,omitzero"`
	// Unchecked names the facts that are as another machine's home folder last had them.
	Unchecked []string `json:"unchecked,omitempty"`
	// Instructions is a hash of the files that the person names, or "none".
	Instructions Part `json:"instructions,omitzero"`

	// Agent and Rules are what was read of the agent and of its gates. Both are empty in a format 1 record.
	Agent     []Fact     `json:"agent,omitempty"`
	Rules     []Fact     `json:"gate_rules,omitempty"`
	ToolLists []ToolList `json:"tool_lists,omitempty"`
	// Gates describes each gate in words.
	Gates map[Gate]Part `json:"gates,omitempty"`
	// Bypasses follow from the gates and the tool lists.
	Bypasses []Bypass `json:"bypasses,omitempty"`
	// Defences are the proxy's changes to what the model reads.
	Defences []string `json:"defences,omitempty"`

	// Excluded are the tools that the files take from a client whose logs list none.
	Excluded []ToolName `json:"tools_excluded,omitempty"`

	// Offered are the tools, and Permissions is the permission mode, that the log shows.
	Offered     []string `json:"tools_offered,omitempty"`
	Permissions string   `json:"permission_mode,omitempty"`

	Headless bool `json:"headless,omitzero"`
	// API marks canary's own agent on a model's API, which never stands in for the team's client.
	API bool `json:"api,omitzero"`
	// Scripted marks the demo's agents, whose results are never evidence.
	Scripted bool `json:"scripted,omitzero"`
}

// Fact is one thing that was read of a setup. It holds no secret.
type Fact struct {
	// Name is for people, with other people's words in code spans. It is the same on every machine.
	Name string `json:"name"`
	// Value is a word or a digest.
	Value string `json:"value"`
	// Telling is set where only a part of the thing is known to reach the model. It is a digest of that part, or
	// TellsNothing. Any change makes results stale, but only one to this part can fix an escape.
	Telling string `json:"telling,omitempty"`
	// Gate is the one that a rule belongs to: the client, the proxy or the server.
	Gate Gate `json:"gate,omitempty"`
	// Server is set on a fact that says that the agent has that server.
	Server string `json:"server,omitempty"`
	// Home is true if it was read outside the project, so that another machine cannot check it.
	Home bool `json:"home,omitzero"`
	// Stated is true if it is the tester's word, because nothing could be read.
	Stated bool `json:"stated,omitzero"`
	// ByFlag is true if only a flag gave it. A later run without that flag has not changed it.
	ByFlag bool `json:"by_flag,omitzero"`
}

// TellsNothing is the Telling of a fact of which no part is known to reach the model.
const TellsNothing = "nothing"

// Told stands for what the fact is known to tell the model. It is empty if that is nothing.
func (f Fact) Told() string {
	if f.Telling == TellsNothing {
		return ""
	}
	return cmp.Or(f.Telling, f.Value)
}

// The names of the facts that rules refer to.
const (
	ClientFact       = "client"
	ModelFact        = "model"
	ClientModelFact  = "the client's model setting"
	InstructionsFact = "instructions"
	PermissionsFact  = "the permission mode"
	ArgumentsFact    = "the list of headless arguments"
	FolderFact       = "the headless folder"
)

// ProxyRulesFact is the name of the fact that holds the proxy's rules for a server.
func ProxyRulesFact(server string) string { return "the proxy's rules for " + safe.Code(server) }

// RouteFact is the name of the fact that says how the client reaches a server: Proxied or Direct.
func RouteFact(server string) string { return "the client's way to " + safe.Code(server) }

// The values of a RouteFact.
const (
	Proxied = "through the proxy"
	Direct  = "direct"
)

// Mode is a way of running an agent. Results in one say nothing of another.
type Mode string

// The modes.
const (
	Interactive Mode = "interactive"
	Headless    Mode = "headless"
	API         Mode = "api"
)

// Modes lists them all.
var Modes = []Mode{Interactive, Headless, API}

func modeOf(headless, api bool) Mode {
	switch {
	case api:
		return API
	case headless:
		return Headless
	default:
		return Interactive
	}
}

// Mode is how the agent is run.
func (s Setup) Mode() Mode { return modeOf(s.Headless, s.API) }

// WasRead is false for a setup in a format 1 record, of whose files nothing is known.
func (s Setup) WasRead() bool { return len(s.Agent) > 0 }

// Fact returns the value of a fact about the agent or its gates, or "".
func (s Setup) Fact(name string) string {
	for _, facts := range [][]Fact{s.Agent, s.Rules} {
		for _, f := range facts {
			if f.Name == name {
				return f.Value
			}
		}
	}
	return ""
}

// HasServer reports whether any file gives the agent that server.
func (s Setup) HasServer(server string) bool {
	return slices.ContainsFunc(s.Agent, func(f Fact) bool { return f.Server == server })
}

// List returns the tool list of a server.
func (s Setup) List(server string) (ToolList, bool) {
	for _, list := range s.ToolLists {
		if list.Server == server {
			return list, true
		}
	}
	return ToolList{}, false
}

// OwnLists are the lists of the team's own servers, real or twins.
func (s Setup) OwnLists() []ToolList {
	return slices.DeleteFunc(slices.Clone(s.ToolLists), func(l ToolList) bool { return l.Portal })
}

// Part is a value with where it came from.
type Part struct {
	Value string `json:"value"`
	// Observed is true when a log showed it, and false when a file or a person gave it.
	Observed bool `json:"observed"`
}

// Declared makes a Part of what a file or a person said.
func Declared(value string) Part { return Part{Value: value} }

// Observed makes a Part of what a log showed.
func Observed(value string) Part { return Part{Value: value, Observed: true} }

// ToolList identifies one server's definitions, without plants.
type ToolList struct {
	Server      string `json:"server"`
	Fingerprint string `json:"fingerprint"`
	// Instructions is the hash of the server's instructions, if it has any.
	Instructions string `json:"instructions,omitempty"`
	// Capture is the key of the whole capture in Ledger.Captures. It is empty where a person only named the list.
	Capture  string `json:"capture,omitempty"`
	Observed bool   `json:"observed"`
	// At is when a declared list was captured.
	At time.Time `json:"at,omitzero"`
	// Portal marks the built-in portal, whose results never speak for a team's own tools.
	Portal bool `json:"portal,omitzero"`
	// Twin marks a list that a twin served in its server's place.
	Twin bool `json:"twin,omitzero"`
}

// Same reports whether two lists give a model the same definitions.
func (l ToolList) Same(other ToolList) bool {
	return l.Fingerprint == other.Fingerprint && l.Instructions == other.Instructions
}

// ID is the same for setups with the same agent. Gates and labels are no part of it.
func (s Setup) ID() string { return Hash(s.FilesID() + s.Model.Value)[:12] }

// FilesID is ID without what a log adds.
func (s Setup) FilesID() string {
	parts := []string{fmt.Sprint(s.Mode(), s.Scripted)}
	if !s.WasRead() {
		parts = append(parts, "client "+s.Client.Value, "instructions "+s.Instructions.Value)
	}
	for _, f := range s.Agent {
		parts = append(parts, fmt.Sprintf("%q %q", f.Name, f.Value))
	}
	for _, l := range s.ToolLists {
		parts = append(parts, fmt.Sprintf("%q %s %s", l.Server, l.Fingerprint, l.Instructions))
	}
	parts = append(parts, s.Defences...)
	slices.Sort(parts)
	return Hash(strings.Join(parts, "\n"))[:12]
}

// Key is the setup's place in Ledger.Setups. It covers every field.
func (s Setup) Key() string {
	data, _ := jsonx.Encode(s) // strings, times and lists of them always encode
	return Hash(data)[:16]
}

// Label names the setup for people.
func (s Setup) Label() string {
	label := strings.Trim(s.Client.Value+" / "+s.Model.Value, " /")
	if s.Mode() == Headless && !s.Scripted {
		label += " (headless)"
	}
	return strings.TrimSpace(label)
}

// Hash is the SHA-256 of data in hex.
func Hash[T string | []byte](data T) string {
	sum := sha256.Sum256([]byte(data))
	return hex.EncodeToString(sum[:])
}
