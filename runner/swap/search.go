package swap

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"github.com/canary/canary/runner/clients"
	"github.com/canary/canary/runner/settings"
)

// currentChanges are those in the journal, and those that only the client's files still show: the journal was lost,
// the project has moved, or an editor or git has brought a twin back.
func currentChanges(dir string, entries []clients.Server) ([]change, error) {
	changes, err := readJournal(dir)
	if err != nil {
		return nil, err
	}
	for _, found := range changesShownBy(dir, entries) {
		changes = slices.DeleteFunc(changes, func(c change) bool { return c.is(found) && c.hasMovedAway() })
		isListed := func(c change) bool { return c.is(found) && settings.SameFolder(c.Path, found.Path) }
		if !slices.ContainsFunc(changes, isListed) {
			changes = append(changes, found)
		}
	}
	return changes, nil
}

// changesShownBy finds the originals of twins that are this workspace's, or of one that is no longer there.
func changesShownBy(dir string, entries []clients.Server) (changes []change) {
	for _, entry := range entries {
		if !entry.IsFictional() {
			continue
		}
		for _, c := range changesBeside(entry.Path) {
			isOwn := settings.SameFolder(c.Dir, dir) || isMissing(c.Dir)
			if !isOwn || !c.isTwin(entry, dir) || !slices.ContainsFunc(c.find(entries, dir), entry.IsAt) {
				continue
			}
			c.Folder, c.Project = entry.Project, entry.Project
			changes = append(changes, c)
		}
	}
	return changes
}

// clientsTwins are the fictional entries of the client that the settings of the workspace in dir name.
func clientsTwins(dir string) []clients.Server {
	s, _ := settings.Load(dir, nil) // every command says why they cannot be read
	return twinsIn([]clients.Client{clients.Find(s.Client)}, projectsOf(dir))
}

// projectsOf are the folders in which a workspace's client may have been started.
func projectsOf(dir string) []string {
	s, _ := settings.Load(dir, nil)
	own, _ := filepath.Abs(cmp.Or(s.ProjectDir(dir), dir))
	here, _ := os.Getwd()
	return slices.Compact([]string{own, here})
}

func twinsIn(all []clients.Client, projects []string) (entries []clients.Server) {
	for _, client := range all {
		for _, project := range projects {
			for _, entry := range client.Declared(project) {
				if entry.IsFictional() && !slices.ContainsFunc(entries, entry.IsAt) {
					entries = append(entries, entry)
				}
			}
		}
	}
	return entries
}
