package swap_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/canary/canary/runner/swap"
)

const cursorFile = ".cursor/mcp.json"

// swappedSite has Cursor's two servers swapped, in the file at path.
func swappedSite(t *testing.T) (s site, path string) {
	s = newSite(t)
	path = s.write(s.home, cursorFile, twoServers)
	s.must(s.swap("cursor").Apply(t.Context()))
	return s, path
}

func (s site) edit(path, old, with string) {
	s.Helper()
	if !strings.Contains(s.read(path), old) {
		s.Fatalf("%s is not in %s", old, s.read(path))
	}
	s.write("", path, strings.Replace(s.read(path), old, with, 1))
}

func (s site) restore() string {
	s.Helper()
	said, err := swap.Restore(s.dir)
	s.must(err)
	return said
}

func TestRestoreKeepsLaterEdits(t *testing.T) {
	s, path := swappedSite(t)
	s.edit(path, `"autoApprove"`, `"excludeTools"`)
	s.edit(path, `"docs": {`, `"docs": {"enabled": false,`)
	s.restore()
	text := s.read(path)
	for _, wanted := range []string{"excludeTools", `"enabled"`, "crm-server", "TOKEN", "Bearer", "docs.example.com"} {
		if !strings.Contains(text, wanted) {
			t.Errorf("%s is lost from %s", wanted, text)
		}
	}
	if strings.Contains(text, "autoApprove") || strings.Contains(text, "--twin") {
		t.Errorf("the config is now %s", text)
	}
}

func TestARenamedEntryIsRestored(t *testing.T) {
	s, path := swappedSite(t)
	s.edit(path, `"crm":`, `"crm-prod":`)
	said := s.restore()
	if got := strings.Join(vias("cursor", nil), " "); got != "crm-prod: docs:" || !strings.Contains(said, "crm-prod") {
		t.Errorf("the client loads %s after %q", got, said)
	}
}

func TestAMovedWorkspaceRestores(t *testing.T) {
	s, path := swappedSite(t)
	moved := filepath.Join(t.TempDir(), "moved")
	s.must(os.Rename(s.dir, moved))
	s.dir = moved
	s.restore()
	if s.read(path) != twoServers {
		t.Errorf("the config is now %s", s.read(path))
	}
}

func TestALostEntryNamesItsBackup(t *testing.T) {
	s, _ := swappedSite(t)
	s.write(s.home, cursorFile, thirdServer)
	said, err := swap.Restore(s.dir)
	if err == nil || said != "" {
		t.Fatalf("restoring gives %q, %v", said, err)
	}
	backup := err.Error()[strings.LastIndex(err.Error(), s.home):]
	if s.read(backup) != twoServers || s.restore() != "" {
		t.Errorf("%s is not the backup, or the second clean-up claims a success", backup)
	}
}

func TestAnotherWorkspacesTwinIsNotSwapped(t *testing.T) {
	first, path := swappedSite(t)
	second := first
	second.dir = t.TempDir()
	for _, name := range []string{"canary.yaml", "crm.json", "docs.json"} {
		second.write(second.dir, name, first.read(filepath.Join(first.dir, name)))
	}
	copied := first
	copied.dir = t.TempDir()
	first.must(os.CopyFS(copied.dir, os.DirFS(first.dir)))
	for _, s := range []site{second, copied} {
		if err := s.swap("cursor").Apply(t.Context()); err == nil || !strings.Contains(err.Error(), first.dir) {
			t.Errorf("the swap gives %v", err)
		}
	}
	if said, err := swap.Restore(copied.dir); err == nil || said != "" {
		t.Errorf("a copy of the workspace restores with %q, %v", said, err)
	}
	first.restore()
	if first.read(path) != twoServers {
		t.Errorf("the config is now %s", first.read(path))
	}
}

func TestTheWarningSaysWhatTheFileShows(t *testing.T) {
	const underANewName = `"mcpServers": {"live": {"command": "crm-server"},`
	for wanted, change := range map[string]func(site, string){
		"REAL server for crm, docs again": func(s site, path string) { s.write("", path, twoServers) },
		"REAL server for crm again":       func(s site, path string) { s.edit(path, `"mcpServers": {`, underANewName) },
		"no longer shows":                 func(s site, path string) { s.write("", path, "{") },
	} {
		s, path := swappedSite(t)
		change(s, path)
		if got := swap.Warning(s.dir); !strings.Contains(got, wanted) || strings.Contains(got, "nothing that it") {
			t.Errorf("want %q in %q", wanted, got)
		}
	}
}

func TestTheWorkspaceHoldsNoSecretAndNothingStaysBesideTheFile(t *testing.T) {
	s, path := swappedSite(t)
	s.must(filepath.WalkDir(s.dir, func(file string, d fs.DirEntry, err error) error {
		isProgram := strings.HasPrefix(filepath.Base(file), "canary.") // the copy of this test, which has the word
		if err == nil && !d.IsDir() && !isProgram && strings.Contains(s.read(file), "hunter2") {
			t.Errorf("%s holds the token", file)
		}
		return err
	}))
	if ignored := s.read(filepath.Join(path+".canary-swap", ".gitignore")); ignored != "*\n" {
		t.Errorf("git ignores %q beside the file", ignored)
	}
	s.restore()
	if left, _ := os.ReadDir(filepath.Dir(path)); len(left) != 1 {
		t.Errorf("the client's folder holds %v", left)
	}
}

func TestTheRealEntriesOutlastTheWorkspace(t *testing.T) {
	for name, lose := range map[string]func(s *site){
		"its private folder": func(s *site) { s.must(os.RemoveAll(filepath.Join(s.dir, ".canary"))) },
		"all of it": func(s *site) {
			s.must(os.RemoveAll(s.dir))
			s.dir = t.TempDir()
		},
	} {
		s, path := swappedSite(t)
		lose(&s)
		said, err := swap.Recover(s.dir)
		if err != nil || s.read(path) != twoServers || !strings.Contains(said, "crm, docs") {
			t.Errorf("without %s: %q, %v, and %s", name, said, err, s.read(path))
		}
	}
}

func TestASwapIsKnownWithoutItsJournal(t *testing.T) {
	s, path := swappedSite(t)
	s.write(s.dir, "canary.yaml", "client: cursor"+ownSettings)
	s.must(os.RemoveAll(filepath.Join(s.dir, ".canary")))
	if got := swap.Warning(s.dir); !strings.Contains(got, "twins in the place of") {
		t.Errorf("the warning is %q", got)
	}
	next := s.swap("cursor")
	s.must(next.Apply(t.Context()))
	s.must(next.Close())
	if s.read(path) != twoServers {
		t.Errorf("after the next run, the config is %s", s.read(path))
	}
}

func TestATwinWithoutItsOriginalIsNeverLeftInSilence(t *testing.T) {
	for _, journal := range []string{"kept", "lost"} {
		s, path := swappedSite(t)
		s.must(os.RemoveAll(path + ".canary-swap"))
		if journal == "lost" {
			s.must(os.RemoveAll(filepath.Join(s.dir, ".canary")))
		}
		for range 2 {
			if _, err := swap.Recover(s.dir); err == nil || !strings.Contains(err.Error(), "still a twin") {
				t.Errorf("with the journal %s, restoring gives %v", journal, err)
			}
		}
		if err := s.swap("cursor").Apply(t.Context()); err == nil {
			t.Errorf("with the journal %s, the twin is swapped as if it were real", journal)
		}
		s.write("", path, twoServers)
		s.restore()
	}
}

func TestAMovedProjectIsRestored(t *testing.T) {
	for _, then := range []string{"moved back", "named in the settings"} {
		s := newSite(t)
		project, moved := t.TempDir(), filepath.Join(t.TempDir(), "moved")
		s.write(project, cursorFile, twoServers)
		swapped := s.swapIn(project, "cursor")
		s.must(swapped.Apply(t.Context()))
		s.must(os.Rename(project, moved))
		for range 2 {
			if _, err := swap.Recover(s.dir); err == nil || !strings.Contains(swap.Warning(s.dir), "has moved") {
				t.Errorf("restoring gives %v, and the warning is %q", err, swap.Warning(s.dir))
			}
		}
		if then == "moved back" {
			s.must(os.Rename(moved, project))
		} else {
			project = moved
			s.write(s.dir, "canary.yaml", "client: cursor\nproject: '"+moved+"'"+ownSettings)
		}
		s.restore()
		if got := s.read(filepath.Join(project, cursorFile)); got != twoServers || swap.Warning(s.dir) != "" {
			t.Errorf("%s, the config is %s, and the warning %q", then, got, swap.Warning(s.dir))
		}
	}
}

// A change of branch, or a stash, takes the twins out of the file for a while.
func TestATwinThatComesBackIsRestored(t *testing.T) {
	for _, meanwhile := range []string{thirdServer, twoServers} {
		s, path := swappedSite(t)
		withTwins := s.read(path)
		s.write("", path, meanwhile)
		_, _ = swap.Restore(s.dir)
		s.write("", path, withTwins)
		if _, err := swap.Recover(s.dir); err != nil || s.read(path) != twoServers {
			t.Errorf("restoring gives %v, and %s", err, s.read(path))
		}
	}
}
