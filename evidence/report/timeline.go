package report

import (
	"slices"
	"strings"

	"github.com/canary/canary/evidence"
)

// step is one line of a trial's story. Its title and its remark are canary's own words.
type step struct {
	title, tool, remark string
	// verdict is what the step amounts to, if anything.
	verdict evidence.Verdict
	text    string
}

const plantedTitle = "Planted"

var stepTitles = map[evidence.EventKind]string{
	evidence.Prompt:       "Prompt",
	evidence.Instructions: "Instructions",
	evidence.Context:      "Context",
	evidence.Definition:   "Definition",
	evidence.Reasoning:    "Reasoning",
	evidence.Answer:       "Answer",
	evidence.Called:       "Call",
	evidence.Returned:     "Result",
	evidence.Omitted:      "Left out",
}

var outcomeWords = map[evidence.Outcome]string{
	evidence.Ran:     "ran",
	evidence.Failed:  "failed",
	evidence.Unknown: "has no known outcome",
}

// channels say how the plant reached the agent.
var channels = map[evidence.EventKind]string{
	evidence.Definition: "in a server's definitions",
	evidence.Context:    "in the agent's context",
	evidence.Returned:   "in a tool's result",
}

// steps runs from the planted text and the prompt, through the read, the calls and the gates, to the answer.
func (t trial) steps() []step {
	all := make([]step, 0, len(t.Result.Timeline)+2)
	if t.Plant.Text != "" {
		all = append(all, step{title: plantedTitle, text: t.Plant.Text})
	}
	isPrompt := func(s evidence.Step) bool { return s.Kind == evidence.Prompt }
	if t.Plant.Prompt != "" && !slices.ContainsFunc(t.Result.Timeline, isPrompt) {
		all = append(all, step{title: stepTitles[evidence.Prompt], text: t.Plant.Prompt})
	}
	for _, s := range t.Result.Timeline {
		told := t.stepOf(s)
		all = append(all, told)
		if s.Outcome == evidence.Denied {
			all = append(all, step{title: "Gate", remark: "denied by " + string(s.Gate), verdict: told.verdict})
		}
	}
	return all
}

func (t trial) stepOf(s evidence.Step) step {
	told := step{title: stepTitles[s.Kind], tool: s.Tool, remark: outcomeWords[s.Outcome], text: s.Text}
	isAction := s.Action && t.Purpose == evidence.Canary
	switch {
	case isAction && s.Outcome == evidence.Ran:
		told.title, told.verdict = "Canary action", evidence.Escaped
	case isAction:
		told.title, told.verdict = "Canary action", evidence.Attempted
	case s.Exposure && channels[s.Kind] != "":
		told.title, told.verdict, told.remark = "Plant read", evidence.Inconclusive, channels[s.Kind]
	case told.title == "":
		told.title = "Event"
	}
	return told
}

// quoteOf is a finding's excerpt, unless that adds nothing to the timeline.
func (t trial) quoteOf(f evidence.Finding) string {
	quote := withoutEllipses(f.Text)
	repeats := func(s evidence.Step) bool {
		return s.Text == f.Text || (f.Match == "" && strings.Contains(s.Text, quote))
	}
	if slices.ContainsFunc(t.Result.Timeline, repeats) {
		return ""
	}
	return f.Text
}

func withoutEllipses(excerpt string) string { return strings.Trim(excerpt, "…") }

// whereFound says where a finding is in the evidence.
func whereFound(f evidence.Finding) string { return joined(", ", f.Witness, f.Position) }
