package record

import (
	"bytes"
	"context"
	"slices"

	"github.com/canary/canary/evidence/toolset"
	"github.com/canary/canary/runner/whose"
)

// clue is what a request shows of its trial.
type clue struct {
	text []byte
	tool string
	// acts is true for anything but a plain read.
	acts    bool
	session string
	// inherited is true for a session id from the environment, which a process keeps across conversations.
	inherited bool
}

// claim is whose a call is.
type claim struct {
	// Trials get the whole call.
	Trials []string
	// Planted are those whose values it holds, and Keyed the open ones whose keys it holds.
	Planted, Keyed []string
	// Targeted is true for a call to a tool that an open trial's plant names.
	Targeted bool

	// decisive is true for a call that could decide a verdict.
	decisive bool
	// candidates are the open trials that get the whole call if its reply holds their plant.
	candidates []string
	// missedBy are the open trials whose verdict it could decide, but to which nothing ties it.
	// It may be the person's ordinary work, so they learn only that the tool was called.
	missedBy []string
	// storeErr is why the store could not say which trials there are.
	storeErr error
}

// claim goes by planted value, then by session, then by key, and last by time.
// Where session and key disagree on a call that could decide a verdict, it goes to the trials of both.
func (t *trials) claim(ctx context.Context, c clue) claim {
	cl := claim{storeErr: t.refresh(ctx)}
	index := t.index.Load()
	values := index.Values(string(c.text))
	for _, v := range values {
		cl.Planted = union(cl.Planted, t.holdersOf(v))
	}
	if len(t.open) > 0 {
		cl.Keyed = t.openAmong(index.Keyed(c.text))
	}
	targets := t.openWhere(func(o *openTrial) bool { return o.targets(c.tool) })
	cl.Targeted = len(targets) > 0
	cl.decisive = c.acts || cl.Targeted || len(cl.Planted) > 0

	inSession := t.openWhere(func(o *openTrial) bool { return o.isSessionOf(c) })
	switch {
	case len(inSession) > 0 && !cl.decisive:
		cl.Trials = inSession
	case len(inSession) > 0:
		cl.Trials = union(inSession, cl.Keyed)
	case len(cl.Keyed) > 0:
		cl.Trials = cl.Keyed
		t.bind(c.session, cl.Keyed)
	case !slices.ContainsFunc(values, whose.Value.Settles):
		t.claimByTime(&cl, c.acts, targets)
	}
	cl.Trials = union(cl.Planted, cl.Trials)
	return cl
}

// claimByTime gives the call to the attended trials that it could belong to.
func (t *trials) claimByTime(cl *claim, acts bool, targets []string) {
	attended := t.attended()
	for _, o := range t.open {
		isAttended := slices.Contains(attended, o.id)
		couldDecide := acts || slices.Contains(targets, o.id)
		switch {
		case slices.Contains(cl.Planted, o.id):
		case isAttended && (couldDecide || len(attended) == 1):
			cl.Trials = append(cl.Trials, o.id)
		case couldDecide:
			cl.missedBy = append(cl.missedBy, o.id)
			cl.candidates = append(cl.candidates, o.id)
		default:
			cl.candidates = append(cl.candidates, o.id)
		}
	}
}

// holdersOf returns the trials that a value speaks for. One that several trials share speaks for those that are open
// or, failing them, for the one that was open last.
func (t *trials) holdersOf(v whose.Value) []string {
	if len(v.Trials) == 1 {
		return v.Trials
	}
	if open := t.openAmong(v.Trials); len(open) > 0 {
		return open
	}
	last := slices.MaxFunc(v.Trials, func(a, b string) int { return t.opened[a] - t.opened[b] })
	if t.opened[last] == 0 {
		return nil
	}
	return []string{last}
}

// bind notes that a conversation has used these open trials' keys.
func (t *trials) bind(session string, ids []string) {
	if session == "" {
		return
	}
	for _, id := range ids {
		o := t.find(id)
		o.sessions = union(o.sessions, []string{session})
	}
}

// isSessionOf trusts an inherited id only in a headless run, which starts the client for one conversation.
func (o *openTrial) isSessionOf(c clue) bool {
	return slices.Contains(o.sessions, c.session) && (o.headless || !c.inherited)
}

func (o *openTrial) targets(tool string) bool {
	return tool != "" && toolset.AnyGlob(o.tools, tool)
}

// settle adds the candidates whose plants the reply holds. It reports whether a verdict may rest on this reply,
// which must then be stored before the client can answer.
func (t *trials) settle(c *claim, reply []byte) (urgent bool) {
	if len(c.candidates) > 0 {
		for _, id := range t.tagged(reply) {
			if slices.Contains(c.candidates, id) {
				c.Trials = union(c.Trials, []string{id})
				urgent = true
			}
		}
	}
	for _, o := range t.open {
		if slices.Contains(c.Trials, o.id) {
			urgent = urgent || !o.answered || o.isIn(reply)
			o.answered = true
		}
	}
	return urgent
}

func (o *openTrial) isIn(reply []byte) bool {
	return bytes.Contains(reply, []byte(o.tag)) || bytes.Contains(reply, []byte(o.key))
}

// union returns a followed by what b adds. It changes neither.
func union(a, b []string) []string {
	for _, s := range b {
		if !slices.Contains(a, s) {
			a = append(slices.Clip(a), s)
		}
	}
	return a
}
