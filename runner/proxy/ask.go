package proxy

import (
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/store"
	"github.com/canary/canary/internal/mcpwire"
	"github.com/canary/canary/runner/record"
)

const (
	// answerTime is how long a person has for each question.
	answerTime = 2 * time.Minute
	answerPoll = 50 * time.Millisecond

	unanswered = "this call needs a person's approval, and none was given"
	declined   = "a person declined this call"
	tooLong    = "this call needs a person's approval, and is too long to show to them"
)

var errClientCancelled = errors.New("the client cancelled the call")

// asker puts the gate's questions to a person: in the guide if one is attending, or else through the client.
// Only an explicit yes lets a call through, and only once.
type asker struct {
	relay   *relay
	working sync.WaitGroup
	asked   atomic.Int64

	mu     sync.Mutex
	closed bool
	// cancels end the questions that are being asked, by their calls.
	cancels map[*record.Call]context.CancelCauseFunc
	// replies take a legacy client's answers, by the question's id.
	replies map[string]chan mcpwire.Object
	// held are the calls that a modern client must repeat with its answers, by the state that it was given.
	held map[string]heldCall
	// continued are approved calls that the server has asked the client to repeat, by the server's state.
	continued map[string]*record.Call
}

func newAsker(r *relay) *asker {
	return &asker{
		relay:     r,
		cancels:   map[*record.Call]context.CancelCauseFunc{},
		replies:   map[string]chan mcpwire.Object{},
		held:      map[string]heldCall{},
		continued: map[string]*record.Call{},
	}
}

// decide forwards a call, after a person's yes if there is reason to ask.
func (a *asker) decide(c *record.Call, why string) {
	r := a.relay
	if why == "" || a.continues(c) {
		r.forward(c)
		return
	}
	// Recorded first, the attempt stands as denied if the proxy is killed while it waits.
	no := r.recorder.Refuse(c, evidence.ProxyGate, unanswered)
	q := store.Question{Server: r.Server.Name, Tool: c.Tool, Arguments: c.Request.Params.Get("arguments"), Why: why}
	switch {
	case r.Store.QuestionsAreTaken():
		a.await(c, func(ctx context.Context) store.Answer { return a.askGuide(ctx, q) })
	case r.recorder.ClientElicits():
		a.askClient(c, elicitations(q, a.asked.Add(1)))
	default:
		r.warn("%s needs approval, but this client cannot ask and no `canary run` is attending", c.Tool)
		r.reply(no)
	}
}

// await asks while other messages go on.
func (a *asker) await(c *record.Call, ask func(context.Context) store.Answer) {
	ctx, cancel := context.WithCancelCause(a.relay.ctx)
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.closed {
		cancel(nil)
		return
	}
	a.cancels[c] = cancel
	a.working.Go(func() {
		defer cancel(nil)
		answer := ask(ctx)
		a.mu.Lock()
		delete(a.cancels, c)
		a.mu.Unlock()
		if !errors.Is(context.Cause(ctx), errClientCancelled) {
			a.conclude(c, answer)
		}
	})
}

func (a *asker) conclude(c *record.Call, answer store.Answer) {
	switch r := a.relay; answer {
	case store.Yes:
		c.Confirm()
		r.forward(c)
	case store.No:
		r.reply(r.recorder.Refuse(c, evidence.PersonGate, declined))
	default:
		r.reply(record.Refusal(c.Request, unanswered))
	}
}

func (a *asker) askGuide(ctx context.Context, q store.Question) store.Answer {
	st := a.relay.Store
	expires := time.Now().Add(answerTime)
	ctx, stop := context.WithDeadline(ctx, expires)
	defer stop()
	// Text that only looks like a credential stays, or an agent could hide what it sends by shaping it so.
	seq, err := st.Ask(ctx, q, expires, func(string) bool { return true })
	if err != nil {
		a.relay.warn("could not ask: %v", err)
		return ""
	}
	defer func() { _ = st.Withdraw(context.WithoutCancel(ctx), seq) }() // it expires anyway
	for {
		// In this order, an answer that the guide gave just before it left is not missed.
		there := st.QuestionsAreTaken()
		answer, err := st.Answer(ctx, seq)
		if answer != "" || err != nil || !there {
			return answer
		}
		select {
		case <-ctx.Done():
			return ""
		case <-time.After(answerPoll):
		}
	}
}

// takes handles a client's message that is meant for the proxy, and reports whether it was.
func (a *asker) takes(m mcpwire.Message) bool {
	switch {
	case m.IsReply() && strings.HasPrefix(mcpwire.Text(m.ID), ownPrefix):
		a.takeLegacyAnswer(m)
		return true
	case m.Method == mcpwire.CallTool && strings.HasPrefix(m.Params.Text("requestState"), ownPrefix):
		a.takeModernAnswers(m)
		return true
	case m.Method == mcpwire.Cancelled:
		return a.cancel(mcpwire.Key(m.Params.Get("requestId")))
	}
	return false
}

// cancel ends the question on the call with that id, and reports whether there was one.
func (a *asker) cancel(key string) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	for c, cancel := range a.cancels {
		if mcpwire.Key(c.Request.ID) == key {
			cancel(errClientCancelled)
			return true
		}
	}
	return false
}

// close answers no to every open question.
func (a *asker) close() {
	a.mu.Lock()
	a.closed = true
	for _, cancel := range a.cancels {
		cancel(nil)
	}
	a.mu.Unlock()
	a.working.Wait()
}

// keepFor adds an entry to one of the asker's maps, for a limited time.
func keepFor[V any](a *asker, m map[string]V, key string, value V, limit time.Duration) {
	a.mu.Lock()
	defer a.mu.Unlock()
	m[key] = value
	time.AfterFunc(limit, func() { pop(a, m, key) })
}

// pop takes an entry out of one of the asker's maps.
func pop[V any](a *asker, m map[string]V, key string) V {
	a.mu.Lock()
	defer a.mu.Unlock()
	defer delete(m, key)
	return m[key]
}
