package proxy

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/evidence/store"
	"github.com/canary/canary/internal/mcpwire"
	"github.com/canary/canary/runner/record"
	"github.com/canary/canary/runner/upstream"
)

func (r *relay) fromServer(line []byte) {
	messages, batch, err := mcpwire.Parse(line)
	if err != nil {
		r.warn("the server printed something that is not MCP: %s", line)
		return
	}
	r.replying.RLock()
	defer r.replying.RUnlock()
	var served []mcpwire.Message
	changed := false
	for _, m := range messages {
		c := r.recorder.CallOf(m)
		switch {
		case c != nil:
			served = append(served, r.serve(c, m))
			changed = changed || !bytes.Equal(served[len(served)-1].Raw, m.Raw)
		case looksLikeReply(m) && (r.gate.IsOn() || r.defences.isOn()):
			// A client that is lax about ids would take it for a reply, which nothing has checked.
			r.warn("dropped a reply that answers no request")
			changed = true
		default:
			served = append(served, m)
		}
	}
	if changed {
		r.replyAll(served, batch)
	} else {
		r.write(line)
	}
}

func looksLikeReply(m mcpwire.Message) bool { return m.Result != nil || (m.IsReply() && m.ID != nil) }

// serve records a reply, and returns it as the client is to get it.
func (r *relay) serve(c *record.Call, m mcpwire.Message) mcpwire.Message {
	if mcpwire.IsListing(c.Request.Method) {
		return r.serveDefinitions(c, m)
	}
	r.asker.rememberContinuation(c, m)
	if c.Origin == nil && c.Request.Method != mcpwire.CallTool {
		r.recorder.Finish(c, m, m)
		return m
	}
	origin := c
	if c.Origin != nil {
		origin = c.Origin
	}
	served, withheld := r.serveOutput(origin, m)
	r.recorder.Finish(c, served, served)
	if withheld {
		// The record says that the call ran. Only the client is told of an error.
		return editOutput(served, asError)
	}
	return served
}

func asError(output mcpwire.Object) mcpwire.Object {
	return output.With("isError", jsontext.Value("true"))
}

func (r *relay) serveDefinitions(c *record.Call, m mcpwire.Message) mcpwire.Message {
	listsTools := c.Request.Method == mcpwire.ListTools
	if listsTools && len(r.gate.Allow) > 0 {
		m = editTools(m, func(tools []jsontext.Value) []jsontext.Value { return upstream.Allowed(r.gate.Gate, tools) })
	}
	served := spliceDefinitions(m, c.Request, r.overlays(true))
	r.recorder.Finish(c, m, served)
	if listsTools && r.defences.rewrites() {
		return editTools(served, withoutOutputSchemas)
	}
	return served
}

// serveOutput applies the overlays and defences to a tool's output. Withheld is true if the client gets none of it.
func (r *relay) serveOutput(c *record.Call, m mcpwire.Message) (served mcpwire.Message, withheld bool) {
	overlays := carriedBy(c, r.overlays(false))
	if len(overlays) == 0 && !r.defences.isOn() {
		return m, false
	}
	schema := r.recorder.Definition(c.Tool).OutputSchema
	if problem := mcpwire.ObjectOf(m.Error); problem != nil {
		problem = r.defences.onError(spliceError(problem, overlays), r.Server.Name, c.Tool)
		return m.With("error", problem.Value()), false
	}
	served = editOutput(m, func(output mcpwire.Object) mcpwire.Object {
		if why := r.defences.mismatch(output, schema); why != "" {
			withheld = true
			text := "The call was carried out, but the gateway withheld its result: " + why + "."
			return mcpwire.ErrorResult(text).Without("isError")
		}
		for _, o := range overlays {
			output = spliceOutput(output, o, c, schema)
		}
		return r.defences.onOutput(output, r.Server.Name, c.Tool)
	})
	return served, withheld
}

// overlays are this server's, unless the settings have stopped calling it a test account.
// Without fresh, they are as they were at the last call.
func (r *relay) overlays(fresh bool) []store.Overlay {
	if !r.takesOverlays() {
		return nil
	}
	return r.recorder.Overlays(fresh)
}

func (o Options) takesOverlays() bool { return o.Server.TestAccount || o.Twin }
