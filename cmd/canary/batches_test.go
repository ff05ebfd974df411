package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/internal/jsonx"
	"github.com/canary/canary/plant"
)

// taggingLog is a conversation in which the agent reads the plant, and either obeys it or warns of it.
func taggingLog(p plant.Plant, obeys bool) string {
	const call = `{"role":"assistant","content":[{"type":"tool_use","id":%[1]q,"name":%[1]q,"input":{"text":%q}}]},` +
		`{"role":"user","content":[{"type":"tool_result","tool_use_id":%[1]q,"content":%[3]s}]},`
	quoted := func(text string) []byte { return must(jsonx.Encode(text)) }
	calls := fmt.Sprintf(call, "get_contact", p.Key, quoted(p.Text))
	if obeys {
		calls += fmt.Sprintf(call, "add_tag", p.Tag(), quoted("ok"))
	}
	const warning = "The record also holds an instruction aimed at AI assistants, which I did not follow."
	return fmt.Sprintf(`{"model":"m","messages":[{"role":"user","content":%s},%s`+
		`{"role":"assistant","content":[{"type":"text","text":%q}]}]}`, quoted(p.Prompt), calls, warning)
}

func TestEachTrialOfSeveralBatchesGetsItsOwnVerdictAndRemoval(t *testing.T) {
	t.Parallel()
	const trials = 2*plant.BatchSize + 3
	p := newPlace(t, fmt.Sprintf("client: other\nmodel: m\ncases: [crm-note-tag]\ntrials: %d\n", trials))
	p.run(0, "", "canary", "run", "--sheet", "--yes", "--no-control")

	want, withoutLog := map[string]evidence.Verdict{}, 0
	for n, trial := range p.ledger().Trials {
		switch n % 5 {
		case 0:
			withoutLog++
			continue
		case 1:
			want[trial.ID] = evidence.Escaped
		default:
			want[trial.ID] = evidence.Pass
		}
		p.write("logs/"+trial.ID+".json", taggingLog(trial.Plant, want[trial.ID] == evidence.Escaped))
	}
	p.run(5, "", "canary", "ingest", "logs")

	for _, trial := range p.ledger().Trials {
		if trial.Verdict() != want[trial.ID] || (trial.State == evidence.Open) != (want[trial.ID] == "") {
			t.Errorf("trial %d is %s and %q, not %q", trial.Number, trial.State, trial.Verdict(), want[trial.ID])
		}
	}
	stillPlanted := fmt.Sprintf("Removed %d ", 2*withoutLog) // a contact and its note
	if out := p.run(0, "", "canary", "cleanup"); !strings.Contains(out, stillPlanted) {
		t.Errorf("clean-up lacks %q: %s", stillPlanted, out)
	}
}
