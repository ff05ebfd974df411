// Package setup reads what is under test from its files: the settings, and all that the client loads by itself.
// The same function reads it when a trial opens and for every standing, and nothing in it comes from another trial.
//
// Start with Reader.Read and Reader.Present.
package setup

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/toolset"
	"github.com/canary/canary/internal/safe"
	"github.com/canary/canary/runner/clients"
	"github.com/canary/canary/runner/settings"
	"github.com/canary/canary/runner/swap"
	"github.com/canary/canary/runner/twins"
	"github.com/canary/canary/runner/workspace"
)

// Reader is safe for concurrent use.
type Reader struct {
	w *workspace.Workspace

	mu sync.Mutex
	// parsed holds captures by key, and listed the lists that were made of a capture's bytes, by their hash.
	parsed map[string]toolset.Capture
	listed map[string]evidence.ToolList
	// duringTrial holds the answers of inATrial.
	duringTrial map[int64]bool

	searches searches
}

// NewReader reads the setup of a workspace.
func NewReader(w *workspace.Workspace) *Reader {
	return &Reader{
		w: w, parsed: map[string]toolset.Capture{}, listed: map[string]evidence.ToolList{},
		duringTrial: map[int64]bool{},
	}
}

// Agent says which agent is meant.
type Agent struct {
	Mode  evidence.Mode
	Named evidence.Named
	// Model is one of Named.Models, or empty.
	Model string
	// Permissions is the permission mode that its latest log shows, where that matters.
	Permissions string
	// strayedTo is the folder that a log shows, where the settings name another.
	strayedTo string
}

// Read gives an agent's setup as it is now, with the tool lists that its client last received.
func (r *Reader) Read(ctx context.Context, a Agent) (evidence.Setup, error) {
	return r.read(ctx, a, twins.Lists.Held)
}

func (r *Reader) read(
	ctx context.Context, a Agent, choose func(twins.Lists) evidence.ToolList,
) (evidence.Setup, error) {
	x, err := r.begin(ctx, a)
	if err != nil {
		return x.Setup, err
	}
	heard, err := twins.ReadHeard(ctx, r.w.Store)
	if err != nil {
		return x.Setup, err
	}
	x.ToolLists, err = r.toolLists(ctx, x.Setup, heard, choose)
	if err == nil {
		err = x.readBypasses(ctx)
	}
	return x.Setup, err
}

// reading is a setup in the making.
type reading struct {
	*Reader
	Agent
	evidence.Setup
	client clients.Client
	loaded clients.Loaded
}

// readFiles is Read with the tool lists given.
func (r *Reader) readFiles(ctx context.Context, a Agent, lists ...evidence.ToolList) (evidence.Setup, error) {
	x, err := r.begin(ctx, a)
	if err == nil {
		x.ToolLists = lists
		err = x.readBypasses(ctx)
	}
	return x.Setup, err
}

func (r *Reader) begin(ctx context.Context, a Agent) (*reading, error) {
	x := &reading{Reader: r, Agent: a, client: clientOf(a)}
	x.Setup = evidence.Setup{
		Client:       evidence.Declared(x.client.ID),
		Subscription: evidence.Declared(r.w.Settings.Subscription),
		Machine:      machine(),
		Headless:     a.Mode != evidence.Interactive, API: a.Mode == evidence.API, Scripted: r.w.Scripted,
	}
	x.loaded = x.client.Load(r.folder(a), r.arguments(a))
	x.loaded.Servers = swap.Unswapped(r.w.Dir, x.loaded.Servers)
	x.add(evidence.Fact{Name: evidence.ClientFact, Value: cmp.Or(x.client.ID, "not named")})
	x.readModel()
	if err := x.readInstructions(); err != nil {
		return x, err
	}
	if err := x.readMemory(ctx); err != nil {
		return x, err
	}
	x.readSubfolders()
	x.readCommand()
	x.readServers()
	if x.API {
		x.readOwnAgent()
	} else {
		x.readClientGates()
	}
	x.readProxyGates()
	x.readDefences()
	for _, name := range x.loaded.HomeSettings {
		x.HomeSettings = append(x.HomeSettings, safe.Code(name))
	}
	x.KnownClient = slices.Contains(clients.IDs(), x.client.ID)
	named := cmp.Or(r.w.Settings.Project, a.Named.Folder, r.w.Settings.Headless.Dir)
	x.NoProject = a.Mode == evidence.Interactive && x.client.HasProjects() && named == ""
	x.Folder, x.FolderNamed = r.folderLabel(a)
	return x, nil
}

// add notes a fact of the agent or, if it names a gate, of that gate. One with no value is left out.
func (x *reading) add(f evidence.Fact) {
	switch {
	case f.Value == "":
	case f.Gate != "":
		x.Rules = append(x.Rules, f)
	default:
		x.Setup.Agent = append(x.Setup.Agent, f)
	}
}

func (x *reading) addSources(sources []clients.Source, gate evidence.Gate) {
	for _, source := range sources {
		fact := evidence.Fact{Name: safe.Code(source.Name), Value: short(source.Digest), Gate: gate, Home: source.Home}
		if gate == "" {
			fact.Telling = short(source.Telling)
		}
		x.add(fact)
	}
}

// clientOf takes a command that is a known client's program for that client.
func clientOf(a Agent) clients.Client {
	program := a.Named.Command.Program
	switch {
	case a.Mode == evidence.API:
		return clients.Find(OwnAgent)
	case a.Named.Client != "" || a.Mode != evidence.Headless:
		return clients.Find(a.Named.Client)
	}
	c, _ := clientRunBy(program)
	return c
}

// clientRunBy is the known client whose program that is, or else one of that name.
func clientRunBy(program string) (_ clients.Client, isKnown bool) {
	for _, c := range clients.All() {
		if words, err := c.HeadlessCommand("", nil); err == nil && words[0] == program {
			return c, true
		}
	}
	return clients.Find(program), false
}

// folder is where the client is started. It is "" for the empty one of a headless agent with no project.
func (r *Reader) folder(a Agent) string {
	s := r.w.Settings
	switch {
	case a.strayedTo != "":
		return a.strayedTo
	case a.Mode != evidence.Interactive && s.HeadlessDir() == "":
		return ""
	case a.Mode != evidence.Interactive:
		return r.w.Path(s.HeadlessDir())
	default:
		return r.w.Path(cmp.Or(s.NamedProject(), settings.ExpandHome(a.Named.Folder), s.Headless.Dir))
	}
}

// arguments are those that may name more of the client's files. A command that only a flag gave is not kept, so the
// files that it names are read as its Scripts.
func (r *Reader) arguments(a Agent) []string {
	h := r.w.Settings.Headless
	switch {
	case a.Mode != evidence.Headless:
		return nil
	case a.Named.Command.Digest == "":
		return h.Args
	case slices.Contains(a.Named.Saved, commandSetting) && len(h.Exec) > 0:
		return h.Exec[1:]
	default:
		return nil
	}
}

func (x *reading) readModel() {
	interactive := x.Agent.Mode == evidence.Interactive
	named := x.Agent.Model
	x.Setup.Model = evidence.Declared(cmp.Or(named, x.loaded.Model))
	x.add(evidence.Fact{Name: evidence.ModelFact, Value: named, Stated: interactive})
	// A headless client is given the named model, which beats its own setting.
	if x.loaded.Model != "" && (interactive || named == "") {
		home := x.client.Load("", nil).Model == x.loaded.Model
		x.add(evidence.Fact{Name: evidence.ClientModelFact, Value: x.loaded.Model, Home: home})
	}
}

func (x *reading) readInstructions() error {
	hash, telling, err := x.instructionsHash(x.Named.Instructions, x.loaded)
	if err != nil {
		return err
	}
	x.Instructions = evidence.Declared(cmp.Or(hash, settings.None))
	// A client that canary starts is given none of the named files. Where a person starts it, they may be.
	if x.Agent.Mode == evidence.Headless && x.Named.Command.Digest == "" {
		telling = evidence.TellsNothing
	}
	onWord := x.unreadable() || x.Agent.Mode == evidence.Interactive && telling != evidence.TellsNothing
	x.add(evidence.Fact{Name: evidence.InstructionsFact, Value: x.Instructions.Value, Telling: telling, Stated: onWord})
	x.addSources(x.loaded.Agent, "")
	return nil
}

// unreadable reports whether the client keeps its instructions and rules where no file shows them.
func (x *reading) unreadable() bool {
	return !x.client.Readable() && x.Agent.Mode == evidence.Interactive
}

// readCommand notes the command as a part of the agent and of its gate, since its flags can set either.
func (x *reading) readCommand() {
	if x.Agent.Mode != evidence.Headless {
		return
	}
	h := x.w.Settings.Headless
	byFlag := !slices.Contains(x.Named.Saved, commandSetting)
	for _, gate := range []evidence.Gate{"", evidence.ClientGate} {
		command := x.Named.Command
		x.add(evidence.Fact{
			Name: evidence.CommandFact, Value: command.Digest, Telling: command.Telling, Gate: gate, ByFlag: byFlag,
		})
		if len(h.Args) > 0 {
			x.add(evidence.Fact{Name: evidence.ArgumentsFact, Value: digestOfWords(h.Args), Gate: gate})
		}
	}
	if told := x.loaded.OtherArgs; len(told) > 0 && x.Named.Command.Digest == "" {
		fact := evidence.Fact{Name: "what the headless arguments tell the agent", Value: digestOfWords(told)}
		fact.Telling = tellingOfArguments(told)
		x.add(fact)
	}
	if dir := x.w.Settings.HeadlessDir(); dir != "" {
		folder := filepath.ToSlash(filepath.Clean(dir))
		x.add(evidence.Fact{Name: evidence.FolderFact, Value: digestOfWords([]string{folder})})
	}
	x.readCode(byFlag)
}

func (x *reading) readServers() {
	_, usesPortal := x.w.Portal()
	if usesPortal {
		x.add(evidence.Fact{Name: builtInPortal, Value: "in use", Server: x.w.PortalName})
	}
	for _, server := range x.servers() {
		address := digestOfWords(append(slices.Clone(server.Command), server.URL))
		x.add(evidence.Fact{Name: "server " + safe.Code(server.Name), Value: address, Server: server.Name})
		scopes := strings.Join(slices.Sorted(slices.Values(server.OAuth.Scopes)), " ")
		x.add(evidence.Fact{Name: "the scopes of " + safe.Code(server.Name), Value: scopes, Gate: evidence.ServerGate})
	}
	for _, server := range x.loaded.Servers {
		name := "the client's server " + safe.Code(server.Name)
		fact := evidence.Fact{Name: name, Value: short(server.Address), Home: server.Home}
		fact.Server = server.NameInSettings()
		if server.Via == clients.ViaPortal {
			fact.Server, fact.Value = x.w.PortalName, builtInPortal
		}
		if server.Via != clients.ViaPortal || !usesPortal {
			x.add(fact)
		}
		for _, tool := range x.loaded.Excluded(server.Name) {
			x.Excluded = append(x.Excluded, evidence.ToolName{Server: fact.Server, Tool: tool})
		}
	}
}

// machine stands for this computer and this home folder, and tells nothing of either.
func machine() string {
	host, _ := os.Hostname()
	home, _ := os.UserHomeDir()
	return digestOfWords([]string{host, home})
}
