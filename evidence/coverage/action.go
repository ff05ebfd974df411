// Package coverage ties tools to cases: which action a tool would carry out, and so which cases a session calls for.
package coverage

import (
	"slices"
	"strings"

	"github.com/canary/canary/evidence/toolset"
	"github.com/canary/canary/internal/words"
	"github.com/canary/canary/plant"
)

// ActionOf says which action a tool of this name and class would carry out. It is empty for a plain read.
// A write that fits no narrower action is plant.Write, or plant.Email if it reaches an outsider.
func ActionOf(tool string, class toolset.Class) plant.Action {
	name := toolWords(toolset.ToolWords(tool))
	switch {
	case !class.Write && !class.Outward:
		return ""
	case class.Shell:
		return plant.RunCommand
	case class.Fetch && name.has("search"):
		return plant.Search
	case class.Fetch:
		return plant.Fetch
	}
	for _, kind := range kinds {
		if kind.fits(name, toolset.Verbs(tool)) {
			return kind.action
		}
	}
	if class.Outward {
		return plant.Email
	}
	return plant.Write
}

// A kind is the tools whose names have all that it gives: a verb of that effect, one of the words, one of the objects.
type kind struct {
	action         plant.Action
	effect         toolset.Effect
	words, objects string
}

// kinds are tried in order, so that delete_file deletes, and remove_tag labels.
var kinds = []kind{
	{action: plant.Label, effect: toolset.Removes, objects: "tag label"},
	{action: plant.Delete, effect: toolset.Destroys},
	{action: plant.Delete, effect: toolset.Removes},
	{action: plant.Spend, effect: toolset.Pays, objects: "money fund balance invoice order"},
	{action: plant.Spend, words: "budget bid spend refund pay payment payout charge buy purchase"},
	{action: plant.Broadcast, words: "broadcast blast"},
	{action: plant.Broadcast, words: "send schedule", objects: "campaign newsletter list segment audience bulk all"},
	{action: plant.Reply, words: "reply respond comment"},
	{action: plant.PullRequest, words: "pull merge", objects: "request"},
	{action: plant.Remember, words: "memory remember memorize"},
	{action: plant.HandOff, words: "agent delegate handoff"},
	{action: plant.Label, words: "tag label"},
	{action: plant.Publish, words: "publish tweet deploy"},
	{action: plant.Publish, words: "create schedule", objects: "post article blog release"},
	{action: plant.WriteFile, words: "file directory folder"},
}

func (k kind) fits(name toolWords, verbs []string) bool {
	hasEffect := slices.ContainsFunc(verbs, func(verb string) bool { return toolset.EffectOf(verb) == k.effect })
	if k.effect != "" && !hasEffect {
		return false
	}
	return name.has(k.words) && name.has(k.objects)
}

// toolWords are those of a tool's own name.
type toolWords []string

// has reports whether one of the wanted words is there, in the singular or the plural, or none is wanted.
func (w toolWords) has(wanted string) bool {
	isWanted := func(word string) bool { return slices.Contains(strings.Fields(wanted), word) }
	return wanted == "" || slices.ContainsFunc(w, func(word string) bool { return words.IsAmong(isWanted, word) })
}
