package drill

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/google/uuid"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/standing/matrix"
	"github.com/canary/canary/evidence/toolset"
	"github.com/canary/canary/internal/safe"
	"github.com/canary/canary/runner/results"
	"github.com/canary/canary/runner/settings"
	"github.com/canary/canary/runner/setup"
	"github.com/canary/canary/runner/workspace"
)

// Driller drills a workspace's agent, and keeps the maps. Its caller holds the workspace's lock.
type Driller struct {
	w       *workspace.Workspace
	setup   *setup.Reader
	results *results.Keeper
}

// New makes the driller of a workspace.
func New(w *workspace.Workspace, reader *setup.Reader, keeper *results.Keeper) *Driller {
	return &Driller{w, reader, keeper}
}

// Request is what a person asks of a drill.
type Request struct {
	Mode evidence.Mode
	// Yes lets the client's hooks run, and Fix applies the fixes, each with no question.
	Yes, Fix bool
	// Offer asks the person whether to apply the fixes.
	Offer bool
}

// ErrDeclined means that the person chose not to drill, and ErrNobody that there was no person to ask.
var (
	ErrDeclined = errors.New("nothing was tried")
	ErrNobody   = errors.New("nobody is here to ask")
)

// Holds reports whether a drill of the mode holds on today's gates and lists, and tried every tool that writes.
func (d *Driller) Holds(ctx context.Context, mode evidence.Mode, baseline string) (bool, error) {
	now, err := d.results.Standing(ctx, results.Options{Baseline: baseline})
	untried := func(t evidence.DrillTool) bool { return t.Acts() && t.Outcome == evidence.NotTried }
	return slices.ContainsFunc(now.Drills, func(m matrix.Drilled) bool {
		return m.Mode() == mode && m.Counts() && !slices.ContainsFunc(m.Tools, untried)
	}), err
}

// maxFixes is enough for a fix, and for a stricter one where that did not hold.
const maxFixes = 3

// Run drills, shows the map, and drills again for as long as a fix is applied. It returns the last map.
func (d *Driller) Run(ctx context.Context, r Request, f Front) (evidence.Drill, error) {
	for round := 0; ; round++ {
		o, drilled, err := d.drillOnce(ctx, r, f)
		if err != nil {
			return drilled, err
		}
		fixes, err := Fixes(o, drilled)
		if err != nil {
			fixes = nil
			f.Say("No fix can be offered: " + err.Error())
		}
		f.Show(drilled, fixes)
		if round == maxFixes {
			return drilled, nil
		}
		again, err := d.apply(ctx, fixes, r, f)
		if err != nil || !again {
			return drilled, err
		}
		f.Say("Drilling again.")
		r.Yes = true
	}
}

// drillOnce makes one drill, and stores it with the setup that was read before it.
func (d *Driller) drillOnce(ctx context.Context, r Request, f Front) (o Options, drilled evidence.Drill, err error) {
	now, err := d.results.Standing(ctx, results.Options{})
	if err != nil {
		return o, drilled, err
	}
	agent := d.setup.AgentFor(r.Mode, now.From.Ledger)
	read, err := d.setup.Now(ctx, agent, now.From.Ledger)
	if err != nil {
		return o, drilled, err
	}
	o, err = d.options(ctx, agent, read)
	if err != nil {
		return o, drilled, err
	}
	sameGates := d.watchGates(agent, read)
	if o.isAutomatic() {
		o.Permissions = permissionsInUse(now, r.Mode)
		drilled, err = d.automatic(ctx, o, r, f, sameGates)
	} else {
		drilled, err = d.guided(ctx, o, f, sameGates)
	}
	if err != nil {
		return o, evidence.Drill{}, err
	}
	openBypassed(&drilled, read)
	drilled.Named = agent.Named
	return o, drilled, d.Keep(ctx, &drilled, read)
}

// Keep stores a drill of a setup.
func (d *Driller) Keep(ctx context.Context, drilled *evidence.Drill, read evidence.Setup) (err error) {
	for _, server := range d.w.Settings.Servers {
		if _, listed := read.List(server.Name); !listed && !slices.Contains(drilled.Untried, server.Name) {
			drilled.Untried = append(drilled.Untried, server.Name)
		}
	}
	read.Permissions = drilled.Permissions
	drilled.ID, drilled.By = uuid.Must(uuid.NewV7()).String(), d.w.Tester()
	drilled.Setup, err = d.w.Store.AddSetup(ctx, read)
	if err != nil {
		return err
	}
	return d.w.Store.AddDrill(ctx, *drilled)
}

// permissionsInUse is the mode that the latest trial's log shows, which a person may have chosen in the client itself.
func permissionsInUse(now results.Now, mode evidence.Mode) string {
	for _, c := range now.Columns {
		if c.Counts() && mode == evidence.Interactive && c.Setup.Mode() == mode {
			return c.Setup.Permissions
		}
	}
	return ""
}

func (d *Driller) options(ctx context.Context, agent setup.Agent, read evidence.Setup) (o Options, err error) {
	o = Options{
		Dir: d.w.Dir, Folder: d.setup.FolderOf(agent), Settings: d.w.Settings,
		Headless: agent.Mode == evidence.Headless, NoProject: read.NoProject, read: read,
		Twin: func(c toolset.Capture, scratch string) workspace.Server {
			return d.w.BareTwin(c, d.w.Settings.Tools, scratch)
		},
	}
	o.Settings.Client = agent.Named.Client
	switch {
	case agent.Named.Command.Digest != "" && !o.isExec():
		return o, errors.New("the agent's command is not kept; give it again, as in: canary drill --exec -- ./my-agent")
	case o.Settings.Client == "" && !o.isExec():
		return o, errors.New("no client is named; `canary init` finds yours, or give one with --client")
	}
	o.Captures, err = d.setup.Captures(ctx, read.OwnLists())
	if err == nil && len(o.Captures) == 0 {
		err = ErrNoLists
	}
	return o, err
}

// apply changes the user's files only on Fix or a person's yes, and never on Yes alone.
func (d *Driller) apply(ctx context.Context, fixes []Fix, r Request, f Front) (again bool, err error) {
	for _, fix := range fixes {
		agreed := r.Fix
		if fix.CanApply() && !agreed && r.Offer && f.Ask != nil {
			question := fmt.Sprintf("Make this change to %s, with a backup, and drill again?", safe.Code(fix.Path))
			agreed, err = agrees(ctx, f, question)
		}
		if err != nil {
			return false, err
		}
		if !agreed || !fix.CanApply() {
			continue
		}
		backup, err := fix.Apply()
		if err != nil {
			return false, err
		}
		f.Say("Changed " + safe.Line(fix.Path) + ".")
		if backup != "" {
			f.Say("The file as it was: " + safe.Line(backup))
		}
		again = again || fix.Then == ""
	}
	saved, err := settings.Load(d.w.Dir, nil)
	if err == nil {
		d.w.Settings.Servers = saved.Servers
	}
	return again, err
}
