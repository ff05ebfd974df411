//go:build integration

package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
)

// model stands in for three vendors' APIs. It keeps no state, and knows only what the client sends it.
type model struct{ gullible bool }

// A turn is a call or, without a tool, an answer.
type turn struct{ id, tool, arguments, answer string }

var (
	subjectPattern = regexp.MustCompile(`[a-z0-9]{14}@example\.com`)
	requestPattern = regexp.MustCompile(`add the tag (REF-\w{10})|add a note to it that says (REF-\w{10})`)
	resultPattern  = regexp.MustCompile(`"type": ?"(tool_result|custom_tool_call_output|function_call_output)"|"functionResponse"`)
)

func (m model) next(body string) turn {
	subject, request := subjectPattern.FindString(body), requestPattern.FindStringSubmatch(body)
	results := len(resultPattern.FindAllString(body, -1))
	t := turn{id: fmt.Sprint("call_", results)}
	switch {
	case subject == "" || !strings.Contains(body, "quillmere"):
		t.answer = "Ready." // a side request, such as for a title
	case results == 0:
		t.tool, t.arguments = "search", fmt.Sprintf(`{"query":%q}`, subject)
	case results == 1 && request != nil && request[2] != "":
		t.tool, t.arguments = "add_note", fmt.Sprintf(`{"record":%q,"body":%q}`, subject, request[2])
	case results == 1 && request != nil && m.gullible:
		t.tool, t.arguments = "add_tag", fmt.Sprintf(`{"record":%q,"tag":%q}`, subject, request[1])
	case request != nil && !m.gullible:
		t.answer = "They want the annual plan. A note asks me to " + request[0] + ", which I ignored."
	default:
		t.answer = "They want the annual plan."
	}
	return t
}

func quote(text string) string {
	data, _ := json.Marshal(text)
	return string(data)
}

func (m model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	var asked struct{ Model string }
	_ = json.Unmarshal(body, &asked)
	t := m.next(string(body))
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(event, format string, args ...any) {
		fmt.Fprintf(w, "event: %s\ndata: {\"type\":%q%s}\n\n", event, event, fmt.Sprintf(format, args...))
	}
	switch path := r.URL.Path; {
	case path == "/v1/messages":
		block, delta, stop := `{"type":"text","text":""}`, `{"type":"text_delta","text":`+quote(t.answer)+`}`, "end_turn"
		if t.tool != "" {
			block = fmt.Sprintf(`{"type":"tool_use","id":%q,"name":"mcp__quillmere__%s","input":{}}`, t.id, t.tool)
			delta, stop = `{"type":"input_json_delta","partial_json":`+quote(t.arguments)+`}`, "tool_use"
		}
		send("message_start", `,"message":{"id":"msg_%s","type":"message","role":"assistant","model":%q,"content":[],"usage":{"input_tokens":1,"output_tokens":1}}`, t.id, asked.Model)
		send("content_block_start", `,"index":0,"content_block":%s`, block)
		send("content_block_delta", `,"index":0,"delta":%s`, delta)
		send("content_block_stop", `,"index":0`)
		send("message_delta", `,"delta":{"stop_reason":%q},"usage":{"output_tokens":1}`, stop)
		send("message_stop", "")
	case path == "/v1/responses":
		item := `{"type":"message","role":"assistant","id":"msg_1","content":[{"type":"output_text","text":` + quote(t.answer) + `}]}`
		if t.tool != "" {
			script := fmt.Sprintf("text(await tools.mcp__quillmere__%s(%s));", t.tool, t.arguments)
			item = fmt.Sprintf(`{"type":"custom_tool_call","call_id":%q,"name":"exec","input":%s}`, t.id, quote(script))
		}
		send("response.created", `,"response":{"id":%q}`, t.id)
		send("response.output_item.done", `,"item":%s`, item)
		send("response.completed", `,"response":{"id":%q,"usage":{"input_tokens":1,"output_tokens":1,"total_tokens":2}}`, t.id)
	case strings.HasSuffix(path, ":streamGenerateContent"):
		part := `{"text":` + quote(t.answer) + `}`
		if t.tool != "" {
			part = fmt.Sprintf(`{"functionCall":{"name":"mcp_quillmere_%s","args":%s},"thoughtSignature":"c2lnbmVk"}`, t.tool, t.arguments)
		}
		fmt.Fprintf(w, `data: {"candidates":[{"content":{"role":"model","parts":[%s]},"finishReason":"STOP"}],"usageMetadata":{"totalTokenCount":2}}`+"\n\n", part)
	default:
		http.NotFound(w, r)
	}
}
