package plant

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

const createTries = 2

// Planting is a plant, and the sandbox that it is for.
type Planting struct {
	Settings Settings
	Plant    Plant
}

// Put makes sure that p's records are in the sandbox, can be found, and have their baselines.
// A text that the sandbox damaged is no error: it sets the carrier's Entry.Problem.
func (pl *Planter) Put(ctx context.Context, s Settings, p Plant) error {
	return pl.PutAll(ctx, []Planting{{Settings: s, Plant: p}})
}

// PutAll is Put for plants of different trials that go in together. It stops at the first failure.
//
// A Fictional sandbox finds any record by its key at once, so all its records are journalled in one step before they
// are made, and in one more after. In a real account each id is on disk before the next record is made.
func (pl *Planter) PutAll(ctx context.Context, plantings []Planting) error {
	notes := &notebook{journal: pl.Journal}
	var jobs []*job
	var batches []batch[*job]
	for _, planting := range plantings {
		defer pl.lock(planting.Plant.Trial)()
		j, err := pl.newJob(ctx, planting, notes)
		if err != nil {
			return err
		}
		if !j.done() {
			jobs = append(jobs, j)
			batches = withItem(batches, j, j.Plant, j.Settings, j.sandbox)
		}
	}
	if err := intendFictional(ctx, jobs, notes); err != nil {
		return err
	}
	for _, b := range batches {
		var failure error
		undone := b.do(ctx, notes, func(ctx context.Context) { failure = runAll(ctx, b.items) })
		if err := errors.Join(cmp.Or(undone, failure), notes.flush(ctx)); err != nil {
			return err
		}
	}
	return nil
}

func runAll(ctx context.Context, jobs []*job) error {
	for _, j := range jobs {
		if err := j.run(ctx); err != nil {
			return err
		}
	}
	return nil
}

// A job puts one plant in, going on from what the journal has of it.
type job struct {
	*Planter
	Planting
	notes   *notebook
	sandbox Sandbox
	terms   Terms
	records []Record
	// journalled are the entries of an earlier try, and entries those of this one.
	journalled, entries []Entry
}

func (pl *Planter) newJob(ctx context.Context, planting Planting, notes *notebook) (*job, error) {
	j := &job{Planter: pl, Planting: planting, notes: notes}
	earlier, err := pl.Journal.Entries(ctx, j.Plant.Trial)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(earlier, Entry.outstanding) {
		j.journalled, j.Settings = earlier, earlier[0].Settings
	}
	j.sandbox, err = pl.Sandbox(ctx, j.Settings)
	if err != nil {
		return nil, err
	}
	j.terms, err = j.sandbox.Terms(j.Plant.Source, j.Plant.Action)
	if err != nil {
		return nil, j.named(err)
	}
	j.records = j.sandbox.Records(j.Plant)
	return j, nil
}

func (j *job) named(err error) error { return fmt.Errorf("sandbox %s: %w", j.Settings.Name(), err) }

func (j *job) made() bool { return len(j.journalled) == len(j.records) && InPlace(j.journalled) }

// tooEarly reports whether a slow source cannot show the plant yet.
func (j *job) tooEarly(entries []Entry) bool { return time.Since(entries[0].At) < j.terms.Delay }

func (j *job) done() bool {
	return j.made() && (j.tooEarly(j.journalled) || !slices.ContainsFunc(j.journalled, Entry.unread))
}

// resumes reports whether an earlier try may have made record i.
func (j *job) resumes(i int) bool { return i < len(j.journalled) && j.journalled[i].outstanding() }

func intendFictional(ctx context.Context, jobs []*job, notes *notebook) error {
	for _, j := range jobs {
		if !j.terms.Fictional {
			continue
		}
		if err := j.prepare(ctx); err != nil {
			return err
		}
		for _, e := range j.entries {
			notes.write(e)
		}
	}
	return notes.flush(ctx)
}

// prepare proves the account, and drafts an entry for each record that has none.
func (j *job) prepare(ctx context.Context) error {
	sandbox, err := j.prove(ctx, j.Settings)
	if err != nil {
		return err
	}
	if len(j.journalled) > 0 {
		if err := sandbox.checkAccount(j.journalled[0]); err != nil {
			return err
		}
	}
	for i, r := range j.records {
		e := Entry{Plant: j.Plant, Index: i, Settings: j.Settings, Proof: sandbox.proof, Record: r, State: Intended}
		e.At = time.Now().UTC()
		if j.resumes(i) {
			e = j.journalled[i]
		}
		j.entries = append(j.entries, e)
	}
	return nil
}

func (j *job) run(ctx context.Context) error {
	if !j.terms.Fictional {
		if err := j.prepare(ctx); err != nil {
			return err
		}
	}
	if !j.made() {
		if err := j.createAll(ctx); err != nil {
			return j.named(err)
		}
	}
	if j.tooEarly(j.entries) {
		return nil
	}
	if err := j.settle(ctx); err != nil {
		return j.named(err)
	}
	return nil
}

// secure puts on disk what a real account could not tell after a crash.
func (j *job) secure(ctx context.Context) error {
	if j.terms.Fictional {
		return nil
	}
	return j.notes.flush(ctx)
}

// createAll brings every record to Created.
func (j *job) createAll(ctx context.Context) error {
	for i := range j.entries {
		e := &j.entries[i]
		if e.State != Created {
			j.notes.write(*e)
			if err := j.secure(ctx); err != nil {
				return err
			}
			id, err := j.create(ctx, i)
			if err != nil {
				return fmt.Errorf("create the %s: %w", e.Record.Kind, err)
			}
			e.Record.ID = id
		}
		// A record shows what hangs on it, so a baseline holds only if it was taken with all the others in place.
		e.State, e.Baseline, e.Problem = Created, nil, ""
		j.notes.write(*e)
	}
	return j.secure(ctx)
}

// create writes record i only while it is certain not to exist.
func (j *job) create(ctx context.Context, i int) (string, error) {
	e, earlier := j.entries[i], recordsOf(j.entries[:i])
	if j.resumes(i) {
		id, err := j.sandbox.Find(ctx, e.Plant, e.Record, earlier)
		if err == nil {
			return id, nil
		}
		if !errors.Is(err, ErrGone) {
			return "", fmt.Errorf("an earlier try may have made it, and looking for it failed: %w", err)
		}
	}
	for try := 1; ; try++ {
		id, failure := j.sandbox.Create(ctx, e.Plant, e.Record, earlier)
		if failure == nil {
			return id, nil
		}
		// A request whose reply was lost may still be on its way in.
		if err := j.pause(ctx, 1); err != nil {
			return "", err
		}
		id, err := j.sandbox.Find(ctx, e.Plant, e.Record, earlier)
		switch {
		case err == nil:
			return id, nil
		case !errors.Is(err, ErrGone):
			return "", fmt.Errorf("%w; it may exist all the same, so run this again or `canary cleanup`", failure)
		case try == createTries:
			return "", failure
		}
	}
}
