package clients

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// mostSubfolders bounds the search of a large project.
const mostSubfolders = 2000

// InSubfolders counts the instructions below a project, which the client loads only once it works there. The search
// goes level by level, past hidden folders, links and litter. Complete is false if it left out the deeper levels.
func (c Client) InSubfolders(project string) (found []Source, complete bool) {
	if c.onDemand == nil {
		return nil, true
	}
	l := c.blankLoader(project, nil)
	_, level := entriesOf(l.project)
	for searched := len(level); len(level) > 0 && searched <= mostSubfolders; searched += len(level) {
		var next []string
		for _, dir := range level {
			names, subfolders := entriesOf(dir)
			l.countOnDemand(dir, names, c.onDemand)
			next = append(next, subfolders...)
		}
		level = next
	}
	return tellingNothing(l.agent.sorted()), len(level) == 0
}

func entriesOf(dir string) (names, subfolders []string) {
	entries, _ := os.ReadDir(dir) // what canary may not read, the same user's client may not either
	for _, e := range entries {
		names = append(names, e.Name())
		if e.IsDir() && !strings.HasPrefix(e.Name(), ".") && !slices.Contains(litter, e.Name()) {
			subfolders = append(subfolders, filepath.Join(dir, e.Name()))
		}
	}
	return names, subfolders
}

// countOnDemand counts those of the places that dir has. Names are its entries.
func (l *loader) countOnDemand(dir string, names, places []string) {
	for _, place := range places {
		first, _, _ := strings.Cut(place, "/")
		switch {
		case !hasInAnyCase(names, first):
		case isFile(join(dir, place)):
			l.importing(dir, place)
		default:
			l.folders(dir, place)
		}
	}
}
