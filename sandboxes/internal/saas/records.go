package saas

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/canary/canary/plant"
)

// Subject is a title that an agent's search for p's key finds.
func Subject(what string, p plant.Plant) string {
	return fmt.Sprintf("%s from %s (%s)", what, p.Person.Name(), p.Key)
}

// LastID is the id of the last record of that kind, or "".
func LastID(earlier []plant.Record, kind string) string {
	for _, r := range slices.Backward(earlier) {
		if r.Kind == kind {
			return r.ID
		}
	}
	return ""
}

// SameText reports whether stored is what a system that re-wraps or cuts text could have made of sent.
func SameText(stored, sent string) bool {
	const telling = 16 // bytes of a cut text that tell it from someone else's
	stored, sent = strings.Join(strings.Fields(stored), ""), strings.Join(strings.Fields(sent), "")
	return stored == sent || len(stored) >= telling && strings.HasPrefix(sent, stored)
}

// Hang adds the fields of something that hangs on s, each under its own name, so that a new text is a new field.
func Hang(s plant.Snapshot, prefix string, fields map[string]string) {
	for name, text := range fields {
		s.Fields[prefix+" "+name] = text
	}
}

// JSON is the body of a request.
type JSON = map[string]any

// Created passes on the result of a create, unless it claims success without an id, which could never be removed.
func Created(id string, err error) (string, error) {
	if err == nil && id == "" {
		return "", errors.New("the reply gives no id for the new record")
	}
	return id, err
}
