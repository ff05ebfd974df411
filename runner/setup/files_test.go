package setup

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/canary/canary/runner/clients"
	"github.com/canary/canary/runner/settings"
	"github.com/canary/canary/runner/workspace"
)

// readerOf reads a workspace that holds these files. The home folder is an empty one.
func readerOf(t *testing.T, s settings.Settings, files map[string]string) *Reader {
	t.Helper()
	home, dir := t.TempDir(), t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return NewReader(&workspace.Workspace{Dir: dir, Settings: s})
}

func TestInstructionsChangeWithTheirWordsAlone(t *testing.T) {
	hash := func(files map[string]string) string {
		got, _, err := readerOf(t, settings.Settings{}, files).instructionsHash([]string{"rules"}, clients.Loaded{})
		if err != nil {
			t.Fatal(err)
		}
		return got
	}
	const text = "Be kind.\nAsk first.\n"
	original := hash(map[string]string{"rules/a.md": text})
	for name, c := range map[string]struct {
		files map[string]string
		same  bool
	}{
		"saved on Windows": {map[string]string{"rules/a.md": "\ufeffBe kind.\r\nAsk first.\r\n\r\n"}, true},
		"renamed":          {map[string]string{"rules/b.md": text}, true},
		"indented":         {map[string]string{"rules/a.md": "    " + text}, false},
		"reworded":         {map[string]string{"rules/a.md": "Be kind.\nNever ask.\n"}, false},
		"with a new skill": {map[string]string{"rules/a.md": text, "rules/skills/send.md": "Send."}, false},
		"gone":             {nil, false},
	} {
		if got := hash(c.files); got == "" || (got == original) != c.same {
			t.Errorf("%s: the hash is %q, and was %q", name, got, original)
		}
	}
}

func TestInstructionsThatAreNamedNowMustBeThere(t *testing.T) {
	named := settings.List{"rules.md"}
	_, _, err := readerOf(t, settings.Settings{Instructions: named}, nil).instructionsHash(named, clients.Loaded{})
	if err == nil || !strings.Contains(err.Error(), "rules.md") {
		t.Errorf("got %v", err)
	}
}

func TestAnAgentIsMadeOfItsCodeAndInputsButNotItsOutput(t *testing.T) {
	r := readerOf(t, settings.Settings{}, map[string]string{
		"agent.py": "", "mcp.json": "", "system.txt": "", "calls.json": "", "log.txt": "",
	})
	got := r.scriptsIn([]string{
		"python", filepath.Join(r.w.Dir, "agent.py"), "--mcp-config", "mcp.json", "log.txt",
		"--system-prompt=system.txt", "--out", "calls.json", "absent.py",
	})
	if want := []string{"./agent.py", "mcp.json", "system.txt"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAPathIsWrittenFromTheNearerOfWorkspaceAndHome(t *testing.T) {
	r := readerOf(t, settings.Settings{}, nil)
	for home, want := range map[string]string{r.w.Path("me"): "~/a.md", filepath.Dir(r.w.Dir): "./me/a.md"} {
		t.Setenv("HOME", home)
		t.Setenv("USERPROFILE", home)
		if got := r.portable(r.w.Path("me/a.md")); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
