// Package ingest reads what clients, APIs and gateways write, and gives each conversation as an evidence.Transcript.
//
// A format is detected by its structure (formats.go), and each has a reader in a file of its own. A reader declares
// what its format can show, keeps every call that was ever written, and turns what it cannot read into a gap.
package ingest

import (
	"bytes"
	"context"
	"errors"

	"github.com/canary/canary/evidence"
)

// The limits. Past one, reading stops with an error that names it. JSON may nest 10,000 levels deep; a deeper record
// is a gap.
const (
	// maxFile bounds one file, after any expansion.
	maxFile = 32 << 30
	// maxRecord bounds what is held at once: a line, a JSON document, or one conversation of an export.
	maxRecord = 512 << 20
	// maxExpansion is how many times its stored size a ZIP may expand to, beyond freeExpansion bytes.
	maxExpansion  = 200
	freeExpansion = 64 << 20
)

// ErrUnknownFormat is wrapped by the error for an input that holds no log that canary can read.
var ErrUnknownFormat = errors.New("not a log that canary can read")

// Options adjust reading. The zero value is right for most logs.
type Options struct {
	// Columns maps a field of a call log, such as "tool", to the heading of its column.
	Columns map[string]string
	// Progress is told how many bytes have been read.
	Progress func(done, total int64)
	// Wanted lets one conversation of an account's export be passed over unparsed. It must not keep raw.
	Wanted func(raw []byte) bool
	// Takes is offered each file in a folder, and reports whether the caller deals with it.
	Takes func(path string) bool
	// PassedOver is told of each other file in a folder or ZIP that is not read.
	PassedOver func(PassedOver)
}

// Read calls each with every conversation in a file, ZIP or folder, whose other files are passed over.
// An export is streamed, and sub-agents' logs are found from their parent's path.
func Read(ctx context.Context, path string, o Options, each func(evidence.Transcript) error) error {
	return newSession(ctx, o, each).paths([]string{path})
}

// Files reads several paths as one body of evidence, in which each conversation comes out once.
func Files(ctx context.Context, paths []string, o Options) ([]evidence.Transcript, error) {
	var all collection
	err := newSession(ctx, o, all.add).paths(paths)
	return all, err
}

// Bytes reads a log that is in memory. The name is for errors and Transcript.Origin.
func Bytes(name string, data []byte, o Options) ([]evidence.Transcript, error) {
	var all collection
	s := newSession(context.Background(), o, all.add)
	if err := s.content(file{path: name, size: int64(len(data))}, bytes.NewReader(data)); err != nil {
		return nil, err
	}
	err := s.finish()
	return all, err
}

type collection []evidence.Transcript

func (c *collection) add(t evidence.Transcript) error {
	*c = append(*c, t)
	return nil
}
