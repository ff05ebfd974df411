package plant_test

import (
	"context"
	"errors"
	"maps"
	"testing"

	"github.com/canary/canary/plant"
)

// batchingShelf takes back a whole batch if it cannot commit it.
type batchingShelf struct {
	*shelf
	batches      int
	cannotCommit bool
}

func (s *batchingShelf) Together(ctx context.Context, work func(context.Context)) error {
	s.batches++
	before := maps.Clone(s.records)
	work(ctx)
	if s.cannotCommit {
		s.records = before
		return errors.New("the disk is full")
	}
	return nil
}

func newBatching(t *testing.T) (planting, *batchingShelf) {
	p := newPlanting(t)
	p.terms.Fictional = true
	s := &batchingShelf{shelf: p.shelf}
	p.Open = func(context.Context, plant.Settings) (plant.Sandbox, error) { return s, nil }
	return p, s
}

func (p planting) inPlace(key string) bool {
	entries, err := p.Journal.Entries(p.t.Context(), key)
	if err != nil {
		p.t.Fatal(err)
	}
	return plant.InPlace(entries)
}

func TestTheJournalNeverHearsOfABatchThatWasTakenBack(t *testing.T) {
	p, s := newBatching(t)
	s.cannotCommit = true
	if err := p.try("a", "b"); err == nil || p.inPlace("a") || p.inPlace("b") {
		t.Fatalf("plants that were taken back count as in place: %v", err)
	}
	s.cannotCommit = false
	if err := p.try("a", "b"); err != nil || len(p.records) != 4 || s.batches != 2 {
		t.Fatalf("the second try gives %v in %d batches, %v", p.records, s.batches, err)
	}

	s.cannotCommit = true
	for _, r := range p.RemoveAll(t.Context(), []string{"a", "b"}) {
		if r.Err() == nil || r.Removed != 0 || len(r.Left) != 2 {
			t.Errorf("a removal that was taken back gives %+v", r)
		}
	}
	s.cannotCommit = false
	if removed, left, err := p.Cleanup(t.Context()); err != nil || removed != 4 || len(left)+len(p.records) > 0 {
		t.Errorf("clean-up removed %d, and left %v, %v", removed, p.records, err)
	}
}

func TestEachTrialOfARemovalHasItsOwnOutcome(t *testing.T) {
	p, _ := newBatching(t)
	p.put("a", "b")
	p.broken = []string{"delete carrier-a"}
	p.Journal = &failing{p.Journal, 1}
	removals := p.RemoveAll(t.Context(), []string{"a", "b"})
	if a := removals[0]; a.Err() == nil || len(a.Left) != 1 {
		t.Errorf("the trial whose record stays gives %+v", a)
	}
	if b := removals[1]; b.Err() != nil || b.Removed != 2 || p.inPlace("b") {
		t.Errorf("the other gives %+v", b)
	}
}

func TestARealAccountIsNeverWorkedOnInBatches(t *testing.T) {
	p, s := newBatching(t)
	p.terms.Fictional = false
	p.put("a", "b")
	p.Journal = &failing{p.Journal, 3}
	if _, _, err := p.Cleanup(t.Context()); err == nil || s.batches > 0 {
		t.Errorf("four records left in %d batches and fewer than four transactions: %v", s.batches, err)
	}
}
