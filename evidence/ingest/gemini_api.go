package ingest

import (
	"cmp"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/internal/mcpwire"
)

// geminiFields are those of Gemini's requests and responses. Its Python library writes them in snake case.
type geminiFields struct {
	Contents    messages       `json:"contents"`
	Instruction jsontext.Value `json:"systemInstruction,case:ignore"`
	Config      jsontext.Value `json:"config"`

	Candidates []struct {
		Content      message `json:"content"`
		FinishReason text    `json:"finishReason,case:ignore"`
	} `json:"candidates"`
	ModelVersion text `json:"modelVersion,case:ignore"`
	// History is what the library did by itself before this response.
	History messages `json:"automaticFunctionCallingHistory,case:ignore"`
}

func (t *thread) geminiSettings(f *geminiFields) {
	config := mcpwire.ObjectOf(f.Config)
	t.tools(mcpwire.Elements(config.Get("tools")))
	instruction := firstOf(f.Instruction, at(config, "systemInstruction system_instruction"))
	written, _ := messagesIn(text(textOf(instruction)), "system")
	for i := range written {
		t.sayOnce(evidence.Instructions, written[i].Content.text())
	}
}

// candidates takes a response, or one chunk of it. The two look alike, but only the last chunk gives a reason for
// stopping.
func (a *apiReader) candidates(b *body) {
	if len(b.History) > 0 {
		a.flush()
		a.request(&body{geminiFields: geminiFields{Contents: b.History}})
	}
	for i := range b.Candidates {
		m, stop := &b.Candidates[i].Content, b.Candidates[i].FinishReason
		m.Role = cmp.Or(m.Role, "model")
		m.translate()
		if m.Role != "assistant" {
			// The library puts the results of the calls that it makes into the stream.
			a.flush()
			a.current().message(m)
			continue
		}
		s := a.begin(geminiAPI, false)
		s.head.Model, s.stop = b.ModelVersion, stop
		if len(s.parts) > 0 || stop == "" {
			a.in.crosscheck.mark(delta)
		}
		s.append(m.Content)
		if stop != "" {
			a.flush()
		}
	}
}

// append adds whole blocks. Text goes on from the text before it.
func (s *stream) append(blocks content) {
	for _, b := range blocks {
		last := len(s.parts) - 1
		if last >= 0 && b.Text != "" && s.parts[last].block.Type == b.Type {
			s.parts[last].pieces.WriteString(string(b.Text))
		} else {
			s.start("").block = b
		}
	}
}
