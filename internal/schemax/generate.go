package schemax

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/brianvoe/gofakeit/v7"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/internal/mcpwire"
)

// The bounds of one value.
const (
	maxAttempts = 24
	maxSteps    = 20_000
	maxBytes    = 256 << 10
	maxItems    = 256
	maxDepth    = 32
	// usualDepth is where optional members end.
	usualDepth = 6
)

// Each stands for the items of an array in a Field's path.
const Each = "*"

// Field is a place in a value.
type Field struct {
	// Path has the names that lead to it.
	Path []string
	// Item is its index in the outermost array on the path.
	Item                      int
	Kind, Format, Description string
	// Required is true if no member on the path is optional.
	Required bool
	// Free is true for a string that takes any text of up to MaxLength characters, and for an array or an object
	// whose content is not described.
	Free      bool
	MaxLength int
	// Maximum is a number's upper bound, or +Inf.
	Maximum float64
	// Choices are the strings that it is limited to, if it is.
	Choices []string
}

// Name is the last name on the path.
func (f Field) Name() string {
	for _, name := range slices.Backward(f.Path) {
		if name != Each {
			return name
		}
	}
	return ""
}

// Within reports whether the field is at path, or inside what is there.
func (f Field) Within(path []string) bool {
	return len(f.Path) >= len(path) && slices.Equal(f.Path[:len(path)], path)
}

// Options shape a value. Each may be nil.
type Options struct {
	// Fill offers a value for a field, or nil. An offer that does not fit is passed over.
	Fill func(Field) jsontext.Value
	// Items asks for the length of an array, which is otherwise 1. The schema's bounds come first.
	Items func(Field) int
	// Optional says whether an optional member is wanted. Only the field's path is set. By default none is.
	Optional func(Field) bool
	// Accept refuses a valid value, so that other branches of the schema are tried.
	Accept func(jsontext.Value) bool
}

// Generate makes a value, the same each time. With an error, which wraps ErrUnchecked or ErrUnsatisfied,
// it still returns its best effort.
func (s *Schema) Generate(o Options) (jsontext.Value, error) {
	var best jsontext.Value
	var problem error
	for attempt := range maxAttempts {
		value, _ := s.attempt(o, attempt)
		err := s.Check(value)
		accepted := o.Accept == nil || o.Accept(value)
		if accepted && (err == nil || errors.Is(err, ErrUnchecked)) {
			return value, err
		}
		if best == nil || err == nil && problem != nil {
			best, problem = value, err
		}
	}
	if problem == nil {
		return best, ErrUnsatisfied
	}
	return best, fmt.Errorf("%w: %w", ErrUnsatisfied, problem)
}

// IsBoundless reports whether the schema refers to itself, or describes more than one value has room for.
func (s *Schema) IsBoundless() bool {
	_, cut := s.attempt(Options{Optional: func(Field) bool { return true }}, 0)
	return cut
}

func (s *Schema) attempt(o Options, attempt int) (value jsontext.Value, cut bool) {
	g := generator{
		Options: o, root: s.root, attempt: attempt, fake: gofakeit.New(uint64(attempt) + 1),
		steps: maxSteps, bytes: maxBytes, at: Field{Required: true}, index: -1,
	}
	value = g.value([]*node{s.root})
	return value, g.looped || g.halfSpent()
}

// A generator makes one attempt. The first takes the first of every choice, and later ones choose by chance.
type generator struct {
	Options
	root         *node
	attempt      int
	fake         *gofakeit.Faker
	steps, bytes int

	// at is where the generator is, and index its place in the innermost array, or -1.
	at    Field
	index int
	// above are the schemas of the values around this one, and looping is true inside one that has come round again.
	above   []*node
	looping bool
	// looped is true once that has happened anywhere.
	looped bool
}

func (g *generator) choose(n int) int {
	if g.attempt == 0 {
		return 0
	}
	return g.fake.IntN(n)
}

func (g *generator) spent() bool { return g.steps <= 0 || g.bytes <= 0 || len(g.at.Path) > maxDepth }

// wantsOnlyRequired reports whether only what is required should be added here.
func (g *generator) wantsOnlyRequired() bool {
	return g.looping || len(g.at.Path) >= usualDepth || g.halfSpent()
}

func (g *generator) halfSpent() bool { return g.steps < maxSteps/2 || g.bytes < maxBytes/2 }

// takesOffers is false in the last attempts, in case it is the offers that do not fit.
func (g *generator) takesOffers() bool { return g.attempt < maxAttempts*3/4 }

func (g *generator) rules(schemas []*node) (found rules) {
	for _, schema := range schemas {
		found = g.expand(found, schema)
	}
	return found
}

func (g *generator) value(schemas []*node) jsontext.Value {
	if g.spent() {
		return jsontext.Value(null)
	}
	g.steps--
	r := g.rules(schemas)
	above, looping := g.above, g.looping
	defer func() { g.above, g.looping = above, looping }()
	g.looping = looping || slices.ContainsFunc(r, func(schema *node) bool { return slices.Contains(above, schema) })
	g.looped = g.looped || g.looping
	g.above = append(slices.Clip(above), r...)

	f := g.describe(r)
	if g.Fill != nil && g.takesOffers() {
		if offer := g.Fill(f); offer != nil && r.fits(f, offer) {
			return offer
		}
	}
	switch {
	case len(r.choices()) > 0:
		return g.counted(g.pick(r.choices()))
	case g.looping && len(r.all("type")) > 0 && r.allows(null):
		return jsontext.Value(null)
	case f.Kind == Object:
		return g.object(r)
	case f.Kind == Array:
		return g.array(r, f)
	}
	return g.counted(g.scalar(r, f))
}

// counted charges a value to the attempt's bytes, and gives null for one that they do not cover.
func (g *generator) counted(value jsontext.Value) jsontext.Value {
	g.bytes -= len(value)
	if g.bytes < 0 {
		return jsontext.Value(null)
	}
	return value
}

// pick gives the items of an array different values, in case they must be unique.
func (g *generator) pick(choices []*node) jsontext.Value {
	at := (g.choose(len(choices)) + max(g.index, 0)) % len(choices)
	if choices[at].kind() == 'n' {
		at = (at + 1) % len(choices)
	}
	return choices[at].raw
}

func (g *generator) describe(r rules) Field {
	f := g.at
	f.Kind, f.Format, f.Description = r.kind(), r.first("format").text(), r.first("description").text()
	for _, choice := range r.choices()[:min(len(r.choices()), maxItems)] {
		f.Choices = append(f.Choices, choice.text())
	}
	switch f.Kind {
	case String:
		_, f.MaxLength = r.size("minLength", "maxLength", maxLength)
		f.Free = formats[f.Format] == nil && r.first("pattern") == nil
	case Number, Integer:
		f.Maximum = min(r.most("maximum"), r.most("exclusiveMaximum"))
	case Array:
		f.Free = len(r.item(0)) == 0
	case Object:
		f.Free = len(r.first("properties").keys()) == 0 && len(r.required()) == 0 && r.takesAnyMember()
	}
	f.Free = f.Free && len(f.Choices) == 0 && !r.forbidsAll()
	return f
}

// inside makes the value of one member or item.
func (g *generator) inside(at Field, index int, schemas []*node) jsontext.Value {
	outerAt, outerIndex := g.at, g.index
	defer func() { g.at, g.index = outerAt, outerIndex }()
	g.at, g.index = at, index
	return g.value(schemas)
}

func (g *generator) child(name string, required bool) Field {
	return Field{Path: append(slices.Clip(g.at.Path), name), Item: g.at.Item, Required: g.at.Required && required}
}

func (g *generator) object(r rules) jsontext.Value {
	required := map[string]bool{}
	for _, name := range r.required() {
		required[name] = true
	}
	least, _ := r.size("minProperties", "maxProperties", maxItems)
	var members mcpwire.Object
	seen := map[string]bool{}
	for _, name := range r.memberNames(least) {
		at := g.child(name, required[name])
		wanted := required[name] || len(members) < least || g.wants(at)
		if g.spent() || seen[name] || !wanted {
			continue
		}
		seen[name] = true
		schemas := r.member(name)
		if required[name] || !rules(schemas).forbidsAll() {
			members = append(members, mcpwire.Member{Name: name, Value: g.inside(at, g.index, schemas)})
			g.bytes -= len(name)
		}
	}
	g.steps -= len(required)
	return members.Value()
}

// wants leaves out some optional members in later attempts, in case they exclude each other.
func (g *generator) wants(at Field) bool {
	g.steps--
	if g.Optional == nil || g.wantsOnlyRequired() || !g.takesOffers() || !g.Optional(at) {
		return false
	}
	return g.attempt < maxAttempts/3 || g.fake.Bool()
}

// memberNames are those declared, those required, and then made-up ones to reach the least number.
func (r rules) memberNames(least int) (names []string) {
	for _, properties := range r.all("properties") {
		names = append(names, properties.keys()...)
	}
	names = append(names, r.required()...)
	for len(names) < least {
		names = append(names, "key"+strconv.Itoa(len(names)+1))
	}
	return names
}

func (r rules) takesAnyMember() bool {
	described := slices.ContainsFunc(r.all("additionalProperties"), func(n *node) bool {
		return len(n.keys()) > 0 && !rules{n}.allows(String)
	})
	return !r.closed() && !described
}

func (g *generator) array(r rules, f Field) jsontext.Value {
	count := 1
	switch {
	case g.wantsOnlyRequired() || !g.takesOffers():
		count = 0
	case g.Items != nil:
		count = g.Items(f)
	}
	least, most := r.size("minItems", "maxItems", maxItems)
	if r.first("contains") != nil {
		least = max(least, 1)
	}
	var items []jsontext.Value
	for i := range max(min(count, most), least) {
		schemas := r.item(i)
		if g.spent() || rules(schemas).forbidsAll() {
			break
		}
		at := g.child(Each, true)
		if !slices.Contains(f.Path, Each) {
			at.Item = i
		}
		items = append(items, g.inside(at, i, schemas))
	}
	return mcpwire.Array(items...)
}
