package intake

import (
	"testing"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/runner/settings"
	"github.com/canary/canary/runner/workspace"
)

func TestAConversationThatCannotBeStoredTakesNoOtherWithIt(t *testing.T) {
	ctx := t.Context()
	w, err := workspace.Open(ctx, t.TempDir(), settings.Defaults(), workspace.Wiring{})
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	broken := call("1", "")
	broken.Call.Arguments = []byte("{")
	events := map[string]evidence.Event{"before": answer("One."), "broken": broken, "after": answer("Two.")}

	b := NewGatherer(w).Batch(nil)
	for _, id := range []string{"before", "broken", "after"} {
		if err := b.addLog(ctx, trialLog{evidence.Trial{ID: id}, logOf(events[id])}); err != nil {
			t.Fatal(err)
		}
	}
	if err := b.save(ctx); err == nil || b.matched != 2 {
		t.Errorf("%d were stored, and the error is %v", b.matched, err)
	}
	for id := range events {
		stored, err := w.Store.Witnesses(ctx, id)
		if err != nil || (len(stored) == 0) != (id == "broken") {
			t.Errorf("the trial %s has %d witnesses, %v", id, len(stored), err)
		}
	}
}
