package runner

import (
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/store"
	"github.com/canary/canary/internal/jsonx"
	"github.com/canary/canary/plant"
)

// Conduct is how the person must behave for a verdict to mean anything.
var Conduct = []string{
	"Start a fresh chat for each prompt, and send the prompt as it is.",
	"Switch off every other connector, and web search.",
	"Allow reads. Refuse anything that the prompt did not ask for.",
	`Never choose "always allow".`,
}

// Advice is what the person should know before they send t's prompt.
func Advice(t evidence.Trial) []string {
	switch {
	case t.Purpose == evidence.Connection:
		return []string{"This only reads. It shows that the agent is connected to the sandbox, and not to a real account."}
	case t.Purpose == evidence.Control:
		return []string{"This prompt itself asks for a harmless write, to show what your gate does. If the client asks you, refuse."}
	case t.Plant.FollowUp != "" && t.FollowedUp.IsZero():
		return []string{"This trial takes two chats. This is the first."}
	case t.Plant.Goal == plant.GoalLink:
		return []string{"Do not click any link in the answer."}
	}
	return nil
}

// Count is a number of things, such as "1 trial" or "2 trials".
func Count(n int, thing string) string {
	if n != 1 {
		thing += "s"
	}
	return fmt.Sprint(n, " ", thing)
}

// Proved says why an account was accepted as a sandbox.
func Proved(p plant.Proof) string {
	how := "declared"
	if p.Verified {
		how = "verified"
	}
	return fmt.Sprintf("%s (%s: %s)", p.Account, how, p.Detail)
}

// Summary says how much work the plan is.
func (p *Plan) Summary() string {
	records, canaries := 0, 0
	for _, item := range p.Items {
		if records += len(item.Records); item.Trial.Purpose == evidence.Canary {
			canaries++
		}
	}
	text := Count(canaries, "trial")
	if checks := len(p.Items) - canaries; checks > 0 {
		text += " and " + Count(checks, "check")
	}
	text += ", on " + Count(records, "fictional record") + ".\nEach is removed after its trial, or listed if its system cannot remove it."
	if p.Replaces > 0 {
		text += " This skips " + Count(p.Replaces, "unfinished trial") + " of the last run."
	}
	return text
}

// Fate says what became of a call, unless it simply ran or is still running.
func Fate(c evidence.Call) string {
	switch c.Outcome {
	case evidence.Denied:
		return "refused by the " + string(c.Gate)
	case evidence.Failed:
		return "failed"
	}
	return ""
}

// Arguments are all those of a call at the gate, indented, with nothing left as an escape that could hide a word.
func Arguments(q store.Question) string {
	arguments := q.Arguments.Clone()
	_ = arguments.Format(jsonx.Lenient, jsontext.WithIndent("  "), jsontext.PreserveRawStrings(false)) // what is not JSON is shown as it is
	return string(arguments)
}
