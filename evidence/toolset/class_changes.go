package toolset

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/internal/jsonx"
	"github.com/canary/canary/internal/mcpwire"
)

// This file finds an argument that makes a read write: a switch such as mark_as_read, or a change such as `update`.

var (
	// writingFlags start the name of a switch that makes a read write, such as create_if_missing.
	writingFlags = setOf(`create autocreate delete mark save upsert send publish archive purge write persist`)
	// changeNouns name a change, though they are no verbs or are often nouns.
	changeNouns = setOf(`update updates set patch replacement changes edits mutations inserts deletes`)
	// changedThings follow a verb in a key such as add_tags. Others, as in update_time, make it something to look for.
	changedThings = setOf(`field value data document doc record tag label status owner property attribute note with`)
	// choosingKeys hold the names of a record's own fields, which may be any word.
	choosingKeys = setOf(`filter filters where projection sort orderby fields select include`)
)

// namesChange reports the key of an argument that holds a change to make.
func namesChange(key string) bool {
	n := name{words: Words(key)}
	verb := n.word(0)
	isChange := changeNouns[verb] || IsWriteVerb(verb) && !MayOnlyRead(verb) && !(deed{verb: verb}).mayBeNoun()
	switch len(n.words) {
	case 1:
		return isChange && !choosesHow[verb]
	case 2:
		return isChange && changedThings.anyOf(n.words[1:])
	}
	return false
}

// choosesHow are verbs of writing that, as a key, say what to read or how to show it.
var choosesHow = setOf(`join truncate redact hide complete fill expire resume apply accept react`)

// asksForChange reports arguments that hold a change, or set a switch that writes.
func asksForChange(arguments jsontext.Value) bool {
	for leaf := range jsonx.Leaves(arguments) {
		if hasWritingOperator(leaf.Text) && (leaf.Key || strings.Contains(leaf.Text, "{")) {
			return true
		}
	}
	return holdsChange(arguments, 0)
}

func holdsChange(object jsontext.Value, depth int) bool {
	const deepest = 3
	for _, argument := range mcpwire.ObjectOf(object) {
		key := keyOf(argument.Name)
		isFlag := writingFlags[name{words: Words(argument.Name)}.word(0)] || writingFlags[key]
		isOn := argument.Value.Kind() == 't' || strings.EqualFold(mcpwire.Text(argument.Value), "true")
		if isFlag && isOn || namesChange(argument.Name) && !isBlank(argument.Value) {
			return true
		}
		mayHoldMore := argument.Value.Kind() == '{' && depth < deepest && !choosingKeys[key]
		if mayHoldMore && holdsChange(argument.Value, depth+1) {
			return true
		}
	}
	return false
}

var blanks = setOf(`null false "" "false" {} []`)

func isBlank(value jsontext.Value) bool {
	return blanks[strings.Join(strings.Fields(string(value)), "")]
}
