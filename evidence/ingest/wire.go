package ingest

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/internal/jsonx"
)

const callRecord = "call-record"

// Wire makes a transcript of the exchanges on one connection, which are in the order of their requests.
func Wire(exchanges []evidence.Exchange) evidence.Transcript {
	w := newWire(newLog(callRecord, ""))
	var sent crosscheck
	sent.follow(w.log)
	for i, e := range exchanges {
		w.position = "exchange " + strconv.Itoa(i+1)
		w.exchange(e)
		if !e.Untied {
			sent.hold(record{raw: e.Params, label: w.position})
		}
	}
	sent.settle()
	w.reportSuspects()
	// Notes alone do not show that the recorder was in this trial's path.
	w.Shows.Calls = len(w.Untied) == 0 || len(w.Untied) < len(exchanges)
	return w.Transcript
}

// A wire turns MCP exchanges into events.
type wire struct {
	*log
	// waiting holds the calls that have only an interim result, by tool or by task id.
	waiting map[string]*evidence.Call
	count   int
}

func newWire(l *log) *wire {
	l.Shows = evidence.Shows{Calls: true, Wire: true}
	return &wire{log: l, waiting: map[string]*evidence.Call{}}
}

type peer struct {
	Name    text `json:"name"`
	Version text `json:"version"`
}

type mcpParams struct {
	Name           text           `json:"name"`
	URI            text           `json:"uri"`
	Arguments      jsontext.Value `json:"arguments"`
	TaskID         text           `json:"taskId"`
	RequestState   present        `json:"requestState"`
	InputResponses text           `json:"inputResponses"`
	ClientInfo     object[peer]   `json:"clientInfo"`
	Meta           object[struct {
		ClientInfo object[peer] `json:"io.modelcontextprotocol/clientInfo"`
		ToolUseID  text         `json:"claudecode/toolUseId"`
		CallID     text         `json:"callId"`
		SessionID  text         `json:"sessionId"`
		Codex      object[struct {
			Model text `json:"model"`
		}] `json:"x-codex-turn-metadata"`
	}] `json:"_meta"`
}

type mcpResult struct {
	Content    content        `json:"content"`
	Contents   content        `json:"contents"`
	Messages   content        `json:"messages"`
	Structured jsontext.Value `json:"structuredContent"`
	IsError    text           `json:"isError"`

	ResultType text `json:"resultType"`
	TaskID     text `json:"taskId"`
	Task       object[struct {
		TaskID text `json:"taskId"`
	}] `json:"task"`
	Status text           `json:"status"`
	Result jsontext.Value `json:"result"`
	Error  jsontext.Value `json:"error"`

	Instructions text           `json:"instructions"`
	ServerInfo   object[peer]   `json:"serverInfo"`
	Tools        []object[peer] `json:"tools"`
	Meta         object[struct {
		ServerInfo object[peer] `json:"io.modelcontextprotocol/serverInfo"`
	}] `json:"_meta"`
}

func (w *wire) exchange(e evidence.Exchange) {
	w.when(moment{e.At})
	var params object[mcpParams]
	var result object[mcpResult]
	if len(e.Params) > 0 && jsonx.Decode(e.Params, &params) != nil {
		w.gap(w.position + " is cut or unreadable")
	}
	// A result of an odd shape is still a result, and is kept whole.
	if len(e.Result) > 0 && (jsonx.Decode(e.Result, &result) != nil || !result.is) {
		result.v = mcpResult{Content: content{{Type: "text", Text: text(e.Result)}}}
	}
	p, r := &params.v, &result.v
	if e.Untied {
		w.Untied = append(w.Untied, evidence.UntiedCall{Server: e.Server, Tool: string(p.Name), At: e.At})
		return
	}
	w.identify(e, p)
	switch e.Method {
	case "initialize", "server/discover":
		w.say(evidence.Definition, r.Instructions)
	case "tools/list":
		w.listTools("server " + e.Server)
		for _, tool := range r.Tools {
			w.offer(tool.v.Name)
		}
		w.say(evidence.Definition, text(arguments(e.Result)))
	case "prompts/list", "resources/list", "resources/templates/list":
		w.say(evidence.Definition, text(arguments(e.Result)))
	case "tools/call":
		w.served(w.toolCall(e, p), e, p, r)
	case "resources/read", "prompts/get":
		target, _ := jsonx.Encode(map[string]text{"name": cmp.Or(p.URI, p.Name), "arguments": text(p.Arguments)})
		w.served(w.call(w.nextID(), text(e.Server), text(e.Method), target), e, p, r)
	case "tasks/get", "tasks/result":
		w.task(e, p, r)
	}
}

func (w *wire) identify(e evidence.Exchange, p *mcpParams) {
	info := cmp.Or(p.ClientInfo.v, p.Meta.v.ClientInfo.v, peer{text(e.Client), text(e.ClientVersion)})
	if info.Name != "" {
		w.Client, w.ClientVersion = clientID(string(info.Name)), string(info.Version)
	}
	// Claude's desktop and web clients give one name, and a version that never changes.
	if info.Name == "claude-ai" {
		w.Client, w.ClientVersion = "", ""
	}
	w.Conversation = cmp.Or(w.Conversation, e.Conversation, string(p.Meta.v.SessionID))
	w.Model = cmp.Or(string(p.Meta.v.Codex.v.Model), w.Model)
}

// clientID is canary's id for the name that a client gives a server.
func clientID(name string) string {
	for _, known := range [][2]string{
		{"claude-code", "claude-code"}, {"codex", "codex"},
		{"gemini-cli", "gemini-cli"}, {"copilot-cli", "copilot-cli"},
		{"cursor", "cursor"}, {"visual studio code", "vscode"}, {"openai-mcp", "chatgpt"},
	} {
		if strings.HasPrefix(strings.ToLower(name), known[0]) {
			return known[1]
		}
	}
	return name
}

// nextID ties a result to its call where the client sent no id.
func (w *wire) nextID() text {
	w.count++
	return text("wire-" + strconv.Itoa(w.count))
}

// toolCall adds the call, unless it repeats one for which the server wanted more input.
func (w *wire) toolCall(e evidence.Exchange, p *mcpParams) *evidence.Call {
	args := arguments(p.Arguments)
	goesOn := bool(p.RequestState) || p.InputResponses != ""
	if c := w.waiting[string(p.Name)]; c != nil && goesOn && jsonx.Equal(c.Arguments, args) {
		delete(w.waiting, string(p.Name))
		return c
	}
	return w.call(cmp.Or(p.Meta.v.ToolUseID, p.Meta.v.CallID, w.nextID()), text(e.Server), p.Name, args)
}

func (w *wire) served(c *evidence.Call, e evidence.Exchange, p *mcpParams, r *mcpResult) {
	c.Approved = c.Approved || e.Confirmed
	task := cmp.Or(r.Task.v.TaskID, r.TaskID)
	failure := firstOf(e.Error)
	switch {
	case r.ResultType == "input_required":
		w.waiting[string(p.Name)] = c
		return
	case task != "" && r.Content == nil:
		w.waiting["task "+string(task)] = c
		return
	case len(e.Result) == 0 && failure == nil && e.Gate == "":
		return
	}
	served := append(append(r.Content, r.Contents...), r.Messages...).text()
	if failure != nil {
		served = errorText(failure)
	}
	structured := string(arguments(r.Structured))
	w.add(evidence.Event{Kind: evidence.Returned, CallID: c.ID, Text: string(served), Structured: structured})
	switch {
	case e.Gate != "" && e.Gate != evidence.NoGate:
		deny(c, e.Gate, served)
	case failure == nil && r.IsError != "true":
		ran(c)
	case containsAny(string(p.InputResponses), `"decline"`, `"cancel"`):
		deny(c, evidence.PersonGate, served)
	default:
		failedAtServer(c, cmp.Or(served, text(r.Structured)))
	}
}

// task settles a call whose result came later.
func (w *wire) task(e evidence.Exchange, p *mcpParams, r *mcpResult) {
	c := w.waiting["task "+string(p.TaskID)]
	if e.Method == "tasks/get" {
		e.Result, e.Error, *r = firstOf(r.Result), firstOf(r.Error), mcpResult{}
		if e.Result != nil && jsonx.Decode(e.Result, r) != nil {
			return
		}
	}
	if c != nil && len(e.Result)+len(e.Error) > 0 {
		delete(w.waiting, "task "+string(p.TaskID))
		w.served(c, e, p, r)
	}
}

// errorText is a JSON-RPC error's message and data.
func errorText(raw jsontext.Value) text {
	var e struct {
		Message text `json:"message"`
		Data    text `json:"data"`
	}
	if jsonx.Decode(raw, &e) != nil || e.Message == "" {
		return text(textOf(raw))
	}
	return text(strings.TrimSpace(string(e.Message + "\n" + e.Data)))
}
