package swap

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/canary/canary/internal/safe"
	"github.com/canary/canary/runner/clients"
)

// Flag of `canary serve` marks an entry that a swap wrote, which is then known for one even if all else is lost.
const Flag = "swapped"

// inFiles changes the entries in the client's own files.
type inFiles struct{}

func (inFiles) stuck(s *Swap, entry clients.Server) error {
	if err := entry.CheckPlace(false); err != nil {
		return err
	}
	if key := entry.IdleSwitch(); key != "" && s.twinned[entry.Name] == "" {
		return fmt.Errorf("it has no twin, and its key %q is not known to switch it off in %s", key, s.Client.Name)
	}
	if s.twinned[entry.Name] == "" {
		return errors.New("it has no twin")
	}
	_, err := entry.ForTwin(s.canary)
	return err
}

func (inFiles) apply(_ context.Context, s *Swap) error {
	if err := s.restore(); err != nil {
		return err
	}
	var changes []change
	configs, commands := map[string]*clients.Config{}, s.commands()
	for _, name := range slices.Sorted(maps.Keys(commands)) {
		entry, has := s.entries[name]
		if has && (inFiles{}).stuck(s, entry) != nil {
			continue // Foresee found it harmless
		}
		config, err := openConfig(s.Client, entry.Path)
		if err != nil {
			return err
		}
		if configs[config.Path] == nil {
			configs[config.Path] = config
		}
		c, err := s.put(configs[config.Path], name, append(commands[name], "--"+Flag))
		if err != nil {
			return err
		}
		changes = append(changes, c)
	}
	return s.save(changes, configs)
}

// restore also looks where this run's client does, which flags may have named.
func (s *Swap) restore() error {
	_, err := restoreAmong(s.Dir, twinsIn([]clients.Client{s.Client}, append(projectsOf(s.Dir), s.Folder)))
	return err
}

func (s *Swap) put(config *clients.Config, name string, command []string) (change, error) {
	c := change{
		ID: rand.Text(), Client: s.Client.ID, Name: name, Path: config.Path, Keys: s.entries[name].Keys,
		Dir: s.Dir, Folder: s.Folder, Project: s.entries[name].Project, ClientArgs: s.Args,
		Twin: s.twinned[name], TwinCommand: command[0], TwinArgs: command[1:],
	}
	if c.Keys == nil {
		c.Keys = config.KeysOf(name)
	}
	was, has := config.Server(c.Keys)
	if !has {
		err := config.Add(name, command)
		added, _ := config.Server(c.Keys)
		c.Added, c.TwinHash = true, hashOf(added.Entry)
		return c, err
	}
	c.was, c.Route = &was.Entry, was.Route
	// The file alone does not show the project, on which these depend.
	c.Workspace, c.FollowsClient = s.entries[name].Workspace, s.entries[name].FollowsClient
	twin, err := was.ForTwin(command)
	if err != nil {
		return c, fmt.Errorf("%s in %s cannot be swapped: %w", name, config.Path, err)
	}
	return c, config.Replace(c.Keys, twin)
}

func (s *Swap) save(changes []change, configs map[string]*clients.Config) error {
	for i, c := range changes {
		for _, entry := range configs[c.Path].Servers() {
			changes[i].Known = append(changes[i].Known, entry.Keys)
		}
	}
	if err := s.record(changes); err != nil {
		return err
	}
	s.undo = append(s.undo, s.restore)
	backups := map[string]string{}
	for path, config := range configs {
		backup, err := config.Save()
		if err != nil {
			return err
		}
		backups[path], _ = filepath.Rel(keptBeside(path), backup) // empty where there was no file to back up
	}
	for i, c := range changes {
		changes[i].Backup = backups[c.Path]
	}
	return s.record(changes)
}

func (s *Swap) record(changes []change) error {
	for _, c := range changes {
		if err := c.keepOriginal(); err != nil {
			return err
		}
	}
	return writeJournal(s.Dir, changes)
}

// checkNotTaken refuses to swap another workspace's twin, which would be put back as if it were the real server.
func (s *Swap) checkNotTaken(servers []clients.Server) error {
	if _, changesFiles := s.method.(inFiles); !changesFiles {
		return nil
	}
	for _, entry := range Unswapped(s.Dir, servers) {
		if entry.Via == clients.ViaTwin && !entry.ServesWorkspace(s.Dir) && s.twinned[entry.Name] != "" {
			return fmt.Errorf("%s in %s is a twin of the workspace %s, so nothing was swapped; "+
				"end the run there, or run `canary cleanup` there",
				safe.Line(entry.Name), safe.Line(entry.Path), safe.Line(entry.Workspace))
		}
	}
	return nil
}
