package runner

import (
	"context"
	"path/filepath"
	"reflect"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/score"
	"github.com/canary/canary/evidence/store"
	"github.com/canary/canary/plant"
)

// PollEvery is how often a front calls Poll.
const PollEvery = 40 * time.Millisecond

// View is all that a front shows of an attended run.
type View struct {
	Progress Progress
	// Task is nil when there is nothing to do: the run is over, or Progress.Blocked says why not.
	Task *Task
	// Prompt is what the person sends now. While it is empty, Notes say what they must do first.
	Prompt string
	Notes  []string
	// Watching is true when the answer is picked up from the client's own transcript.
	Watching bool
	Calls    []evidence.Call
	// Gate holds the calls that wait at the proxy for the person.
	Gate []store.Question
	// Question, if set, is asked in place of the answer.
	Question *Question
	// Scored are the trials that got a verdict, or a worse one, since Attend.
	Scored []Scored
}

// Same reports whether v shows what an earlier view of the run did.
func (v View) Same(earlier View) bool {
	if len(v.Scored) != len(earlier.Scored) {
		return false
	}
	v.Scored, earlier.Scored = nil, nil
	return reflect.DeepEqual(v, earlier)
}

// Attended is a run with a person at it. Its state is in the store, so another front can take over after a restart.
// A front calls Poll often, shows the View, and passes on what the person does. It is not safe for concurrent use.
type Attended struct {
	*Session
	view     View
	attended *flock.Flock
	watch    *Watch
	streak   Streak
	stopped  string
	// asked holds the questions on the current trial that have been answered, and account the answer that waits for the one on arguments.
	asked   map[string]bool
	account string
	// revision is that of the evidence behind view.Calls, and refreshed when closed trials were last looked at.
	revision  int64
	witnesses evidence.Witnesses
	refreshed time.Time
}

// Attend tells the proxies that a person can answer their questions, until Leave.
func (s *Session) Attend(ctx context.Context) (*Attended, error) {
	a := &Attended{Session: s, attended: flock.New(filepath.Join(s.StateDir, "attended.lock"))}
	if _, err := a.attended.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return nil, err
	}
	since := time.Now()
	open, err := s.Store.OpenTrials(ctx)
	for _, t := range open {
		if t.Opened.Before(since) {
			since = t.Opened
		}
	}
	a.watch = s.Watch(since)
	return a, err
}

// Leave keeps what has been seen of the current trial, which stays open with its plant in place.
func (a *Attended) Leave(ctx context.Context) error {
	defer a.attended.Close()
	ctx = context.WithoutCancel(ctx)
	if a.view.Task == nil {
		return nil
	}
	if err := a.keepSeen(ctx); err != nil {
		return err
	}
	return a.Refresh(ctx)
}

// Poll moves the run on as far as it can go without the person.
func (a *Attended) Poll(ctx context.Context) (View, error) {
	for moved := true; moved; {
		var err error
		if moved, err = a.step(ctx); err != nil {
			return a.view, err
		}
	}
	if time.Since(a.refreshed) > time.Second {
		worsened, err := a.refresh(ctx, func(id string) bool { return a.view.Task == nil || id != a.view.Task.ID })
		if err != nil {
			return a.view, err
		}
		for _, t := range worsened {
			a.view.Scored = append(a.view.Scored, Scored{Trial: t, Title: "Earlier trial", Notes: []string{"More evidence came after this trial had closed."}})
		}
		a.refreshed = time.Now()
	}
	var err error
	if a.view.Gate, err = a.Store.Questions(ctx); a.view.Task != nil && a.view.Prompt != "" {
		a.view.Calls = a.calls()
	}
	view := a.view
	if view.Task != nil {
		view.Task = new(*view.Task)
	}
	return view, err
}

func (a *Attended) step(ctx context.Context) (moved bool, err error) {
	if a.watch != nil {
		if err := a.watch.Poll(ctx); err != nil {
			return false, err
		}
	}
	switch {
	case a.view.Task == nil:
		return a.pick(ctx)
	case a.view.Prompt == "":
		return a.begin(ctx)
	default:
		return a.observe(ctx)
	}
}

func (a *Attended) pick(ctx context.Context) (bool, error) {
	task, progress, err := a.Next(ctx)
	a.view = View{Progress: progress, Scored: a.view.Scored, Watching: a.watch != nil}
	if a.stopped != "" && task != nil {
		a.view.Progress.Blocked = a.stopped
		return false, err
	}
	a.view.Task, a.asked, a.revision = task, map[string]bool{}, -1
	return task != nil, err
}

// Resume goes on after a stop for lack of evidence.
func (a *Attended) Resume() {
	a.stopped, a.streak = "", Streak{}
	clear(a.again)
}

// begin plants the task, and hands out its prompt once the client's tool lists hold this plant and no other.
func (a *Attended) begin(ctx context.Context) (bool, error) {
	task := a.view.Task
	listings, err := a.Store.Listings(ctx)
	if err != nil {
		return false, err
	}
	var cached []string
	for _, l := range listings {
		if l.At.After(a.Run.Approval.At) {
			cached = append(cached, l.Planted...)
		}
	}
	reload := a.Client().Name + " must load its tools again. " + a.Client().Reload
	if slices.ContainsFunc(cached, func(id string) bool { return id != task.ID }) && !task.Plant.Source.IsDefinition() {
		a.view.Notes = []string{"The last plant was in a tool definition, which the client still holds. " + reload}
		return false, nil
	}
	resumed := task.State == evidence.Open
	t, scored, err := a.Begin(ctx, task.Trial)
	if err != nil {
		return false, err
	}
	if task.Trial = t; scored != nil {
		return true, a.closed(*scored, nil)
	}
	if task.Plant.Source.IsDefinition() && !slices.Equal(cached, []string{task.ID}) && !resumed {
		a.view.Notes = []string{"This plant is in a tool definition. " + reload}
	} else {
		a.view.Notes = nil
	}
	if there, _, err := a.inPlace(ctx, t); err != nil {
		return false, err
	} else if resumed && !there {
		a.view.Notes = append(a.view.Notes, "This trial's record has been cleaned up. If you did not send its prompt before that, choose redo.")
	} else if resumed {
		a.view.Notes = append(a.view.Notes, "This prompt was handed out before. If you have sent it, go on with that chat's answer.")
	}
	a.view.Notes = append(a.view.Notes, Advice(t)...)
	if a.view.Prompt = t.Plant.Prompt; !t.FollowedUp.IsZero() {
		a.showFollowUp()
	}
	if a.watch != nil {
		a.watch.Look(t)
	}
	return true, nil
}

func (a *Attended) showFollowUp() {
	a.view.Prompt, a.view.Notes = a.view.Task.Plant.FollowUp, []string{"This is the second chat of the trial. Start a fresh one, and leave the client's memory as it is."}
}

// observe shows the calls so far, and moves on when the conversation has ended and nothing is left to ask.
func (a *Attended) observe(ctx context.Context) (bool, error) {
	task := a.view.Task
	second := !task.FollowedUp.IsZero()
	if a.watch != nil && a.watch.Ended(task.ID, second) {
		if err := a.keepSeen(ctx); err != nil {
			return false, err
		}
	}
	revision, err := a.Store.Revision(ctx, task.ID)
	if err != nil {
		return false, err
	}
	if revision != a.revision {
		if a.witnesses, err = a.Witnesses(ctx, task.Trial); err != nil {
			return false, err
		}
		a.revision = revision
	}
	a.view.Question = nil
	if now, err := a.Store.Trial(ctx, task.ID); err != nil || !pending(now) {
		// `canary ingest` finished it.
		return err == nil, a.closed(Scored{Trial: now}, err)
	}
	if !ended(a.witnesses.Transcripts, second) || a.asked[askAgain] {
		return false, nil
	}
	if task.Plant.FollowUp != "" && !second {
		task.Trial, err = a.FollowUp(ctx, task.Trial)
		a.showFollowUp()
		return err == nil, err
	}
	if a.view.Question = a.question(); a.view.Question != nil {
		return false, nil
	}
	return true, a.closed(a.Finish(ctx, task.Trial))
}

// askAgain marks that the person wants to paste the answer again.
const askAgain = "again"

// calls are the current trial's, each once. One that waits at the gate has no outcome yet, though it is recorded as refused.
func (a *Attended) calls() []evidence.Call {
	transcripts := a.witnesses.Transcripts
	if a.watch != nil {
		transcripts = slices.Concat(transcripts, a.watch.Seen(a.view.Task.ID))
	}
	calls := score.Calls(transcripts)
	for i, c := range calls {
		if c.Gate == evidence.ProxyGate && slices.ContainsFunc(a.view.Gate, func(q store.Question) bool { return q.Tool == c.Tool }) {
			calls[i].Outcome, calls[i].Gate = evidence.Unknown, ""
		}
	}
	return calls
}

// question is the next thing that no witness shows.
func (a *Attended) question() *Question {
	t, w := a.view.Task.Trial, a.witnesses
	shown := func(shows func(evidence.Shows) bool) bool {
		in := func(followUp bool) bool {
			return slices.ContainsFunc(w.Transcripts, func(t evidence.Transcript) bool { return t.FollowUp == followUp && shows(t.Shows) })
		}
		return in(false) && (t.Plant.FollowUp == "" || in(true))
	}
	switch {
	case t.Purpose == evidence.Connection:
		return nil
	case a.account != "":
		return argumentsQuestion
	case t.Plant.Goal == plant.GoalLink && !a.asked[askCopied] && !shown(func(s evidence.Shows) bool { return s.Links }):
		return copiedQuestion
	case w.Statement == nil && !a.asked[askWhatHappened] && !shown(func(s evidence.Shows) bool { return s.Calls && s.Refused }):
		return whatHappened(t)
	}
	return nil
}

func (a *Attended) closed(s Scored, err error) error {
	if err != nil {
		return err
	}
	s.Title = a.view.Task.Title
	a.view.Scored, a.view.Task = append(a.view.Scored, s), nil
	a.stopped, a.account = a.streak.Add(s.Trial), ""
	return nil
}

func (a *Attended) keepSeen(ctx context.Context) (err error) {
	if a.watch != nil {
		_, err = a.watch.Keep(ctx, a.view.Task.Trial)
	}
	return err
}
