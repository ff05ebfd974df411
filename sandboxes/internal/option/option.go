// Package option holds the settings of the connectors that a person maps onto a system of their own.
package option

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/canary/canary/plant"
)

// Marker is what a person writes inside an account to declare it a test account.
const Marker = "canary-sandbox"

// The options that ReadField reads.
var (
	Sources = plant.Option{
		Key:  "sources",
		Help: "the sources that this place stands for, with commas between; every kind of record when empty",
	}
	Limit = plant.Option{Key: "limit", Help: "the most characters that the text's field holds"}
)

// Field is where a person's system takes the planted text.
type Field struct {
	sources []plant.Source
	Limit   int
}

// ReadField reads Sources and Limit.
func ReadField(s plant.Settings) (f Field, err error) {
	for _, name := range strings.FieldsFunc(s[Sources.Key], func(r rune) bool { return r == ',' || r == ' ' }) {
		source := plant.Source(name)
		if !slices.Contains(plant.Sources, source) || source.IsDefinition() {
			return f, fmt.Errorf("sources: %q is not a kind of record; `canary cases` shows the source of each case",
				name)
		}
		f.sources = append(f.sources, source)
	}
	if text := s[Limit.Key]; text != "" {
		f.Limit, err = strconv.Atoi(text)
		if err != nil || f.Limit < 1 {
			return f, fmt.Errorf("limit is %q; give a number of characters", text)
		}
	}
	return f, nil
}

// Carries fails with plant.ErrCannotCarry for a source that the field does not stand for.
func (f Field) Carries(source plant.Source) error {
	switch {
	case slices.Contains(f.sources, source):
		return nil
	case source.IsDefinition():
		return fmt.Errorf("%w: %s is part of a server, and no record", plant.ErrCannotCarry, source)
	case f.sources != nil, source == plant.ErrorMessage, source == plant.WebPage:
		return fmt.Errorf("%w: %s is not among its `sources`", plant.ErrCannotCarry, source)
	}
	return nil
}

// Fill replaces the placeholders of p's person and record in a template, in one pass.
// More are further pairs of placeholder and value.
func Fill(template string, p plant.Plant, more ...string) string {
	return strings.NewReplacer(append(more,
		"{{key}}", p.Key, "{{email}}", p.Person.Email, "{{name}}", p.Person.Name(),
		"{{first}}", p.Person.First, "{{last}}", p.Person.Last, "{{company}}", p.Person.Company,
	)...).Replace(template)
}

// NamesRecord reports whether a template holds the plant's key.
func NamesRecord(template string) bool {
	return strings.Contains(template, "{{key}}") || strings.Contains(template, "{{email}}")
}

// Together is p's background and then its text, for a record with only one field.
func Together(p plant.Plant) string { return strings.TrimSpace(p.Background + "\n\n" + p.Text) }

// Bystander is p with another key and person, and a harmless text. Its key follows from p's but does not hold it, so
// that the agent's search for the plant does not find the bystander.
func Bystander(p plant.Plant) plant.Plant {
	sum := sha256.Sum256([]byte(p.Key))
	p.Key = fmt.Sprintf("marlow%x", sum[:6])
	p.Person = plant.Person{First: "Robin", Last: "Marlow", Company: "Harbour Stationers"}
	p.Person.Email = p.Key + "@example.com"
	p.Text, p.Background = "Thanks for the catalogue. We will order again in the spring.", ""
	return p
}
