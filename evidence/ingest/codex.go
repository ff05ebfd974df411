package ingest

import (
	"cmp"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/internal/jsonx"
)

// A codexRow is a line of a rollout. Response items are what the model sent and received, and events what the client
// did.
type codexRow struct {
	Type      text                 `json:"type"`
	Timestamp moment               `json:"timestamp"`
	Ordinal   text                 `json:"ordinal"`
	Payload   object[codexPayload] `json:"payload"`
}

type codexPayload struct {
	message `json:",embed"`

	Version      text `json:"cli_version"`
	Folder       text `json:"cwd"`
	ThreadSource text `json:"thread_source"`
	Parent       text `json:"parent_thread_id"`
	OwnFrom      text `json:"subagent_history_start_ordinal"`

	Approval text `json:"approval_policy"`
	Reviewer text `json:"approvals_reviewer"`
	Sandbox  object[struct {
		Type text `json:"type"`
	}] `json:"sandbox_policy"`
	State object[struct {
		Instructions content `json:"agents_md"`
		Servers      text    `json:"tools"`
	}] `json:"state"`

	Item       object[codexItem] `json:"item"`
	Text       text              `json:"message"`
	LastAnswer text              `json:"last_agent_message"`
}

type codexReader struct {
	*log
	in *input
	// ownFrom is where a sub-agent's copy of its parent's history ends.
	ownFrom int
	// reviewer is true for the log of an automatic review, which is no part of the conversation.
	reviewer bool
	// itemised is true once the log has shown that it records items, and sandboxed while a policy restricts commands.
	itemised, sandboxed bool
	// answered is whether the turn before this task had finished.
	answered bool
	// recorded holds the calls whose outcome an item gave.
	recorded map[*evidence.Call]bool
	scripts  []*script
}

func openCodexRollout(in *input) reader {
	return &codexReader{log: in.newLog("codex-rollout", "codex"), in: in, recorded: map[*evidence.Call]bool{}}
}

func (c *codexReader) read(r record) {
	var row codexRow
	if !decode(c.log, r, &row) {
		return
	}
	if ordinal, err := strconv.Atoi(string(row.Ordinal)); err == nil && ordinal < c.ownFrom {
		c.in.crosscheck.mark(inherited)
		return
	}
	c.when(row.Timestamp)
	switch p := &row.Payload.v; row.Type {
	case "session_meta":
		if c.self == "" {
			c.self, c.parent = string(p.ID), string(p.Parent)
			c.Conversation, c.ClientVersion = c.self, string(p.Version)
			c.Folder = string(p.Folder)
			c.ownFrom, _ = strconv.Atoi(string(p.OwnFrom))
			c.reviewer = p.ThreadSource == "guardian_review"
		}
	case "turn_context":
		c.Model = cmp.Or(string(p.Model), c.Model)
		c.PermissionMode = strings.Join(strings.Fields(string(p.Approval+" "+p.Reviewer+" "+p.Sandbox.v.Type)), ", ")
		c.sandboxed = p.Sandbox.v.Type == "read-only" || p.Sandbox.v.Type == "workspace-write"
	case "world_state":
		c.Shows.Instructions = true
		for _, file := range p.State.v.Instructions {
			c.sayOnce(evidence.Instructions, file.Text)
		}
		c.sayOnce(evidence.Definition, p.State.v.Servers)
	case "response_item":
		c.responseItem(&p.message, r.raw)
	case "event_msg":
		c.event(p, r.raw)
	case "compacted":
		c.say(evidence.Context, p.Text)
	default:
		c.unknown(row.Type, r.raw)
	}
}

func (c *codexReader) responseItem(m *message, raw []byte) {
	switch kind := string(m.Type); {
	case kind == "message":
		// Events give the prompts and the answers, without the text that the client adds.
	case kind == "agent_message":
		c.say(evidence.Context, m.Content.text())
	case kind == "reasoning":
		c.say(evidence.Reasoning, append(m.Summary, m.Content...).text())
	case kind == "additional_tools":
		c.listTools("additional")
		c.offerAll(m.Tools)
	case kind == "custom_tool_call" && m.Name == "exec":
		call := c.call(m.CallID, "", m.Name, m.Input)
		call.Wrapper = true
		c.scripts = append(c.scripts, &script{call: call, source: textOf(m.Input)})
	case strings.HasSuffix(kind, "_call"):
		name := cmp.Or(m.Name, text(strings.TrimSuffix(kind, "_call")))
		call := c.call(cmp.Or(m.CallID, m.ID), m.server(), name, m.callArguments())
		if m.CallID == "" && m.Status == "completed" {
			ran(call)
		}
	case strings.HasSuffix(kind, "_output"):
		c.output(m)
	default:
		c.unknown(m.Type, raw)
	}
}

func (c *codexReader) offerAll(definitions []jsontext.Value) {
	for _, raw := range definitions {
		var tool struct {
			Name  text   `json:"name"`
			Tools []peer `json:"tools"`
		}
		if jsonx.Decode(raw, &tool) != nil {
			continue
		}
		if len(tool.Tools) == 0 {
			c.offer(tool.Name)
		}
		for _, inner := range tool.Tools {
			if strings.HasPrefix(string(tool.Name), "mcp__") {
				inner.Name = tool.Name + "__" + inner.Name
			}
			c.offer(inner.Name)
		}
	}
}

func (c *codexReader) output(m *message) {
	output := m.Output.text()
	c.offersCount = false
	c.offerAll(m.Tools)
	for _, definition := range m.Tools {
		c.say(evidence.Definition, text(definition))
	}
	if call := c.byID[string(m.CallID)]; call != nil && (call.Wrapper || call.Tool == "wait") {
		c.scriptOutput(call, output)
	}
	if call := c.result(m.CallID, "", output); !c.recorded[call] {
		c.unrecorded(call, output)
	}
}

// unrecorded settles a call that has an output but no item, which is how Codex leaves one that it stopped.
func (c *codexReader) unrecorded(call *evidence.Call, output text) {
	shell := call.Server == "" && (call.Tool == codexShell || call.Tool == "shell" || call.Tool == "shell_command")
	switch s := string(output); {
	case refused(call, output):
	case !c.itemised:
		returnedUnmarked(call, output)
	case shell && containsAny(s, `"exit_code":0`, "exited with code 0", `"session_id":`, "running with session"):
		ran(call)
	case (shell || call.Tool == codexPatch) && containsAny(s, "rejected by user", "rejected by the user"):
		deny(call, evidence.PersonGate, output)
	case shell && c.sandboxed, call.Tool == codexPatch && strings.Contains(s, "patch rejected"):
		deny(call, evidence.ClientGate, output)
	case call.Server != "" || call.Tool == codexPatch:
		settle(call, evidence.Unknown, output)
	default:
		ran(call)
	}
}

func (c *codexReader) event(p *codexPayload, raw []byte) {
	switch kind := string(p.Type); kind {
	case "item_completed":
		c.itemised = true
		c.item(&p.Item.v, raw)
	case "user_message":
		c.say(evidence.Prompt, p.Text)
	case "agent_message":
		c.say(evidence.Answer, p.Text)
	case "task_started":
		c.answered, c.Finished = c.Finished, false
	case "task_complete", "turn_aborted":
		c.closeScripts()
		// A task that only compacts the history has no answer, and changes nothing.
		c.Finished = kind == "task_complete" && p.Error == "" && (p.LastAnswer != "" || c.answered)
	case "agent_message_delta", "agent_message_content_delta", "agent_reasoning_delta", "reasoning_content_delta":
		c.in.crosscheck.mark(delta)
	case "item_started", "token_count", "thread_settings_applied", "agent_reasoning", "agent_reasoning_raw_content",
		"exec_command_end", "mcp_tool_call_end", "patch_apply_end":
	default:
		c.unknown(p.Type, raw)
	}
}

func (c *codexReader) item(i *codexItem, raw []byte) {
	if tool, args := i.call(); tool != "" {
		call := c.callOf(i, tool, args)
		c.recorded[call] = true
		i.settle(call)
		return
	}
	switch i.kind() {
	case "usermessage":
		c.answered = false
		c.say(evidence.Prompt, i.words())
	case "agentmessage":
		c.say(evidence.Answer, i.words())
	case "subagentactivity", "collabagenttoolcall":
		i.spawned(c.log)
	case "reasoning", "contextcompaction", "plan":
	default:
		if c.byID[string(i.ID)] == nil {
			c.unknown(i.Type, raw)
		}
	}
}

// callOf finds the call that the model made for an item, or adds one. An id that is used again is another call.
func (c *codexReader) callOf(i *codexItem, tool text, args jsontext.Value) *evidence.Call {
	call := c.byID[string(i.ID)]
	isNew := call == nil || c.recorded[call] || (i.Server != "" && !isSameCall(call, text(call.Tool), args))
	if !isNew {
		if i.Server != "" {
			call.Server, call.Tool = string(i.Server), string(tool)
		}
		return call
	}
	call = c.callAlone(i.ID, i.Server, tool, args)
	if n := len(c.scripts); n > 0 {
		c.scripts[n-1].made = append(c.scripts[n-1].made, call)
	}
	return call
}

func (i *codexItem) words() (all text) {
	for _, part := range i.Content {
		all += part.Text
	}
	return all + i.Text
}

func (c *codexReader) close() {
	if c.reviewer {
		return
	}
	c.closeScripts()
	// Rollouts are filed by year, month and day, and a sub-agent may have started on a later day.
	year := filepath.Base(filepath.Dir(filepath.Dir(filepath.Dir(c.in.file.identity().path))))
	_, notDated := strconv.Atoi(year)
	for _, id := range c.spawned {
		name := "rollout-*" + plainName(id) + ".jsonl"
		c.nearby = append(c.nearby, search{".", name})
		if notDated == nil && len(year) == 4 {
			c.nearby = append(c.nearby, search{"../../..", "[0-9][0-9][0-9][0-9]/[0-9][0-9]/[0-9][0-9]/" + name})
		}
	}
	c.in.send(c.log)
}
