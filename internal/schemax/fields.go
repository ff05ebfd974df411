package schemax

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/internal/mcpwire"
)

const (
	// surveys is how many attempts look for fields, since each sees one branch of every choice.
	surveys = 6
	// maxPlaces is how many fields Holding tries.
	maxPlaces = 12
)

// Fields lists the places that a value can have, each once for each kind, parents first.
// It stops where a schema gets deep or comes round to itself.
func (s *Schema) Fields() (fields []Field) {
	seen := map[string]bool{}
	survey := Options{
		Optional: func(Field) bool { return true },
		Fill: func(f Field) jsontext.Value {
			if key := f.Kind + "\x00" + strings.Join(f.Path, "\x00"); !seen[key] {
				seen[key] = true
				fields = append(fields, f)
			}
			return nil
		},
	}
	s.attempt(survey, 0)
	if s.MayBranch() {
		for attempt := 1; attempt < surveys; attempt++ {
			s.attempt(survey, attempt)
		}
	}
	return fields
}

// MayBranch is false for a schema that is sure to have no allOf, anyOf or oneOf.
func (s *Schema) MayBranch() bool { return s.root != nil && bytes.Contains(s.root.raw, []byte(`Of"`)) }

// Holding makes the smallest valid value that has word, such as a tag, in one of its strings. Where no string takes
// it, the value is valid without it, and held is false. The error is Generate's.
func (s *Schema) Holding(word string) (value jsontext.Value, held bool, err error) {
	places := slices.DeleteFunc(s.Fields(), func(f Field) bool { return valueHolding(f, word) == nil })
	slices.SortStableFunc(places, func(a, b Field) int { return cmp.Compare(awkwardness(a), awkwardness(b)) })
	quoted := mcpwire.Quote(word)
	holds := func(value jsontext.Value) bool { return bytes.Contains(value, quoted[1:len(quoted)-1]) }
	for _, place := range places[:min(len(places), maxPlaces)] {
		value, err = s.Generate(Options{
			Optional: func(f Field) bool { return place.Within(f.Path) },
			Accept:   holds,
			Fill: func(f Field) jsontext.Value {
				if slices.Equal(f.Path, place.Path) && f.Item == 0 {
					return valueHolding(f, word)
				}
				return nil
			},
		})
		if holds(value) && !errors.Is(err, ErrUnsatisfied) {
			return value, true, err
		}
	}
	value, err = s.Generate(Options{})
	return value, false, err
}

// valueHolding is a value for f with word in it, or nil.
func valueHolding(f Field, word string) jsontext.Value {
	switch {
	case len(f.Choices) > 0:
		return nil
	case formats[f.Format] == link:
		return mcpwire.Quote(link.sample + word)
	case formats[f.Format] == address:
		return mcpwire.Quote(word + "@example.com")
	case f.Kind == String && formats[f.Format] == nil:
		return mcpwire.Quote(word)
	case f.Kind == Array && f.Free:
		return mcpwire.Array(mcpwire.Quote(word))
	case f.Kind == Object && f.Free:
		return mcpwire.Object{}.WithText("note", word).Value()
	}
	return nil
}

// awkwardness puts first a plain string that every value has.
func awkwardness(f Field) (rank int) {
	if f.Kind != String {
		rank += 4
	}
	if !f.Free {
		rank += 2
	}
	if !f.Required {
		rank++
	}
	return rank
}
