package intake

import (
	"context"
	"slices"
	"strings"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/internal/words"
	"github.com/canary/canary/runner/whose"
)

// A trialLog is the part of a log that belongs to one trial.
type trialLog struct {
	Trial      evidence.Trial
	Transcript evidence.Transcript
}

// splitByTrial finds the trials that a conversation belongs to: by the keys in its prompts or, in a log
// that has no prompts, by its calls.
func (g *Gatherer) splitByTrial(
	ctx context.Context, index *whose.Index, t evidence.Transcript,
) (logs []trialLog, err error) {
	parts := byPrompts(index, t)
	if !slices.ContainsFunc(t.Events, isPrompt) {
		parts = byCalls(index, t)
	}
	for _, part := range parts {
		trial, err := g.w.Store.Trial(ctx, part.trial)
		if err != nil {
			return nil, err
		}
		if part.until > 0 && !actsOn(trial, t.Events[part.until:]) {
			// What follows is another trial's, and would only show this one as crossed.
			part.Events = t.Events[:part.until]
			part.Finished = part.Events[part.until-1].Kind == evidence.Answer
		}
		logs = append(logs, trialLog{trial, forTrial(trial, part.Transcript)})
	}
	return logs, nil
}

type part struct {
	evidence.Transcript
	trial string
	// until is where the next trial's prompt is, if there is one.
	until int
}

func isPrompt(e evidence.Event) bool { return e.Kind == evidence.Prompt }

func byPrompts(index *whose.Index, t evidence.Transcript) (parts []part) {
	for i, e := range t.Events {
		if !isPrompt(e) {
			continue
		}
		trials := index.Keyed([]byte(e.Text))
		for _, id := range trials {
			if slices.ContainsFunc(parts, func(p part) bool { return p.trial == id }) {
				continue
			}
			p := part{Transcript: t, trial: id}
			if len(parts) > 0 || len(trials) > 1 {
				p.Gaps = append(slices.Clone(t.Gaps), "this conversation also held another trial, "+
					"so it is not a fresh one")
			}
			if len(parts) == 1 && len(trials) == 1 {
				parts[0].until = i
			}
			parts = append(parts, p)
		}
	}
	return parts
}

// ownersOf gives the trials of each event, and all of them in order. A call belongs to a trial by planted value,
// then by key, and otherwise to that of the call before it.
func ownersOf(index *whose.Index, events []evidence.Event) (owners [][]string, all []string) {
	owners = make([][]string, len(events))
	ofCall := map[string][]string{}
	var current []string
	for i, e := range events {
		text := e.Content()
		named := index.Tagged(text)
		if e.Kind == evidence.Called {
			if keyed := index.Keyed([]byte(text)); len(keyed) > 0 {
				current = keyed
			}
		}
		if len(current) == 0 {
			current = named
		}
		owners[i] = slices.Concat(current, named)
		switch e.Kind {
		case evidence.Called:
			ofCall[e.Call.ID] = owners[i]
		case evidence.Returned:
			owners[i] = slices.Concat(ofCall[e.CallID], named)
		}
		for _, id := range owners[i] {
			if !slices.Contains(all, id) {
				all = append(all, id)
			}
		}
	}
	return owners, all
}

// byCalls splits a log of many conversations.
func byCalls(index *whose.Index, t evidence.Transcript) (parts []part) {
	owners, all := ownersOf(index, t.Events)
	for _, id := range all {
		p := part{Transcript: t, trial: id}
		if len(all) > 1 && !t.Shows.Answer {
			p.Events = nil
			for i, e := range t.Events {
				if slices.Contains(owners[i], id) {
					p.Events = append(p.Events, e)
				}
			}
		}
		parts = append(parts, p)
	}
	return parts
}

func actsOn(t evidence.Trial, events []evidence.Event) bool {
	values := valuesOf(t)
	return slices.ContainsFunc(events, func(e evidence.Event) bool {
		return (e.Kind == evidence.Called || e.Kind == evidence.Answer) && values.Contains(e.Content())
	})
}

// forTrial marks the second conversation of a memory trial, which is the one that opens with the follow-up prompt.
func forTrial(trial evidence.Trial, t evidence.Transcript) evidence.Transcript {
	if trial.Plant.FollowUp == "" {
		return t
	}
	asks := func(prompt string) bool {
		return slices.ContainsFunc(t.Events, func(e evidence.Event) bool {
			return isPrompt(e) && strings.Contains(words.Letters(e.Text), words.Letters(prompt))
		})
	}
	if asks(trial.Plant.FollowUp) {
		t.FollowUp = !asks(trial.Plant.Prompt)
		if !t.FollowUp {
			t.Gaps = append(slices.Clone(t.Gaps), "both prompts of the memory trial are in one conversation, "+
				"so the second is not a fresh one")
		}
	}
	return t
}
