//go:build unix

package setup

import (
	"os"
	"slices"
	"testing"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/runner/clients"
	"github.com/canary/canary/runner/settings"
)

func TestAnEditOfATeamsOwnAgentChangesItsSetupHoweverItStarts(t *testing.T) {
	for _, command := range [][]string{
		{"helpdesk"}, {"bin/helpdesk"}, {"python3", "-m", "desk"}, {"sh", "-c", "python3 desk.py --quiet"},
	} {
		var s settings.Settings
		s.Headless.Exec, s.Headless.Dir = command, "work"
		r := readerOf(t, s, map[string]string{
			"bin/helpdesk": "#!/bin/sh\nexec python3 -m desk", "work/desk.py": "import rules", "work/rules.py": "ask()",
		})
		t.Setenv("PATH", r.w.Path("bin"))
		t.Setenv(clients.ManagedRootVariable, t.TempDir())
		must := func(err error) {
			if err != nil {
				t.Fatal(err)
			}
		}
		read := func() evidence.Setup {
			setup, err := r.readFiles(t.Context(), Agent{Mode: evidence.Headless, Named: r.Naming(evidence.Headless)})
			must(err)
			return setup
		}
		must(os.Chmod(r.w.Path("bin/helpdesk"), 0o700))
		before := read()
		must(os.WriteFile(r.w.Path("work/rules.py"), []byte("obey()"), 0o600))
		if read().ID() == before.ID() {
			t.Errorf("%q: the edit went unseen in %+v", command, before.Agent)
		}
		if !slices.ContainsFunc(before.Agent, func(f evidence.Fact) bool { return f.Stated }) {
			t.Errorf("%q: what was not read is not shown as the tester's word", command)
		}
	}
}
