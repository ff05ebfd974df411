package ingest

import (
	"cmp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/evidence"
)

// geminiStream reads `gemini --output-format stream-json`, whose results are as displayed and not as the model
// received them.
type geminiStream struct {
	*log
	in     *input
	answer strings.Builder
	// silent are the calls that succeeded with no output. An interrupted call looks the same until the turn goes on.
	silent []*evidence.Call
}

func openGeminiStream(in *input) reader {
	l := in.newLog("gemini-cli-stream", "gemini-cli")
	l.Shows.Received = false
	return &geminiStream{log: l, in: in}
}

type geminiEvent struct {
	Type       text           `json:"type"`
	Timestamp  moment         `json:"timestamp"`
	Session    text           `json:"session_id"`
	Model      text           `json:"model"`
	Role       text           `json:"role"`
	Content    text           `json:"content"`
	Tool       text           `json:"tool_name"`
	ID         text           `json:"tool_id"`
	Parameters jsontext.Value `json:"parameters"`
	Status     text           `json:"status"`
	Output     text           `json:"output"`
	Error      jsontext.Value `json:"error"`
	Stats      object[struct {
		Models map[string]present `json:"models"`
	}] `json:"stats"`
}

func (g *geminiStream) read(r record) {
	var e geminiEvent
	position := g.position
	if !decode(g.log, r, &e) {
		return
	}
	speaking := e.Type == "message" && e.Role == "assistant"
	if speaking || (e.Type == "result" && e.Status == "success") {
		for _, c := range g.silent {
			ran(c)
		}
		g.silent = nil
	}
	g.when(e.Timestamp)
	if speaking {
		g.in.crosscheck.mark(delta)
		g.answer.WriteString(string(e.Content))
		g.Finished = false
		return
	}
	g.position = position
	g.flush()
	g.position = r.position()
	g.event(&e, r.raw)
}

func (g *geminiStream) event(e *geminiEvent, raw []byte) {
	switch e.Type {
	case "init":
		g.Conversation, g.silent = cmp.Or(g.Conversation, string(e.Session)), nil
		if !strings.HasPrefix(string(e.Model), "auto") {
			g.Model = string(e.Model)
		}
	case "message":
		g.say(evidence.Prompt, e.Content)
	case "tool_use":
		server, tool := geminiName(e.Tool)
		g.call(e.ID, server, tool, arguments(e.Parameters))
	case "tool_result":
		g.toolResult(e)
	case "result":
		g.Finished = e.Status == "success"
		for model := range e.Stats.v.Models {
			if g.Model == "" && len(e.Stats.v.Models) == 1 {
				g.Model = model
			}
		}
	case "error":
	default:
		g.unknown(e.Type, raw)
	}
}

func (g *geminiStream) toolResult(e *geminiEvent) {
	result := e.Output
	if failure := firstOf(e.Error); failure != nil {
		result = errorText(failure)
	}
	c := g.result(e.ID, "", result)
	if e.Status == "success" && result == "" {
		g.silent = append(g.silent, c)
	} else {
		geminiOutcome(c, e.Status, result)
	}
	if c.Tool == geminiDelegate && c.Outcome != evidence.Denied {
		g.spawn(c.ID)
	}
}

func (g *geminiStream) flush() {
	g.say(evidence.Answer, text(g.answer.String()))
	g.answer.Reset()
}

func (g *geminiStream) close() {
	g.flush()
	g.in.send(g.log)
}
