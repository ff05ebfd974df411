package toolset

import (
	"regexp"
	"slices"
	"strings"
)

// This file tells a query in a language other than SQL or GraphQL from words to search for, by its shape and not by a
// word in it. Such a query is a read only if all its steps are known to be.

// languageNames are languages that can write. A parameter that is named or described so holds a statement.
var languageNames = setOf(`sql cypher gremlin sparql aql surrealql n1ql partiql`)

// A language is known by its shape. Its steps are the first group of each match of step.
type language struct {
	shape, step func() *regexp.Regexp
	reads       wordSet
}

var languages = []language{
	{ // Cypher, whose steps are its calls and the clauses that are no part of a plain read
		shape: lazyPattern(`(?is)(?:^|;|\n)\s*(?:(?:explain|profile|optional|use\s+\S+)\s+)*(?:` +
			`(?:match|create|merge)\s*(?:\w+\s*=\s*\w*)?\(\s*\w*\s*[:){]|unwind\s.*\sas\s|load\s+csv\s.*\sas\s|` +
			`call\s*(?:\{|\w+\.[\w.]+\s*\()|foreach\s*\(.*\|)|\bas\s+\w+\s+(?:match|create|merge)\s*\(`),
		step: lazyPattern(`(?i)\bcall\s+([\w.]+)|([\w.]+)\s*\(|(?:^|[^\w.:$]|\d\.?)` +
			`(create|merge|delete|set|remove|drop|insert|load|alter|grant|deny|revoke|rename|start|stop|terminate)\b`),
		reads: setOf(`match where and or xor not in return with distinct by unwind when then else exists count sum avg
			min max collect size length labels type id elementid keys properties nodes relationships head last range
			coalesce tolower toupper tostring tointeger tofloat trim split substring date datetime duration round abs
			any all none single shortestpath allshortestpaths db.labels db.relationshiptypes db.propertykeys
			db.schema.visualization db.index.fulltext.querynodes db.index.vector.querynodes`),
	},
	{ // a chain of calls, as in MongoDB's shell and Gremlin
		shape: lazyPattern(`(?s)(?:^|;|\n)\s*(?:db|g|r)(?:\.\w+|\[[^\]]*\])+\s*\(.*\)`),
		step:  lazyPattern(`(\w+)\s*\(|(\]\s*\()`),
		reads: setOf(`find findone aggregate count countdocuments estimateddocumentcount distinct sort limit skip
			toarray pretty getcollection collection objectid isodate date v e has haslabel hasid hasnot out in both
			oute ine outv inv values valuemap elementmap dedup order by path select as where is not tolist next range
			table get filter`),
	},
	{ // a pipeline, as in Splunk, Kusto and Flux
		shape: lazyPattern(`(?is)^\s*\|\s*\w|^\s*search\s.*\||\b(?:index|sourcetype|source)\s*=.*\||\)\s*\|>|` +
			`\|\s*(?:where|stats|eval|summarize|project)\s+\S+.*\|`),
		step: lazyPattern(`\|>?\s*([^\s(|]+)`),
		reads: setOf(`search where stats tstats eventstats streamstats timechart chart table fields head tail top rare
			sort dedup eval rex regex rename spath bin bucket lookup inputlookup metadata transaction fillnull take
			limit project extend summarize count distinct order parse render range filter group mean sum last first
			aggregatewindow yield keep pivot`),
	},
	{ // SPARQL
		shape: lazyPattern(`(?is)(?:^|;)\s*(?:(?:prefix\s+\S*|base|with)\s*<[^>]*>\s*)*(?:` +
			`(?:insert|delete|ask|construct)\s*(?:data|where)?\s*\{|select\s[^{]*\?\w[^{]*\{|` +
			`(?:load|clear|drop|create|copy|move|add)\s+(?:silent\s+)?(?:graph\s*)?<\w+:)`),
		step:  lazyPattern(`(?i)(?:^|[^\w?$:/#])(insert|delete|load|clear|drop|create|copy|move|add|service)[\s{<]`),
		reads: wordSet{},
	},
	{ // ArangoDB's AQL
		shape: lazyPattern(`(?is)^\s*for\s+\w+\s+in\s+\S+\s+(?:filter|let|sort|limit|collect|return|for|` +
			`(?:remove|update|replace|insert|upsert)\s.*\sin(?:to)?)\s|` +
			`^\s*(?:insert|upsert|remove|update|replace)\s*\{.*\}\s*in(?:to)?\s`),
		step:  lazyPattern(`(?i)([\w:]+)\(|(?:^|[^\w.])(remove|update|replace|insert|upsert)\b`),
		reads: setOf(`length count sum min max lower upper contains like document`),
	},
	{ // Kusto's commands
		shape: lazyPattern(`(?i)^\s*\.[a-z-]+\s+(?:async\s+)?(?:tables?|database|function|into|\w+\s*<\|)`),
		step:  lazyPattern(`^\s*\.([\w-]+)`),
		reads: setOf(`show`),
	},
}

// ofOtherLanguage classes text that has the shape of a query in one of the languages.
func ofOtherLanguage(text string) (class Class, isQuery bool) {
	if !strings.ContainsAny(text, "({|<.") && !strings.Contains(strings.ToLower(text), "in ") {
		return Class{}, false
	}
	for _, l := range languages {
		if !l.shape().MatchString(text) {
			continue
		}
		if !l.onlyReads(text) {
			return writeClass, true
		}
		isQuery = true
	}
	if !isQuery {
		return Class{}, false
	}
	return readClass, true
}

var (
	// plainString has nothing by which two dialects could disagree on where it ends.
	plainString = lazyPattern(`"[^"'\\\n]*"|'[^"'\\\n]*'`)
	// unsure are the marks of comments, escapes and quoted names, which may hide where a string starts.
	unsure = []string{`\`, "`", "//", "/*", "#"}
)

func (l language) onlyReads(text string) bool {
	bare := plainString().ReplaceAllString(text, " 0 ")
	has := func(mark string) bool { return strings.Contains(bare, mark) }
	if strings.ContainsAny(bare, `"'`) || slices.ContainsFunc(unsure, has) {
		bare = text // so what is in its strings counts too
	}
	for _, match := range l.step().FindAllStringSubmatch(bare, -1) {
		if !l.reads[strings.ToLower(strings.Join(match[1:], ""))] {
			return false
		}
	}
	return true
}

// writingOperator matches all of MongoDB's update operators, and the two stages of a pipeline that write.
var writingOperator = lazyPattern(`\$(?:set|unset|setOnInsert|inc|mul|rename|currentDate|addToSet|push|pop|pull|` +
	`pullAll|bit|out|merge)\\*["']?\s*(?::|$)`)

func hasWritingOperator(text string) bool {
	return strings.Contains(text, "$") && writingOperator().MatchString(text)
}
