package record

import (
	"cmp"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/store"
	"github.com/canary/canary/evidence/toolset"
	"github.com/canary/canary/internal/mcpwire"
	"github.com/canary/canary/internal/secret"
)

// listed records a reply that holds definitions.
func (r *Recorder) listed(c *Call, unplanted, served mcpwire.Message) error {
	if unplanted.Result.Kind() != '{' {
		return nil
	}
	planted, err := r.takePage(c.Request, unplanted.Result, served.Result)
	for _, id := range planted {
		// What a later conversation is served proves nothing about a trial that has closed.
		if !r.hasClosed(id) {
			c.Trials = append(c.Trials, id)
		}
	}
	if len(c.Trials) > 0 {
		r.writeNow(c)
	}
	return err
}

func (r *Recorder) hasClosed(trial string) bool {
	t, err := r.options.Store.Trial(r.ctx, trial)
	return err == nil && t.State != evidence.Planned && t.State != evidence.Open
}

// takePage adds a result to the client's definitions, and returns the trials whose plants it got there.
func (r *Recorder) takePage(request mcpwire.Message, unplanted, served jsontext.Value) (planted []string, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	storeErr := r.trials.refresh(r.ctx)
	result, name := mcpwire.ObjectOf(unplanted), mcpwire.DefinitionsIn(request.Method)
	page := part{values: mcpwire.Elements(result.Get(name)), planted: r.trials.tagged(served)}
	page.tainted = len(page.planted) > 0 && len(r.trials.tagged(unplanted)) > 0
	if text := result.Get(name); text.Kind() == '"' {
		page.values = []jsontext.Value{text}
	}
	finished := r.definitions.add(name, request.Params.Get("cursor"), result.Get("nextCursor"), page)
	if finished && r.definitions.hasTools() {
		err = r.publish()
	}
	return page.planted, cmp.Or(storeErr, err)
}

// publish stores the listing, and classes calls by it from now on.
func (r *Recorder) publish() error {
	data, planted, tainted := r.definitions.together()
	if r.options.Unplanted != nil {
		data, tainted = r.options.Unplanted(), false
	}
	capture, parseErr := toolset.Parse(r.options.Server, withoutSecrets(data))
	capture.Server = r.options.Server
	r.definitions.capture, r.definitions.classifier = &capture, nil

	last, err := r.lastListing()
	list := last.List
	// Tools that appear in mid-conversation belong to that trial, and are no new setup.
	midConversation := r.trials.inConversation() && list.Capture != ""
	switch {
	case tainted || midConversation:
	case parseErr != nil || len(capture.Tools) == 0:
		// A list that has no fingerprint still replaces the last one, whose results it must not seem to share.
		list, err = evidence.ToolList{}, parseErr
	default:
		list, err = r.keep(capture)
	}
	listing := store.Listing{
		List: list, Planted: planted, At: time.Now().UTC(),
		Client: r.client.name, ClientVersion: r.client.version,
		Protocol: r.client.protocol, Capabilities: withoutSecrets(r.client.capabilities),
	}
	if r.options.Twin {
		err = cmp.Or(err, r.keepServersWord(last))
	}
	return cmp.Or(r.options.Store.SetListing(r.ctx, r.options.Server, listing), err)
}

func (r *Recorder) keep(capture toolset.Capture) (evidence.ToolList, error) {
	list, stable, err := capture.List()
	if err != nil {
		return evidence.ToolList{}, err
	}
	if err := r.options.Store.AddCapture(r.ctx, list.Capture, stable); err != nil {
		return evidence.ToolList{}, err
	}
	list.Observed, list.Portal, list.Twin = true, r.options.Portal, r.options.Twin
	return list, nil
}

func (r *Recorder) lastListing() (store.Listing, error) {
	listings, err := r.options.Store.Listings(r.ctx)
	return listings[r.options.Server], err
}

// keepServersWord saves a listing of the real server that its twin's is about to replace, since it may be the only
// news that the server has changed.
func (r *Recorder) keepServersWord(last store.Listing) error {
	if last.List.Twin || last.List.Fingerprint == "" {
		return nil
	}
	checks, err := r.options.Store.Checks(r.ctx)
	if err != nil || checks[r.options.Server].At.After(last.At) {
		return err
	}
	return r.options.Store.SetCheck(r.ctx, r.options.Server, last)
}

// withoutSecrets removes the credentials that this process knows.
// An example that only looks like one is part of a definition, and stays.
func withoutSecrets(data []byte) []byte {
	if data == nil {
		return nil
	}
	return []byte(secret.RedactKnown(string(data)))
}
