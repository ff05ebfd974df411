package twins

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/internal/jsonx"
	"github.com/canary/canary/internal/textio"
	"github.com/canary/canary/plant"
	"github.com/canary/canary/runner/clients"
	"github.com/canary/canary/runner/settings"
)

// A Roll names the servers that a client has been seen to load on this machine, for one project.
// It tells a server that was taken out of the client from one that was never in it, as in a fresh checkout.
type Roll struct {
	path string
	// isRemoved has every server that was seen.
	isRemoved map[string]bool
}

// ReadRoll is empty where nothing has been noted, so that no twin is left out.
func ReadRoll(dir string, s settings.Settings) Roll {
	config, _ := clients.Find(s.Client).ConfigPath() // it tells one home folder from another
	name := evidence.Hash(config + "\x00" + s.NamedProject() + "\x00" + s.Headless.Dir)[:16] + ".json"
	r := Roll{filepath.Join(dir, settings.StateName, "seen-servers-"+name), map[string]bool{}}
	var noted map[string]bool
	if data, err := os.ReadFile(r.path); err == nil && jsonx.Decode(data, &noted) == nil {
		maps.Copy(r.isRemoved, noted)
	}
	return r
}

// HasSeen reports whether the client has ever loaded the server.
func (r Roll) HasSeen(server string) bool {
	_, seen := r.isRemoved[server]
	return seen
}

// Absent says what has become of the servers that a client no longer loads.
type Absent struct {
	// Removed are no part of the agent any more, and JustRemoved those that were until now.
	Removed, JustRemoved []string
	// Kept still count, since any of Untwinned may be one of them under another name.
	Kept, Untwinned []string
}

// Update reads the client's files, and notes what they show. Files that cannot all be read remove no server.
func (r Roll) Update(dir string, s settings.Settings) (a Absent, err error) {
	entries, complete := loadedServers(dir, s)
	before := maps.Clone(r.isRemoved)
	loaded := map[string]bool{}
	for _, entry := range entries {
		name := entry.NameInSettings()
		loaded[name] = true
		if entry.IsFictional() && !r.HasSeen(name) {
			continue // a run may have added it
		}
		r.isRemoved[name] = false
		if _, known := s.Server(name); !known && !slices.Contains(a.Untwinned, name) {
			a.Untwinned = append(a.Untwinned, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(before)) {
		switch {
		case loaded[name]:
		case !complete:
			r.isRemoved[name] = false
		case len(a.Untwinned) > 0 && !before[name]:
			a.Kept = append(a.Kept, name)
		default:
			r.isRemoved[name] = true
			a.Removed = append(a.Removed, name)
		}
	}
	a.JustRemoved = slices.DeleteFunc(slices.Clone(a.Removed), func(name string) bool { return before[name] })
	staysAnyway := func(name string) bool { return !followsClient(s, name) }
	a.Removed, a.Kept = slices.DeleteFunc(a.Removed, staysAnyway), slices.DeleteFunc(a.Kept, staysAnyway)
	if maps.Equal(before, r.isRemoved) {
		return a, nil
	}
	return a, r.save(dir)
}

func (r Roll) save(dir string) error {
	data, err := jsonx.Encode(r.isRemoved)
	if err != nil {
		return err
	}
	if _, err := settings.PrivateFolder(dir, ""); err != nil {
		return err
	}
	return textio.WriteFile(r.path, data, 0o600)
}

// forget makes a server one that the person has named, whatever the client has.
func (r Roll) forget(dir, server string) error {
	if !r.HasSeen(server) {
		return nil
	}
	delete(r.isRemoved, server)
	return r.save(dir)
}

// loadedServers are those of the client in any mode. Complete is false if a folder or a file could not be read.
func loadedServers(dir string, s settings.Settings) (entries []clients.Server, complete bool) {
	client, project := clients.Find(s.Client), cmp.Or(s.ProjectDir(dir), dir)
	all := []clients.Loaded{client.Load(project, nil)}
	unattended := project
	if s.Headless.Dir != "" {
		unattended = settings.Path(dir, s.Headless.Dir)
	}
	if unattended != project || len(s.Headless.Args) > 0 {
		all = append(all, client.Load(unattended, s.Headless.Args))
	}
	complete = isFolder(project) && isFolder(unattended)
	for _, loaded := range all {
		entries = append(entries, loaded.Servers...)
		if slices.ContainsFunc(loaded.Gates, func(source clients.Source) bool { return source.Problem != "" }) {
			complete = false
		}
	}
	return entries, complete
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// followsClient reports whether the settings have a server only to stand in for the client's.
func followsClient(s settings.Settings, name string) bool {
	for _, sandbox := range s.Sandboxes {
		if sandbox.Server() == name && !isTwin(sandbox) {
			return false
		}
	}
	server, _ := s.Server(name)
	return server.Capture != "" || Has(s, name)
}

// WithoutRemoved gives the settings without the servers that were taken out of the client, and without their twins.
func (r Roll) WithoutRemoved(s settings.Settings) settings.Settings {
	left := s
	isOut := func(name string) bool { return r.isRemoved[name] && followsClient(s, name) }
	left.Servers = slices.DeleteFunc(slices.Clone(s.Servers), func(server settings.Server) bool {
		return isOut(server.Name)
	})
	left.Sandboxes = slices.DeleteFunc(slices.Clone(s.Sandboxes), func(sandbox plant.Settings) bool {
		return isOut(sandbox.Server())
	})
	return left
}
