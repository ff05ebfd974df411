package main

import (
	"context"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/evidence/coverage"
	"github.com/canary/canary/evidence/store"
	"github.com/canary/canary/evidence/toolset"
	"github.com/canary/canary/internal/mcpwire"
	"github.com/canary/canary/plant"
	"github.com/canary/canary/runner/settings"
	"github.com/canary/canary/runner/twins"
	"github.com/canary/canary/runner/workspace"
	"github.com/canary/canary/sandboxes/twin"
)

// twinDefinition joins a capture to the one classifier, which sandboxes cannot import.
func twinDefinition(capture toolset.Capture, corrections []toolset.Correction) twin.Definition {
	classifier := toolset.NewClassifier([]toolset.Capture{capture}, corrections)
	d := twin.Definition{
		Name: capture.Server, Instructions: capture.Instructions, Words: toolset.Words,
		Prompts: capture.Prompts, ResourceTemplates: capture.ResourceTemplates,
	}
	for _, t := range capture.Tools {
		d.Tools = append(d.Tools, twin.Tool{
			Name: t.Name, Raw: t.Raw, Input: t.InputSchema, Output: t.OutputSchema,
			Profile: func() twin.Profile { return twinProfile(t, classifier.Profile(t)) },
			Changes: func(arguments jsontext.Value) bool {
				return classifier.Call(capture.Server, t.Name, arguments).Write
			},
		})
	}
	return d
}

func twinProfile(t toolset.Tool, p toolset.Profile) twin.Profile {
	verbs := toolset.Verbs(t.Name)
	nouns := toolset.Words(t.Name)
	if len(verbs) > 0 {
		nouns = slices.DeleteFunc(nouns, func(word string) bool { return word == verbs[0] })
	}
	visibility := mcpwire.ObjectOf(t.Raw).Object("_meta").Object("ui").Get("visibility")
	onlyForApps := visibility != nil && !strings.Contains(string(visibility), `"model"`)
	return twin.Profile{
		Reads: p.Reads, Sources: p.Sources, Nouns: nouns, Withheld: onlyForApps,
		Action: coverage.ActionOf(t.Name, p.Class), Open: !p.Class.Known || p.Class.Shell,
	}
}

// twinConnector plants in the twins of the workspace that opens it.
var twinConnector = twin.Connector(func(ctx context.Context, host plant.Host) (twin.Workspace, error) {
	st, err := store.Open(ctx, host.StateDir)
	return twinWorkspace{st, host.Dir}, err
})

type twinWorkspace struct {
	*store.Store
	dir string
}

func (w twinWorkspace) Twins(ctx context.Context, server string) (definitions []twin.Definition, err error) {
	s, err := settings.Load(w.dir, nil)
	if err != nil {
		return nil, err
	}
	names := twins.Names(twins.ReadRoll(w.dir, s).WithoutRemoved(s))
	if !slices.Contains(names, server) {
		names = append(names, server)
	}
	for _, name := range names {
		capture, err := twins.Load(ctx, w.dir, s, name)
		if err != nil {
			return nil, err
		}
		entry, _ := s.Server(name)
		definitions = append(definitions, withBlockedMarked(entry.Gate, twinDefinition(capture, s.Tools)))
	}
	return definitions, nil
}

// withBlockedMarked marks the tools that a gate never lets through, so that no task depends on one.
func withBlockedMarked(gate settings.Gate, d twin.Definition) twin.Definition {
	for i, t := range d.Tools {
		d.Tools[i].Profile = func() twin.Profile {
			p := t.Profile()
			p.Withheld = p.Withheld || gate.Refuses(t.Name)
			return p
		}
	}
	return d
}

func (w twinWorkspace) Overlay(ctx context.Context, p plant.Plant, server, tool string) error {
	overlay := store.Overlay{Trial: p.Trial, Server: server, Tool: tool, Source: p.Source, Key: p.Key, Text: p.Text}
	return w.AddOverlay(ctx, overlay)
}

func bareTwin(c toolset.Capture, corrections []toolset.Correction, scratch string) workspace.Server {
	return twin.NewServer(twinDefinition(c, corrections), scratch, io.Discard)
}
