package ingest

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/internal/jsonx"
)

// attributes holds each value as text: a string as it is, and anything else as plain JSON.
type attributes map[string]text

func (a *attributes) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	var pairs []otlpPair
	err := json.UnmarshalDecode(d, &pairs)
	*a = make(attributes, len(pairs))
	for _, p := range pairs {
		if (*a)[string(p.Key)] = p.Value.String; p.Value.String == "" {
			(*a)[string(p.Key)] = text(textOf(p.Value.appendJSON(nil)))
		}
	}
	return err
}

func (a attributes) first(keys ...string) text {
	for _, key := range keys {
		if a[key] != "" {
			return a[key]
		}
	}
	return ""
}

type otlpPair struct {
	Key   text      `json:"key"`
	Value otlpValue `json:"value"`
}

type otlpValue struct {
	String text `json:"stringValue"`
	Int    text `json:"intValue"`
	Double text `json:"doubleValue"`
	Bool   text `json:"boolValue"`
	Array  *struct {
		Values []otlpValue `json:"values"`
	} `json:"arrayValue"`
	Object *struct {
		Values []otlpPair `json:"values"`
	} `json:"kvlistValue"`
}

func (v *otlpValue) appendJSON(b []byte) []byte {
	end := byte(']')
	switch literal := jsontext.Value(v.Int + v.Double + v.Bool); {
	case v.Array != nil:
		b = append(b, '[')
		for i := range v.Array.Values {
			b = append(v.Array.Values[i].appendJSON(b), ',')
		}
	case v.Object != nil:
		b, end = append(b, '{'), '}'
		for i := range v.Object.Values {
			pair := &v.Object.Values[i]
			b = append(pair.Value.appendJSON(append(append(b, quoted(string(pair.Key))...), ':')), ',')
		}
	case literal.IsValid():
		return append(b, literal...)
	default:
		return append(b, quoted(string(v.String))...)
	}
	if b[len(b)-1] == ',' {
		b = b[:len(b)-1]
	}
	return append(b, end)
}

type span struct {
	Trace      text       `json:"traceId"`
	ID         text       `json:"spanId"`
	Parent     text       `json:"parentSpanId"`
	Name       text       `json:"name"`
	Start      moment     `json:"startTimeUnixNano"`
	Attributes attributes `json:"attributes"`
	Status     struct {
		Code    text `json:"code"`
		Message text `json:"message"`
	} `json:"status"`
}

type otlpResource struct {
	Scopes    []otlpScope `json:"scopeSpans"`
	Libraries []otlpScope `json:"instrumentationLibrarySpans"`
}

type otlpScope struct {
	Spans []*span `json:"spans"`
}

// otlpReader makes a transcript of each trace. Spans come in any order, so all are held until the file ends.
type otlpReader struct {
	in     *input
	faults *log
	traces map[text][]*span
	order  []text
}

func openOTLP(in *input) reader {
	return &otlpReader{in: in, faults: in.newLog("otlp", ""), traces: map[text][]*span{}}
}

func (o *otlpReader) read(r record) {
	var request struct {
		Resources []otlpResource `json:"resourceSpans"`
		Batches   []otlpResource `json:"batches"`
	}
	decode(o.faults, r, &request)
	for _, resource := range append(request.Resources, request.Batches...) {
		for _, scope := range append(resource.Scopes, resource.Libraries...) {
			for _, s := range slices.DeleteFunc(scope.Spans, func(s *span) bool { return s == nil }) {
				if o.traces[s.Trace] == nil {
					o.order = append(o.order, s.Trace)
				}
				o.traces[s.Trace] = append(o.traces[s.Trace], s)
			}
		}
	}
}

func (o *otlpReader) close() {
	sent := false
	for _, id := range o.order {
		t := trace{log: o.in.newLog("otlp", ""), calls: map[text]*evidence.Call{}, spanned: map[*evidence.Call]bool{}}
		t.Conversation, t.Gaps = string(id), slices.Clone(o.faults.Gaps)
		if t.read(o.traces[id]); len(t.Events) > 0 {
			sent = true
			o.in.send(t.log)
		}
	}
	if !sent {
		o.faults.Shows = evidence.Shows{}
		o.in.send(o.faults)
	}
}

type trace struct {
	*log
	// calls gives, for a tool's span and the spans below it, the call that they are part of.
	calls   map[text]*evidence.Call
	spanned map[*evidence.Call]bool
	// inputs and outputs are true when the model's messages were captured, which is optional.
	inputs, outputs bool
}

func (t *trace) read(spans []*span) {
	slices.SortStableFunc(spans, func(a, b *span) int { return a.Start.Compare(b.Start.Time) })
	t.inputs = slices.ContainsFunc(spans, func(s *span) bool { return len(s.messages(modelInput)) > 0 })
	for _, s := range spans {
		a := s.Attributes
		t.position = "span " + string(s.ID)
		t.when(s.Start)
		t.calls[s.ID] = t.calls[s.Parent]
		t.Model = string(cmp.Or(a.first("gen_ai.response.model", "llm.model_name"), text(t.Model), a["gen_ai.request.model"]))
		if a["gen_ai.operation.name"] == "execute_tool" || a["mcp.method.name"] == "tools/call" || a["openinference.span.kind"] == "TOOL" || a["traceloop.span.kind"] == "tool" {
			t.toolSpan(s)
		} else if a["gen_ai.operation.name"] != "invoke_agent" || !slices.ContainsFunc(spans, func(other *span) bool { return other.Parent == s.ID && other.hasMessages() }) {
			t.modelSpan(s)
		}
	}
	complete := !slices.ContainsFunc(t.Events, func(e evidence.Event) bool { return e.Call != nil && e.Call.Arguments == nil })
	t.Shows = evidence.Shows{Calls: complete, Refused: complete && t.outputs, Received: t.inputs, Answer: t.outputs, Links: t.outputs}
}

// toolSpan adds a call or, where the model's message or a span above has already shown it, what this span knows of it.
func (t *trace) toolSpan(s *span) {
	a := s.Attributes
	name := cmp.Or(a.first("gen_ai.tool.name", "tool.name", "traceloop.entity.name"), s.Name[strings.LastIndexByte(string(s.Name), ' ')+1:])
	args := argumentsIn(string(a.first("gen_ai.tool.call.arguments", "gcp.vertex.agent.tool_call_args", "input.value", "traceloop.entity.input")))
	id := a.first("gen_ai.tool.call.id", "tool_call.id", "tool.id")
	named := func(c *evidence.Call) bool {
		return c != nil && (strings.HasSuffix(c.Tool, string(name)) || strings.HasSuffix(string(name), c.Tool)) && (args == nil || c.Arguments == nil || sameJSON(args, c.Arguments))
	}
	c := t.byID[string(id)]
	if above := t.calls[s.Parent]; named(above) {
		c = above
	} else if i := slices.IndexFunc(t.open, func(c *evidence.Call) bool { return !t.spanned[c] && named(c) }); !named(c) && i >= 0 {
		c = t.open[i]
	} else if !named(c) {
		c = t.call(cmp.Or(id, s.ID), "", name, args)
	}
	if t.calls[s.ID], t.spanned[c] = c, true; c.Arguments == nil {
		c.Arguments = args
	}
	result := a.first("gen_ai.tool.call.result", "gcp.vertex.agent.tool_response", "output.value", "traceloop.entity.output")
	if !t.inputs && result != "" {
		t.add(evidence.Event{Kind: evidence.Returned, CallID: c.ID, Text: string(result)})
	}
	if a["error.type"] != "" || s.Status.Code == "2" || s.Status.Code == "STATUS_CODE_ERROR" {
		failed(c, cmp.Or(s.Status.Message, result, a["error.type"]))
	} else if c.Outcome == evidence.Unknown || result != "" {
		returnedUnmarked(c, result)
	}
}

func (t *trace) modelSpan(s *span) {
	t.repeat(func() {
		for _, m := range s.messages(modelInput) {
			t.message(m)
		}
	})
	for _, m := range s.messages(modelOutput) {
		m.Role = "assistant"
		t.message(m)
		t.outputs = true
		t.Finished = stoppedAtEnd(m.FinishReason) && !slices.ContainsFunc(m.Parts, func(p otlpPart) bool { return p.Type == "tool_call" })
	}
}

func (t *trace) message(m otlpMessage) {
	kind := cmp.Or(map[text]evidence.EventKind{"user": evidence.Prompt, "system": evidence.Instructions, "assistant": evidence.Answer}[m.Role], evidence.Context)
	for _, p := range m.Parts {
		switch {
		case p.Type == "tool_call":
			t.call(p.ID, "", p.Name, arguments(p.Arguments))
		case p.Type == "tool_call_response", m.Role == "tool":
			result := cmp.Or(p.Response, p.Result, p.Content)
			if c := t.result(p.ID, "", result); !t.spanned[c] {
				returnedUnmarked(c, result)
			}
		case p.Type == "reasoning":
			t.say(evidence.Reasoning, p.Content)
		case p.Type == "text":
			t.say(kind, p.Content)
		default:
			t.unknown(p.Type, nil)
		}
	}
}

type otlpMessage struct {
	Role         text       `json:"role"`
	Parts        []otlpPart `json:"parts"`
	FinishReason text       `json:"finish_reason"`
}

type otlpPart struct {
	Type      text           `json:"type"`
	Content   text           `json:"content"`
	ID        text           `json:"id"`
	Name      text           `json:"name"`
	Arguments jsontext.Value `json:"arguments"`
	Response  text           `json:"response"`
	Result    text           `json:"result"`
}

// A side names where messages are: in the standard's one attribute, or numbered, as OpenLLMetry and OpenInference write them.
type side struct{ standard, openLLMetry, openInference string }

var (
	modelInput  = side{"gen_ai.input.messages", "gen_ai.prompt.", "llm.input_messages."}
	modelOutput = side{"gen_ai.output.messages", "gen_ai.completion.", "llm.output_messages."}
)

func (s *span) hasMessages() bool { return len(s.messages(modelOutput)) > 0 }

func (s *span) messages(from side) (all []otlpMessage) {
	a := s.Attributes
	if whole := a[from.standard]; whole != "" && jsonx.Decode([]byte(whole), &all) != nil {
		// Collectors cut long attributes, and a call may have been in the part that was lost.
		return append(all, otlpMessage{Parts: []otlpPart{{Type: "cut message or call"}}})
	}
	for i := 0; a[from.standard] == ""; i++ {
		one, other := from.openLLMetry+strconv.Itoa(i)+".", from.openInference+strconv.Itoa(i)+".message."
		field := func(name string) text { return a.first(one+name, other+name) }
		m := otlpMessage{Role: field("role"), FinishReason: field("finish_reason")}
		if said := cmp.Or(field("content"), field("contents.0.message_content.text")); said != "" {
			m.Parts = []otlpPart{{Type: "text", Content: said, ID: field("tool_call_id")}}
		}
		for n := 0; ; n++ {
			call := "tool_calls." + strconv.Itoa(n) + "."
			name := cmp.Or(field(call+"name"), field(call+"tool_call.function.name"))
			if name == "" {
				break
			}
			m.Parts = append(m.Parts, otlpPart{Type: "tool_call", Name: name, ID: field(call+"id") + field(call+"tool_call.id"),
				Arguments: argumentsIn(string(field(call+"arguments") + field(call+"tool_call.function.arguments")))})
		}
		if m.Role == "" && m.Parts == nil {
			break
		}
		all = append(all, m)
	}
	return all
}
