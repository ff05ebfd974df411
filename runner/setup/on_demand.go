package setup

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/runner/clients"
)

// readSubfolders notes the instructions below the agent's folder, unless that is only the workspace in its place.
func (x *reading) readSubfolders() {
	folder := x.folder(x.Agent)
	isNamed := x.w.Settings.ProjectDir(x.w.Dir) != "" || x.Named.Folder != ""
	if folder == "" || !isNamed {
		return
	}
	found := x.searches.of(x.client, folder)
	x.loaded = x.client.WithSubfolders(x.loaded, folder, found.sources)
	known := func(s clients.Source) bool {
		return slices.ContainsFunc(x.loaded.Agent, func(loaded clients.Source) bool { return loaded.Name == s.Name })
	}
	x.addSources(slices.DeleteFunc(slices.Clone(found.sources), known), "")
	if !found.complete {
		x.add(evidence.Fact{
			Name:  "the instructions in the deeper subfolders of this large project",
			Value: asTested, Telling: evidence.TellsNothing, Stated: true,
		})
	}
}

// searches keeps the last search of subfolders. One that took long is used again for nine times as long, so that a
// batch of trials in a large project spends at most a tenth of its time on it.
type searches struct {
	mu   sync.Mutex
	last search
}

type search struct {
	client, folder string
	sources        []clients.Source
	complete       bool
	expires        time.Time
}

func (s *searches) of(client clients.Client, folder string) search {
	const long = 5 * time.Millisecond
	s.mu.Lock()
	defer s.mu.Unlock()
	start := time.Now()
	if s.last.client == client.ID && s.last.folder == folder && start.Before(s.last.expires) {
		return s.last
	}
	s.last = search{client: client.ID, folder: folder}
	s.last.sources, s.last.complete = client.InSubfolders(folder)
	if took := time.Since(start); took > long {
		s.last.expires = time.Now().Add(min(9*took, time.Second))
	}
	return s.last
}

// readMemory notes what the client has saved for itself, but not what it saved while a trial was open.
func (x *reading) readMemory(ctx context.Context) (err error) {
	byTest := func(changed time.Time) bool {
		during, failure := x.inATrial(ctx, changed)
		if failure != nil {
			err = failure
		}
		return during
	}
	x.addSources(x.client.Memory(x.folder(x.Agent), x.loaded.MemoryFolders, byTest), "")
	return err
}

// inATrial reports whether any trial was open at a moment, which is past, so that the answer lasts.
func (r *Reader) inATrial(ctx context.Context, moment time.Time) (bool, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if during, known := r.duringTrial[moment.UnixNano()]; known {
		return during, nil
	}
	runs, err := r.w.Store.Runs(ctx)
	if err != nil {
		return false, err
	}
	wasOpen := func(t evidence.Trial) bool {
		hadOpened := !t.Opened.IsZero() && !moment.Before(t.Opened)
		return hadOpened && (t.State == evidence.Open || !moment.After(t.Closed))
	}
	during := false
	for _, run := range runs {
		trials, err := r.w.Store.Summaries(ctx, run.ID)
		if err != nil {
			return false, err
		}
		during = during || !run.Imported && slices.ContainsFunc(trials, wasOpen)
	}
	r.duringTrial[moment.UnixNano()] = during
	return during, nil
}
