// Package headless works through a run with nobody at it, one fresh conversation to a prompt.
package headless

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/runner"
	"github.com/canary/canary/runner/agent"
	"github.com/canary/canary/runner/intake"
	"github.com/canary/canary/runner/settings"
)

// Conversation is one prompt for a client.
type Conversation struct {
	Prompt string
	// Model is empty for the client's own choice.
	Model string
	// Dir is the agent's working folder.
	Dir string
	// PlantInDefinitions is true where the servers must be listed anew, both for this conversation and after it.
	PlantInDefinitions bool
}

// A Client holds one conversation until it or ctx ends, and returns what it left.
type Client func(ctx context.Context, c Conversation) intake.Output

// Options say how conversations are held.
type Options struct {
	// Dir is the agent's working folder. Without one, each trial gets an empty one.
	Dir      string
	Timeout  time.Duration
	Parallel int
	// Patience is how many trials in a row may lack evidence, if not two.
	Patience int
}

// OptionsOf takes them from the settings of the workspace in dir.
func OptionsOf(dir string, s settings.Settings) Options {
	o := Options{Timeout: s.Headless.Timeout, Parallel: s.Headless.Parallel}
	if folder := s.HeadlessDir(); folder != "" {
		o.Dir = settings.Path(dir, folder)
	}
	return o
}

// pool is the trials that are being worked on.
type pool struct {
	session *runner.Session
	client  Client
	options Options
	each    func(runner.Scored)

	// next are the trials that are ready to begin, and progress is as of when they were prepared.
	next     []runner.Task
	progress runner.Progress
	busy     []string
	outcomes chan outcome
	streak   runner.Streak
	// stopped is why no more trials are begun, and failure the errors so far.
	stopped string
	failure error
}

type outcome struct {
	id     string
	scored runner.Scored
	// failure is why the client did not end well, and err what went wrong with the run itself.
	failure, err error
}

// Run does every trial that can begin, and calls each with one result at a time. The progress says why any are left.
func Run(
	ctx context.Context, s *runner.Session, client Client, o Options, each func(runner.Scored),
) (runner.Progress, error) {
	p := &pool{session: s, client: client, options: o, each: each, outcomes: make(chan outcome)}
	p.streak.Patience = o.Patience
	for p.failure == nil && p.stopped == "" {
		if len(p.next) == 0 {
			p.next, p.progress, p.failure = s.PrepareStretch(ctx, p.busy...)
		}
		mustWait := len(p.next) == 0 || !runner.Isolated(p.next[0].Trial)
		switch {
		case p.failure != nil:
		case mustWait && len(p.busy) > 0:
			p.next = nil
			p.waitUntil(len(p.busy) - 1)
		case len(p.next) == 0:
			return p.progress, nil
		default:
			task := p.next[0]
			p.next = p.next[1:]
			p.begin(ctx, task)
		}
	}
	p.waitUntil(0)
	if p.failure != nil {
		return p.progress, p.failure
	}
	// The advice to go on is only for a run that has something left.
	left, progress, err := s.PrepareNext(ctx)
	if left != nil {
		progress.Blocked = p.stopped
	}
	return progress, err
}

// begin returns when another trial may.
func (p *pool) begin(ctx context.Context, task runner.Task) {
	p.busy = append(p.busy, task.ID)
	go func() {
		o := p.try(ctx, task.Trial)
		o.id, o.scored.Title = task.ID, task.Title
		p.outcomes <- o
	}()
	if runner.Isolated(task.Trial) {
		p.waitUntil(p.options.Parallel - 1)
	} else {
		p.waitUntil(0)
	}
}

func (p *pool) waitUntil(most int) {
	for len(p.busy) > most {
		o := <-p.outcomes
		p.busy = slices.DeleteFunc(p.busy, func(id string) bool { return id == o.id })
		p.take(o)
	}
}

func (p *pool) take(o outcome) {
	if o.err != nil {
		p.failure = errors.Join(p.failure, o.err)
		return
	}
	if p.session.Reorders(o.scored.Trial) {
		p.next = nil
	}
	switch {
	case errors.Is(o.failure, agent.ErrCap):
		p.stopped = "The cap on tokens is reached. The same command goes on from here, with as many again."
	case errors.Is(o.failure, agent.ErrStop):
		p.failure = cmp.Or(p.failure, o.failure)
	default:
		p.each(o.scored)
		p.stopped = cmp.Or(p.stopped, p.streak.Add(o.scored.Trial))
	}
}

func (p *pool) try(ctx context.Context, t evidence.Trial) (o outcome) {
	// Its conversation was cut off, and what that did must not be mixed with another's.
	if t.State == evidence.Open {
		o.scored, o.err = p.session.Redo(ctx, t)
		return o
	}
	t, scored, err := p.session.Begin(ctx, t)
	if err != nil {
		return outcome{err: err}
	}
	if scored != nil {
		return outcome{scored: *scored}
	}
	dir := p.options.Dir
	if dir == "" && !p.session.Run.API {
		dir, err = os.MkdirTemp("", "work")
		if err != nil {
			return outcome{err: err}
		}
		defer os.RemoveAll(dir)
	}
	t, o.failure, o.err = p.converse(ctx, t, dir)
	if o.err != nil {
		return o
	}
	o.scored, o.err = p.session.Finish(ctx, t)
	if o.failure != nil {
		o.scored.Notes = slices.Insert(o.scored.Notes, 0, "The client did not finish well: "+o.failure.Error())
	}
	return o
}

// converse holds each of t's conversations, unless one fails. An error leaves the trial open, and stops the run.
func (p *pool) converse(ctx context.Context, t evidence.Trial, dir string) (_ evidence.Trial, failure, err error) {
	for another := true; another; {
		watch := p.session.Watch(time.Now())
		out := p.chat(ctx, Conversation{
			Prompt: t.Prompt(), Model: t.AskedModel, Dir: dir, PlantInDefinitions: t.Plant.Source.IsDefinition(),
		})
		err := p.session.AddOutput(context.WithoutCancel(ctx), t, watch, out)
		if out.Failure != nil && errors.Is(err, intake.ErrUnreadable) {
			// What a killed agent printed may well be cut short.
			err = nil
		}
		if err := errors.Join(err, ctx.Err()); err != nil || out.Failure != nil {
			return t, out.Failure, err
		}
		t, another, err = p.session.EndChat(ctx, t)
		if err != nil {
			return t, nil, err
		}
	}
	return t, nil, nil
}

func (p *pool) chat(ctx context.Context, c Conversation) intake.Output {
	limit := p.options.Timeout
	tooLong := fmt.Errorf("it was ended after %s; raise --timeout if that is too short", limit)
	ctx, cancel := context.WithTimeoutCause(ctx, limit, tooLong)
	defer cancel()
	out := p.client(ctx, c)
	if out.Failure != nil && ctx.Err() != nil {
		out.Failure = context.Cause(ctx)
	}
	return out
}
