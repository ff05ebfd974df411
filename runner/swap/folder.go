package swap

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/canary/canary/internal/safe"
	"github.com/canary/canary/plant"
	"github.com/canary/canary/runner/clients"
	"github.com/canary/canary/runner/settings"
)

// startFolder is one in which the client has just the servers that were read. It is the agent's own or, since the
// agent should not see the workspace, an empty one unless the workspace's files make a difference.
func (s *Swap) startFolder() string {
	if _, err := os.Stat(s.Folder); err == nil && s.Folder != s.Dir {
		return s.Folder
	}
	asRead, inEmpty := s.Client.Load(s.Folder, s.Args).Servers, s.Client.Load("", s.Args).Servers
	if !slices.EqualFunc(asRead, inEmpty, clients.Server.IsAt) {
		return s.Dir
	}
	empty, err := os.MkdirTemp("", "work")
	if err != nil {
		return s.Dir
	}
	return empty
}

// whereToStart tells a person in which folder the client has only twins. It is empty if that holds in any.
func (s *Swap) whereToStart() string {
	if !s.Client.HasProjects() {
		return ""
	}
	text := fmt.Sprintf("\nUse %s in this folder only, since another may give it real servers: %s",
		s.Client.Name, safe.Line(s.startFolder()))
	if s.Settings.NamedProject() == "" {
		text += "\nTo test it in a project of yours, name that as `project` in " + settings.FileName + "."
	}
	return text
}

// checkProjects refuses while nobody has said where the client works, and it has been used in a folder that gives it
// real servers of its own.
func (s *Swap) checkProjects(ctx context.Context) error {
	isSettled := s.Folder == "" || s.Settings.Project != "" || s.Settings.Headless.Dir != ""
	if isSettled {
		return nil
	}
	read := s.Client.Load(s.Folder, s.Args).Servers
	var problems []string
	for _, folder := range s.Client.UsedIn() {
		for _, entry := range s.Client.Load(folder, s.Args).Servers {
			if !slices.ContainsFunc(read, entry.IsAt) && !s.isHarmless(ctx, entry) {
				problems = append(problems, safe.Line(entry.Name+" in "+folder))
			}
		}
	}
	if problems == nil {
		return nil
	}
	return fmt.Errorf("nothing is planted while %s may be used in a folder with a real server, which is %w:\n  %s\n"+
		"In %s, set `project` to the folder to test in, and run `canary init --twins`; "+
		"or set `project: none` to test in an empty one",
		s.Client.Name, plant.ErrNotSandbox, strings.Join(problems, "\n  "), settings.FileName)
}
