package ingest

import (
	"cmp"

	"github.com/go-json-experiment/json/jsontext"
)

// chatFields are what Chat Completions adds to a message.
type chatFields struct {
	ToolCalls        []toolCall `json:"tool_calls"`
	FunctionCall     *function  `json:"function_call"`
	ToolCallID       text       `json:"tool_call_id"`
	IsError          text       `json:"is_error"`
	ReasoningContent text       `json:"reasoning_content"`
	Reasoning        text       `json:"reasoning"`
	Refusal          text       `json:"refusal"`
	FinishReason     text       `json:"finish_reason"`
}

type toolCall struct {
	Index    text     `json:"index"`
	ID       text     `json:"id"`
	Function function `json:"function"`
	Custom   function `json:"custom"`
	// Some frameworks write the function's fields beside the id.
	Flat function `json:",embed"`
}

type function struct {
	Name      text           `json:"name"`
	Arguments jsontext.Value `json:"arguments"`
	Args      jsontext.Value `json:"args"`
	Input     jsontext.Value `json:"input"`
}

func (f function) arguments() jsontext.Value { return firstOf(f.Arguments, f.Args, f.Input) }

type choice struct {
	Index        text     `json:"index"`
	Message      *message `json:"message"`
	Delta        *message `json:"delta"`
	FinishReason text     `json:"finish_reason"`
}

func (a *apiReader) completion(b *body) {
	t := a.reply(openAIChat)
	for _, c := range b.Choices {
		if m := c.Message; m != nil {
			m.Role, m.Model, m.FinishReason = "assistant", b.Model, c.FinishReason
			t.message(m)
		}
	}
}

// chatCalls adds m's calls, and reports whether it has any.
func (t *thread) chatCalls(m *message) bool {
	calls := m.ToolCalls
	if m.FunctionCall != nil {
		calls = append(calls, toolCall{Function: *m.FunctionCall})
	}
	for _, c := range calls {
		t.Format = openAIChat
		t.call(c.ID, "", cmp.Or(c.Function.Name, c.Custom.Name, c.Flat.Name), arguments(firstOf(c.Function.arguments(), c.Custom.arguments(), c.Flat.arguments())))
	}
	return len(calls) > 0
}

func (t *thread) toolMessage(m *message) {
	result := m.Content.text()
	c := t.result(m.ToolCallID, m.Name, result)
	if m.IsError != "" || m.Status == "error" {
		returned(c, result, m.IsError != "false")
	} else {
		returnedUnmarked(c, result)
	}
}
