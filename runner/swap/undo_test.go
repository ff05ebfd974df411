package swap_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestAnAddedArgumentGoesToTheRealServer(t *testing.T) {
	s, path := swappedSite(t)
	s.edit(path, `"--swapped"`, `"--swapped", "--key=sesame"`)
	said := s.restore()
	if !regexp.MustCompile(`"args": \[\s*"--key=sesame"\s*\]`).MatchString(s.read(path)) {
		t.Errorf("the config is now %s", s.read(path))
	}
	if !strings.Contains(said, "arguments that you added to crm") || strings.Contains(said, "sesame") {
		t.Errorf("restoring says %q", said)
	}
}

func TestAnEditWithNoPlaceInTheRealEntryStaysInACopy(t *testing.T) {
	for name, c := range map[string]struct{ config, old, with string }{
		"an argument of a remote server": {
			`{"mcpServers": {"crm": {"url": "https://crm.example.com/mcp"}}}`, `"--swapped"`, `"--swapped", "--mine"`,
		},
		"an argument among the twin's": {twoServers, `"--swapped"`, `"--mine", "--swapped"`},
		"a key of an added entry":      {`{"mcpServers": {}}`, `"command"`, `"env": {"mine": "1"}, "command"`},
	} {
		s := newSite(t)
		path := s.write(s.home, cursorFile, c.config)
		s.must(s.swap("cursor").Apply(t.Context()))
		s.edit(path, c.old, c.with)
		_, copyPath, named := strings.Cut(s.restore(), "They are in ")
		if !named || !strings.Contains(s.read(copyPath), "mine") || strings.Contains(s.read(path), "--twin") {
			t.Errorf("%s: the copy is %q, and the config %s", name, copyPath, s.read(path))
		}
	}
}

func TestACommentInASwappedEntryStays(t *testing.T) {
	s, path := swappedSite(t)
	s.edit(path, `"--swapped"`, `/* mine */ "--swapped"`)
	s.restore()
	if !strings.Contains(s.read(path), "/* mine */") {
		t.Errorf("the config is now %s", s.read(path))
	}
}

func TestAnUntouchedAddedEntryLeavesNoCopy(t *testing.T) {
	s := newSite(t)
	path := s.write(s.home, ".copilot/mcp-config.json", `{"mcpServers": {}}`)
	s.must(s.swap("copilot-cli").Apply(t.Context()))
	s.edit(path, "--twin", "--twin")
	s.restore()
	if left, _ := os.ReadDir(filepath.Dir(path)); len(left) != 1 {
		t.Errorf("the client's folder holds %v", left)
	}
}

func TestOnlyCanarysFilesAreRemovedBesideTheConfig(t *testing.T) {
	s, path := swappedSite(t)
	folder := path + ".canary-swap"
	own := []string{"notes.txt", "entry-list.json", "mcp.json.before-canary-mine", "old/mcp.json"}
	for _, name := range own {
		s.write(folder, name, "mine")
	}
	s.restore()
	for _, name := range own {
		s.read(filepath.Join(folder, name))
	}
	if left, _ := os.ReadDir(folder); len(left) != len(own)+1 || s.read(path) != twoServers {
		t.Errorf("the folder holds %v, and the config is %s", left, s.read(path))
	}
}
