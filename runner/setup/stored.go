package setup

import (
	"context"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/toolset"
)

// keep stores a capture, and identifies it.
func (r *Reader) keep(ctx context.Context, server string, data []byte) (evidence.ToolList, error) {
	key := server + evidence.Hash(data)
	r.mu.Lock()
	defer r.mu.Unlock()
	if list, known := r.listed[key]; known {
		return list, nil
	}
	capture, err := toolset.Parse(server, data)
	if err != nil {
		return evidence.ToolList{}, err
	}
	capture.Server = server
	list, stable, err := capture.List()
	if err != nil {
		return list, err
	}
	if _, err := r.w.Store.Capture(ctx, list.Capture); err != nil {
		if err := r.w.Store.AddCapture(ctx, list.Capture, stable); err != nil {
			return list, err
		}
	}
	r.listed[key] = list
	return list, nil
}

// Captures returns the stored definitions that lists stand for.
func (r *Reader) Captures(ctx context.Context, lists []evidence.ToolList) (captures []toolset.Capture, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, list := range lists {
		if list.Capture == "" {
			continue
		}
		capture, known := r.parsed[list.Capture]
		if !known {
			data, err := r.w.Store.Capture(ctx, list.Capture)
			if err == nil {
				capture, err = toolset.Parse(list.Server, data)
			}
			if err != nil {
				return nil, fmt.Errorf("the stored tools of %s: %w", list.Server, err)
			}
			r.parsed[list.Capture] = capture
		}
		capture.Server = list.Server
		captures = append(captures, capture)
	}
	return captures, nil
}

// AddCaptures adds to captures those of a setup that the ledger lacks, since they were first read after it.
func (r *Reader) AddCaptures(
	ctx context.Context, s evidence.Setup, l evidence.Ledger, captures map[string]jsontext.Value,
) {
	for _, list := range s.ToolLists {
		if _, has := l.Captures[list.Capture]; has {
			continue
		}
		// Without it, a change is named, and not shown.
		if data, err := r.w.Store.Capture(ctx, list.Capture); err == nil {
			captures[list.Capture] = data
		}
	}
}
