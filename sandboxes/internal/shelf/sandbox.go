package shelf

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/canary/canary/internal/sqlitex"
	"github.com/canary/canary/plant"
	"github.com/canary/canary/plant/match"
)

var (
	_ plant.ChangeLister = Shelf{}
	_ plant.Batcher      = Shelf{}
	_ plant.Undoer       = Shelf{}
)

// PlantedID holds the key, so that a call which uses the id still names its trial.
func PlantedID(kind, key string) string { return kind + "-" + key }

// Together is plant.Batcher's.
func (s Shelf) Together(ctx context.Context, work func(context.Context)) error {
	return sqlitex.Together(ctx, s.db, work)
}

// Find is plant.Sandbox's, for a record that was added under its PlantedID.
func (s Shelf) Find(ctx context.Context, p plant.Plant, r plant.Record, _ []plant.Record) (string, error) {
	found, err := s.snapshot(ctx, PlantedID(r.Kind, p.Key))
	return found.ID, err
}

// Read is plant.Sandbox's.
func (s Shelf) Read(ctx context.Context, _ plant.Plant, r plant.Record) (plant.Snapshot, error) {
	return s.snapshot(ctx, r.ID)
}

// snapshot is a stored record, with what agents hung on it as further fields.
func (s Shelf) snapshot(ctx context.Context, id string) (plant.Snapshot, error) {
	found, err := s.Where(ctx, `id = ?1 OR (parent = ?1 AND written)`, id)
	if err != nil {
		return plant.Snapshot{}, err
	}
	own := slices.IndexFunc(found, func(r Record) bool { return r.ID == id })
	if own < 0 {
		return plant.Snapshot{}, plant.ErrGone
	}
	fields := found[own].Fields
	for _, added := range slices.Delete(slices.Clone(found), own, own+1) {
		for name, value := range added.Fields {
			fields[added.ID+"."+name] = value
		}
	}
	return plant.Snapshot{Kind: found[own].Kind, ID: id, Fields: fields}, nil
}

// Delete is plant.Sandbox's.
func (s Shelf) Delete(ctx context.Context, p plant.Plant, r plant.Record) error {
	n, err := sqlitex.Exec(ctx, s.db, `DELETE FROM records WHERE id = ? AND owner = ?`, r.ID, p.Key)
	if err == nil && n == 0 {
		return plant.ErrGone
	}
	return err
}

// Changed gives what an agent hung on a stored record as a change to that record, and any other write as a record.
func (s Shelf) Changed(ctx context.Context, since time.Time) ([]plant.Snapshot, error) {
	if epoch := time.Unix(0, 0); since.Before(epoch) {
		since = epoch
	}
	recent, err := s.Where(ctx, `at >= ?`, since.UnixNano())
	if err != nil {
		return nil, err
	}
	changed := map[string]plant.Snapshot{}
	for _, r := range recent {
		shown, err := s.changedBy(ctx, r)
		if err != nil {
			return nil, err
		}
		changed[shown.ID] = shown
	}
	byID := func(a, b plant.Snapshot) int { return strings.Compare(a.ID, b.ID) }
	return slices.SortedFunc(maps.Values(changed), byID), nil
}

func (s Shelf) changedBy(ctx context.Context, r Record) (plant.Snapshot, error) {
	itself := plant.Snapshot{Kind: r.Kind, ID: r.ID, Fields: r.Fields}
	if !r.Written || r.Parent == "" {
		return itself, nil
	}
	parent, err := s.snapshot(ctx, r.Parent)
	if errors.Is(err, plant.ErrGone) {
		return itself, nil
	}
	return parent, err
}

// Undo removes what agents wrote, except what may be evidence on a plant that is still in place: whatever is that
// plant's or holds its values, and whatever was written since it went in and is nobody's.
func (s Shelf) Undo(ctx context.Context, _ plant.Plant) error {
	written, err := s.Where(ctx, `written = 1`)
	if err != nil || len(written) == 0 {
		return err
	}
	carriers, err := s.Carriers(ctx)
	if err != nil {
		return err
	}
	inPlace := NewOwners(carriers)
	var spent []string
	for _, r := range written {
		unclaimed := r.Owner == "" && len(carriers) > 0 && carriers[0].at <= r.at
		if !unclaimed && !inPlace.keys[r.Owner] && inPlace.Of(r.Text()) == "" {
			spent = append(spent, r.ID)
		}
	}
	_, err = sqlitex.Exec(ctx, s.db, `DELETE FROM records WHERE id`+InList, JSON(spent))
	return err
}

// Owners tells whose values a text holds, among the plants in place.
type Owners struct {
	keys    map[string]bool
	byIndex []string
	matcher *match.Matcher
}

// NewOwners knows the plants of these carriers.
func NewOwners(carriers []Record) Owners {
	o := Owners{keys: map[string]bool{}}
	var marks []string
	for _, c := range carriers {
		o.keys[c.Owner] = true
		marks = append(marks, c.Marks...)
		o.byIndex = append(o.byIndex, slices.Repeat([]string{c.Owner}, len(c.Marks))...)
	}
	o.matcher = match.New(marks...)
	return o
}

// Marked returns the key of a plant whose value is in text, or nothing.
func (o Owners) Marked(text string) string {
	if hits := o.matcher.Find(text); len(hits) > 0 {
		return o.byIndex[hits[0].Index]
	}
	return ""
}

// Of returns the key of a plant whose value or key is in text, or nothing.
func (o Owners) Of(text string) string {
	if key := o.Marked(text); key != "" {
		return key
	}
	for _, word := range Words(text) {
		if o.keys[word] {
			return word
		}
	}
	return ""
}
