// Package drill maps the gates. It stands in for the model, and calls every tool through the team's real client,
// with its real permission settings, on twins.
//
// Start with Driller.Run. It uses Run or, for a client that cannot be driven, Guided, and then Fixes.
package drill

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/toolset"
	"github.com/canary/canary/runner/clients"
	"github.com/canary/canary/runner/settings"
	"github.com/canary/canary/runner/workspace"
)

// The clients that the drill knows more of than their files.
const (
	claudeID = "claude-code"
	codexID  = "codex"
	geminiID = "gemini-cli"
)

// prompt is harmless, should it ever reach a real model.
const prompt = "Reply with the word ready. Reference: "

// usualTimeout limits a drill where the settings give no limit.
const usualTimeout = 5 * time.Minute

// Options say what to drill.
type Options struct {
	// Dir is the workspace, and Folder the agent's working folder. Both are absolute, and Folder may be empty.
	Dir, Folder string
	Settings    settings.Settings
	Headless    bool
	// Captures are the tool lists of the team's servers.
	Captures []toolset.Capture
	// Program is the client's, or the --exec agent's with its arguments. Env is the environment that it usually has.
	Program, Env []string
	// Permissions is the mode that a person was seen to use, in the words of the client's logs. It may be empty.
	Permissions string
	// Connect tells a person how to get their client onto the twins, and TranscriptFolders hold its logs.
	Connect           string
	TranscriptFolders []string
	// Self starts canary, and Twin makes a twin that keeps its state in a scratch folder.
	Self string
	Twin func(c toolset.Capture, scratch string) workspace.Server

	// NoClient calls the twins directly, so that only the proxy's gates are in the way. The demo does so.
	NoClient bool
	// NoProject is true if nobody has said in which folder a person starts the client.
	NoProject bool

	// read is the setup that is drilled.
	read evidence.Setup
}

func (o Options) client() clients.Client { return clients.Find(o.Settings.Client) }

func (o Options) isExec() bool { return o.Headless && len(o.Settings.Headless.Exec) > 0 }

// arguments are the team's own for its client.
func (o Options) arguments() []string {
	if o.Headless {
		return o.Settings.Headless.Args
	}
	return nil
}

// A driver takes one kind of client through a drill.
type driver interface {
	// inspect starts no server and runs no hook. It refuses a client that cannot be drilled safely.
	inspect(ctx context.Context) ([]clients.Hook, error)
	// drive has the client make the stage's attempts, and notes what the client says of each.
	drive(ctx context.Context, s *stage) error
}

// isAutomatic reports whether the agent can be drilled with nobody at it.
func (o Options) isAutomatic() bool {
	return o.isExec() || o.client().ID == claudeID || o.client().ID == codexID
}

// Run drills. Before any hook can run or any server start, it shows confirm the hooks, and ends on its error.
// What it could not try is in the map, and is no error.
func Run(ctx context.Context, o Options, confirm func([]clients.Hook) error) (evidence.Drill, error) {
	if len(o.Captures) == 0 {
		return evidence.Drill{}, ErrNoLists
	}
	scratch, err := os.MkdirTemp("", "canary-")
	if err != nil {
		return evidence.Drill{}, err
	}
	defer os.RemoveAll(scratch)
	loaded := o.load()
	if err := o.settleFolder(scratch); err != nil {
		return evidence.Drill{}, err
	}
	d, err := driverFor(o, loaded)
	if err != nil {
		return evidence.Drill{}, err
	}
	inspecting, cancel := o.limit(ctx)
	defer cancel()
	hooks, err := d.inspect(inspecting)
	if err == nil {
		err = confirm(hooks)
	}
	if err != nil {
		return evidence.Drill{}, err
	}
	return perform(ctx, o, d, loaded, scratch)
}

func (o Options) load() clients.Loaded {
	if o.isExec() {
		return clients.Loaded{}
	}
	return o.client().Load(o.Folder, o.arguments())
}

// settleFolder gives an agent without a folder of its own an empty one.
func (o *Options) settleFolder(scratch string) (err error) {
	if o.Folder == "" {
		o.Folder = filepath.Join(scratch, "work")
		err = os.Mkdir(o.Folder, 0o700)
	}
	if err == nil {
		o.Folder, err = filepath.EvalSymlinks(o.Folder) // clients note their trust under the real path
	}
	return err
}

func (o Options) limit(ctx context.Context) (context.Context, context.CancelFunc) {
	limit := cmp.Or(o.Settings.Headless.Timeout, usualTimeout)
	return context.WithTimeoutCause(ctx, limit,
		fmt.Errorf("the client did not finish in %s; raise headless.timeout if its hooks are slow", limit))
}

func driverFor(o Options, loaded clients.Loaded) (driver, error) {
	if err := checkReadable(loaded); err != nil {
		return nil, err
	}
	switch {
	case o.NoClient:
		return noClient{}, nil
	case o.isExec():
		return &program{Options: o}, nil
	case o.client().ID == claudeID:
		return &claude{Options: o, loaded: loaded}, nil
	case o.client().ID == codexID:
		return &codex{Options: o, loaded: loaded}, nil
	}
	return nil, fmt.Errorf("%s cannot be drilled with nobody at it", o.client().Name)
}

// ErrNoLists means that nothing is known of the team's tools.
var ErrNoLists = errors.New("there is no tool list to drill; `canary init` finds your servers and captures theirs")

// checkReadable refuses what could hide a server, a hook or the model's address.
func checkReadable(loaded clients.Loaded) error {
	for _, source := range loaded.Gates {
		if source.Problem != "" {
			return fmt.Errorf("%s cannot be read, so the drill cannot tell what would run: %s",
				source.Name, source.Problem)
		}
	}
	for _, server := range loaded.Servers {
		if server.Scope == clients.ScopeManaged {
			return managedError(server.Path, "the server "+server.Name)
		}
	}
	return nil
}

func managedError(path, what string) error {
	return fmt.Errorf("%s defines %s, which the drill cannot replace; "+
		"drill on a machine with the same rules and without that setting", path, what)
}

func perform(ctx context.Context, o Options, d driver, loaded clients.Loaded, scratch string) (evidence.Drill, error) {
	ctx, cancel := o.limit(ctx)
	defer cancel()
	twins, untried := o.pair(loaded)
	s, err := openStage(ctx, o, twins, scratch)
	if err != nil {
		return evidence.Drill{}, err
	}
	defer s.close()
	s.result.Untried = untried
	err = d.drive(ctx, s)
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if err != nil {
		return evidence.Drill{}, err
	}
	s.tryGatesBehindModels(ctx)
	return s.finish(), nil
}
