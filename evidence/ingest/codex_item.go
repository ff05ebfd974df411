package ingest

import (
	"cmp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/internal/mcpwire"
)

// A codexItem is one thing that the client did. A rollout and a stream name the kinds in two styles.
type codexItem struct {
	Type    text    `json:"type"`
	ID      text    `json:"id"`
	Status  text    `json:"status"`
	Text    text    `json:"text"`
	Content content `json:"content"`

	Server    text           `json:"server"`
	Tool      text           `json:"tool"`
	Arguments jsontext.Value `json:"arguments"`
	Result    object[struct {
		Content    content `json:"content"`
		IsError    text    `json:"isError"`
		Structured text    `json:"structured_content"`
	}] `json:"result"`
	Error jsontext.Value `json:"error"`

	Command content        `json:"command"`
	Output  text           `json:"aggregated_output"`
	Changes jsontext.Value `json:"changes"`
	Query   text           `json:"query"`
	Action  text           `json:"action"`

	Thread    text    `json:"agent_thread_id"`
	Receivers content `json:"receiver_thread_ids"`
}

func (i *codexItem) kind() string {
	return strings.ToLower(strings.ReplaceAll(string(i.Type), "_", ""))
}

// call gives the tool and the arguments of an item that is a call.
func (i *codexItem) call() (tool text, args jsontext.Value) {
	switch i.kind() {
	case "mcptoolcall", "dynamictoolcall":
		return cmp.Or(i.Tool, i.Type), arguments(i.Arguments)
	case "commandexecution":
		command := i.Command
		// A shell that is handed a script runs only that script.
		hasScript := len(command) == 3 && strings.HasPrefix(string(command[1].Text), "-")
		if hasScript && strings.HasSuffix(string(command[0].Text), "sh") {
			command = command[2:]
		}
		words := make([]string, len(command))
		for n, word := range command {
			words[n] = string(word.Text)
		}
		return codexShell, jsontext.Value(`{"cmd":` + string(quoted(strings.Join(words, " "))) + `}`)
	case "filechange":
		return codexPatch, arguments(i.Changes)
	case "websearch":
		query := strings.TrimSpace(string(i.Query + " " + i.Action))
		return "web_search", mcpwire.Object{}.WithText("query", query).Value()
	}
	return "", nil
}

// settle sets the outcome of the call that a completed item describes.
func (i *codexItem) settle(c *evidence.Call) {
	switch failure := firstOf(i.Error); {
	case i.Status == "in_progress":
	case i.Status == "declined":
		if !refused(c, i.Output) {
			deny(c, evidence.PersonGate, i.Output)
		}
	case failure != nil:
		failed(c, errorText(failure))
	case i.Status == "failed" || i.Result.v.IsError == "true":
		failedAtServer(c, cmp.Or(i.Result.v.Content.text(), i.Output))
	default:
		ran(c)
	}
}

// spawned notes the sub-agents that an item names.
func (i *codexItem) spawned(l *log) {
	l.crosscheck.dismiss(i.Tool, nil)
	l.spawn(string(i.Thread))
	for _, id := range i.Receivers {
		l.spawn(string(id.Text))
	}
}

const (
	codexShell = "exec_command"
	codexPatch = "apply_patch"
)
