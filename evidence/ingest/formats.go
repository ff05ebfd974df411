package ingest

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

const supported = `canary reads:
  transcripts and streams of Claude Code, Codex, Gemini CLI, Copilot CLI, opencode, Cursor and VS Code
  exports of claude.ai and ChatGPT, as a ZIP or as JSON
  Anthropic Messages, OpenAI Chat Completions and Responses, OTLP JSON and HAR
  MCP JSON-RPC logs, Claude Desktop's MCP log and canary's own call record
  a call log as CSV or TSV with a column for the tool (name other headings with --column tool=HEADING)`

// present is true for a field that a record has, whatever its value.
type present bool

func (p *present) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	*p = true
	return d.SkipValue()
}

// shape is the top-level fields by which formats are told apart.
type shape struct {
	Type   text `json:"type"`
	Object text `json:"object"`

	JSONRPC    present `json:"jsonrpc"`
	Method     present `json:"method"`
	Connection present `json:"connection"`
	Msg        nested  `json:"msg"`
	Message    nested  `json:"message"`
	Payload    nested  `json:"payload"`
	Data       nested  `json:"data"`
	Request    nested  `json:"request"`
	Response   nested  `json:"response"`

	Subtype     text    `json:"subtype"`
	SessionID   present `json:"sessionId"`
	Session     present `json:"session_id"`
	ParentUUID  present `json:"parentUuid"`
	ParentCall  present `json:"parent_tool_use_id"`
	Tools       present `json:"tools"`
	ProjectHash present `json:"projectHash"`
	Info        present `json:"info"`
	Part        present `json:"part"`

	ChatMessages   present `json:"chat_messages"`
	Mapping        present `json:"mapping"`
	CurrentNode    present `json:"current_node"`
	Title          present `json:"title"`
	ConversationID present `json:"conversation_id"`
	Requests       present `json:"requests"`
	Responder      present `json:"responderUsername"`
	Kind           text    `json:"kind"`
	V              nested  `json:"v"`
	Log            nested  `json:"log"`
	ResourceSpans  present `json:"resourceSpans"`
	Batches        present `json:"batches"`

	Role     present `json:"role"`
	Model    present `json:"model"`
	Messages present `json:"messages"`
	Choices  present `json:"choices"`
	Input    present `json:"input"`
	Output   present `json:"output"`
}

// nested is the shape of a field that may wrap a message.
type nested struct {
	is     bool
	fields struct {
		JSONRPC  present `json:"jsonrpc"`
		Messages present `json:"messages"`
		Input    present `json:"input"`
		Role     present `json:"role"`
		Choices  present `json:"choices"`
		Object   present `json:"object"`
		Entries  present `json:"entries"`
		Requests present `json:"requests"`
	}
}

func (n *nested) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	n.is = true
	return decodeIf(d, '{', &n.fields)
}

func (n nested) rpc() bool { return bool(n.fields.JSONRPC) }

// format returns what opens a reader for the records of this shape, or nil.
func (s *shape) format() func(*input) reader {
	kind := string(s.Type)
	switch {
	case bool(s.ParentUUID), kind != "" && kind != "result" && bool(s.SessionID) && !s.Data.is && !s.Message.rpc():
		return openClaudeTranscript
	case kind == "system" && s.Subtype == "init" && bool(s.Tools), bool(s.ParentCall), kind == "result" && s.Subtype != "" && bool(s.Session):
		return openClaudeStream
	case s.Payload.is && slices.Contains([]string{"session_meta", "response_item", "event_msg"}, kind):
		return openCodexRollout
	case hasAnyPrefix(kind, "thread.", "turn.", "item."):
		return openCodexStream
	case bool(s.SessionID && s.ProjectHash):
		return openGeminiTranscript
	case kind == "init" && bool(s.Session):
		return openGeminiStream
	case s.Data.is && hasAnyPrefix(kind, "session.", "user.", "assistant.", "tool."):
		return openCopilot
	case bool(s.Info && s.Messages):
		return openOpencodeExport
	case kind != "" && bool(s.Part) && !strings.HasPrefix(kind, "response."):
		return openOpencodeStream
	case kind == "system" && s.Subtype == "init", kind == "tool_call" && s.Subtype != "":
		return openCursorStream
	case bool(s.Role) && s.Message.is:
		return openCursorTranscript
	case bool(s.ChatMessages):
		return openClaudeAI
	case bool(s.Mapping && (s.CurrentNode || s.Title || s.ConversationID)):
		return openChatGPT
	case bool(s.Requests) && bool(s.Responder || s.SessionID):
		return openVSCode
	case s.Kind == setAll && bool(s.V.fields.Requests):
		return openVSCodeOperations
	case bool(s.Log.fields.Entries):
		return openHAR
	case bool(s.ResourceSpans || s.Batches):
		return openOTLP
	case bool(s.Connection && s.Method):
		return openCallRecord
	case bool(s.JSONRPC), s.Msg.rpc(), s.Message.rpc(), s.Payload.rpc(), s.Data.rpc(), s.Request.rpc():
		return openJSONRPC
	case s.isAPI():
		return openAPI
	}
	return nil
}

func (s *shape) isAPI() bool {
	request, response := s.Request.fields, s.Response.fields
	kind := string(s.Type)
	return bool(s.Messages || s.Choices || s.Role || (s.Input && s.Model) || request.Messages || request.Input || response.Role || response.Choices || response.Object) ||
		s.Object == "response" || kind == "message_start" || strings.HasPrefix(kind, "response.") || strings.HasPrefix(kind, "mcp_") || strings.HasPrefix(kind, "function_call")
}

// A textFormat is one that is not JSON.
type textFormat struct {
	detect func(head []byte, o Options) bool
	read   func(*input) error
}

func textFormats() []textFormat {
	return []textFormat{{isCursorMarkdown, readCursorMarkdown}, {isDesktopLog, readDesktopLog}, {isCallLog, readCallLog}}
}
