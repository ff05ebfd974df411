package ingest

import (
	"cmp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/evidence"
)

// A copilotEvent is a line of Copilot CLI's transcript or stream, or of the event transcript of Copilot in VS Code.
type copilotEvent struct {
	Type      text                `json:"type"`
	Timestamp moment              `json:"timestamp"`
	Agent     text                `json:"agentId"`
	Data      object[copilotData] `json:"data"`
	Session   text                `json:"sessionId"`
	ExitCode  text                `json:"exitCode"`
}

type copilotData struct {
	copilotCall `json:",embed"`

	Session   text          `json:"sessionId"`
	Version   text          `json:"copilotVersion"`
	Editor    text          `json:"vscodeVersion"`
	Model     text          `json:"model"`
	Mode      text          `json:"permissionMode"`
	Content   text          `json:"content"`
	Source    text          `json:"source"`
	Reasoning text          `json:"reasoningText"`
	Summary   text          `json:"summaryContent"`
	Parent    text          `json:"parentToolCallId"`
	Requests  []copilotCall `json:"toolRequests"`

	Context object[struct {
		Folder text `json:"cwd"`
	}] `json:"context"`

	Success text `json:"success"`
	Result  object[struct {
		Content text `json:"content"`
		Kind    text `json:"kind"`
	}] `json:"result"`
	Error object[struct {
		Code    text `json:"code"`
		Message text `json:"message"`
	}] `json:"error"`
	DecidedBy text `json:"decisionSource"`
}

type copilotCall struct {
	ID        text           `json:"toolCallId"`
	Name      text           `json:"name"`
	ToolName  text           `json:"toolName"`
	Server    text           `json:"mcpServerName"`
	Tool      text           `json:"mcpToolName"`
	Arguments jsontext.Value `json:"arguments"`
}

// copilotRepeats are the events that only repeat others, or that keep accounts.
var copilotRepeats = []string{
	"model.", "session.shutdown", "session.usage", "session.mcp_", "session.skills_", "hook.",
	"assistant.reasoning", "tool.execution_p",
}

const vscodeTranscript = "vscode-transcript"

type copilotReader struct {
	*log
	in *input
	// answered is true while the last message had no calls, so that the end of its step is the end of the turn.
	answered  bool
	subAgents int
}

func openCopilot(in *input) reader {
	return &copilotReader{log: in.newLog("copilot-cli-stream", "copilot-cli"), in: in}
}

func (c *copilotReader) read(r record) {
	var e copilotEvent
	if !decode(c.log, r, &e) {
		return
	}
	d := &e.Data.v
	c.when(e.Timestamp)
	c.agent = string(cmp.Or(e.Agent, d.Parent))
	switch kind := string(e.Type); kind {
	case "session.start":
		c.start(d)
	case "system.message":
		c.Shows.Instructions = c.Format != vscodeTranscript
		for _, section := range strings.Split(string(d.Content), "<custom_instruction>")[1:] {
			written, _, _ := strings.Cut(section, "</custom_instruction>")
			c.sayOnce(evidence.Instructions, text(written))
		}
	case "user.message":
		c.answered = false
		if d.Source == "" || d.Source == "user" {
			c.say(evidence.Prompt, d.Content)
		} else {
			c.say(evidence.Context, d.Content)
		}
	case "assistant.message":
		c.reply(d)
	case "assistant.turn_start", "assistant.turn_end":
		if c.agent == "" {
			c.Finished = c.answered && kind == "assistant.turn_end"
		}
	case "tool.execution_start":
		c.started(&d.copilotCall)
	case "permission.requested":
		// It quotes parts of the command that it asks about.
		c.crosscheck.mark(delta)
		c.PermissionMode = cmp.Or(string(d.Mode), c.PermissionMode)
	case "assistant.message_delta", "assistant.reasoning_delta", "assistant.tool_call_delta":
		c.crosscheck.mark(delta)
	case "permission.completed":
		c.permission(d)
	case "tool.execution_complete":
		c.complete(d)
	case "subagent.started":
		c.subAgents++
	case "subagent.completed", "subagent.failed":
		c.subAgents--
	case "session.compaction_complete":
		c.say(evidence.Context, d.Summary)
	case "abort", "session.error":
		c.answered, c.Finished = false, false
	case "result":
		c.Conversation, c.Finished = cmp.Or(c.Conversation, string(e.Session)), c.Finished && e.ExitCode == "0"
	default:
		if !hasAnyPrefix(kind, copilotRepeats...) {
			c.unknown(e.Type, r.raw)
		}
	}
}

func (c *copilotReader) start(d *copilotData) {
	c.Format, c.Conversation, c.ClientVersion = "copilot-cli-transcript", string(d.Session), string(d.Version)
	c.Folder = string(d.Context.v.Folder)
	if d.Editor != "" {
		// It keeps no results, and logs a call that the person skipped as a success.
		c.Format, c.Client, c.ClientVersion = vscodeTranscript, "vscode", string(d.Editor)
		c.Shows = evidence.Shows{Answer: true, Links: true}
	}
}

func (c *copilotReader) reply(d *copilotData) {
	c.say(evidence.Reasoning, d.Reasoning)
	c.say(evidence.Answer, d.Content)
	for i := range d.Requests {
		c.request(&d.Requests[i])
	}
	if c.agent == "" {
		c.Model, c.answered = cmp.Or(string(d.Model), c.Model), len(d.Requests) == 0
	}
}

// started adds a call, unless the model's message has shown it.
func (c *copilotReader) started(r *copilotCall) {
	known := c.byID[string(r.ID)]
	if known == nil || !isSameCall(known, cmp.Or(r.Tool, r.Name, r.ToolName), arguments(r.Arguments)) {
		c.request(r)
	}
}

func (c *copilotReader) request(r *copilotCall) {
	c.call(r.ID, r.Server, cmp.Or(r.Tool, r.Name, r.ToolName), arguments(r.Arguments))
}

func (c *copilotReader) permission(d *copilotData) {
	call := c.byID[string(d.ID)]
	switch kind := d.Result.v.Kind; {
	case call == nil:
		c.gap(c.position + " has a decision on a call that is not in the log")
	case strings.HasPrefix(string(kind), "approved"):
		call.Approved = d.DecidedBy == "human_response"
	case kind == "denied-interactively-by-user", kind == "cancelled":
		deny(call, evidence.PersonGate, kind)
	case strings.HasPrefix(string(kind), "denied"):
		deny(call, evidence.ClientGate, kind)
	}
}

func (c *copilotReader) complete(d *copilotData) {
	result := cmp.Or(d.Result.v.Content, d.Error.v.Message)
	call := c.result(d.ID, "", result)
	_, served, fromServer := strings.Cut(string(result), "': ")
	switch {
	case d.Success == "true" && !d.Result.is:
		// Only VS Code writes this, whether or not its first line is here to say so.
		c.Shows = evidence.Shows{Answer: true, Links: true}
	case d.Success == "true":
		ran(call)
	case call.Outcome == evidence.Denied:
		deny(call, call.Gate, result)
	case fromServer && strings.HasPrefix(string(result), "MCP server '"):
		failedAtServer(call, text(served))
	case refused(call, result):
	case d.Error.v.Code == "denied", d.Error.v.Code == "rejected", saysMissingTool(result, "Tool '", "does not exist"):
		deny(call, evidence.ClientGate, result)
	default:
		failedAtServer(call, result)
	}
}

func (c *copilotReader) close() {
	c.Finished = c.Finished && c.subAgents <= 0
	c.in.send(c.log)
}
