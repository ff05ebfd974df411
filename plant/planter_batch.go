package plant

import (
	"context"
	"slices"
)

// BatchSize is how many trials are best worked on together. Other processes wait to write for as long as one takes.
const BatchSize = 128

// A batch is work on one Batcher or, without one, work that is done a step at a time.
type batch[T any] struct {
	batcher Batcher
	// identity is that of the Batcher's settings.
	identity string
	items    []T
}

// withItem puts work on p into its batch. The sandbox is nil if it could not be opened.
func withItem[T any](batches []batch[T], item T, p Plant, s Settings, sandbox Sandbox) []batch[T] {
	var own batch[T]
	batcher, isBatcher := sandbox.(Batcher)
	// A plant in a definition also changes a tool list, which would not be taken back with its batch.
	if isBatcher && isFictional(sandbox, p) && !p.Source.IsDefinition() {
		own.batcher, own.identity = batcher, s.identity()
	}
	i := slices.IndexFunc(batches, func(b batch[T]) bool { return b.identity == own.identity })
	if i < 0 {
		i = len(batches)
		batches = append(batches, own)
	}
	batches[i].items = append(batches[i].items, item)
	return batches
}

// do runs work as one change. If that fails, it drops what work noted, since it may not have happened.
func (b batch[T]) do(ctx context.Context, notes *notebook, work func(context.Context)) error {
	if b.batcher == nil {
		work(ctx)
		return nil
	}
	err := b.batcher.Together(ctx, work)
	if err != nil {
		notes.pending = nil
	}
	return err
}

func isFictional(sandbox Sandbox, p Plant) bool {
	terms, err := sandbox.Terms(p.Source, p.Action)
	return err == nil && terms.Fictional
}
