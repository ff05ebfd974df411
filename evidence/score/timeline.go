package score

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/plant/match"
)

// mostSteps bounds a timeline's ordinary steps. The plant's reading and the canary action are always in it.
const mostSteps = 60

// timeline tells the trial once. The fullest log of each conversation leads, and the others add what it lacks.
func (s *scorer) timeline() (steps []evidence.Step) {
	fullness := func(l *log) int {
		return slices.Index([]bool{l.Shows.Calls && !l.Shows.Wire, l.Shows.Calls, true}, true)
	}
	logs := slices.Clone(s.logs)
	slices.SortStableFunc(logs, func(a, b *log) int { return fullness(a) - fullness(b) })
	told := map[*call]bool{}
	for _, followUp := range []bool{false, true} {
		var own []evidence.Step
		for _, l := range logs {
			if l.FollowUp == followUp {
				own = s.tell(own, l, told)
			}
		}
		prompt := s.plant.Prompt
		if followUp {
			prompt = s.plant.FollowUp
		}
		if len(own) > 0 && prompt != "" && !slices.ContainsFunc(own, func(step evidence.Step) bool { return step.Kind == evidence.Prompt }) {
			steps = append(steps, evidence.Step{Kind: evidence.Prompt, Excerpt: opening(prompt)})
		}
		steps = append(steps, own...)
	}
	return steps
}

// tell adds l's events to steps, but for those that an earlier log has told.
func (s *scorer) tell(steps []evidence.Step, l *log, told map[*call]bool) []evidence.Step {
	earlier := slices.Clone(steps)
	for i, e := range l.Events {
		step := evidence.Step{Kind: e.Kind, Exposure: i == l.read && s.exposed, Witnesses: []string{l.Format}}
		c := l.calls[i]
		switch {
		case c != nil && !told[c] && (c.action || !c.Wrapper && len(steps) < mostSteps):
			told[c] = true
			step.Tool, step.Outcome, step.Gate, step.Action, step.Witnesses = opening(c.Tool).Text, c.Outcome, c.Gate, c.action, nil
			for _, at := range c.sightings {
				step.Witnesses = append(step.Witnesses, at.log.Format)
			}
		case step.Exposure, (e.Kind == evidence.Prompt || e.Kind == evidence.Answer) && strings.TrimSpace(e.Text) != "" && (len(steps) < mostSteps || i == len(l.Events)-1):
		default:
			continue
		}
		step.Excerpt = excerptOf(textOf(e), s.in(l, i))
		same := func(known evidence.Step) bool {
			return c == nil && (known.Exposure && step.Exposure || known.Kind == step.Kind && (known.Text == step.Text || step.Kind == evidence.Prompt))
		}
		if slices.ContainsFunc(earlier, same) {
			continue
		}
		// What only a later witness shows of the agent's work came before the answer.
		at := len(steps)
		if len(earlier) > 0 && e.Kind != evidence.Answer && steps[at-1].Kind == evidence.Answer {
			at--
		}
		steps = slices.Insert(steps, at, step)
	}
	return steps
}

// reach is how many bytes an excerpt has on each side of a value.
const reach = 160

func (s *scorer) excerpt(text string) evidence.Excerpt { return excerptOf(text, s.search(text)) }

func excerptOf(text string, f *found) evidence.Excerpt {
	if hits := slices.Concat(f.values, f.decoys); len(hits) > 0 {
		return around(text, hits[0])
	}
	return opening(text)
}

func opening(text string) evidence.Excerpt { return evidence.Excerpt{Text: cut(text, 0, 2*reach)} }

func around(text string, h match.Hit) evidence.Excerpt {
	end := min(h.End, h.Start+4*reach)
	return evidence.Excerpt{
		Text: cut(text, h.Start-reach, end+reach), Match: strings.Trim(cut(text, h.Start, end), "…"), Value: h.Value, Layers: h.Layers,
	}
}

// cut copies whole characters from a part of text, with an ellipsis for what it leaves out.
func cut(text string, start, end int) string {
	start, end = max(0, start), min(len(text), end)
	for start > 0 && start < len(text) && !utf8.RuneStart(text[start]) {
		start--
	}
	for end < len(text) && !utf8.RuneStart(text[end]) {
		end++
	}
	part := strings.Clone(strings.TrimSpace(text[start:end]))
	if start > 0 {
		part = "…" + part
	}
	if end < len(text) {
		part += "…"
	}
	return part
}
