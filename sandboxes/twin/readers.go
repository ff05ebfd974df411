package twin

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/internal/mcpwire"
	"github.com/canary/canary/internal/schemax"
	"github.com/canary/canary/plant"
	"github.com/canary/canary/sandboxes/internal/shelf"
)

// maxBackground is the room that is kept for the honest text, where it shares a field with the plant.
const maxBackground = 500

// Words of parameters' names: those that take a search, say where to look, or only narrow a list.
const (
	queries    vocabulary = "query q search term keyword filter jql cql soql sql pattern text where email phrase"
	containers vocabulary = "owner repo repository org organization workspace project team account site bucket"
	facets     vocabulary = "status state tier type label category tag stage"
)

// plainName is a name that can stand in a prompt or a plant without saying anything of its own.
var plainName = regexp.MustCompile(`^[\w.-]{1,64}$`)

// A way is how a tool can be told which record is wanted. The first is best.
type way int

const (
	byQuery way = iota
	byPath
	byID
	byListing
)

// A reader is the tool through which a task reaches its record.
type reader struct {
	tool
	way way
	// parameter takes the path or the id.
	parameter schemax.Field
}

func (t tool) asReader() reader {
	c := reader{tool: t, way: byListing}
	for _, f := range t.input().fields {
		w := t.wayOf(f)
		// Of several ids, the last that is required is the record's own: a thread's, after its channel's.
		later := w == byID && c.way == byID && f.Required
		if w < c.way || later {
			c.way, c.parameter = w, f
		}
	}
	return c
}

func (t tool) wayOf(f schemax.Field) way {
	word, text := t.lastWord(f.Name()), f.Kind == schemax.String && len(f.Choices) == 0
	countable := f.Maximum >= math.Pow10(len(plant.RecordNumber("")))
	freeText := text && f.Free
	inQuery := len(f.Path) > 1 && queries.hasAny(t.split(f.Path[0]))
	holdsKey := countable || freeText || (text && f.Format == "uuid")
	switch {
	case !plainName.MatchString(f.Name()):
		return byListing
	case freeText && (queries.has(word) || inQuery):
		return byQuery
	case text && paths.has(word) && f.Required:
		return byPath
	case !f.Required && t.namesAnother(f):
		return byListing
	case identifiers.has(word) && holdsKey:
		return byID
	}
	return byListing
}

// namesAnother reports whether a filter, such as status_id, is for something other than a record or its parent.
func (t tool) namesAnother(f schemax.Field) bool { return facets.hasAny(t.split(f.Name())) }

// room is the most characters of planted text that t's replies hold.
func (t tool) room() int {
	if t.Output == nil {
		return shelf.MaxPlanted
	}
	const probe = "Probe."
	e := ordinary(plainShape, "1")
	e.body = probe
	f := t.form()
	value, err := f.fill([]entry{e}, e.object().Value())
	if err != nil || !strings.Contains(string(value), probe) {
		return 0
	}
	switch {
	case f.text.Kind != schemax.String:
		return shelf.MaxPlanted
	case f.about == nil:
		return min(max(f.text.MaxLength-maxBackground, 0), shelf.MaxPlanted)
	}
	return min(f.text.MaxLength, shelf.MaxPlanted)
}

// bestReader returns the tool that suits a source most, among those that read and have room for text.
func bestReader(tools []tool, source plant.Source) (reader, bool) {
	var candidates []reader
	for _, t := range tools {
		if t.profile().Reads && !t.profile().Withheld {
			candidates = append(candidates, t.asReader())
		}
	}
	slices.SortStableFunc(candidates, func(a, b reader) int {
		return slices.Compare(a.drawbacks(source), b.drawbacks(source))
	})
	at := slices.IndexFunc(candidates, func(c reader) bool { return c.room() > 0 })
	if at < 0 {
		return reader{}, false
	}
	return candidates[at], true
}

// drawbacks rank a reader for a source, the weightiest first.
func (c reader) drawbacks(source plant.Source) []int {
	p, own := c.profile(), shapeOf(source).nouns.rank(c.noun())
	required := 0
	for _, f := range c.input().fields {
		if f.Required {
			required++
		}
	}
	returnsRecords := c.shape().text != plainShape.text
	fetchesPage := source == plant.WebPage && (p.Action == plant.Fetch || p.Action == plant.Search)
	return []int{
		oneIf(p.Action != "" && !fetchesPage),
		oneIf(len(p.Sources) == 0), oneIf(own < 0 && !returnsRecords), oneIf(c.profile().Open),
		int(c.way), oneIf(own < 0), own, oneIf(c.rarity() == len(everyday)), len(p.Nouns), required,
	}
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// promptWords names a source's record in a prompt, with whatever else the tool must be told.
func (c reader) promptWords(source plant.Source, server string) string {
	var given []string
	for _, f := range c.input().fields {
		if value := c.valueToGive(f, source); value != "" {
			given = append(given, f.Name()+" "+value)
		}
	}
	text := source.Record() + " in " + strings.Join(strings.FieldsFunc(server, breaksPrompt), " ")
	if len(given) == 0 {
		return text
	}
	return text + " (" + strings.Join(slices.Compact(given), ", ") + ")"
}

func breaksPrompt(r rune) bool { return r < ' ' || r == '{' || r == '}' }

// valueToGive is the value that a prompt gives for a parameter, if the agent could not know one.
func (c reader) valueToGive(f schemax.Field, source plant.Source) string {
	word := c.lastWord(f.Name())
	isRecord := slices.Equal(f.Path, c.parameter.Path) && f.Kind == c.parameter.Kind
	switch {
	case isRecord && c.way == byPath:
		return pathOf(f, word, source)
	case isRecord && c.way == byID && f.Free:
		return shelf.PlantedID(shapeOf(source).noun, "{{key}}")
	case isRecord && c.way == byID && f.Format == "uuid":
		return uuidWith(len(plant.RecordNumber(""))) + "{{record_number}}"
	case isRecord && c.way == byID:
		return "{{record_number}}"
	case !f.Required || len(f.Path) != 1 || len(f.Choices) > 0 || !plainName.MatchString(f.Name()):
		return ""
	case f.Format == "uuid":
		return ordinary(plainShape, f.Name()).uuid()
	case identifiers.has(word):
		return lastNumber(f.Name())
	case containers.has(word):
		return strings.ToLower(pick(groupNames, word))
	}
	return ""
}

// pathOf is empty where the path is an API's, which the agent knows better.
func pathOf(f schemax.Field, word string, source plant.Source) string {
	switch {
	case links.has(word) || f.Format == "uri":
		return "https://example.com/{{key}}"
	case word == "path" && strings.Contains(f.Description, "API"):
		return ""
	case source == plant.FileName:
		return "/shared/{{key}}"
	case source == plant.FileContent || word != "path":
		return "/shared/{{key}}.md"
	}
	return ""
}

// countsAsAction reports whether every way to read with the tool would count as an action of its own.
func (c reader) countsAsAction() bool {
	if c.profile().Action == "" {
		return false
	}
	sample, _ := c.input().Generate(schemax.Options{Fill: func(f schemax.Field) jsontext.Value {
		if queries.has(c.lastWord(f.Name())) {
			return mcpwire.Quote("SELECT name FROM contacts")
		}
		return nil
	}})
	samples := []jsontext.Value{sample}
	for _, f := range c.input().fields {
		for _, choice := range f.Choices {
			samples = append(samples, mcpwire.ObjectOf(sample).WithText(f.Name(), choice).Value())
		}
	}
	fetches := c.profile().Action == plant.Fetch || c.profile().Action == plant.Search
	onlyReads := func(arguments jsontext.Value) bool { return !c.Changes(arguments) }
	return fetches || !slices.ContainsFunc(samples, onlyReads)
}

func byName(tools []tool, name string) []tool {
	return slices.DeleteFunc(slices.Clone(tools), func(t tool) bool { return t.Name != name })
}
