package clients

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/canary/canary/internal/lazy"
)

// memoryIndex is the file that lists the others, and is rewritten with each of them.
const memoryIndex = "MEMORY.md"

var (
	notInFolderName = lazy.Regexp(`[^A-Za-z0-9]`)
	beyondHeadings  = lazy.Regexp(`(?m)^[ \t]*[^#\s]`)
	indexLine       = lazy.Regexp(`(?m)^.*\]\(([^)]+\.md)\).*\n?`)
)

// claudeMemory finds the folders in which it keeps notes of its own for the project.
func claudeMemory(l *loader, settings table, env variables) {
	if settings["autoMemoryEnabled"] == false || env["CLAUDE_CODE_DISABLE_AUTO_MEMORY"] == "1" {
		return
	}
	if dir := lookUp[string](settings, "autoMemoryDirectory"); dir != "" {
		l.memory = append(l.memory, resolve(l.project, dir))
	}
	for _, project := range claudeProjects(l) {
		name := notInFolderName().ReplaceAllString(project, "-")
		l.memory = append(l.memory, join(claudeHome(), "projects", name, "memory"))
	}
}

// Memory counts the notes that the client has saved in folders, which are a Loaded's MemoryFolders. It leaves out each
// note for whose last change byTest holds, with its line in the index.
func (c Client) Memory(project string, folders []string, byTest func(changed time.Time) bool) []Source {
	l := c.blankLoader(project, nil)
	for _, dir := range folders {
		var notes []string
		l.walk(l.agent, dir, nil, func(path string) {
			info, err := os.Stat(path)
			if err == nil && filepath.Base(path) != memoryIndex && !byTest(info.ModTime()) {
				notes = append(notes, path)
				l.text(l.agent, path)
			}
		})
		l.memoryIndex(dir, notes)
	}
	return tellingNothing(l.agent.sorted())
}

func (l *loader) memoryIndex(dir string, notes []string) {
	path := join(dir, memoryIndex)
	text, _ := l.readFile(path, l.agent)
	text = indexLine().ReplaceAllFunc(text, func(line []byte) []byte {
		if slices.Contains(notes, join(dir, string(indexLine().FindSubmatch(line)[1]))) {
			return line
		}
		return nil
	})
	if beyondHeadings().Match(text) { // a heading alone comes with the first note
		l.agent.add(l.source(path, DigestOfText(text)))
	}
}
