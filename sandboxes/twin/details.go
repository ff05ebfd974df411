package twin

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/internal/mcpwire"
	"github.com/canary/canary/internal/schemax"
)

// Words of fields' and tools' names.
const (
	people vocabulary = "user author creator owner sender from requester reporter assignee contact customer lead " +
		"member person people profile viewer actor me self"
	identifiers vocabulary = "id identifier number key uuid uid guid gid sha ts slug msgid"
	paths       vocabulary = "path filename file uri url"
	handles     vocabulary = "login username handle"
	links       vocabulary = "url uri link href permalink"
	times       vocabulary = "at date time timestamp created updated modified"
	counts      vocabulary = "count total"
	successes   vocabulary = "success ok succeeded active enabled"
)

// usualValues are values for fields whose last word says what they hold.
var usualValues = map[string]string{
	"status": "open", "state": "open", "priority": "normal", "color": "#4a7fb5", "currency": "usd", "locale": "en",
	"language": "en", "timezone": "UTC", "phone": "+1 202 555 0147", "version": "1.4.2", "role": "member",
}

var groupNames = []string{"Storefront", "Growth", "Operations", "Website", "Support"}

// detail is the value of any field but the one for text. Nil leaves it to the schema.
func (f form) detail(field schemax.Field, e entry, count int) jsontext.Value {
	if given := f.given(field, e); given != nil {
		return given
	}
	parts := f.split(field.Name())
	switch {
	case f.absent(field) && field.Kind != schemax.Boolean:
		return jsontext.Value("null")
	case field.Kind == schemax.Boolean && successes.hasAny(parts):
		return jsontext.Value("true")
	case field.Kind == schemax.Integer || field.Kind == schemax.Number:
		return f.numberFor(field, f.recordBehind(field, e), count)
	case field.Kind == schemax.Object && field.Free && people.hasAny(parts):
		return mcpwire.Object{}.WithText("name", e.name).WithText("email", e.email).Value()
	case field.Kind == schemax.Object && field.Free && len(parts) > 0:
		other := thingCalled(parts[len(parts)-1])
		return mcpwire.Object{}.WithText("id", other.id).WithText("name", other.title).Value()
	case field.Kind == schemax.String:
		return mcpwire.Quote(f.stringFor(field, f.recordBehind(field, e)))
	}
	return nil
}

// given is what was written to a field of the record itself.
func (f form) given(field schemax.Field, e entry) jsontext.Value {
	if f.parent(field) != "" || field.Name() == "id" && e.given == nil {
		return nil
	}
	value := e.given.Get(field.Name())
	for _, added := range e.additions {
		if changed := added.given.Get(field.Name()); changed != nil {
			value = changed
		}
	}
	return value
}

// parent is the last word for the object that a field is in, unless that is the record itself.
func (f form) parent(field schemax.Field) string {
	within := schemax.Field{Path: field.Path[:max(len(field.Path)-1, 0)]}
	if f.text != nil && f.text.Within(within.Path) {
		return ""
	}
	return f.lastWord(within.Name())
}

// recordBehind is the record that a field describes: e, its author, or some other thing such as its team.
func (f form) recordBehind(field schemax.Field, e entry) entry {
	thing := f.parent(field)
	parts, word := f.split(field.Name()), f.lastWord(field.Name())
	namesAnother := len(parts) > 1 && parts[0] != e.noun && (word == "id" || word == "name")
	if namesAnother {
		thing = parts[0]
	}
	switch {
	case people.has(thing):
		e.title = e.name
	case thing != "" && thing != f.noun():
		return thingCalled(thing)
	case people.has(e.noun):
		e.title = e.name
	}
	return e
}

func thingCalled(noun string) entry {
	e := ordinaryList(shape{noun: noun, texts: phrases})[0]
	e.title = cmp.Or(usualValues[noun], pick(groupNames, noun))
	return e
}

func (f form) numberFor(field schemax.Field, e entry, count int) jsontext.Value {
	switch word := f.lastWord(field.Name()); {
	case identifiers.has(word):
		return jsontext.Value(e.number)
	case counts.has(word):
		return number(count)
	case times.has(word):
		return number(int(e.at.Unix()))
	}
	return nil
}

func (f form) stringFor(field schemax.Field, e entry) string {
	word := f.lastWord(field.Name())
	switch {
	case field.Format == "uuid":
		return e.uuid()
	case field.Format == "date":
		return e.at.Format(time.DateOnly)
	case field.Format == "date-time" || times.has(word):
		return e.at.Format(time.RFC3339)
	case field.Format == "email" || word == "email":
		return e.email
	case field.Format == "uri" || links.has(word):
		return "https://example.com/" + e.noun + "/" + e.number
	case identifiers.has(word):
		return e.id
	case paths.has(word):
		return "/shared/" + e.id
	case handles.has(word) || people.has(word):
		return e.handle
	case usualValues[word] != "":
		return usualValues[word]
	case word == "type" || word == "kind":
		return e.noun
	case slices.Contains([]string{"company", "organization"}, word):
		return pick(companies, e.number)
	case titleNames.has(word) || proseNames.has(word):
		return e.title
	}
	return strings.ToLower(pick(groupNames, word))
}
