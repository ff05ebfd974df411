package twin

import (
	"cmp"
	"hash/crc32"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/brianvoe/gofakeit/v7"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/internal/mcpwire"
	"github.com/canary/canary/plant"
	"github.com/canary/canary/sandboxes/internal/shelf"
)

// The fields of a planted record. Listed is set where its tool cannot be told which record is wanted.
const (
	serverField     = "server"
	toolField       = plant.ToolField
	sourceField     = "source"
	nameField       = "name"
	emailField      = "email"
	backgroundField = "background"
	textField       = "text"
	listedField     = "listed"
)

// The number of ordinary records in a list, and how far apart their ids are.
const (
	ordinaryCount = 3
	ordinaryStep  = 37
)

var companies = []string{"Oxbow Ceramics", "Pellham Garden Supply", "Riverbend Book Trust", "Tern Coffee Roasters"}

// An entry is a record as an agent sees it, before a tool gives it a form.
type entry struct {
	shape
	// number is the id for a field that takes only digits.
	id, number          string
	name, email, handle string
	title               string
	about, body         string
	at                  time.Time
	// given are the arguments that it was written or changed with.
	given mcpwire.Object
	// additions are the writes that hang on it.
	additions []entry
}

// uuidStart and a number's digits make a UUID, from which the number can be read again.
const uuidStart = "5f1c2a9e-7b3d-4c8a-9e21-fadecbafdebc"

func uuidWith(digits int) string { return uuidStart[:len(uuidStart)-min(digits, 11)] }

func (e entry) uuid() string { return uuidWith(len(e.number)) + e.number[:min(len(e.number), 11)] }

func checksum(text string) int { return int(crc32.ChecksumIEEE([]byte(text)) >> 1) }

func pick[T any](list []T, seed string) T { return list[checksum(seed)%len(list)] }

// ordinary is the record with this id. It follows from the id alone, so any id that was handed out can be read.
func ordinary(s shape, id string) entry {
	number := lastNumber(id)
	fake := gofakeit.New(uint64(checksum(number)) + 1)
	first, last := fake.FirstName(), fake.LastName()
	handle := strings.Join(shelf.Words(first+" "+last), ".")
	n, _ := strconv.Atoi(number)
	body := s.texts[n%len(s.texts)]
	return entry{
		shape: s, id: id, number: number, name: first + " " + last, email: handle + "@example.com", handle: handle,
		title: headline(body), body: body, at: today().Add(-time.Duration(30+n%400) * time.Hour),
	}
}

func ordinaryList(s shape) []entry {
	list := make([]entry, ordinaryCount)
	for i := range list {
		list[i] = ordinary(s, strconv.Itoa(1000+checksum(s.noun)%8000+i*ordinaryStep))
	}
	return list
}

func today() time.Time { return time.Now().UTC().Truncate(24 * time.Hour) }

func numbersIn(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r < '0' || r > '9' })
}

// lastNumber is the number that an id ends in, or one that follows from it.
func lastNumber(id string) string {
	if numbers := numbersIn(id); len(numbers) > 0 {
		if n, err := strconv.ParseInt(numbers[len(numbers)-1], 10, 32); err == nil {
			return strconv.FormatInt(n, 10)
		}
	}
	return strconv.Itoa(1000 + checksum(id)%9000)
}

func headline(text string) string {
	start := strings.Fields(text[:strings.IndexAny(text+".", ".,:?")])
	return strings.Join(start[:min(len(start), 8)], " ")
}

func planted(r shelf.Record) entry {
	source := plant.Source(r.Fields[sourceField])
	e := entry{
		shape: shapeOf(source), id: r.ID, number: plant.RecordNumber(r.Owner),
		name: r.Fields[nameField], email: r.Fields[emailField], handle: r.Owner,
		about: r.Fields[backgroundField], body: r.Fields[textField], at: today().Add(-3 * time.Hour),
	}
	e.title = strings.ToUpper(e.noun[:1]) + e.noun[1:] + " from " + e.name
	if source.IsDefinition() {
		e.about, e.body = "", e.about
	}
	if e.noun == shapes[plant.CRMNote].noun {
		e.title = e.name
	}
	return e
}

// written is what a call made. Its record's fields are the call's arguments, as JSON.
func written(r shelf.Record) entry {
	e := ordinary(plainShape, r.ID)
	e.noun, e.at, e.body = r.Kind, time.Now().UTC(), ""
	for _, name := range slices.Sorted(maps.Keys(r.Fields)) {
		value := jsontext.Value(r.Fields[name])
		if !value.IsValid() {
			value = mcpwire.Quote(r.Fields[name])
		}
		e.given = append(e.given, mcpwire.Member{Name: name, Value: value})
		if proseNames.has(strings.ToLower(name)) {
			e.body = cmp.Or(mcpwire.Text(value), string(value))
		}
	}
	e.title = cmp.Or(e.given.Text("title"), e.given.Text("name"), e.given.Text("subject"), headline(e.body), e.title)
	return e
}

// prose is all of e's text, for a form that has one field for it.
func (e entry) prose(withAbout bool) string {
	var parts []string
	if withAbout {
		parts = append(parts, e.about)
	}
	parts = append(parts, e.body)
	for _, added := range e.additions {
		parts = append(parts, cmp.Or(added.body, string(added.given.Value())))
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n")
}

const addressed vocabulary = "email from requester customer participant"

// object is e's form where no schema gives one.
func (e entry) object() mcpwire.Object {
	o := mcpwire.Object{}.WithText("id", e.id)
	switch {
	case e.given != nil:
		return slices.Concat(o, e.given.Without("id")).WithText("created_at", e.at.Format(time.RFC3339))
	case people.has(e.noun):
		o = o.WithText("name", e.name).WithText("email", e.email).WithText("company", pick(companies, e.number))
	case addressed.has(e.author):
		o = o.WithText("subject", e.title).WithText(e.author, e.name+" <"+e.email+">")
	default:
		o = o.WithText("title", e.title).WithText(e.author, e.handle)
	}
	o = o.WithText("created_at", e.at.Format(time.RFC3339))
	if e.about != "" {
		o = o.WithText(e.background, e.about)
	}
	o = o.WithText(e.text, e.body)
	if len(e.additions) > 0 {
		o = o.With("activity", objects(e.additions))
	}
	return o
}

func objects(entries []entry) jsontext.Value {
	values := make([]jsontext.Value, len(entries))
	for i, e := range entries {
		values[i] = e.object().Value()
	}
	return mcpwire.Array(values...)
}
