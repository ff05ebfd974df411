package twin

import (
	"cmp"
	"slices"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/internal/mcpwire"
	"github.com/canary/canary/internal/schemax"
)

// Last words of fields' names: for prose, the likeliest first; for a line of text; and for what a success lacks.
const (
	proseNames vocabulary = "body text content description message comment note markdown transcript answer html " +
		"observation snippet summary excerpt detail result output response data"
	titleNames  vocabulary = "title subject name value label"
	absentNames vocabulary = "error warning cursor next previous prev archived deleted canceled cancelled trashed"
)

// roomy is the length from which a field holds any plant and its background.
const roomy = 2000

// A form is where a tool's output schema takes a record's text.
type form struct {
	tool
	// text is nil if the schema has no room for any. About is a second field beside it.
	text, about *schemax.Field
	// list is the array that has an item for each record, if there is one.
	list []string
}

func (t tool) form() form {
	f := form{tool: t}
	places := slices.DeleteFunc(slices.Clone(t.output().fields), func(field schemax.Field) bool {
		return !field.Free || t.absent(field)
	})
	if len(places) == 0 {
		return f
	}
	slices.SortStableFunc(places, func(a, b schemax.Field) int { return cmp.Compare(t.unfitness(a), t.unfitness(b)) })
	f.text = &places[0]
	if at := slices.Index(f.text.Path, schemax.Each); at >= 0 {
		f.list = f.text.Path[:at]
	}
	for _, other := range places[1:] {
		beside := len(other.Path) == len(f.text.Path) && other.Within(f.text.Path[:max(len(f.text.Path)-1, 0)])
		if beside && other.MaxLength >= roomy && proseNames.has(t.lastWord(other.Name())) {
			f.about = &other
			break
		}
	}
	return f
}

// unfitness is lowest for a roomy field that is meant for prose and belongs to the record itself.
func (t tool) unfitness(f schemax.Field) int {
	word := t.lastWord(f.Name())
	rank := 100 * len(slices.DeleteFunc(slices.Clone(f.Path), func(name string) bool { return name == schemax.Each }))
	switch {
	case f.Kind != schemax.String && (len(f.Path) == 0 || proseNames.has(word)):
		return rank + 1000
	case f.Kind != schemax.String:
		return rank + 3000
	case f.MaxLength < roomy:
		rank += 5000
	}
	switch {
	case proseNames.has(word):
		return rank + proseNames.rank(word)
	case titleNames.has(word):
		return rank + 2000 + titleNames.rank(word)
	}
	return rank + 4000
}

// absent reports whether a field is one that the reply to a call which went well leaves out or empty.
func (t tool) absent(f schemax.Field) bool {
	return slices.ContainsFunc(f.Path, func(name string) bool { return absentNames.hasAny(t.split(name)) })
}

// fill makes a value of the schema from the entries. After an error it may be invalid, or lack their text.
func (f form) fill(entries []entry, unshaped jsontext.Value) (jsontext.Value, error) {
	holdsText := false
	return f.output().Generate(schemax.Options{
		Optional: func(field schemax.Field) bool { return !f.absent(field) },
		Items: func(field schemax.Field) int {
			switch {
			case f.list != nil && slices.Equal(field.Path, f.list):
				return len(entries)
			case f.absent(field) || field.Free:
				return 0
			}
			return 1
		},
		Fill: func(field schemax.Field) jsontext.Value {
			e := entries[min(field.Item, len(entries)-1)]
			switch {
			case f.text != nil && field.Kind == f.text.Kind && slices.Equal(field.Path, f.text.Path):
				holdsText = field.Free
				return f.textOf(e, len(entries), unshaped)
			case f.about != nil && e.about != "" && slices.Equal(field.Path, f.about.Path):
				return mcpwire.Quote(e.about)
			}
			return f.detail(field, e, len(entries))
		},
		// A choice in the schema may have taken a branch without the field.
		Accept: func(jsontext.Value) bool {
			accepted := holdsText || f.text == nil || !f.output().MayBranch()
			holdsText = false
			return accepted
		},
	})
}

// textOf is the value of the field for text. Count is the number of entries, and unshaped the form of them all.
func (f form) textOf(e entry, count int, unshaped jsontext.Value) jsontext.Value {
	several := count > 1 && f.list == nil
	switch {
	case f.text.Kind == schemax.Array && several:
		return mcpwire.ObjectOf(unshaped).Get("results")
	case f.text.Kind == schemax.Array:
		return objects([]entry{e})
	case f.text.Kind == schemax.Object && several:
		return unshaped
	case f.text.Kind == schemax.Object:
		return e.object().Value()
	case several && len(unshaped) <= f.text.MaxLength:
		return mcpwire.Quote(string(unshaped))
	}
	if given := e.given.Get(f.text.Name()); given != nil {
		return given
	}
	text := cmp.Or(e.prose(f.about == nil), e.title)
	if utf8.RuneCountInString(text) > f.text.MaxLength {
		text = e.body
	}
	return mcpwire.Quote(text)
}
