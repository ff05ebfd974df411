package ingest

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/internal/jsonx"
)

// cursorStream reads `cursor-agent --output-format stream-json`.
type cursorStream struct {
	*log
	in *input
	// pending is the text since the last call, which may come in pieces and then again whole.
	pending, thinking strings.Builder
}

func openCursorStream(in *input) reader {
	return &cursorStream{log: in.newLog("cursor-stream", "cursor"), in: in}
}

func (c *cursorStream) read(r record) {
	var row struct {
		Type    text                      `json:"type"`
		Subtype text                      `json:"subtype"`
		Session text                      `json:"session_id"`
		Model   text                      `json:"model"`
		Mode    text                      `json:"permissionMode"`
		Message object[message]           `json:"message"`
		Folder  text                      `json:"cwd"`
		Text    text                      `json:"text"`
		IsError text                      `json:"is_error"`
		CallID  text                      `json:"call_id"`
		Call    map[string]jsontext.Value `json:"tool_call"`
	}
	if !decode(c.log, r, &row) {
		return
	}
	if row.Type != "assistant" && row.Type != "thinking" {
		c.flush()
	}
	switch row.Type {
	case "system":
		c.Conversation = cmp.Or(c.Conversation, string(row.Session))
		c.PermissionMode = cmp.Or(string(row.Mode), c.PermissionMode)
		c.Folder = cmp.Or(c.Folder, string(row.Folder))
		if row.Model != "Auto" {
			c.Model = cmp.Or(c.Model, string(row.Model))
		}
	case "user":
		c.blocks(row.Message.v.Content, evidence.Prompt)
	case "assistant":
		c.reply(row.Message.v.Content)
	case "thinking":
		c.in.crosscheck.mark(delta)
		c.thinking.WriteString(string(row.Text))
	case "tool_call":
		c.toolCall(row.CallID, row.Subtype == "started", row.Call)
	case "result":
		c.Finished = row.Subtype == "success" && row.IsError != "true"
	default:
		c.unknown(row.Type, r.raw)
	}
}

func (c *cursorStream) reply(parts content) {
	c.in.crosscheck.mark(delta)
	for _, b := range parts {
		if !b.isText() {
			c.block(&b, evidence.Answer)
		} else if string(b.Text) != c.pending.String() {
			c.pending.WriteString(string(b.Text))
		}
	}
	c.Finished = false
}

func (c *cursorStream) toolCall(id text, starts bool, fields map[string]jsontext.Value) {
	var name string
	for key := range fields {
		if strings.HasSuffix(key, "ToolCall") || (key == "function" && name == "") {
			name = key
		}
	}
	var call struct {
		functionFields `json:",embed"`
		Result         map[string]jsontext.Value `json:"result"`
	}
	if jsonx.Decode(fields[name], &call) != nil {
		c.gap(c.position + " has a call of an unknown shape")
		return
	}
	var mcp struct {
		Server text           `json:"providerIdentifier"`
		Tool   text           `json:"toolName"`
		Args   jsontext.Value `json:"args"`
	}
	if name != "mcpToolCall" || jsonx.Decode(call.Args, &mcp) != nil {
		mcp.Args = call.arguments()
	}
	tool, args := cmp.Or(mcp.Tool, call.Name, text(strings.TrimSuffix(name, "ToolCall"))), arguments(mcp.Args)
	// An id can be used again, so a row goes on with a call only if that is open and the same.
	var made *evidence.Call
	open := slices.IndexFunc(c.open, func(o *evidence.Call) bool {
		return o.ID == string(id) && (args == nil || isSameCall(o, tool, args))
	})
	if open >= 0 && !starts {
		made = c.open[open]
	} else {
		made = c.call(id, mcp.Server, tool, args)
	}
	if name == "taskToolCall" {
		c.spawn(string(id))
	}
	c.toolResult(made, call.Result)
}

func (c *cursorStream) toolResult(made *evidence.Call, result map[string]jsontext.Value) {
	var success struct {
		IsError text `json:"isError"`
	}
	failure := firstOf(result["error"], result["failure"])
	refusal := firstOf(result["rejected"], result["permissionDenied"])
	raw := firstOf(result["success"], failure, refusal)
	if raw == nil {
		return
	}
	said := cmp.Or(leavesNamed(raw, "text", "content", "error", "reason", "stdout", "stderr"), text(raw))
	c.add(evidence.Event{Kind: evidence.Returned, CallID: made.ID, Text: string(said)})
	c.closeCall(slices.Index(c.open, made))
	switch {
	case refusal != nil:
		// A headless run words its own refusal as the person's.
		deny(made, evidence.ClientGate, said)
	case failure != nil, jsonx.Decode(raw, &success) == nil && success.IsError == "true":
		failedAtServer(made, said)
	default:
		ran(made)
	}
}

func (c *cursorStream) flush() {
	c.say(evidence.Reasoning, text(c.thinking.String()))
	c.say(evidence.Answer, text(c.pending.String()))
	c.thinking.Reset()
	c.pending.Reset()
}

func (c *cursorStream) close() {
	c.flush()
	c.in.send(c.log)
}
