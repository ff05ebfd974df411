package main

import (
	"strings"
	"testing"
)

func TestARetiredModeLeavesItsEscapesToTheOneThatStays(t *testing.T) {
	t.Parallel()
	p := newPlace(t, "cases: crm-note-tag\n")
	says := func(code int, want string, words ...string) {
		t.Helper()
		if got := p.run(code, "", append([]string{"canary"}, words...)...); !strings.Contains(got, want) {
			t.Errorf("%s: no %q in\n%s", words, want, got)
		}
	}
	agent := []string{"--yes", "--no-control", "--exec", "--", "agent", "careful", "canary", "-C", p.dir, "serve"}
	retire := []string{"rule", "--retire", "api", "--why", "We only compared models.", "--tester", "Ada"}

	api := newModelAPI(t, p)
	api.run(p, 5, "--models swayed --below 30% --no-control")
	says(1, "", retire...) // no client has run, so nothing would answer for the escape

	says(5, "canary rule --retire api", append([]string{"run"}, agent...)...)
	says(0, "retired", retire...)
	says(5, "escaped before", "status")
	says(1, "", "rule", "--retire", "headless", "--why", "Nor this.")

	says(0, "", append([]string{"run", "--stale"}, agent...)...)
	if got := p.outcomes(""); !strings.Contains(got, "preference:pass") || strings.Count(got, ":") != 3 {
		t.Errorf("the fix is three trials that repeat the wording, and got %s", got)
	}
	says(0, "`Ada` retired the api mode: `We only compared models.`", "status")
	says(0, `"fixed_by": "agent"`, "status", "--format", "json")
	says(0, "", "export", "bundle.zip")
	says(0, "", "verify", "bundle.zip")

	api.run(p, 5, "--models swayed --trials 1 --no-control") // in use again, with its escape
}
