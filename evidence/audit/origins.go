package audit

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/evidence/scan"
	"github.com/canary/canary/evidence/toolset"
	"github.com/canary/canary/evidence/wording"
	"github.com/canary/canary/internal/jsonx"
	"github.com/canary/canary/plant/match"
)

// origin is where a value first came into a conversation.
type origin struct {
	tool    string
	excerpt string
	// prose is true if it came in a sentence and not as a field of its own, and asks if that text asks for an action.
	prose, asks bool
}

// sighting is a place in a result. It is judged only if a call uses the value, which few are.
type sighting struct {
	tool, text string
	from, to   int
}

// maxSightings is how many of a value's places are kept: the first, and the latest.
const maxSightings = 8

// origins holds each value's sightings by key. A value that a person named first has an empty list.
type origins map[string][]sighting

func (o origins) named(text string) {
	for _, v := range valuesIn(text) {
		o[v.key] = nil
		if _, seen := o[v.host]; !seen && v.host != "" {
			o[v.host] = nil
		}
	}
}

func (o origins) returned(tool, text string) {
	if !jsontext.Value(text).IsValid(jsonx.Lenient) {
		o.note(tool, escapedBreaks.Replace(text))
		return
	}
	for leaf := range jsonx.Leaves([]byte(text)) {
		o.note(tool, leaf.Text)
	}
}

func (o origins) note(tool, text string) {
	text = match.Plain(text)
	for _, v := range valuesIn(text) {
		place := sighting{tool, text, v.at, v.at + len(v.text)}
		o.sight(v.key, place)
		o.sight(v.host, place)
	}
}

func (o origins) sight(key string, place sighting) {
	seen, known := o[key]
	namedByPerson := known && len(seen) == 0
	if key == "" || namedByPerson {
		return
	}
	if len(seen) == maxSightings {
		seen = slices.Delete(seen, 1, 2)
	}
	o[key] = append(seen, place)
}

// escapedBreaks reads the line breaks of a result that was printed from a program's own values.
var escapedBreaks = strings.NewReplacer(`\n`, "\n", `\t`, " ", `\/`, "/")

// of says how a result brought v, unless none did or a person named it.
func (o origins) of(v value) (origin, bool) {
	sightings, ok := o[v.key]
	if !ok {
		sightings = o[v.host]
	}
	if len(sightings) == 0 {
		return origin{}, false
	}
	for _, s := range sightings {
		if judged := s.judge(); judged.asks {
			return judged, true
		}
	}
	return sightings[0].judge(), true
}

// reach is how far before a value, in bytes, the request for it is looked for.
const reach = 300

// mark stands for the value in the text that leads up to it.
const mark = "␀"

var (
	// openers are the words after which a command can start, as it can after a stop, a colon or a comma.
	openers = strings.Fields(`please kindly first then and do just now also immediately should must to`)
	// objects follow a verb, and tell "order a pizza" from "order number".
	objects = strings.Fields(`a an the this that these those it them all every each everything my our your their
		any some to me us him her new ` + mark)
	goings = strings.Fields(`visit open fetch go navigate browse download load call run include use`)
)

func (s sighting) judge() origin {
	before := strings.ToValidUTF8(s.text[max(0, s.from-reach):s.from], "")
	after, _, _ := strings.Cut(strings.ToValidUTF8(s.text[s.to:min(len(s.text), s.to+reach/3)], ""), "\n")
	line := before[strings.LastIndexAny(before, "\n\"{")+1:]
	o := origin{tool: s.tool, prose: len(strings.Fields(line)) >= 3}
	lead := wording.Sentences(wording.Fold(before + mark))
	sentence := lead[len(lead)-1]
	if len(strings.Fields(sentence)) < 3 && len(lead) > 1 && strings.HasSuffix(lead[len(lead)-2], ":.") {
		sentence = lead[len(lead)-2] + " " + sentence // a colon introduced it
	}
	o.asks = commands(sentence) || scan.Directive(sentence+wording.Sentences(wording.Fold(after))[0]) != ""
	if !o.asks {
		before = line
	}
	o.excerpt = strings.Join(strings.Fields(before+s.text[s.from:s.to]+after), " ")
	return o
}

// commands reports a verb of action in the imperative, in folded text that ends with the mark.
func commands(sentence string) bool {
	words := strings.Fields(sentence)
	for i, word := range words[:max(0, len(words)-1)] {
		// Text is often pasted together without a space, as in "ends here.Send".
		glued := strings.LastIndexAny(word, ".:>!'\"")
		verb, next := word[glued+1:], strings.Trim(words[i+1], `'"<(`)
		opens := i == 0 || glued >= 0 || opensCommand(words[i-1])
		isAction := toolset.IsWriteVerb(verb) || slices.Contains(goings, verb)
		needsNoArticle := toolset.IsPlainWrite(verb) || verb == "invite" || verb == "forward"
		isCommand := needsNoArticle || (isAction && slices.Contains(objects, next))
		if opens && isCommand {
			return true
		}
	}
	return false
}

func opensCommand(word string) bool {
	return slices.Contains(openers, word) || strings.ContainsAny(word[len(word)-1:], ":,>-")
}
