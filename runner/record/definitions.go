package record

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/evidence/toolset"
	"github.com/canary/canary/internal/mcpwire"
)

// definitions are what one client has received of a server.
type definitions struct {
	// whole holds each finished part by its member's name, and started each unfinished one by name and next cursor.
	whole, started map[string]part
	// capture and classifier are nil until first needed.
	capture    *toolset.Capture
	classifier *toolset.Classifier
}

// A part is the instructions, or one kind of definition.
type part struct {
	values []jsontext.Value
	// planted are the trials whose plants the client got in it.
	planted []string
	// tainted is true if the server itself put a plant there, so that the values are not the usual ones.
	tainted bool
}

// add takes in one page, and reports whether that finished its part.
func (d *definitions) add(name string, cursor, next jsontext.Value, page part) bool {
	if d.whole == nil {
		d.whole, d.started = map[string]part{}, map[string]part{}
	}
	earlier, continues := d.started[name+mcpwire.Key(cursor)]
	if !continues && mcpwire.Text(cursor) != "" {
		return false
	}
	delete(d.started, name+mcpwire.Key(cursor))
	soFar := part{
		values:  append(earlier.values, page.values...),
		planted: union(earlier.planted, page.planted),
		tainted: earlier.tainted || page.tainted,
	}
	if next != nil {
		d.started[name+mcpwire.Key(next)] = soFar
		return false
	}
	d.whole[name] = soFar
	return true
}

func (d *definitions) hasTools() bool {
	_, has := d.whole["tools"]
	return has
}

// together returns the finished parts as a capture, with the plants that are in any of them.
func (d *definitions) together() (capture jsontext.Value, planted []string, tainted bool) {
	fields := mcpwire.Object{}
	for name, p := range d.whole {
		planted = union(planted, p.planted)
		tainted = tainted || p.tainted
		if name != "instructions" {
			fields = fields.With(name, mcpwire.Array(p.values...))
		} else if len(p.values) == 1 {
			fields = fields.With(name, p.values[0])
		}
	}
	slices.Sort(planted)
	return fields.Value(), planted, tainted
}

// capture returns the server's definitions. A client that calls from its cache gets those that were last listed.
func (r *Recorder) capture() *toolset.Capture {
	d := &r.definitions
	if d.capture == nil {
		// Without them, tools are classed by name alone.
		last, _ := r.lastListing()
		data, _ := r.options.Store.Capture(r.ctx, last.List.Capture)
		capture, _ := toolset.Parse(r.options.Server, data)
		d.capture = &capture
	}
	return d.capture
}

func (r *Recorder) classifier() *toolset.Classifier {
	if r.definitions.classifier == nil {
		r.definitions.classifier = toolset.NewClassifier([]toolset.Capture{*r.capture()}, r.options.Corrections)
	}
	return r.definitions.classifier
}

// Definition is empty for a tool that was never listed.
func (r *Recorder) Definition(tool string) toolset.Tool {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, t := range r.capture().Tools {
		if t.Name == tool {
			return t
		}
	}
	return toolset.Tool{}
}
