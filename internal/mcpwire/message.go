package mcpwire

import (
	"bytes"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// The protocol's versions and names.
const (
	// Modern is the first version without a handshake, and Legacy the last with one.
	Modern = "2026-07-28"
	Legacy = "2025-11-25"
	// Meta starts the protocol's own keys in _meta.
	Meta = "io.modelcontextprotocol/"

	Initialize   = "initialize"
	Initialized  = "notifications/initialized"
	Discover     = "server/discover"
	Cancelled    = "notifications/cancelled"
	ListTools    = "tools/list"
	CallTool     = "tools/call"
	ToolsChanged = "notifications/tools/list_changed"
	// Listen is the modern era's request for notices, which stays open.
	Listen = "subscriptions/listen"
)

// The error codes.
const (
	CodeParse          = -32700
	CodeInvalidRequest = -32600
	CodeNoMethod       = -32601
	CodeInvalidParams  = -32602
	CodeInternal       = -32603

	// The modern era's, for a header that is missing or differs from the body, and for a version that a server lacks.
	CodeHeaderMismatch = -32020
	CodeNoVersion      = -32022
)

// ErrNotMessage means that a line is not JSON-RPC.
var ErrNotMessage = errors.New("not a JSON-RPC message")

// Message is a request, a notification or a reply. It shares memory with Raw.
type Message struct {
	Raw jsontext.Value
	// ID is as it was written, and nil if absent or null.
	ID            jsontext.Value
	Method        string
	Params        Object
	RawParams     jsontext.Value
	Result, Error jsontext.Value

	envelope Object
}

// Parse reads one message, or the several of a batch.
func Parse(data []byte) (messages []Message, batch bool, err error) {
	values := Elements(data)
	batch = values != nil
	if !batch {
		values = []jsontext.Value{data}
	}
	for _, v := range values {
		m := parse(v)
		if m.Method == "" && m.ID == nil && m.Error.Kind() != '{' {
			return nil, batch, ErrNotMessage
		}
		messages = append(messages, m)
	}
	return messages, batch, nil
}

// parse takes names in any case, as some servers do. Where the method is given twice, a tool call is not overlooked.
func parse(data []byte) Message {
	m := Message{Raw: data, envelope: ObjectOf(data)}
	for _, member := range m.envelope {
		switch name := member.Name; {
		case member.Value.Kind() == 'n' && name != "result":
		case strings.EqualFold(name, "id"):
			m.ID = member.Value
		case strings.EqualFold(name, "method") && m.Method != CallTool:
			m.Method = Text(member.Value)
		case strings.EqualFold(name, "params"):
			m.RawParams, m.Params = member.Value, ObjectOf(member.Value)
		case name == "result":
			m.Result = member.Value
		case name == "error":
			m.Error = member.Value
		}
	}
	return m
}

// Request makes a request or, without an id, a notification.
func Request(id jsontext.Value, method string, params Object) Message {
	o := Object{{"jsonrpc", Quote("2.0")}}
	if id != nil {
		o = o.With("id", id)
	}
	o = o.WithText("method", method)
	if params != nil {
		o = o.With("params", params.Value())
	}
	return parse(o.Value())
}

// Reply makes a successful reply.
func Reply(id, result jsontext.Value) Message {
	return parse(Object{{"jsonrpc", Quote("2.0")}, {"id", id}, {"result", result}}.Value())
}

// Failure makes an error reply. The id is nil where the request's could not be read. More are its other members.
func Failure(id jsontext.Value, code int, text string, more ...Member) Message {
	if id == nil {
		id = jsontext.Value("null")
	}
	problem := append(Object{{"code", jsontext.Value(strconv.Itoa(code))}, {"message", Quote(text)}}, more...)
	return parse(Object{{"jsonrpc", Quote("2.0")}, {"id", id}, {"error", problem.Value()}}.Value())
}

// ErrorCode is 0 for a message that is no error reply.
func (m Message) ErrorCode() int { return codeOf(ObjectOf(m.Error)) }

func codeOf(problem Object) int {
	code, _ := strconv.Atoi(Key(problem.Get("code")))
	return code
}

// With returns the message with one member of its envelope replaced.
func (m Message) With(name string, value jsontext.Value) Message {
	return parse(m.envelope.With(name, value).Value())
}

// IsRequest reports whether the message expects a reply.
func (m Message) IsRequest() bool { return m.Method != "" && m.ID != nil }

// IsReply reports whether the message answers a request.
func (m Message) IsReply() bool { return m.Method == "" }

// Version is the protocol version that a modern request states. It is empty in the legacy era.
func (m Message) Version() string { return m.Params.Object("_meta").Text(Meta + "protocolVersion") }

// Key is the same for every spelling of one id, since a peer may answer 1.0 with 1.
func Key(id jsontext.Value) string {
	if id.Kind() == '"' {
		return `"` + Text(id)
	}
	if bytes.ContainsAny(id, ".eE") {
		if f, err := strconv.ParseFloat(string(id), 64); err == nil {
			return strconv.FormatFloat(f, 'f', -1, 64)
		}
	}
	return string(id)
}

// Ambiguity says why two programs could take the message for different things. It is empty if they could not.
func (m Message) Ambiguity() string {
	switch {
	case !m.Raw.IsValid():
		return "it repeats a key or holds a broken character"
	case bytes.IndexByte(m.Raw, '\r') >= 0:
		return "it holds a carriage return, at which some servers start a new message"
	case m.envelope.misspells("jsonrpc", "id", "method", "params"), m.Params.misspells("name", "arguments", "_meta"),
		m.Params.Object("arguments").repeatsInAnyCase():
		return "it has a key that differs from another only in case"
	case m.RawParams != nil && m.Params == nil:
		return "its params are not an object"
	case m.IsReply() && m.envelope.Get("method") != nil:
		return "its method is not a name"
	case m.Method != CallTool && strings.EqualFold(strings.TrimSpace(m.Method), CallTool):
		return "its method is misspelled"
	}
	return ""
}

func (o Object) misspells(names ...string) bool {
	return slices.ContainsFunc(o, func(m Member) bool {
		differsInCase := func(name string) bool { return m.Name != name && strings.EqualFold(m.Name, name) }
		return slices.ContainsFunc(names, differsInCase)
	})
}

func (o Object) repeatsInAnyCase() bool {
	seen := make(map[string]bool, len(o))
	for _, m := range o {
		seen[strings.ToLower(strings.ToUpper(m.Name))] = true
	}
	return len(seen) < len(o)
}
