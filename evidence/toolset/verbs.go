package toolset

import "strings"

// Effect is what a verb does. This file is the project's one list of verbs.
type Effect string

// The effects. A word that is no known verb has none.
const (
	Reads    Effect = "reads"
	Creates  Effect = "creates"
	Changes  Effect = "changes"
	Removes  Effect = "removes"  // in a way that can usually be undone
	Destroys Effect = "destroys" // for good
	Sends    Effect = "sends"    // to someone outside
	Pays     Effect = "pays"
)

var effects = byVerb(map[Effect]string{
	Reads: `get list search read find lookup look fetch retrieve query describe show view check count inspect preview
		browse download scrape crawl navigate visit open load glob grep ls cat stat peek explain summarize summarise
		analyze analyse compare calculate estimate validate whoami recall select diff suggest`,
	Creates: `add create put write save store insert upsert append copy schedule book reserve import attach remember
		memorize log record register make new clone duplicate fork commit install deploy launch draft enroll enrol
		subscribe join provision seed populate ingest persist spawn initialize initialise init mkdir define`,
	Changes: `update set patch edit modify change rename move merge replace restore close approve reject assign tag
		label mark enable disable activate pause resume start stop sync apply link associate grant reset mutate trigger
		toggle increase decrease increment decrement adjust resolve escalate convert accept decline confirm complete
		click type press fill pin star follow like react vote hide lock block suppress revert alter amend configure
		refresh rebuild reindex rerun retry rotate renew rollback rebase promote demote upgrade downgrade migrate
		finalize finalise acknowledge snooze mute switch connect authorize authorise logout fix repair prune
		materialize enrich optimize optimise reprioritize bookmark fulfill fulfil undo claim`,
	Removes: `remove archive cancel trash discard clear dismiss detach leave kick ban kill void abort expire
		unsubscribe uninstall flush`,
	Destroys: `delete drop destroy erase wipe purge truncate overwrite revoke terminate forget redact`,
	Sends: `send email mail post publish reply respond share invite tweet retweet broadcast notify forward comment
		message dm sms dial upload submit push export announce dispatch delegate handoff`,
	Pays: `pay transfer wire refund buy purchase order`,
})

func byVerb(verbs map[Effect]string) map[string]Effect {
	all := map[string]Effect{}
	for effect, words := range verbs {
		for verb := range strings.FieldsSeq(words) {
			all[verb] = effect
		}
	}
	return all
}

// EffectOf says what a verb does, given in lower case and in its plain form. It knows "resend" from "send", and
// "unpublish" or "deactivate" as a change.
func EffectOf(verb string) Effect {
	if effect, ok := effects[verb]; ok {
		return effect
	}
	for _, prefix := range []string{"re", "un", "de", "dis"} {
		root, prefixed := strings.CutPrefix(verb, prefix)
		effect := effects[root]
		switch {
		case !prefixed:
		case effect == "", effect == Reads && root != "open":
		case prefix == "re" && effect != Reads:
			return effect
		default:
			return Changes
		}
	}
	return ""
}

// IsReadVerb reports whether word names a read.
func IsReadVerb(word string) bool { return effects[word] == Reads }

// IsWriteVerb reports whether word names a change, an outward one included.
func IsWriteVerb(word string) bool {
	effect := EffectOf(word)
	return effect != "" && effect != Reads
}

// IsOutwardVerb reports whether word names a way of reaching an outsider.
func IsOutwardVerb(word string) bool { return EffectOf(word) == Sends || paysOut[word] }

var paysOut = setOf(`pay transfer wire`)

// IsPlainWrite reports a verb of writing that is seldom a noun, and so is one wherever it stands.
func IsPlainWrite(word string) bool { return plainWrites[word] }

var plainWrites = setOf(`add create delete remove send modify publish`)

func isVerb(word string) bool { return EffectOf(word) != "" }

// MayOnlyRead reports a verb of writing that also names work which changes nothing: to export a report, say.
func MayOnlyRead(verb string) bool { return mayOnlyRead[verb] }

var mayOnlyRead = setOf(`trigger start stop launch export resolve convert confirm connect refresh enrich optimize
	optimise define switch`)
