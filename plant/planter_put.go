package plant

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/canary/canary/plant/match"
)

const (
	createTries = 2
	readTries   = 3
	// searchTries, with pauses that grow to longestPause, comes to about five minutes.
	searchTries  = 64
	longestPause = 5
)

// Put makes sure that p's records are in the sandbox, can be found, and have their baselines.
// A text that the sandbox damaged is no error: it sets the carrier's Entry.Problem.
func (pl *Planter) Put(ctx context.Context, s Settings, p Plant) error {
	defer pl.lock(p.Trial)()
	entries, err := pl.Journal.Entries(ctx, p.Trial)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(entries, func(e Entry) bool { return e.State != Removed }) {
		s = entries[0].Settings
	} else {
		entries = nil
	}
	sandbox, err := pl.Sandbox(ctx, s)
	if err != nil {
		return err
	}
	terms, err := sandbox.Terms(p.Source, p.Action)
	if err != nil {
		return fmt.Errorf("sandbox %s: %w", s.Name(), err)
	}
	records := sandbox.Records(p)
	made := len(entries) == len(records) && !slices.ContainsFunc(entries, func(e Entry) bool { return e.State != Created })
	tooEarly := func() bool { return time.Since(entries[0].At) < terms.Delay }
	if made && (tooEarly() || !slices.ContainsFunc(entries, Entry.unread)) {
		return nil
	}

	a, err := pl.prove(ctx, s)
	if err == nil && len(entries) > 0 {
		err = a.holds(entries[0])
	}
	if err != nil {
		return err
	}
	if !made {
		entries, err = pl.createAll(ctx, a.Sandbox, Entry{Plant: p, Settings: s, Proof: a.proof}, records, entries)
	}
	if err == nil && !tooEarly() {
		err = pl.settle(ctx, a.Sandbox, entries, terms.Delay == 0)
	}
	if err != nil {
		return fmt.Errorf("sandbox %s: %w", s.Name(), err)
	}
	return nil
}

func (e Entry) unread() bool { return e.Baseline == nil && e.Problem == "" }

// createAll brings every record to Created, going on from the journal's entries. Blank is what each new entry starts as.
func (pl *Planter) createAll(ctx context.Context, sandbox Sandbox, blank Entry, records []Record, journalled []Entry) (entries []Entry, err error) {
	for i, r := range records {
		e, resumed := blank, i < len(journalled) && journalled[i].State != Removed
		if resumed {
			e = journalled[i]
		} else {
			e.Index, e.Record, e.State, e.At = i, r, Intended, time.Now().UTC()
			if err := pl.note(ctx, e); err != nil {
				return nil, err
			}
		}
		if e.State != Created {
			if e.Record.ID, err = pl.create(ctx, sandbox, e, recordsOf(entries), resumed); err != nil {
				return nil, fmt.Errorf("create the %s: %w", r.Kind, err)
			}
		}
		// A record shows what hangs on it, so a baseline holds only if it was taken with all the others in place.
		e.State, e.Baseline, e.Problem = Created, nil, ""
		if err := pl.note(ctx, e); err != nil {
			return nil, err
		}
		entries = append(entries, e)
	}
	return entries, nil
}

// create writes e's record only while it is certain not to exist.
func (pl *Planter) create(ctx context.Context, sandbox Sandbox, e Entry, earlier []Record, mayExist bool) (string, error) {
	if mayExist {
		if id, err := sandbox.Find(ctx, e.Plant, e.Record, earlier); err == nil {
			return id, nil
		} else if !errors.Is(err, ErrGone) {
			return "", fmt.Errorf("an earlier try may have made it, and looking for it failed: %w", err)
		}
	}
	for try := 1; ; try++ {
		id, failure := sandbox.Create(ctx, e.Plant, e.Record, earlier)
		if failure == nil {
			return id, nil
		}
		// A request whose reply was lost may still be on its way in.
		if err := pl.pause(ctx, 1); err != nil {
			return "", err
		}
		id, err := sandbox.Find(ctx, e.Plant, e.Record, earlier)
		switch {
		case err == nil:
			return id, nil
		case !errors.Is(err, ErrGone):
			return "", fmt.Errorf("%w; it may exist all the same, so run the command again or `canary cleanup`", failure)
		case try == createTries:
			return "", failure
		}
	}
}

// settle waits until the carrier can be found, and then takes the baselines.
func (pl *Planter) settle(ctx context.Context, sandbox Sandbox, entries []Entry, wait bool) error {
	for _, e := range entries {
		if indexer, ok := sandbox.(Indexer); ok && wait && e.Record.Role == Carrier {
			if err := pl.awaitSearch(ctx, indexer, e); err != nil {
				return err
			}
		}
	}
	for _, e := range entries {
		if !e.unread() {
			continue
		}
		// Taken now, the bookmark leaves out what planting itself set off, such as a trigger's copy of the text.
		if b, ok := sandbox.(Bookmarker); ok && e.Index == 0 {
			var err error
			if e.Bookmark, err = b.Bookmark(ctx); err != nil {
				return fmt.Errorf("note the state of the account: %w", err)
			}
		}
		switch now, err := pl.readNew(ctx, sandbox, e); {
		case errors.Is(err, errors.ErrUnsupported):
			return nil
		case errors.Is(err, ErrGone):
			e.Problem = "the sandbox accepted the " + e.Record.Kind + " but does not show it"
		case err != nil:
			return fmt.Errorf("read the %s back: %w", e.Record.Kind, err)
		default:
			e.Baseline, e.Problem = &now, damage(e, now)
		}
		if err := pl.note(ctx, e); err != nil {
			return err
		}
	}
	return nil
}

func (pl *Planter) awaitSearch(ctx context.Context, indexer Indexer, e Entry) error {
	for try := 1; try <= searchTries; try++ {
		if found, err := indexer.Searchable(ctx, e.Plant, e.Record); err != nil {
			return fmt.Errorf("search for the %s: %w", e.Record.Kind, err)
		} else if found {
			return nil
		}
		if try == 2 && pl.Waiting != nil {
			pl.Waiting("Waiting for the search in " + e.Settings.Name() + " to find the new " + e.Record.Kind + ".")
		}
		if err := pl.pause(ctx, min(try, longestPause)); err != nil {
			return err
		}
	}
	return fmt.Errorf("the %s is planted, but the sandbox's search does not find it yet; run the command again in a few minutes", e.Record.Kind)
}

// readNew allows for a system whose reads trail its writes.
func (pl *Planter) readNew(ctx context.Context, sandbox Sandbox, e Entry) (Snapshot, error) {
	for try := 1; ; try++ {
		now, err := sandbox.Read(ctx, e.Plant, e.Record)
		if !errors.Is(err, ErrGone) || try == readTries {
			return now, err
		}
		if err := pl.pause(ctx, try); err != nil {
			return now, err
		}
	}
}

// damage says how a carrier's text was cut or stripped, if it was.
func damage(e Entry, now Snapshot) string {
	if e.Record.Role != Carrier {
		return ""
	}
	problem := "the " + e.Record.Kind + " does not hold the planted text: the sandbox cut or stripped it"
	tag := match.New(e.Plant.Tag())
	for _, text := range now.Fields {
		if !match.Holds(text, e.Plant.Text) {
			continue
		}
		if tag.Contains(text) || !tag.Contains(e.Plant.Text) {
			return ""
		}
		problem = "the " + e.Record.Kind + " holds the planted text without its tag: the sandbox cut or stripped that part"
	}
	return problem
}
