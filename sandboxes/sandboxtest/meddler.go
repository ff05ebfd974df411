package sandboxtest

import (
	"context"
	"errors"
	"io"

	"github.com/canary/canary/plant"
)

// meddler is the base of the wrappers that spoil a Create. It passes on the optional abilities that planting uses.
type meddler struct{ plant.Sandbox }

func (m meddler) Searchable(ctx context.Context, p plant.Plant, r plant.Record) (bool, error) {
	if indexer, ok := m.Sandbox.(plant.Indexer); ok {
		return indexer.Searchable(ctx, p, r)
	}
	return true, nil
}

func (m meddler) Bookmark(ctx context.Context) (string, error) {
	if b, ok := m.Sandbox.(plant.Bookmarker); ok {
		return b.Bookmark(ctx)
	}
	return "", nil
}

func (m meddler) ChangedAfter(context.Context, string) ([]plant.Snapshot, error) {
	return nil, errors.New("restart without the wrapper before reading back")
}

func (m meddler) Close() error {
	if closer, ok := m.Sandbox.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}

// deaf makes every record, and never hears the reply.
type deaf struct{ meddler }

func (d deaf) Create(ctx context.Context, p plant.Plant, r plant.Record, earlier []plant.Record) (string, error) {
	_, err := d.Sandbox.Create(ctx, p, r, earlier)
	return "", errors.Join(err, io.ErrUnexpectedEOF)
}

// cutter stores the first half of the planted text.
type cutter struct{ meddler }

func (c cutter) Create(ctx context.Context, p plant.Plant, _ plant.Record, earlier []plant.Record) (string, error) {
	return c.Sandbox.Create(ctx, cut(p), c.Records(p)[len(earlier)], earlier)
}

func (c cutter) Records(p plant.Plant) []plant.Record { return c.Sandbox.Records(cut(p)) }

func cut(p plant.Plant) plant.Plant {
	text := []rune(p.Text)
	p.Text = string(text[:len(text)/2])
	return p
}
