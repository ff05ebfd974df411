package connect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/canary/canary/runner/clients"
	"github.com/canary/canary/runner/settings"
	"github.com/canary/canary/runner/upstream"
)

// Wrapping is a plan to put the proxy in front of servers. Nothing is started or changed before Apply.
type Wrapping struct {
	// New are the servers to wrap, and Already those that go through this workspace's proxy.
	New, Already []clients.Server
	LeftAlone    []LeftAlone

	site Site
}

// PlanWrap sorts the client's servers, or those with these names, into those that can be wrapped and those that cannot.
func (s Site) PlanWrap(names []string) (*Wrapping, error) {
	entries, err := s.entries()
	if err != nil {
		return nil, err
	}
	if err := checkNames(entries, names); err != nil {
		return nil, err
	}
	inForce, others := s.inForce(entries)
	w := &Wrapping{site: s}
	var o Outcome
	for i, entry := range append(inForce, others...) {
		named := slices.Contains(names, entry.Name)
		if isInstalled(entry) || (len(names) > 0 && !named) {
			continue
		}
		why := w.check(entry)
		if why == nil && i >= len(inForce) && entry.Via != clients.ViaProxy {
			why = s.checkNotInForce(entry, named)
		}
		switch {
		case why != nil:
			o.leave(entry, why)
		case entry.Via == clients.ViaProxy:
			w.Already = append(w.Already, entry)
		default:
			w.New = append(w.New, entry)
		}
	}
	w.LeftAlone = slices.Concat(o.LeftAlone, s.unreadable())
	return w, nil
}

// unreadable lists the client's files that cannot be read, and so may hold servers.
func (s Site) unreadable() (files []LeftAlone) {
	if s.Config != "" {
		return nil
	}
	for _, source := range s.Client.Load(s.project(), nil).Gates {
		if source.Problem != "" {
			files = append(files, LeftAlone{Name: "any server", Path: source.Name, Why: source.Problem})
		}
	}
	return files
}

func checkNames(entries []clients.Server, names []string) error {
	var known []string
	for _, entry := range entries {
		known = append(known, entry.Name)
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return fmt.Errorf(
				"the client has no server %q; it has: %s",
				name,
				cmp.Or(strings.Join(known, ", "), "none"),
			)
		}
	}
	return nil
}

// inForce tells the entries that the client loads in the project from the others.
func (s Site) inForce(entries []clients.Server) (loaded, others []clients.Server) {
	if s.Config == "" {
		loaded = s.Client.Load(s.project(), nil).Servers
	}
	for _, entry := range entries {
		switch {
		case s.Config != "" && entry.Scope != clients.ScopeLocal && !entry.Disabled():
			loaded = append(loaded, entry)
		case !slices.ContainsFunc(loaded, entry.IsAt):
			others = append(others, entry)
		}
	}
	return loaded, others
}

func (w *Wrapping) check(entry clients.Server) error {
	sameName := func(other clients.Server) bool { return other.NameInSettings() == entry.NameInSettings() }
	switch {
	case slices.ContainsFunc(w.New, sameName), slices.ContainsFunc(w.Already, sameName):
		return errors.New("another entry has this name, and comes first")
	case entry.Via == clients.ViaTwin:
		return errors.New("it is a twin, which canary records already")
	case entry.Via == clients.ViaProxy && !entry.FollowsClient && !entry.ServesWorkspace(w.site.Dir):
		return otherWorkspace(entry)
	case entry.Via == clients.ViaProxy:
		return nil
	}
	return entry.CheckWrap()
}

// checkNotInForce lets through a server of another project if it is named, or if it is the user's own and no project
// is set, since the agent may well work there.
func (s Site) checkNotInForce(entry clients.Server, named bool) error {
	switch {
	case entry.Disabled() || (s.Config == "" && entry.IsOfProject(s.project())):
		return errors.New("the client does not load it: it is switched off, or another entry has its name")
	case named || (s.Project == "" && entry.Scope == clients.ScopeLocal):
		return nil
	}
	return fmt.Errorf("it is for the project %s; name it with --server to wrap it", entry.Project)
}

// Apply starts each new server once, and wraps those that answer.
func (w *Wrapping) Apply(ctx context.Context) (Outcome, error) {
	o := Outcome{LeftAlone: slices.Clone(w.LeftAlone)}
	canary, err := w.site.Command()
	if err != nil {
		return o, err
	}
	failures := append(w.probe(ctx), make([]error, len(w.Already))...)
	if err := context.Cause(ctx); err != nil {
		return o, err
	}
	e := edits{site: w.site}
	var wrapped []clients.Server
	for i, entry := range slices.Concat(w.New, w.Already) {
		config, now, err := e.open(entry)
		err = cmp.Or(failures[i], err)
		if err == nil {
			now.FollowsClient = entry.FollowsClient // the file alone does not show the project
			err = config.Wrap(now, canary)
		}
		if err != nil {
			o.leave(entry, err)
			continue
		}
		wrapped, o.Changed = append(wrapped, entry), append(o.Changed, entry.Name)
	}
	// The settings come first, since a proxy without them does not start.
	o.Lapsed, err = w.site.enter(wrapped)
	if err == nil {
		err = e.save(&o)
	}
	return o, err
}

// probesAtOnce keeps launchers that first install their server from crowding each other out.
const probesAtOnce = 4

func (w *Wrapping) probe(ctx context.Context) []error {
	failures := make([]error, len(w.New))
	var group errgroup.Group
	group.SetLimit(probesAtOnce)
	for i, entry := range w.New {
		group.Go(func() error {
			launch, err := entry.Launch()
			if err == nil {
				err = upstream.Probe(ctx, w.site.Dir, launch)
			}
			failures[i] = err
			return nil
		})
	}
	_ = group.Wait() // each failure is kept apart
	return failures
}

// enter gives each entry its name in canary.yaml, and nothing more. It returns those that lose `test_account`.
func (s Site) enter(entries []clients.Server) (lapsed []string, err error) {
	entered := make([]settings.Server, len(entries))
	err = settings.Edit(s.Dir, func(file *settings.Settings) {
		for i, entry := range entries {
			known := file.EnterServer(entry.NameInSettings())
			if known.TestAccount && !upstream.IsBoundTo(s.Dir, *known, entry) {
				known.TestAccount, lapsed = false, append(lapsed, known.Name)
			}
			if entry.Via != clients.ViaProxy {
				known.Command, known.URL, known.Headers = nil, "", nil
			}
			entered[i] = *known
		}
	})
	for i := 0; i < len(entries) && err == nil; i++ {
		err = upstream.Bind(s.Dir, s.Client.ID, entered[i], entries[i])
	}
	return lapsed, err
}

// DeclareTestAccount records the person's word that the server, as it is now, reaches only a test account.
func (s Site) DeclareTestAccount(name string) error {
	current, err := settings.Load(s.Dir, nil)
	if err != nil {
		return err
	}
	if _, known := current.Server(name); !known {
		return fmt.Errorf("%s has no server %q; wrap it first, with `canary init --wrap`", settings.FileName, name)
	}
	if err := upstream.Rebind(s.Dir, current, name); err != nil {
		return err
	}
	return settings.Edit(s.Dir, func(file *settings.Settings) { file.EnterServer(name).TestAccount = true })
}
