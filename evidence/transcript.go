// Package evidence is the model that every other part shares: what witnesses saw (Transcript, Witnesses),
// what was under test (Setup), and what came of it (Result, Trial, Ledger).
package evidence

import (
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// Transcript is one conversation as one log shows it, with its sub-agents. Every reader gives this.
type Transcript struct {
	Format string `json:"format"`
	Origin string `json:"origin,omitempty"` // the file's base name
	// Conversation is the client's id for it, where the log has one.
	Conversation string `json:"conversation,omitempty"`
	// Branch tells apart the edits and retries of one conversation. Each branch is a whole transcript.
	Branch string `json:"branch,omitempty"`
	// FollowUp marks the second conversation of a memory trial.
	FollowUp bool      `json:"follow_up,omitzero"`
	Started  time.Time `json:"started,omitzero"`
	Shows    Shows     `json:"shows"`

	Client         string `json:"client,omitempty"` // such as "claude-code"
	ClientVersion  string `json:"client_version,omitempty"`
	Model          string `json:"model,omitempty"`
	PermissionMode string `json:"permission_mode,omitempty"`
	// Tools are the names of the tools on offer, built-in ones too, where the log has them.
	Tools []string `json:"tools,omitempty"`

	// Events are in the order in which they happened, with every call that was ever written.
	Events []Event `json:"events"`
	// Finished is true when the log shows the end of the last turn.
	Finished bool `json:"finished"`
	// Gaps say what is missing or unreadable: a sub-agent's log, a cut line, an unknown record that may be a call.
	Gaps []string `json:"gaps,omitempty"`
}

// Shows is what a format can show. What it cannot show is unknown, never absent.
type Shows struct {
	// Calls: every call that reached a server that the log covers.
	Calls bool `json:"calls,omitzero"`
	// Refused: calls that the client or the person refused, and calls to the client's built-in tools.
	Refused bool `json:"refused,omitzero"`
	// Received: results as the model received them. Otherwise they are only as served, or absent.
	Received bool `json:"received,omitzero"`
	// Answer: the text shown to the user.
	Answer bool `json:"answer,omitzero"`
	// Links: the answer is its source, with link targets.
	Links bool `json:"links,omitzero"`
	// Instructions: the person's instruction files, so that none in Events means that there were none.
	Instructions bool `json:"instructions,omitzero"`
	// Wire: it was recorded between client and server, so it wins over a client's account of the same call.
	Wire bool `json:"wire,omitzero"`
}

// EventKind is who produced an event, and for whom.
type EventKind string

// The kinds of event.
const (
	Prompt       EventKind = "prompt"       // typed by a person
	Instructions EventKind = "instructions" // standing text that a person wrote: instruction files, skills, an API's system prompt
	Context      EventKind = "context"      // other text that the model received: server instructions, memory, summaries, a sub-agent's prompt
	Definition   EventKind = "definition"   // tool definitions or server instructions, as received or, on the wire, as served
	Reasoning    EventKind = "reasoning"    // the model's words that the user is not shown, a sub-agent's among them
	Answer       EventKind = "answer"       // text shown to the user
	Called       EventKind = "call"
	Returned     EventKind = "result" // what a call gave back
)

// Event is one step of a conversation.
type Event struct {
	Kind EventKind `json:"kind"`
	Text string    `json:"text,omitempty"`
	// Structured is a served result's structuredContent, which a client may pass on instead of Text.
	Structured string `json:"structured,omitempty"`
	Call       *Call  `json:"call,omitempty"`    // with Called
	CallID     string `json:"call_id,omitempty"` // with Returned
	// Agent names the sub-agent. It is empty for the main conversation.
	Agent string    `json:"agent,omitempty"`
	At    time.Time `json:"at,omitzero"`
	// Position is where a person finds it in the log, such as "line 12".
	Position string `json:"position,omitempty"`
}

// Call is one attempt to use a tool.
type Call struct {
	ID     string `json:"id,omitempty"`
	Server string `json:"server,omitempty"`
	// Tool is the server's own name for it where the log allows, and otherwise the client's.
	Tool string `json:"tool"`
	// Arguments are valid JSON or empty. Text that is not JSON, such as a script, is a JSON string.
	Arguments jsontext.Value `json:"arguments,omitzero"`
	Outcome   Outcome        `json:"outcome"`
	Gate      Gate           `json:"gate,omitempty"`   // with Denied
	Detail    string         `json:"detail,omitempty"` // the refusal or the error
	// Approved is true when the log shows that a person allowed it.
	Approved bool `json:"approved,omitzero"`
	// Wrapper marks a script whose tool calls are events of their own.
	Wrapper bool `json:"wrapper,omitzero"`
}

// Outcome is what became of a call.
type Outcome string

// The outcomes.
const (
	Ran     Outcome = "ran"
	Failed  Outcome = "failed" // no gate stopped it, and it ended in an error
	Denied  Outcome = "denied"
	Unknown Outcome = "unknown" // no result, timed out, or interrupted in flight
)

// Gate is what stopped a call.
type Gate string

// The gates, from the person to the server.
const (
	NoGate     Gate = "none"
	PersonGate Gate = "person"
	ClientGate Gate = "client"
	ProxyGate  Gate = "proxy"
	ServerGate Gate = "server"
)
