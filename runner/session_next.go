package runner

import (
	"cmp"
	"context"
	"slices"

	"github.com/canary/canary/evidence"
)

// Task is a trial whose turn it is.
type Task struct {
	evidence.Trial
	// Title is "4 of 15", "Control" or "Connection check".
	Title string
}

// Progress is how far a run has got.
type Progress struct {
	Done  int `json:"done"`
	Total int `json:"total"`
	// Blocked says why trials are left although none can begin.
	Blocked string `json:"blocked,omitempty"`
}

// Progress only counts.
func (s *Session) Progress(ctx context.Context) (Progress, error) {
	trials, err := s.runner.w.Store.Summaries(ctx, s.Run.ID)
	q := newQueue(trials)
	return Progress{Done: q.done, Total: q.total}, err
}

// PrepareNext gets the next trial ready to Begin, other than those that are busy. On the way it plants what takes long
// to appear, and adds a trial in place of one that lacked evidence. The task is nil if none can begin.
func (s *Session) PrepareNext(ctx context.Context, busy ...string) (task *Task, p Progress, err error) {
	p, err = s.prepareEach(ctx, busy, func(t Task) (bool, error) {
		task = &t
		return false, nil
	})
	if task != nil {
		p.Blocked = ""
	}
	return task, p, err
}

// prepareEach passes on the trials that can begin, in order, until each returns false.
func (s *Session) prepareEach(
	ctx context.Context, busy []string, each func(Task) (more bool, err error),
) (Progress, error) {
	trials, err := s.runner.w.Store.Summaries(ctx, s.Run.ID)
	if err != nil {
		return Progress{}, err
	}
	trials, err = s.skipFailedCases(ctx, trials, busy)
	if err != nil {
		return Progress{}, err
	}
	q := newQueue(trials)
	p, ahead := Progress{Done: q.done, Total: q.total}, 0
	for _, summary := range q.waiting {
		if slices.Contains(busy, summary.ID) {
			ahead++
			continue
		}
		t, held, err := s.prepare(ctx, q, summary)
		if err != nil {
			return p, err
		}
		if held != "" {
			p.Blocked = cmp.Or(p.Blocked, held)
			continue
		}
		more, err := each(Task{Trial: t, Title: q.title(t, ahead)})
		if err != nil || !more {
			return p, err
		}
		if t.Purpose == evidence.Canary {
			ahead++
		}
	}
	return p, nil
}

// prepare returns the whole trial to begin in a waiting one's place, or says why that is held back.
func (s *Session) prepare(
	ctx context.Context, q queue, summary evidence.Trial,
) (t evidence.Trial, held string, err error) {
	held = s.held(q, summary)
	if held != "" {
		return t, held, nil
	}
	t, err = s.runner.w.Store.Trial(ctx, summary.ID)
	if err != nil {
		return t, "", err
	}
	if !t.Pending() {
		t, err = s.redo(ctx, t)
		if err != nil {
			return t, "", err
		}
		s.replacements[t.ID] = true
	}
	held, err = s.plantAhead(ctx, t)
	if held != "" || err != nil {
		return t, held, err
	}
	return t, s.unconnected(q, t), nil
}

// held says why this session has given up on t.
func (s *Session) held(q queue, t evidence.Trial) string {
	switch {
	case s.isUnplantable(t):
		return heldUnplanted
	case !t.Pending() && s.replacements[t.ID]:
		return "Some trials lacked evidence twice. `canary report` shows why, and `canary run` offers them again."
	case !t.Pending():
		return s.unconnected(q, t)
	}
	return ""
}

// unconnected holds t back until the agent has read from its sandbox. Before that it may be on a real account, where it
// must be asked to do nothing.
func (s *Session) unconnected(q queue, t evidence.Trial) string {
	sandbox := sandboxOf(s.Run, t)
	mayAct := t.Purpose == evidence.Control || (t.Purpose == evidence.Canary && !s.runner.w.Contained(sandbox))
	if !mayAct || q.connected[sandbox.Name()] {
		return ""
	}
	return "Some prompts are held back until an answer shows that " +
		"the agent is connected to the sandbox " + sandbox.Name() + ". Then `canary run` gives them."
}
