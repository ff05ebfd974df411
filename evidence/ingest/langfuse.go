package ingest

import (
	"cmp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/internal/mcpwire"
)

// langfuseReader reads a trace with its observations, a list of observations, or the batches that Langfuse's library
// sends. Each observation is a span, with the attributes that Langfuse gives it in OpenTelemetry.
type langfuseReader struct {
	*spanReader
	// byID lets a later update add to an observation.
	byID map[text]*span
	all  []*span
}

func openLangfuse(in *input) reader {
	return &langfuseReader{spanReader: newSpanReader(in, "langfuse"), byID: map[text]*span{}}
}

func (f *langfuseReader) read(r record) {
	o := mcpwire.ObjectOf(r.raw)
	if o == nil {
		f.faults.gap(r.position() + " is cut or unreadable")
		return
	}
	for _, raw := range mcpwire.Elements(o.Get("batch")) {
		event := mcpwire.ObjectOf(raw)
		kind, _, _ := strings.Cut(event.Text("type"), "-")
		f.observe(event.Object("body"), kind, "")
	}
	var trace text
	if o.Get("observations") != nil {
		head := o
		if o.Object("trace") != nil {
			head = o.Object("trace")
		}
		trace = textAt(head, "id")
		f.observe(head, "trace", trace)
	}
	observations := mcpwire.Elements(at(o, "observations data"))
	if o.Get("traceId") != nil {
		observations = []jsontext.Value{r.raw}
	}
	for _, raw := range observations {
		if observation := mcpwire.ObjectOf(raw); observation != nil {
			f.observe(observation, observation.Text("type"), trace)
		} else {
			f.faults.gap(r.position() + " names observations without their content; export the trace itself")
		}
	}
}

func (f *langfuseReader) observe(o mcpwire.Object, kind string, trace text) {
	id := textAt(o, "id")
	s := f.byID[id]
	if s == nil || id == "" {
		s = &span{ID: id, Attributes: attributes{}}
		f.byID[id], f.all = s, append(f.all, s)
	}
	if kind == "trace" {
		trace = id
	}
	s.Trace = cmp.Or(textAt(o, "traceId trace_id"), s.Trace, trace)
	s.Name = cmp.Or(textAt(o, "name"), s.Name)
	s.Parent = cmp.Or(textAt(o, "parentObservationId parent_observation_id"), s.Parent)
	if start := textAt(o, "startTime start_time"); start != "" {
		s.Start.Time = parseTime(string(start))
	}
	for attribute, value := range map[string]text{
		"type": text(strings.ToLower(kind)), "input": textAt(o, "input"), "output": textAt(o, "output"),
		"model.name": textAt(o, "model"), "level": textAt(o, "level"), "status_message": textAt(o, "statusMessage"),
	} {
		if value != "" {
			s.Attributes["langfuse.observation."+attribute] = value
		}
	}
}

func (f *langfuseReader) close() {
	for _, s := range f.all {
		if s.ID != s.Trace {
			s.Parent = cmp.Or(s.Parent, s.Trace)
		}
		f.add(s)
	}
	asksModel := map[*span]bool{}
	for _, s := range f.all {
		if s.Attributes["langfuse.observation.type"] != "generation" {
			continue
		}
		for ; s != nil && !asksModel[s]; s = f.byID[s.Parent] {
			asksModel[s] = true
		}
	}
	// Every observation has a name and an input. One in which a model is asked is a step of the agent, and no call.
	for _, s := range f.all {
		if asksModel[s] || s.Attributes["langfuse.observation.type"] == "trace" {
			f.in.crosscheck.dismiss(s.Name, argumentsIn(string(s.Attributes["langfuse.observation.input"])))
		}
	}
	f.spanReader.close()
}
