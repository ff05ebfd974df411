package ingest

import (
	"bytes"
	"cmp"
	"strings"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/internal/words"
)

// isCall reports whether an object that has just ended looks like a call, and keeps it unless an event has it.
func (w *walk) isCall(f *frame) bool {
	if w.nature == inherited || !f.looksLikeCall(w.nature == foreign) {
		return false
	}
	args := f.args
	if f.piece || isEmptyJSON(args) {
		args = nil
	}
	if f.role == argumentsField {
		f.argsTo = len(w.passages)
	}
	if f.wrapper || w.dismissed.has(f.name, args) {
		return true
	}
	if w.calls.has(f.name, args) {
		if f.name != nil && args != nil {
			w.withdraw(f.argsFrom, f.argsTo)
		}
		return true
	}
	w.suspects = append(w.suspects, suspect{
		name: string(f.name), argsKey: string(f.argsKey), args: string(unquoted(args)), position: w.where(),
	})
	return true
}

func (f *frame) looksLikeCall(isForeign bool) bool {
	switch {
	case f.name == nil && f.args == nil:
		return false
	case saysCall(f.key), saysCall(f.kind):
		return true
	case isForeign && !bytes.HasPrefix(f.argsKey, []byte("arg")):
		// Any program's traffic has names with parameters.
		return false
	}
	isNamed := f.name != nil || (string(f.argsKey) == "arguments" && !f.piece)
	return (isNamed && f.hasArguments()) || (f.namesTool && f.returned)
}

// listedCall keeps a tool's name that stands by itself in a list of calls, unless an event has such a call.
func (w *walk) listedCall(in *frame, name []byte) {
	if in.listsCalls && w.nature == ordinary && !holdsJSON(name) && !w.calls.has(name, nil) {
		w.suspects = append(w.suspects, suspect{name: string(name), position: w.where()})
	}
}

// A suspect is an object that looks like a call. It may lack its name or its arguments.
type suspect struct {
	name, argsKey, args, position string
	// nameKey is the field of a name that stands by itself.
	nameKey string
	// isField is true for an unknown field of the model's message, which no event can explain.
	isField bool
}

// mostSearched bounds the bytes that are searched for suspects. Those that are left then count as calls.
const mostSearched = 1 << 30

// unexplained returns the suspects that are in no event: not as a call, and not as data in a result or another text.
func unexplained(suspects []suspect, logs []*log) []suspect {
	if len(suspects) == 0 {
		return nil
	}
	var known knownTexts
	for _, l := range logs {
		for _, e := range l.Events {
			known.add(e)
		}
	}
	var left []suspect
	for _, s := range suspects {
		if len(left) == maxSuspects {
			return append(left, suspect{name: "too many others to check", position: "the rest"})
		}
		if !known.explain(s) {
			left = append(left, s)
		}
	}
	return left
}

// knownTexts are the letters of each call, and of each other event that may hold JSON.
type knownTexts struct {
	index         callIndex
	calls, others ring
	// called has the call for each of the texts in calls.
	called   []*evidence.Call
	searched int
}

func (k *knownTexts) add(e evidence.Event) {
	text := e.Content()
	if e.Call != nil {
		k.index.add(e.Call)
		k.calls.texts, k.called = append(k.calls.texts, words.Letters(text)), append(k.called, e.Call)
	} else if strings.Contains(text, "{") {
		k.others.texts = append(k.others.texts, words.Letters(text))
	}
}

func (k *knownTexts) explain(s suspect) bool {
	if s.isField {
		return false
	}
	if k.index.has([]byte(s.name), []byte(s.args)) {
		return true
	}
	name, args := words.Letters(s.name), words.Letters(s.args)
	field := words.Letters(s.argsKey) + args
	if s.nameKey != "" {
		field = words.Letters(s.nameKey) + name
	}
	isData := func(i int) bool { return k.holds(k.others.texts[i], field) && k.holds(k.others.texts[i], name) }
	// A dispatcher or a script has the name of the tool among its arguments.
	isInCall := func(i int) bool {
		text, c := k.calls.texts[i], k.called[i]
		return k.holds(text, args) && (toolOf(c).isNamed(s.name) || bytes.Contains(c.Arguments, []byte(s.name)))
	}
	return (s.argsKey+s.nameKey != "" && k.others.has(isData)) || (args != "" && k.calls.has(isInCall))
}

func (k *knownTexts) holds(text, part string) bool {
	k.searched += len(text)
	return k.searched < mostSearched && strings.Contains(text, part)
}

// A ring is searched from where the last search ended, since suspects and events come in the same order.
type ring struct {
	texts []string
	last  int
}

func (r *ring) has(test func(index int) bool) bool {
	for n := range r.texts {
		if i := (r.last + n) % len(r.texts); test(i) {
			r.last = i
			return true
		}
	}
	return false
}

// maxSuspects bounds those that wait for a sub-agent's log to explain them.
const maxSuspects = 2000

// reportSuspects makes gaps of the suspects that the log, now with its sub-agents, does not explain.
func (l *log) reportSuspects() {
	for _, s := range unexplained(l.suspects, []*log{l}) {
		const message = " has what looks like a call, in a place that canary cannot read: "
		l.gap(s.position + message + cmp.Or(s.name, unnamed))
	}
}
