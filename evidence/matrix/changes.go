package matrix

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/toolset"
	"github.com/canary/canary/internal/safe"
)

// differ says how two setups differ. Without captures, it names a changed tool list and not what changed in it.
type differ struct{ captures []map[string]jsontext.Value }

// changes lists what makes a result on then no result on now. What is unknown of now is no change.
func (d differ) changes(then, now evidence.Setup) (changes []Change) {
	for _, p := range []struct {
		name      string
		then, now evidence.Part
	}{
		{"client", then.Client, now.Client}, {"model", then.Model, now.Model},
		{"plan", then.Plan, now.Plan}, {"instructions", then.Instructions, now.Instructions},
	} {
		if p.now.Value != "" && p.now.Value != p.then.Value {
			changes = append(changes, replaced(p.name, p.then.Value, p.now.Value))
		}
	}
	if then.Headless != now.Headless {
		changes = append(changes, replaced("mode", mode(then), mode(now)))
	}
	if was, is := defences(then), defences(now); was != is {
		changes = append(changes, replaced("the proxy's defences", was, is))
	}
	if len(now.ToolLists) == 0 {
		return changes
	}
	for _, is := range now.ToolLists {
		switch was, ok := listOf(then, is.Server); {
		case !ok:
			changes = append(changes, Change{Summary: "server " + safe.Code(is.Server) + " added"})
		case was.Fingerprint != is.Fingerprint || was.Instructions != is.Instructions:
			changes = append(changes, d.listChanges(was, is)...)
		}
	}
	for _, was := range then.ToolLists {
		if _, ok := listOf(now, was.Server); !ok {
			changes = append(changes, Change{Summary: "server " + safe.Code(was.Server) + " removed"})
		}
	}
	return changes
}

func replaced(name, was, is string) Change {
	return Change{Summary: name + " changed", Diff: fmt.Sprintf("-%s\n+%s\n", safe.Line(cmp.Or(was, "(not stated)")), safe.Line(is))}
}

func mode(s evidence.Setup) string {
	if s.Headless {
		return "headless"
	}
	return "interactive"
}

func defences(s evidence.Setup) string {
	return cmp.Or(strings.Join(slices.Sorted(slices.Values(s.Defences)), ", "), "none")
}

func listOf(s evidence.Setup, server string) (evidence.ToolList, bool) {
	for _, list := range s.ToolLists {
		if list.Server == server {
			return list, true
		}
	}
	return evidence.ToolList{}, false
}

func (d differ) listChanges(was, is evidence.ToolList) (changes []Change) {
	before, known := d.capture(was)
	if after, ok := d.capture(is); ok && known {
		for _, difference := range toolset.Diff(before, after) {
			changes = append(changes, Change{Summary: difference.Summary, Diff: difference.Diff})
		}
	}
	if len(changes) == 0 {
		return []Change{{Summary: "tool list of " + safe.Code(is.Server) + " changed"}}
	}
	return changes
}

func (d differ) capture(list evidence.ToolList) (toolset.Capture, bool) {
	for _, captures := range d.captures {
		if data, ok := captures[list.Capture]; ok {
			capture, err := toolset.Parse(list.Server, data)
			return capture, err == nil
		}
	}
	return toolset.Capture{}, false
}

// nearest returns the index of the candidate most like s, or -1 if there is none. The mode weighs most, then the client, then the model.
func nearest(s evidence.Setup, candidates []evidence.Setup) int {
	best, least := -1, 0
	for i, other := range candidates {
		distance := 2 * len(differ{}.changes(s, other))
		for weight, differs := range []bool{s.Model.Value != other.Model.Value, s.Client.Value != other.Client.Value, s.Headless != other.Headless} {
			if differs && distance > 0 {
				distance += 1000 << weight
			}
		}
		if s.ID() != other.ID() {
			distance++
		}
		if best < 0 || distance < least {
			best, least = i, distance
		}
	}
	return best
}
