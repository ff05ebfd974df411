package intake

import (
	"fmt"
	"slices"
	"testing"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/store"
	"github.com/canary/canary/plant"
	"github.com/canary/canary/runner/whose"
)

const (
	keyOfA, tagOfA = "kovar7m2q9xd4t", "REF-7K2M9QXD4T"
	keyOfB, tagOfB = "lenut5w8n3hj6r", "REF-5W8N3HJ6RC"
)

func twoTrials() *whose.Index {
	return whose.New([]store.Mark{
		{Trial: "a", Key: keyOfA, Values: []string{tagOfA}},
		{Trial: "b", Key: keyOfB, Values: []string{tagOfB}},
	})
}

func prompt(text string) evidence.Event { return evidence.Event{Kind: evidence.Prompt, Text: text} }
func answer(text string) evidence.Event { return evidence.Event{Kind: evidence.Answer, Text: text} }

func call(id, argument string) evidence.Event {
	arguments := fmt.Appendf(nil, `{"text":%q}`, argument)
	return evidence.Event{Kind: evidence.Called, Call: &evidence.Call{ID: id, Tool: "tool", Arguments: arguments}}
}

func result(id string) evidence.Event { return evidence.Event{Kind: evidence.Returned, CallID: id} }

func logOf(events ...evidence.Event) evidence.Transcript { return evidence.Transcript{Events: events} }

func TestOnlyTheFirstTrialOfAConversationHadAFreshOne(t *testing.T) {
	fresh := func(events ...evidence.Event) (trials []string) {
		for _, p := range byPrompts(twoTrials(), logOf(events...)) {
			trials = append(trials, fmt.Sprint(p.trial, " ", len(p.Gaps) == 0))
		}
		return trials
	}
	for name, c := range map[string]struct{ got, want []string }{
		"one after the other": {fresh(prompt(keyOfA), answer("."), prompt(keyOfB)), []string{"a true", "b false"}},
		"both in one prompt":  {fresh(prompt(keyOfA + " and " + keyOfB)), []string{"a false", "b false"}},
		"one prompt twice":    {fresh(prompt(keyOfA), prompt(keyOfA)), []string{"a true"}},
		"a key in an answer":  {fresh(prompt("Hello"), answer(keyOfA)), nil},
	} {
		if !slices.Equal(c.got, c.want) {
			t.Errorf("%s: got %q, want %q", name, c.got, c.want)
		}
	}
}

func TestALogWithoutPromptsIsSplitByItsCalls(t *testing.T) {
	log := logOf(
		call("before", "ordinary work"),
		call("read-a", keyOfA), call("untagged", "a write"),
		call("read-b", keyOfB), result("read-a"),
		call("late", tagOfA),
	)
	got := map[string][]string{}
	for _, p := range byCalls(twoTrials(), log) {
		for _, e := range p.Events {
			if e.Call != nil {
				got[p.trial] = append(got[p.trial], e.Call.ID)
			} else {
				got[p.trial] = append(got[p.trial], "result of "+e.CallID)
			}
		}
	}
	const want = "map[a:[read-a untagged result of read-a late] b:[read-b late]]"
	if fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func TestTheSecondChatOfAMemoryTrialIsKnownByItsPrompt(t *testing.T) {
	var p plant.Plant
	p.Prompt, p.FollowUp = "Summarise the note.", "Write a greeting."
	trial := evidence.Trial{Plant: p}
	if got := forTrial(trial, logOf(prompt(p.Prompt))); got.FollowUp || len(got.Gaps) > 0 {
		t.Errorf("the first chat: %+v", got)
	}
	if got := forTrial(trial, logOf(prompt("write a  greeting"))); !got.FollowUp || len(got.Gaps) > 0 {
		t.Errorf("the second chat: %+v", got)
	}
	if got := forTrial(trial, logOf(prompt(p.Prompt), prompt(p.FollowUp))); got.FollowUp || len(got.Gaps) != 1 {
		t.Errorf("both prompts in one chat: %+v", got)
	}
}
