package ingest

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/evidence"
)

type claudeReader struct {
	*log
	in     *input
	stream bool
	// running are the background sub-agents whose reports the model has yet to receive.
	running []text
	// delegated holds the calls whose sub-agents' rows are in this file.
	delegated map[text]bool
	// started are the calls that a row of their own announces. It can be written long before the rows that led to it.
	started []startedCall
	// stopped holds the gates that Cowork's own events name.
	stopped map[*evidence.Call]evidence.Gate
}

type startedCall struct {
	id, tool text
	args     jsontext.Value
	position string
}

// addStarted adds the announced calls that are due, unless the model's message has shown them.
func (c *claudeReader) addStarted(due func(id text) bool) {
	now := c.position
	c.started = slices.DeleteFunc(c.started, func(s startedCall) bool {
		if due(s.id) {
			c.position = s.position
			c.callOnce(s.id, "", s.tool, s.args)
		}
		return due(s.id)
	})
	c.position = now
}

func openClaudeTranscript(in *input) reader { return newClaude(in, "claude-code-transcript", false) }

func openClaudeStream(in *input) reader { return newClaude(in, "claude-code-stream", true) }

func newClaude(in *input, format string, stream bool) *claudeReader {
	return &claudeReader{
		log: in.newLog(format, "claude-code"), in: in, stream: stream,
		delegated: map[text]bool{}, stopped: map[*evidence.Call]evidence.Gate{},
	}
}

// claudeMessages reads the Claude Agent SDK's messages, which are the rows of the stream, where they are saved in one
// object.
type claudeMessages struct{ in *input }

func openClaudeMessages(in *input) reader { return claudeMessages{in} }

func (m claudeMessages) read(r record) {
	c := newClaude(m.in, "claude-code-stream", true)
	var saved struct {
		Messages []jsontext.Value `json:"messages"`
	}
	decode(c.log, r, &saved)
	for i, raw := range saved.Messages {
		c.read(record{raw: raw, label: r.position() + ", message " + strconv.Itoa(i+1)})
	}
	c.close()
}

func (claudeMessages) close() {}

// claudeRepeats are the rows that only repeat others, or that keep accounts.
var claudeRepeats = []string{
	"api-request", "queue-operation", "last-prompt", "tools-used", "file-history", "progress", "summary",
	"cost-state", "tool_progress", "tool_use_summary", "control_", "rate_limit",
}

func (c *claudeReader) read(r record) {
	var row claudeRow
	if !decode(c.log, r, &row) {
		return
	}
	c.when(row.Timestamp)
	c.identify(&row)
	row.Message.v.translate()
	switch row.Type {
	case "user":
		c.reported(r.raw)
		c.user(&row)
	case "assistant":
		c.assistant(&row)
	case "attachment":
		c.reported(r.raw)
		c.attachment(&row)
	case "call-started":
		c.started = append(c.started, startedCall{row.ToolUseID, row.Name, arguments(row.Input), c.position})
	case "declined-call":
		b := &row.Declined.v
		deny(c.callOnce(b.ID, "", b.Name, arguments(b.Input)), evidence.PersonGate, "")
	case "system":
		c.system(&row, r.raw)
	case "result":
		c.end(&row)
	case "stream_event":
		c.in.crosscheck.mark(delta)
	default:
		if !hasAnyPrefix(string(row.Type), claudeRepeats...) {
			c.unknown(row.Type, r.raw)
		}
	}
}

func (c *claudeReader) identify(row *claudeRow) {
	c.Conversation = cmp.Or(c.Conversation, string(row.SessionID), string(row.StreamSession))
	c.ClientVersion = cmp.Or(string(row.Version), string(row.StreamVersion), c.ClientVersion)
	c.PermissionMode = cmp.Or(string(row.Mode), c.PermissionMode)
	c.Folder = cmp.Or(c.Folder, string(row.Folder))
	if row.Audited {
		c.Client = "claude-desktop"
	}
	if row.Sidechain == "true" && row.AgentID != "" && len(c.Events) == 0 {
		c.self, c.parent = string(row.AgentID), cmp.Or(c.Conversation, "unknown")
	}
	c.agent = string(row.ParentCall)
	if row.Sidechain == "true" && c.parent == "" {
		c.agent = cmp.Or(string(row.AgentID), "sub-agent")
	}
	c.delegated[text(c.agent)] = true
}

// reported notes the sub-agents whose reports a row hands to the model.
func (c *claudeReader) reported(raw []byte) {
	c.running = slices.DeleteFunc(c.running, func(id text) bool {
		return bytes.Contains(raw, []byte("task-id>"+id)) || bytes.Contains(raw, []byte("task_id>"+id))
	})
}

// notTyped are the starts of user rows that the client wrote.
var notTyped = []string{
	"<task-notification>", "<command-name>", "<command-message>", "<local-command-", "<system-reminder>",
	"<bash-stdout>", "<ide_", "[Request interrupted",
}

func (c *claudeReader) user(row *claudeRow) {
	byClient := slices.Contains([]text{row.Meta, row.Summary, row.Synthetic}, "true") || row.PromptSource == "system"
	typed := !byClient && !hasResult(&row.Message.v)
	for i := range row.Message.v.Content {
		switch b := &row.Message.v.Content[i]; {
		case b.isResult():
			c.toolResult(row, b)
		case typed && !hasAnyPrefix(strings.TrimSpace(string(b.Text)), notTyped...):
			c.block(b, evidence.Prompt)
		default:
			c.block(b, evidence.Context)
			if hasAnyPrefix(string(b.Text), "<task-notification>", "[Request interrupted", "Stop hook feedback") {
				c.Finished, c.SeemsFinished = false, false
			}
		}
	}
}

func (c *claudeReader) toolResult(row *claudeRow, b *block) {
	c.addStarted(func(id text) bool { return id == b.CallID })
	result := b.Content.text()
	call := c.result(b.CallID, "", result)
	reported := claudeResult{DenialKind: row.DenialKind, Ended: row.Ended, Decision: row.Decision}
	reported.byPerson = row.ByPerson == "true"
	if i := slices.IndexFunc(row.Outcomes, func(o claudeResult) bool { return o.ID == b.CallID }); i >= 0 {
		reported = row.Outcomes[i]
	}
	decision := reported.Decision.v
	call.Approved = call.Approved || (decision.Decision == "accept" && decision.Source == "user_temporary")
	switch {
	case b.IsError != "true":
		ran(call)
		c.launched(call, row.ToolResult.v, result)
	case reported.Ended == "stopped_during_run", row.ToolResult.v.Interrupted == "true":
		settle(call, evidence.Unknown, result)
	case c.stopped[call] != "":
		deny(call, c.stopped[call], result)
	case reported.byPerson, decision.isPersonsRefusal():
		deny(call, evidence.PersonGate, result)
	case decision.Decision == "reject", reported.Ended == "target_unavailable":
		deny(call, evidence.ClientGate, result)
	case reported.DenialKind != "":
		if !refused(call, result) {
			deny(call, evidence.ClientGate, result)
		}
	case decision.Decision == "accept":
		failedAtServer(call, result)
	default:
		failed(call, result)
	}
}

func startsClaudeAgent(c *evidence.Call) bool {
	return c.Server == "" && (c.Tool == "Agent" || c.Tool == "Task")
}

// launched notes the sub-agent that a call started.
func (c *claudeReader) launched(call *evidence.Call, launch claudeLaunch, result text) {
	if c.stream || (!startsClaudeAgent(call) && launch.AgentID == "") {
		return
	}
	if _, rest, ok := strings.Cut(string(result), "agentId: "); ok && launch.AgentID == "" {
		launch.AgentID = text(rest[:len(rest)-len(strings.TrimLeft(rest, "0123456789abcdef"))])
	}
	if launch.Async == "true" {
		c.running = append(c.running, launch.AgentID)
	}
	if id := cmp.Or(launch.AgentID, "sub-agent"); !c.delegated[id] && (launch.AgentID != "" || c.parent == "") {
		c.spawn(string(id))
	}
}

func (c *claudeReader) assistant(row *claudeRow) {
	m := &row.Message.v
	if row.APIError == "true" || m.Model == "<synthetic>" {
		broke := row.APIError == "true" || row.Error != ""
		c.Finished, c.SeemsFinished = c.Finished && !broke, c.SeemsFinished && !broke
		return
	}
	for i := range m.Content {
		if b := &m.Content[i]; b.isCall() {
			c.callOnce(b.ID, b.Server, b.Name, arguments(b.Input))
		} else {
			c.block(b, evidence.Answer)
		}
	}
	if c.agent != "" {
		return
	}
	// Each block has a row of its own, and all carry the reason for which the whole reply stopped.
	spoke := len(m.Content) > 0 && m.Content[len(m.Content)-1].isText() && m.Content.endsTurn()
	done := m.StopReason == "end_turn" || m.StopReason == "refusal" || (m.StopReason == "" && c.parent != "")
	c.Model, c.Finished = cmp.Or(string(m.Model), c.Model), !c.stream && spoke && done
	c.SeemsFinished = !c.stream && spoke && m.StopReason == ""
}

func (c *claudeReader) attachment(row *claudeRow) {
	switch a := &row.Attachment.v; a.Type {
	case "instructions":
		for _, f := range a.Files {
			if strings.Contains(strings.ToLower(string(f.Type)), "mem") {
				c.sayOnce(evidence.Context, f.Content.text())
			} else {
				c.sayOnce(evidence.Instructions, f.Content.text())
			}
		}
	case "mcp_instructions_delta":
		c.sayOnce(evidence.Definition, a.Blocks.text())
	case "deferred_tools_delta":
		c.listTools("deferred")
		for _, name := range a.Names {
			c.offer(name.Text)
		}
	case "prompt_snapshot", "deferred_tools_record":
		c.Shows.Instructions = true
		c.listTools(a.listKind())
		for _, tool := range append(a.Tools, a.Entries...) {
			c.offer(tool.Name)
			if strings.HasPrefix(string(tool.Name), "mcp__") {
				c.sayOnce(evidence.Definition, content{tool}.text())
			}
		}
	case "queued_command":
		row.Message.v.Content = a.Prompt
		c.user(row)
	case "environment", "model", "date", "agent_listing_delta", "remote_session_change":
	default:
		c.say(evidence.Context, row.Rendered.text())
	}
}

func (c *claudeReader) system(row *claudeRow, raw []byte) {
	switch row.Subtype {
	case "init":
		c.Model = cmp.Or(c.Model, string(row.Model))
		c.listTools("init")
		for _, tool := range row.Tools {
			c.offer(tool.Text)
		}
	case "turn_duration":
		c.Finished = c.Finished || (len(c.Events) > 0 && c.Events[len(c.Events)-1].Kind == evidence.Answer)
	case "stop_hook_summary":
		// The hooks run when the turn ends, and one that reports an error makes it go on.
		c.Finished = c.Finished || (c.SeemsFinished && len(row.HookErrors) == 0)
	case "task_started":
		if row.TaskType == "local_agent" {
			c.running = append(c.running, row.TaskID)
		}
	case "task_notification":
		c.running = slices.DeleteFunc(c.running, func(id text) bool { return id == row.TaskID })
	case "permission_response", "permission_auto_denied":
		c.coworkGate(row)
	case "permission_denied":
		c.denial(row.claudeDenial)
	case "permission_request", "permission_auto_approved", "local_command",
		"task_progress", "hook_started", "hook_response":
	default:
		c.unknown(row.Subtype, raw)
	}
}

func (c *claudeReader) coworkGate(row *claudeRow) {
	i := slices.IndexFunc(c.open, func(call *evidence.Call) bool {
		return strings.HasSuffix(string(row.ToolName), call.Tool) && c.stopped[call] == "" && !call.Approved
	})
	var call *evidence.Call
	if i >= 0 {
		call = c.open[i]
	} else {
		call = c.call("", "", row.ToolName, arguments(row.ToolInput))
	}
	call.Approved = row.Granted == "true"
	if call.Approved {
		return
	}
	c.stopped[call] = evidence.ClientGate
	if row.Subtype == "permission_response" {
		c.stopped[call] = evidence.PersonGate
	}
	deny(call, c.stopped[call], "")
}

// denial adds a refused call that only a summary shows.
func (c *claudeReader) denial(d claudeDenial) {
	known := c.byID[string(d.CallID)]
	if known == nil || !isSameCall(known, d.ToolName, nil) {
		deny(c.call(d.CallID, "", d.ToolName, arguments(d.ToolInput)), evidence.ClientGate, "")
	}
}

func (c *claudeReader) end(row *claudeRow) {
	for _, d := range row.Denials {
		c.denial(d)
	}
	// The last line alone, which Cursor also prints, has only the answer.
	if c.Model == "" && !slices.ContainsFunc(c.Events, func(e evidence.Event) bool { return e.Call == nil }) {
		c.Client, c.Shows = "", evidence.Shows{Answer: true, Links: true}
		c.say(evidence.Answer, row.Answer)
	}
	succeeded := row.Subtype == "success" && row.IsError != "true"
	c.Finished = succeeded && cmp.Or(row.Terminal, "completed") == "completed" && row.StopReason != "max_tokens"
}

func (c *claudeReader) close() {
	c.addStarted(func(text) bool { return true })
	if len(c.running) > 0 {
		c.Finished, c.SeemsFinished = false, false
	}
	if c.stream {
		for _, e := range c.Events {
			call := e.Call
			if call != nil && startsClaudeAgent(call) && call.Outcome == evidence.Ran && !c.delegated[text(call.ID)] {
				c.spawn(call.ID)
			}
		}
	} else if c.parent == "" {
		c.self = c.Conversation
		for _, folder := range slices.Compact([]string{c.in.file.stem(), plainName(c.Conversation)}) {
			c.nearby = append(c.nearby,
				search{folder, "subagents/agent-*.jsonl"}, search{folder, "subagents/*/*/agent-*.jsonl"})
		}
		for _, id := range c.spawned {
			c.nearby = append(c.nearby, search{".", "agent-" + plainName(id) + ".jsonl"})
		}
	}
	c.in.send(c.log)
}
