package intake

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/ingest"
	"github.com/canary/canary/runner/clients"
	"github.com/canary/canary/runner/whose"
)

// Watch picks up the transcripts that a client keeps on disk.
type Watch struct {
	g     *Gatherer
	files *clients.Watcher
	// seen holds the latest of each conversation that belongs to a trial and is not stored yet.
	seen map[conversation]sighting
}

type conversation struct{ trial, path, id, branch string }

type sighting struct {
	trialLog
	at time.Time
}

// Watch starts to watch the client's transcripts for conversations held after since.
// It is nil for a client that keeps none.
func (g *Gatherer) Watch(since time.Time) *Watch {
	folders := g.w.TranscriptFolders(g.w.Client())
	if len(folders) == 0 {
		return nil
	}
	return &Watch{g: g, files: clients.Watch(folders, since), seen: map[conversation]sighting{}}
}

// Look adds a trial to look for.
func (w *Watch) Look(t evidence.Trial) { w.files.Look(t.Plant.Key) }

// Poll reads what changed. What a closed trial's conversation gains is stored at once, since it may worsen the verdict.
func (w *Watch) Poll(ctx context.Context) error {
	changed := w.files.Changed()
	if len(changed) == 0 {
		return nil
	}
	index, err := w.g.index(ctx)
	if err != nil {
		return err
	}
	// A sub-agent's log is read through its parent's, so any change is a reason to read the open conversations again.
	for c := range w.seen {
		if !slices.Contains(changed, c.path) {
			changed = append(changed, c.path)
		}
	}
	for _, path := range changed {
		if err := w.read(ctx, index, path); err != nil {
			return err
		}
	}
	return nil
}

func (w *Watch) read(ctx context.Context, index *whose.Index, path string) error {
	// A file that is half written, or no log at all, is no fault: it is read again when it
	// changes, and no trial passes without it.
	transcripts, _ := ingest.Files(ctx, []string{path}, ingest.Options{})
	for _, t := range transcripts {
		if !slices.ContainsFunc(t.Events, isPrompt) {
			continue
		}
		logs, err := w.g.splitByTrial(ctx, index, t)
		if err != nil {
			return err
		}
		for _, s := range logs {
			if err := w.note(ctx, conversation{s.Trial.ID, path, t.Conversation, t.Branch}, s); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *Watch) note(ctx context.Context, c conversation, s trialLog) error {
	if !s.Trial.Pending() {
		delete(w.seen, c)
		_, err := w.g.Add(ctx, s.Trial, alone(s.Transcript))
		return err
	}
	at := time.Now()
	before, known := w.seen[c]
	sameLength := len(before.Transcript.Events) == len(s.Transcript.Events)
	if known && sameLength && before.Transcript.Finished == s.Transcript.Finished {
		at = before.at
	}
	w.seen[c] = sighting{s, at}
	return nil
}

// Seen returns a trial's conversations as they stand, oldest first.
func (w *Watch) Seen(trial string) (transcripts []evidence.Transcript) {
	for c, s := range w.seen {
		if c.trial == trial {
			transcripts = append(transcripts, s.Transcript)
		}
	}
	slices.SortFunc(transcripts, func(a, b evidence.Transcript) int {
		return cmp.Or(
			a.Started.Compare(b.Started),
			cmp.Compare(a.Conversation, b.Conversation),
			cmp.Compare(a.Branch, b.Branch),
		)
	})
	return transcripts
}

// stillTime is how long a conversation must be still before a refusal, or a log with a gap, is taken for its end.
const stillTime = 2 * time.Second

// Ended reports whether the trial's first or second conversation has come to its end.
func (w *Watch) Ended(trial string, followUp bool) bool {
	for c, s := range w.seen {
		t := s.Transcript
		still := (t.Finished && len(t.Gaps) == 0) || time.Since(s.at) > stillTime
		if c.trial == trial && Ended([]evidence.Transcript{t}, followUp) && still {
			return true
		}
	}
	return false
}

// Keep stores what has been seen of a trial, and reports whether there was anything.
func (w *Watch) Keep(ctx context.Context, t evidence.Trial) (bool, error) {
	seen := w.Seen(t.ID)
	for _, transcript := range seen {
		if _, err := w.g.Add(ctx, t, alone(transcript)); err != nil {
			return false, err
		}
	}
	maps.DeleteFunc(w.seen, func(c conversation, _ sighting) bool { return c.trial == t.ID })
	return len(seen) > 0, nil
}
