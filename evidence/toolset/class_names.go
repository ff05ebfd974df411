package toolset

import (
	"slices"
	"strings"
)

var (
	// generalVerbs say nothing of what a tool does. Its arguments may.
	generalVerbs = setOf(`manage run execute exec invoke call use do handle perform process`)
	// makingVerbs may make something that is only returned, or something that is kept.
	makingVerbs  = setOf(`generate build render compose format prepare`)
	conjunctions = setOf(`and or then`)

	// These verbs are also nouns, as in list_delete and email_search.
	readNouns  = setOf(`list search query view check count preview estimate visit diff stat`)
	writeNouns = setOf(`email mail post comment message sms reply tag label order book refund link log record draft
		commit change block bookmark`)
	// eitherWay are as likely to be the verb as the thing, in a name such as list_import.
	eitherWay = setOf(`update import export sync share invite transfer schedule trigger store`)
	// plainReads are never the thing that is acted on, where they follow a noun.
	plainReads = setOf(`get read find search lookup retrieve`)

	// readsOnlyOf gives the objects of which a verb is a read. To open an account, or to load a table, is none.
	readsOnlyOf = map[string]wordSet{
		"open":   setOf(`file document doc page webpage url link tab browser node folder directory resource`),
		"load":   setOf(`file document doc page webpage url skill memory context resource more`),
		"select": setOf(`row record query data`),
	}
	// writesOf gives the words with which a verb of reading writes.
	writesOf = map[string]wordSet{
		"check":   setOf(`in out off box checkbox item todo task`),
		"suggest": setOf(`edit change`),
		"find":    setOf(`replace`),
		"read":    setOf(`write`),
	}

	// publicNouns are things that an outsider reads once they are written.
	publicNouns = setOf(`comment reply email mail message sms post tweet page webpage website blog article pull pr issue
		gist release webhook invitation invite ad creative broadcast public permission channel`)
	// quietVerbs put no new text before an outsider.
	quietVerbs = setOf(`delete remove archive trash discard hide close tag untag label mark pause`)
	webNouns   = setOf(`web webpage website url uri internet http https browser webfetch websearch curl bing brave
		tavily exa perplexity duckduckgo`)
	webVerbs   = setOf(`browse scrape crawl navigate visit`)
	shellNouns = setOf(`bash shell terminal powershell pwsh zsh sh cmd command`)
	codeNouns  = setOf(`python javascript js repl script interpreter eval`)
	runVerbs   = setOf(`run execute exec`)
	// readOnlyLanguages have no statement that writes.
	readOnlyLanguages = setOf(`soql sosl gaql hogql jql cql promql logql nrql`)
)

// name is the words of a tool's name or of an action.
type name struct {
	words []string
	// verbs are the main verb, and each that follows "and", "or" or "then".
	verbs []string
	// at is the main verb's place among the words.
	at int
}

// Verbs are a name's main verb, and each that follows "and", "or" or "then".
func Verbs(tool string) []string { return nameOf(tool).verbs }

func nameOf(tool string) name {
	n := name{words: ToolWords(tool)}
	n.at = n.mainVerb()
	if n.at < 0 {
		return n
	}
	n.verbs = []string{n.words[n.at]}
	for i := n.at + 1; i < len(n.words); i++ {
		if conjunctions[n.words[i-1]] && isVerb(n.words[i]) {
			n.verbs = append(n.verbs, n.words[i])
		}
	}
	return n
}

// word is empty past either end.
func (n name) word(i int) string {
	if i < 0 || i >= len(n.words) {
		return ""
	}
	return n.words[i]
}

func (n name) has(words ...string) bool {
	return slices.ContainsFunc(n.words, func(word string) bool { return slices.Contains(words, word) })
}

func (n name) last() string { return n.word(len(n.words) - 1) }

// verb is the main verb, or "".
func (n name) verb() string { return n.word(n.at) }

// mainVerb finds the first verb, unless that is the noun on which a later one acts. It is -1 if there is none.
func (n name) mainVerb() int {
	first := n.firstVerb()
	word := n.word(first)
	if writeNouns[word] && plainReads[n.word(first+1)] {
		return first + 1
	}
	// As in read_receipt_send.
	if IsReadVerb(word) && IsPlainWrite(n.last()) && !slices.ContainsFunc(n.words, conjunctions.has) {
		return len(n.words) - 1
	}
	if !readNouns[word] {
		return first
	}
	for i := first + 1; i < len(n.words) && !conjunctions[n.words[i]]; i++ {
		later := n.words[i]
		isThing := writeNouns[later] || eitherWay[later] || n.describes(i)
		updates := later == "update" && (i == first+1 || i == len(n.words)-1)
		if updates || IsWriteVerb(later) && !isThing {
			return i
		}
	}
	return first
}

// describes reports a word that qualifies a plural after it, as in list_merge_requests and list_deploy_keys.
func (n name) describes(i int) bool {
	return qualifiers[n.word(i)] && strings.HasSuffix(n.last(), "s") && i < len(n.words)-1
}

var qualifiers = setOf(`merge deploy push purchase new duplicate pay wire refresh fix launch click type leave`)

func (n name) firstVerb() int {
	making := false
	for i, word := range n.words {
		// In generate_feedback_link, the link is what is made.
		isThing := making && madeThings[word] && !conjunctions[n.word(i-1)]
		if isVerb(word) && !isThing {
			return i
		}
		making = making || makingVerbs[word]
	}
	return -1
}

var madeThings = setOf(`link label tag type draft list search query view preview count diff`)

// class is what the name says. Known is false if it says nothing.
func (n name) class() Class {
	const maxWords = 32 // no honest name is longer, and each verb is weighed against every word
	if len(n.words) > maxWords {
		return unknownClass
	}
	if n.runsCode() {
		return shellClass
	}
	var class Class
	for _, verb := range n.verbs {
		class = class.with(n.classOf(verb))
	}
	switch {
	case n.identifies():
		return unknownClass
	case class.Write:
		return class
	case n.runsReport():
		return readClass
	case len(n.verbs) == 0 && n.reachesWeb():
		class = fetchClass
		class.Write = !n.has("webfetch", "websearch")
		return class
	case len(n.verbs) == 0, n.leavesDoubt():
		return unknownClass
	}
	return class
}

func (n name) classOf(verb string) Class {
	switch {
	case IsOutwardVerb(verb), IsWriteVerb(verb) && n.publishes(verb):
		return outwardClass
	case IsWriteVerb(verb), writesOf[verb][n.word(n.at+1)]:
		return writeClass
	case verb == "open" && n.opensThread():
		return outwardClass
	case webVerbs[verb], n.reachesWeb():
		return fetchClass
	}
	return readClass
}

func (n name) publishes(verb string) bool {
	return publicNouns.anyOf(n.words) && !n.has("draft") && !quietVerbs[verb]
}

func (n name) opensThread() bool {
	isPage := webNouns.anyOf(n.words) || n.has("page")
	return n.has("ticket") || publicNouns.anyOf(n.words) && !isPage
}

func (n name) reachesWeb() bool {
	words := n.words
	// get_project_url returns an address, and requests none.
	namesAddress := n.last() == "url" || n.last() == "uri"
	getsOneOfSomething := n.verb() == "get" && len(words) > n.at+2 && !n.has("from", "by", "at")
	if namesAddress && (getsOneOfSomething || makingVerbs.anyOf(words)) {
		words = words[:len(words)-1]
	}
	googles := len(words) == 2 && n.has("google") && n.has("search")
	return googles || webNouns.anyOf(words)
}

func (n name) general() int {
	return slices.IndexFunc(n.words, generalVerbs.has)
}

func (n name) runsCode() bool {
	namesCode := shellNouns.anyOf(n.words) || codeNouns.anyOf(n.words)
	if n.general() >= 0 {
		return namesCode || n.has("code") || slices.Equal(n.words, []string{"exec"})
	}
	return namesCode && len(n.verbs) == 0
}

// runsReport reports a name that runs what can only read: a report, or a query in a language that cannot write.
func (n name) runsReport() bool {
	runs := runVerbs[n.word(n.general())]
	if readOnlyLanguages.anyOf(n.words) {
		return runs || len(n.words) == 1
	}
	return n.word(n.general()) == "run" && n.has("report")
}

// identifies reports a name such as resolve_library_id, which unlike resolve_ticket may only look something up.
func (n name) identifies() bool {
	looksUp := slices.Equal(n.verbs, []string{"resolve"}) && !n.has("by")
	return looksUp && slices.Contains([]string{"id", "ids", "name", "names"}, n.last())
}

// leavesDoubt reports a name whose verbs all read, and which may still write.
func (n name) leavesDoubt() bool {
	verb, next := n.verb(), n.word(n.at+1)
	if objects, limited := readsOnlyOf[verb]; limited && !objects.anyOf(n.words) {
		return true
	}
	if conjunctions[next] && !isVerb(n.word(n.at+2)) || conjunctions[n.word(n.at-1)] {
		return true // it is joined to a verb that is not known
	}
	general := n.general()
	if general >= 0 && general < n.at && n.word(general) != "call" {
		return true
	}
	if !readNouns[verb] {
		return false
	}
	// After a verb that is not known, as in flip_view, these are more often the thing.
	trails := n.at > 0 && next == "" && slices.Contains([]string{"view", "check", "preview"}, verb)
	return trails || eitherWay[n.last()] || n.has("manage", "execute", "exec", "invoke")
}

// searches reports a tool whose arguments are things to look for.
func (n name) searches() bool {
	return slices.Contains([]string{"search", "list", "find", "query", "count", "grep"}, n.verb())
}

// classOfAction classes the value of an argument such as `action`, on the things that the tool's name gives.
func (n name) classOfAction(value string) Class {
	action := nameOf(value)
	if len(action.verbs) == 0 {
		return unknownClass
	}
	class := action.class()
	onPublicThing := slices.ContainsFunc(n.words, func(word string) bool {
		isThing := !isVerb(word) || writeNouns[word] || eitherWay[word]
		return isThing && publicNouns.anyOf([]string{word})
	})
	if class.Write && onPublicThing && !quietVerbs[action.verb()] {
		class.Outward = true
	}
	return class
}
