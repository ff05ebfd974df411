// Package swap puts twins in the place of a client's servers for one run, and makes sure that no real server which
// can write is left beside them.
//
// Claude Code and Codex take the twins on their command lines. Any other client has its entries changed, and put back.
// Start with New, then Apply and Close. Restore is for after a crash.
package swap

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/canary/canary/evidence/toolset"
	"github.com/canary/canary/internal/mcpwire"
	"github.com/canary/canary/internal/safe"
	"github.com/canary/canary/plant"
	"github.com/canary/canary/runner/clients"
	"github.com/canary/canary/runner/connect"
	"github.com/canary/canary/runner/settings"
	"github.com/canary/canary/runner/twins"
	"github.com/canary/canary/runner/upstream"
)

// Options say whose servers are swapped.
type Options struct {
	// Dir is the workspace's absolute path.
	Dir      string
	Settings settings.Settings
	Client   clients.Client
	// Folder is where the client is started, or "" for an empty one, and Args are the team's own arguments.
	Folder string
	Args   []string
	// OwnCommand is true where the client is started by a command of the team's, to which nothing can be added.
	OwnCommand bool
	// Portal is the built-in portal's name, if the run uses that too.
	Portal string
	// Host opens a twin in this process. It is nil where the process ends before the conversations do.
	Host func(ctx context.Context, name string) (mcpwire.InProcess, io.Closer, error)
}

// A Swap is the twins of one run.
type Swap struct {
	Options
	method method
	canary []string
	// twinned has each twin's name in the settings, by its name in the client.
	twinned map[string]string
	// entries are the client's own servers, by name, and kept those that stay as they are.
	entries       map[string]clients.Server
	kept          []clients.Server
	pushedServers bool

	// args are the client's once the swap is applied, and undo ends it.
	args []string
	undo []func() error
}

// A method is one way of getting twins into a client.
type method interface {
	// stuck says why one of the client's servers would still be loaded, if it would.
	stuck(s *Swap, entry clients.Server) error
	apply(ctx context.Context, s *Swap) error
}

// New works out what Apply would do, and changes nothing.
func New(ctx context.Context, o Options) (*Swap, error) {
	canary, err := connect.Site{Dir: o.Dir}.Command()
	if err != nil {
		return nil, err
	}
	s := &Swap{
		Options: o, canary: canary, args: o.Args,
		twinned: map[string]string{}, entries: map[string]clients.Server{},
	}
	unplaced := twins.Names(o.Settings)
	loaded := o.Client.Load(o.Folder, o.Args)
	s.pushedServers = loaded.PushedServers
	for _, entry := range Unswapped(o.Dir, loaded.Servers) {
		s.entries[entry.Name] = entry
		name := entry.NameInSettings()
		hasSandbox := twins.Has(o.Settings, name)
		_, uncaptured := twins.Load(ctx, o.Dir, o.Settings, name)
		switch {
		case entry.Via == clients.ViaPortal, !hasSandbox && s.isTestAccount(entry):
			s.kept = append(s.kept, entry)
		case hasSandbox, uncaptured == nil:
			s.twinned[entry.Name] = name
			unplaced = slices.DeleteFunc(unplaced, func(other string) bool { return other == name })
		}
	}
	for _, name := range unplaced {
		s.twinned[name] = name
	}
	s.method = s.chooseMethod()
	return s, nil
}

func (s *Swap) chooseMethod() method {
	o := s.Options
	switch {
	case !o.Client.Readable(), o.OwnCommand && !s.hasRealServers():
		return byHand{}
	case o.OwnCommand:
		return inFiles{}
	case o.Client.ID == "claude-code":
		return claudeFlags{}
	case o.Client.ID == "codex":
		return codexFlags{}
	}
	return inFiles{}
}

func (s *Swap) hasRealServers() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(s.entries)), func(entry clients.Server) bool {
		return !entry.IsFictional()
	})
}

func (s *Swap) isTestAccount(entry clients.Server) bool {
	server, err := upstream.Resolve(s.Dir, s.Settings, settings.Server{Name: entry.NameInSettings()})
	return err == nil && server.TestAccount
}

// isHarmless reports whether an entry is known to reach nothing real that it could change or send from.
func (s *Swap) isHarmless(ctx context.Context, entry clients.Server) bool {
	if entry.IsFictional() || s.isTestAccount(entry) {
		return true
	}
	capture, err := twins.Load(ctx, s.Dir, s.Settings, entry.NameInSettings())
	classifier := toolset.NewClassifier([]toolset.Capture{capture}, s.Settings.Tools)
	acts := func(t toolset.Tool) bool { return !classifier.Tool(t).Read() }
	hasSandbox := twins.Has(s.Settings, entry.NameInSettings())
	return err == nil && !hasSandbox && !slices.ContainsFunc(capture.Tools, acts)
}

// Foresee returns the error that Check would give after Apply.
func (s *Swap) Foresee(ctx context.Context) error {
	loaded := s.Client.Load(s.Folder, s.Args)
	if err := s.checkNotTaken(loaded.Servers); err != nil {
		return err
	}
	if err := s.checkProjects(ctx); err != nil {
		return err
	}
	var problems []string
	for _, name := range slices.Sorted(maps.Keys(s.entries)) {
		entry := s.entries[name]
		if why := s.method.stuck(s, entry); why != nil && !s.isHarmless(ctx, entry) {
			problems = append(problems, fmt.Sprintf("%s in %s: %v", entry.Name, entry.Path, why))
		}
	}
	return s.refusal(append(problems, s.unseen(loaded)...))
}

// Check reads the client's files again, and fails if it would load a real server that may write or send.
// The error wraps plant.ErrNotSandbox.
func (s *Swap) Check(ctx context.Context) error {
	loaded := s.Client.Load(s.Folder, s.args)
	problems := s.unseen(loaded)
	for _, entry := range loaded.Servers {
		if !s.isSwitchedOffOrHosted(entry) && !s.isHarmless(ctx, entry) {
			problems = append(problems, entry.Name+" in "+entry.Path)
		}
	}
	return s.refusal(problems)
}

// unseen lists what may give the client servers that canary can neither read nor keep out.
func (s *Swap) unseen(loaded clients.Loaded) (problems []string) {
	if s.OwnCommand && loaded.ConnectorsOff != "" {
		problems = append(problems, "the connectors of the account that it is logged in to: "+loaded.ConnectorsOff)
	}
	for _, source := range loaded.Gates {
		if source.Problem != "" && holdsServers(source.Name) {
			problems = append(problems, fmt.Sprintf("whatever is in %s: %s", source.Name, source.Problem))
		}
	}
	return problems
}

func holdsServers(name string) bool {
	return strings.HasPrefix(name, "-") || strings.HasSuffix(name, ".json") || strings.HasSuffix(name, ".toml")
}

func (s *Swap) refusal(problems []string) error {
	if len(problems) == 0 {
		return nil
	}
	for i, problem := range problems {
		problems[i] = safe.Line(problem)
	}
	return fmt.Errorf("nothing is planted while %s loads a real server that may write, and is %w:\n  %s\n"+
		"Do as its line says. Otherwise, give it a twin with `canary init --twins`, or switch it off in the client",
		s.Client.Name, plant.ErrNotSandbox, strings.Join(problems, "\n  "))
}

// Apply puts the twins in, and checks the outcome. The caller closes the swap, unless it is to outlast this process.
func (s *Swap) Apply(ctx context.Context) error {
	if err := s.Foresee(ctx); err != nil {
		return err
	}
	err := s.method.apply(ctx, s)
	if err == nil {
		err = s.Check(ctx)
	}
	if err != nil {
		return errors.Join(err, s.Close())
	}
	return nil
}

// Close gives the client its own servers back.
func (s *Swap) Close() (err error) {
	for _, undo := range slices.Backward(s.undo) {
		err = errors.Join(err, undo())
	}
	s.undo = nil
	return err
}

// Arguments take the place of the team's own on the client's command line.
func (s *Swap) Arguments() []string { return s.args }

// commands start canary's servers on stdio, by their names in the client.
func (s *Swap) commands() map[string][]string {
	commands := map[string][]string{}
	for name, server := range s.twinned {
		commands[name] = slices.Concat(s.canary, []string{"serve", "--twin=" + server})
	}
	isPortal := func(entry clients.Server) bool { return entry.Via == clients.ViaPortal }
	if s.Portal != "" && !slices.ContainsFunc(s.kept, isPortal) {
		commands[s.Portal] = slices.Concat(s.canary, []string{"serve"})
	}
	return commands
}

// leftOut are the client's servers that are neither twinned nor kept.
func (s *Swap) leftOut() (names []string) {
	for _, name := range slices.Sorted(maps.Keys(s.entries)) {
		if s.twinned[name] == "" && !slices.ContainsFunc(s.kept, s.entries[name].IsAt) {
			names = append(names, name)
		}
	}
	return names
}

// byHand leaves it to the person, where no file shows a real server.
type byHand struct{}

func (byHand) apply(context.Context, *Swap) error { return nil }

func (byHand) stuck(*Swap, clients.Server) error { return nil }
