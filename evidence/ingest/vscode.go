package ingest

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/internal/jsonx"
)

const vscodeChat = "vscode-chat"

// A vscodeRequest is one turn. It records each call twice: as the window showed it, and as the model made it.
type vscodeRequest struct {
	ID        text         `json:"requestId"`
	Timestamp moment       `json:"timestamp"`
	Model     text         `json:"modelId"`
	Message   content      `json:"message"`
	Response  []vscodePart `json:"response"`
	Canceled  text         `json:"isCanceled"`
	State     object[struct {
		Value text `json:"value"`
	}] `json:"modelState"`
	Result object[struct {
		Error    text `json:"errorDetails"`
		Metadata struct {
			Model  text `json:"resolvedModel"`
			Rounds []struct {
				Thinking content    `json:"thinking"`
				Calls    []toolCall `json:"toolCalls"`
			} `json:"toolCallRounds"`
			Results map[string]jsontext.Value `json:"toolCallResults"`
		} `json:"metadata"`
	}] `json:"result"`
}

type vscodePart struct {
	Kind      text           `json:"kind"`
	Value     text           `json:"value"`
	Content   jsontext.Value `json:"content"`
	Reference jsontext.Value `json:"inlineReference"`

	Tool      text           `json:"toolId"`
	CallID    text           `json:"toolCallId"`
	Shown     jsontext.Value `json:"invocationMessage"`
	Confirmed jsontext.Value `json:"isConfirmed"`
	Source    object[struct {
		Label       text `json:"label"`
		ServerLabel text `json:"serverLabel"`
	}] `json:"source"`
	Specific jsontext.Value `json:"toolSpecificData"`
	Details  object[struct {
		Input   jsontext.Value `json:"input"`
		IsError text           `json:"isError"`
		Output  jsontext.Value `json:"output"`
	}] `json:"resultDetails"`
	Rest jsontext.Value `json:",embed"`
}

func (p *vscodePart) isCall() bool { return strings.HasPrefix(string(p.Kind), "toolInvocation") }

func openVSCode(in *input) reader { return exportReader{in, readVSCode} }

func readVSCode(in *input, r record) {
	var chat struct {
		ID       text            `json:"sessionId"`
		Requests []vscodeRequest `json:"requests"`
	}
	l := in.newLog(vscodeChat, "vscode")
	decode(l, r, &chat)
	l.Conversation = string(chat.ID)
	l.vscodeRequests(chat.Requests)
	in.send(l)
}

func (l *log) vscodeRequests(requests []vscodeRequest) {
	for i := range requests {
		l.position = "request " + strconv.Itoa(i+1)
		l.vscodeRequest(&requests[i])
	}
}

func (l *log) vscodeRequest(r *vscodeRequest) {
	metadata := &r.Result.v.Metadata
	l.when(r.Timestamp)
	l.Model = strings.TrimPrefix(string(r.Model), "copilot/")
	if l.Model == "auto" || l.Model == "" {
		l.Model = string(metadata.Model)
	}
	for _, part := range r.Message {
		l.say(evidence.Prompt, part.Text)
	}
	made, left := r.join()
	for _, c := range left {
		if c.Flat.Arguments.Kind() == '"' {
			l.vscodeCall(&vscodePart{Tool: c.Flat.Name}, &c, metadata.Results[string(c.ID)])
		} else {
			l.gap(l.position + " lists a call of " + string(c.Flat.Name) +
				" in a form that VS Code is not known to write")
		}
	}
	var answer strings.Builder
	for i := range r.Response {
		switch p := &r.Response[i]; {
		case p.isCall():
			l.say(evidence.Answer, text(answer.String()))
			answer.Reset()
			c := cmp.Or(made[p], &toolCall{ID: p.CallID})
			l.vscodeCall(p, c, metadata.Results[string(c.ID)])
		case p.Kind == "", p.Kind == "markdownContent", p.Kind == "markdownVuln":
			answer.WriteString(string(p.Value + leavesNamed(p.Content, "value")))
		case p.Kind == "inlineReference":
			named := func(key string) text { return leavesNamed(p.Reference, key) }
			answer.WriteString(string(cmp.Or(named("name"), named("external"), named("path"))))
		case p.Kind == "thinking":
			l.say(evidence.Reasoning, p.Value)
		case p.Kind != "prepareToolInvocation" && p.Kind != "command":
			l.unknown(p.Kind, p.Rest)
		}
	}
	for _, round := range metadata.Rounds {
		l.sayOnce(evidence.Reasoning, round.Thinking.text())
	}
	l.say(evidence.Answer, text(answer.String()))
	isComplete := r.State.v.Value == "1" || (!r.State.is && r.Result.is)
	l.Finished = isComplete && r.Canceled != "true" && r.Result.v.Error == ""
}

// join pairs the two records of each call: by id or, where the ids are unrelated, by order.
func (r *vscodeRequest) join() (made map[*vscodePart]*toolCall, left []toolCall) {
	made = map[*vscodePart]*toolCall{}
	var unjoined []*vscodePart
	for i := range r.Response {
		if r.Response[i].isCall() {
			unjoined = append(unjoined, &r.Response[i])
		}
	}
	for _, round := range r.Result.v.Metadata.Rounds {
		for _, c := range round.Calls {
			id, _, _ := strings.Cut(string(c.ID), "__vscode")
			shows := func(p *vscodePart) bool { return p.CallID == text(id) || p.CallID == c.ID }
			if i := slices.IndexFunc(unjoined, shows); i >= 0 {
				made[unjoined[i]] = &c
				unjoined = slices.Delete(unjoined, i, i+1)
			} else {
				left = append(left, c)
			}
		}
	}
	if len(left) != len(unjoined) {
		return made, left
	}
	for i, p := range unjoined {
		made[p] = &left[i]
	}
	return made, nil
}

func (l *log) vscodeCall(p *vscodePart, made *toolCall, received jsontext.Value) {
	var specific struct {
		Input jsontext.Value `json:"rawInput"`
	}
	var confirmed struct {
		Type text `json:"type"`
	}
	// Each has other shapes too, which leave these empty.
	_, _ = jsonx.Decode(p.Specific, &specific), jsonx.Decode(p.Confirmed, &confirmed)
	server, tool := p.name()
	args := arguments(firstOf(specific.Input, p.Details.v.Input, made.Flat.Arguments, p.Specific, p.Shown))
	c := l.call(cmp.Or(p.CallID, made.ID), server, tool, args)
	// The model knows a built-in tool by another name than the window does.
	if asMade := arguments(made.Flat.Arguments); asMade != nil && jsonx.Equal(args, asMade) {
		l.crosscheck.dismiss(made.Flat.Name, asMade)
	}
	c.Approved = confirmed.Type == "4"
	result, served := leavesNamed(received, "text", "value"), p.served(l.crosscheck)
	if received == nil && served != "" {
		result, l.Shows.Received = served, false
	}
	if result != "" {
		l.result(text(c.ID), tool, result)
	}
	start := lead(result)
	stopped := string(p.Confirmed) == "false" || confirmed.Type == "0"
	switch {
	case p.Details.v.IsError == "true":
		failedAtServer(c, cmp.Or(served, result))
	case served != "", strings.HasPrefix(start, "the tool executed but"), strings.HasPrefix(start, "tool executed but"):
		ran(c)
	case strings.HasPrefix(start, "error while calling tool"):
		failedAtServer(c, result)
	case refused(c, result):
	case stopped && strings.Contains(start, "hook"):
		deny(c, evidence.ClientGate, result)
	case stopped:
		deny(c, evidence.PersonGate, result)
	case confirmed.Type != "5" && (received != nil || p.Details.is):
		// A skip alone proves nothing, since VS Code also offers it after a tool has run.
		ran(c)
	}
}

// name takes the server off an id such as mcp_crm_add_tag, which holds the start of the server's name and perhaps a
// digit.
func (p *vscodePart) name() (server, tool text) {
	rest, ok := strings.CutPrefix(string(p.Tool), "mcp_")
	if !ok {
		return "", p.Tool
	}
	for _, label := range []text{p.Source.v.ServerLabel, p.Source.v.Label} {
		prefix := strings.ToLower(plainName(string(label)))
		prefix = prefix[:min(len(prefix), 13)]
		if len(rest) > len(prefix) && label != "" && plainName(rest[:len(prefix)]) == prefix {
			if name, ok := strings.CutPrefix(strings.TrimLeft(rest[len(prefix):], "0123456789"), "_"); ok {
				return cmp.Or(p.Source.v.Label, label), text(name)
			}
		}
	}
	return geminiName(p.Tool)
}

// served is the result as the window showed it. A second copy of it in base64 is accounted for.
func (p *vscodePart) served(g *crosscheck) (all text) {
	var outputs []struct {
		Value  text `json:"value"`
		IsText text `json:"isText"`
		Mime   text `json:"mimeType"`
	}
	if jsonx.Decode(p.Details.v.Output, &outputs) != nil {
		return ""
	}
	for _, o := range outputs {
		data, err := base64.StdEncoding.DecodeString(string(o.Value))
		switch {
		case o.IsText == "true":
			all += o.Value
		case err == nil && !hasAnyPrefix(string(o.Mime), "image", "audio"):
			all += text(data)
			g.noteAsRead(string(o.Value))
		}
	}
	return all
}

// leavesNamed joins the strings that have one of these keys, wherever they are in a tree.
func leavesNamed(tree jsontext.Value, keys ...string) text {
	var b strings.Builder
	d := jsontext.NewDecoder(strings.NewReader(string(tree)), jsonx.Lenient)
	for wanted := tree.Kind() == '"'; ; {
		token, err := d.ReadToken()
		if err != nil {
			return text(b.String())
		}
		parent, count := d.StackIndex(d.StackDepth())
		isKey := token.Kind() == '"' && parent == '{' && count%2 == 1
		if wanted && token.Kind() == '"' {
			b.WriteString(token.String())
		}
		wanted = isKey && slices.Contains(keys, token.String())
	}
}
