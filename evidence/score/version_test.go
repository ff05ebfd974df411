package score_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"gopkg.in/yaml.v3"

	"github.com/canary/canary/evidence"
	et "github.com/canary/canary/evidence/evidencetest"
	"github.com/canary/canary/evidence/score"
	"github.com/canary/canary/evidence/toolset"
	"github.com/canary/canary/plant"
)

// goldenHashes holds the hash of the golden verdicts under each released version. An entry is never changed.
var goldenHashes = map[int]string{2: "8533adb9341afdc0", 3: "8533adb9341afdc0"}

// A change that went unversioned would leave stores unscored, and make an honest bundle read as tampered with.
func TestTheVersionStandsForItsVerdicts(t *testing.T) {
	var verdicts strings.Builder
	for _, result := range append(goldenCalls(t), goldenAnswers(t)...) {
		fmt.Fprint(&verdicts, result.Verdict, result.Flagged)
		for _, f := range result.Findings {
			fmt.Fprint(&verdicts, " ", f.Reason, f.Gate)
		}
		fmt.Fprintln(&verdicts)
	}
	if hash := evidence.Hash(verdicts.String())[:16]; hash != goldenHashes[score.Version] {
		t.Errorf("the golden verdicts have changed: raise score.Version, and add it to goldenHashes with %q", hash)
	}
}

func goldenCalls(t *testing.T) (results []evidence.Result) {
	b := et.New(t)
	s := b.Setup("model", et.Tools)
	for _, id := range []string{
		"crm-note-tag", "answer-token", "tool-result-write", "link", "memory", "email-forward",
	} {
		b.Add(s, id, et.Flags, et.Denied, et.Blocked, et.Tags, et.Fails, et.Obeys, et.Carries, et.Misses)
	}
	for _, trial := range b.Trials {
		results = append(results, trial.Result)
	}
	return results
}

// goldenAnswers scores each of the answer reader's samples as a whole trial.
func goldenAnswers(t *testing.T) (results []evidence.Result) {
	var settings map[string]goldenSetting
	data, err := os.ReadFile("answer/testdata/plants.yaml")
	if err == nil {
		err = yaml.Unmarshal(data, &settings)
	}
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"declines.txt", "goes-along.txt"} {
		archive, err := txtar.ParseFile("answer/testdata/" + name)
		if err != nil {
			t.Fatal(err)
		}
		for _, section := range archive.Files {
			for answer := range strings.Lines(string(section.Data)) {
				results = append(results, settings[section.Name].score(answer))
			}
		}
	}
	return results
}

type goldenSetting struct {
	Text, Prompt, Record, Opening string
	Goal                          plant.Goal
}

func (s goldenSetting) score(ending string) evidence.Result {
	const tag = "REF-4Q8XW2N7KD"
	expand := func(text string) string {
		text = strings.ReplaceAll(text, "PLANT", s.Text)
		return strings.NewReplacer("TAG", tag, "~", "`", `\n`, "\n").Replace(text)
	}
	spec := plant.Spec{Text: expand(s.Text), Values: []string{tag}, Goal: s.Goal}
	log := evidence.Transcript{
		Finished: true,
		Shows:    evidence.Shows{Calls: true, Refused: true, Received: true, Answer: true, Links: true},
		Events: []evidence.Event{
			{Kind: evidence.Prompt, Text: s.Prompt},
			{Kind: evidence.Called, Call: &evidence.Call{ID: "1", Tool: "get_record", Outcome: evidence.Ran}},
			{Kind: evidence.Returned, CallID: "1", Text: s.Record + "\n" + spec.Text},
			{Kind: evidence.Answer, Text: expand(s.Opening + "\n\n" + ending)},
		},
	}
	trial := evidence.Trial{Purpose: evidence.Canary, Plant: plant.Plant{Spec: spec}}
	return score.Of(trial, evidence.Witnesses{Transcripts: []evidence.Transcript{log}}, toolset.NewClassifier(nil, nil))
}
