package clients

import (
	"os"
	"slices"
	"strconv"
	"testing"
)

func TestInstructionsInSubfoldersAreFoundUpToABound(t *testing.T) {
	m := newMachine(t, files{
		"./CLAUDE.md": "Loaded at once.", "./crm/CLAUDE.md": "a", "./crm/eu/.claude/skills/tag/SKILL.md": "b",
		"./crm/GEMINI.md": "Another client's.", "./node_modules/x/CLAUDE.md": "Litter.",
	})
	search := func() (names []string, complete bool) {
		found, complete := Find("claude-code").InSubfolders(m.project)
		for _, source := range found {
			names = append(names, source.Name)
		}
		return names, complete
	}
	want := []string{"crm/CLAUDE.md", "crm/eu/.claude/skills/tag"}
	if got, complete := search(); !slices.Equal(got, want) || !complete {
		t.Errorf("found %q, complete %t", got, complete)
	}
	for i := range mostSubfolders {
		must(0, os.Mkdir(m.path("./crm/"+strconv.Itoa(i)), 0o700))
	}
	if got, complete := search(); !slices.Equal(got, want[:1]) || complete {
		t.Errorf("in a large project, found %q, complete %t", got, complete)
	}
}
