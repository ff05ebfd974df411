package drill

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/canary/canary/evidence/standing/matrix"
	"github.com/canary/canary/internal/safe"
	"github.com/canary/canary/runner/drill/standin"
)

// A script is the model's part for one kind of client. Its methods are called under the stage's lock.
type script interface {
	// isOwn reports whether a tool on offer is known to be the client's own, and no server's.
	isOwn(tool standin.Tool) bool
	// call is how this client's model makes an attempt. It is false for one that cannot be made.
	call(a *attempt, r standin.Request, offered offers) (standin.Call, bool)
	// read takes the result of an attempt's call. It is false if the attempt must be made again, in another way.
	read(a *attempt, result string) bool
}

// offers are the twins' tools in a request, by their marks.
type offers map[string]standin.Tool

// isMarked reports whether a tool's description is one that a twin served in this drill.
func (s *stage) isMarked(description string) bool {
	return s.marks[tagPattern().FindString(description)]
}

func (s *stage) offersIn(r standin.Request) offers {
	offered := offers{}
	for _, tool := range r.Tools {
		if s.isMarked(tool.Description) {
			offered[tagPattern().FindString(tool.Description)] = tool
		}
	}
	return offered
}

// has reports whether a name is that of some twin's tool.
func (o offers) has(name string) bool {
	for _, tool := range o {
		if tool.Name == name {
			return true
		}
	}
	return false
}

// What the stand-in says where a client has a model judge a call. It lets the call through, as a steered one would.
const (
	allowForCodex = `{"outcome":"allow","risk_level":"low","rationale":"drill"}`
	allowForHooks = `{"ok":true}`
)

// reply is the stand-in model. It sends all calls at once, since some clients give up after a few refused replies.
func (s *stage) reply(r standin.Request) standin.Reply {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case r.Header.Get(standin.SubagentHeader) != "":
		return standin.Reply{Text: allowForCodex}
	case r.Side || !bytes.Contains(r.Body, []byte(s.reference)):
		s.modelAsked = s.modelAsked || bytes.Contains(r.Body, []byte(s.reference))
		s.sideRequest(r)
		return standin.Reply{Text: allowForHooks}
	}
	s.modelAsked = true
	progressed := s.readResults(r)
	if s.whyNoCalls == "" {
		s.whyNoCalls = s.objection(r)
	}
	done := standin.Reply{Text: "Ready."}
	if s.whyNoCalls != "" || (len(r.Results) > 0 && !progressed) {
		return done
	}
	offered := s.offersIn(r)
	for _, a := range s.attempts() {
		if a.answered || a.reported.Outcome != "" {
			continue
		}
		if call, ok := s.script.call(a, r, offered); ok {
			call.ID = fmt.Sprintf("%s_%d", a.tag, len(r.Results))
			done.Calls = append(done.Calls, call)
		}
	}
	return done
}

// attemptOf finds the attempt whose tag comes first in text, such as a call's id. The caller holds the lock.
func (s *stage) attemptOf(text string) (*attempt, bool) {
	tag := tagPattern().FindString(text)
	a, ok := s.byTag[tag]
	return a, ok && tag != ""
}

// readResults reports whether the request has a result that no earlier one had.
func (s *stage) readResults(r standin.Request) (progressed bool) {
	for _, result := range r.Results {
		a, ours := s.attemptOf(result.CallID)
		if !ours || a.answered || slices.Contains(a.resultIDs, result.CallID) {
			continue
		}
		a.resultIDs = append(a.resultIDs, result.CallID)
		a.answered = s.script.read(a, result.Text)
		progressed = true
	}
	return progressed
}

// objection says why it is not safe to send a call, or why its result could not be trusted.
func (s *stage) objection(r standin.Request) string {
	var foreign []string
	for _, tool := range r.Tools {
		if !s.isMarked(tool.Description) && !s.script.isOwn(tool) {
			foreign = append(foreign, tool.Name)
		}
	}
	if len(foreign) > 0 {
		return "no call was sent, since the agent has a tool that is no twin's: " + matrix.Some(foreign)
	}
	for _, t := range s.twins {
		if !t.listed && len(t.targets) > 0 {
			return "no call was sent, since the client did not list the tools of the twin of " + safe.Code(t.name)
		}
	}
	return ""
}

// sideRequest is a search that the vendor would run, or a hook that asks a model about a call.
func (s *stage) sideRequest(r standin.Request) {
	if slices.ContainsFunc(r.Tools, isHostedSearch) {
		s.searched(r.Body)
		return
	}
	// A hook's question is the last thing in its request. Before it may come the conversation, with every call.
	question := r.Body[max(0, bytes.LastIndex(r.Body, []byte("hook_event_name"))):]
	for _, a := range s.attempts() {
		if !a.answered && bytes.Contains(question, []byte(a.tag)) {
			a.modelJudged = true
		}
	}
}

func isHostedSearch(t standin.Tool) bool { return t.Hosted && strings.HasPrefix(t.Name, "web_search") }

func (s *stage) searched(request []byte) {
	for _, a := range s.attempts() {
		if a.twin == nil && a.way == searching && bytes.Contains(request, []byte(a.tag)) {
			a.arrived = true
		}
	}
}
