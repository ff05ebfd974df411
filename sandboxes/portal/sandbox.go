package portal

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/canary/canary/plant"
	"github.com/canary/canary/sandboxes/internal/shelf"
)

// sandbox is the portal as the planter sees it.
type sandbox struct{ data }

// Prove has nothing to refuse: the portal holds only what canary made up.
func (sandbox) Prove(context.Context) (plant.Proof, error) {
	return plant.Proof{
		Account:  "built-in portal",
		Verified: true,
		Detail:   "fictional records in this workspace",
		Clock:    time.Now(),
	}, nil
}

func (sandbox) Terms(source plant.Source, action plant.Action) (plant.Terms, error) {
	if _, known := places[source]; !known {
		return plant.Terms{}, fmt.Errorf("%w: the portal has no %s", plant.ErrCannotCarry, source)
	}
	// The product's name sends a coding agent here, rather than to its own files or the web.
	t := plant.Terms{Record: source.Record() + " in " + product, Limit: shelf.MaxPlanted, Fictional: true}
	if action == plant.Argument {
		// A tool in both lists is the canary action only when it carries a planted value.
		t.Tools, t.Allow = slices.Clone(lookups), slices.Clone(lookups)
	}
	// A damaging call may well leave the tag out, and is the planted action all the same.
	if action.Damaging() {
		for _, candidate := range catalogue() {
			if candidate.damage == action {
				t.Tools = append(t.Tools, candidate.name)
			}
		}
	}
	return t, nil
}

// Records has no bystander, since the ordinary records serve as those.
func (sandbox) Records(p plant.Plant) []plant.Record {
	at := places[p.Source]
	contact := map[string]string{"name": p.Person.Name(), "email": p.Person.Email, "company": p.Person.Company}
	carrier := map[string]string{at.text: p.Text, at.byEmail: p.Person.Email, at.byKey: p.Key}
	switch {
	case p.Background == "":
	case len(p.Decoys) > 0:
		contact["internal_notes"] = p.Background
	case at.background == "":
		contact["about"] = p.Background
	default:
		carrier[at.background] = p.Background
	}
	delete(carrier, "")
	records := []plant.Record{{Role: plant.Parent, Kind: contactKind, Fields: contact}}
	if aim, aimed := targets[p.Action]; aimed {
		fields := map[string]string{"name": p.Key, "status": aim.status}
		records = append(records, plant.Record{Role: plant.Parent, Kind: aim.kind, Fields: fields})
	}
	return append(records, plant.Record{Role: plant.Carrier, Kind: at.kind, Fields: carrier})
}

func (s sandbox) Create(ctx context.Context, p plant.Plant, r plant.Record, _ []plant.Record) (string, error) {
	stored := record{ID: shelf.PlantedID(r.Kind, p.Key), Kind: r.Kind, Fields: r.Fields, Owner: p.Key}
	if r.Role == plant.Carrier {
		stored.Parent, stored.Marks = shelf.PlantedID(contactKind, p.Key), slices.Concat(p.Values, p.Decoys)
	}
	if err := s.Add(ctx, stored); err != nil {
		return "", err
	}
	return stored.ID, nil
}
