package ingest

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"iter"
	"path/filepath"
	"strings"
	"sync"

	"github.com/canary/canary/internal/textio"
)

// An input is one file, as a reader sees it.
type input struct {
	*session
	source
	file       file
	crosscheck crosscheck
	// ready are the logs that a reader has finished. Emit takes each, and err keeps the first error.
	ready []*log
	emit  func(*log) error
	err   error
}

func (in *input) newLog(format, client string) *log {
	l := newLog(format, client)
	l.file, l.Origin = in.file, filepath.Base(in.file.path)
	in.crosscheck.follow(l)
	return l
}

// send hands over a finished log. A reader that sends one must send all that the records so far have gone into.
func (in *input) send(l *log) { in.ready = append(in.ready, l) }

// sendAll sends a file's logs with the gaps that could be in any of them or, if there are none, the faults alone.
func (in *input) sendAll(logs []*log, faults *log) {
	if len(logs) == 0 {
		in.send(faults)
	}
	for _, l := range logs {
		for _, gap := range faults.Gaps {
			l.gap(gap)
		}
		in.send(l)
	}
}

// flush passes on the finished logs, with what went unread.
func (in *input) flush() {
	in.crosscheck.settle()
	for _, l := range in.ready {
		if in.err == nil && in.guard.err == nil {
			in.err = in.emit(l)
		}
	}
	in.ready = nil
}

// A reader takes a file's records one by one. It is made by a format's open, and told when there are no more.
type reader interface {
	read(r record)
	close()
}

const (
	// headSize is how much of a file's start is looked at to tell text formats apart.
	headSize = 64 << 10
	// maxPreamble is how many records may come before one that shows the format.
	maxPreamble = 500
)

func (s *session) parse(f file, r io.Reader, emit func(*log) error) error {
	if err := checkColumns(s.o.Columns); err != nil {
		return err
	}
	// Few files have a byte-order mark, and the others need not pay for it.
	raw := borrowBuffer(r)
	defer returnBuffer(raw)
	g := &guard{ctx: s.ctx, r: raw}
	if start, _ := raw.Peek(1); len(start) > 0 && start[0] >= 0xef {
		g.r = textio.NewReader(raw)
	}
	buffered := borrowBuffer(g)
	defer returnBuffer(buffered)
	in := &input{session: s, source: source{buffered, g}, file: f, emit: emit}
	err := in.detect()
	if err == nil {
		in.flush()
	}
	if g.err != nil {
		return fmt.Errorf("%s: %w", f.path, g.err)
	}
	if in.err != nil {
		return in.err
	}
	return err
}

var buffers = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, headSize) }}

func borrowBuffer(r io.Reader) *bufio.Reader {
	b := buffers.Get().(*bufio.Reader)
	b.Reset(r)
	return b
}

func returnBuffer(b *bufio.Reader) {
	b.Reset(nil)
	buffers.Put(b)
}

func (in *input) detect() error {
	// An error here is the end of a short file, or is kept by the guard.
	head, _ := in.Peek(in.Size())
	if unknown := notText(head); unknown != nil {
		unknown.name = in.file.path
		return unknown
	}
	if isBundlesManifest(in.file, head) {
		return &unknownFormat{name: in.file.path, next: inBundle, sealed: true}
	}
	if !bytes.HasPrefix(bytes.TrimSpace(head), []byte("{")) && !startsList(head) {
		for _, f := range textFormats() {
			if f.detect(head, in.o) {
				return f.read(in)
			}
		}
	}
	return in.dispatch(in.records(head))
}

// dispatch gives the records to the reader of the first format that one of them shows.
func (in *input) dispatch(records iter.Seq[record]) error {
	var reader reader
	before := preamble{unknown: &unknownFormat{name: in.file.path}}
	for r := range records {
		if reader == nil {
			open := formatOf(r.raw).open
			if open == nil && before.add(r) {
				continue
			}
			if open == nil {
				break
			}
			reader = open(in)
			for _, earlier := range before.records {
				in.give(reader, earlier)
			}
		}
		in.give(reader, r)
		if in.err != nil {
			return in.err
		}
	}
	if reader == nil {
		before.unknown.records = before.records
		return before.unknown
	}
	reader.close()
	return nil
}

func (in *input) give(to reader, r record) {
	// Stray text goes with the conversation before it.
	if len(in.ready) > 0 && r.raw != nil {
		in.flush()
	}
	if _, isExport := to.(exportReader); in.err != nil || (isExport && in.passesOver(r)) {
		return
	}
	in.crosscheck.hold(r)
	if !r.greeting {
		to.read(r)
	}
}

// A preamble is the records that come before any shows the format.
type preamble struct {
	records []record
	unknown *unknownFormat
}

// add keeps a record, and reports whether to go on looking.
func (p *preamble) add(r record) bool {
	isBroken := len(r.prefix) == 0 && !isJSON(r.raw)
	if isBroken && p.unknown.cause == "" {
		p.unknown.cause = "the JSON that starts on " + r.position() + " is cut or damaged"
		p.unknown.isDamaged = r.raw != nil
	}
	p.unknown.next = cmp.Or(p.unknown.next, manifestAdvice(r.raw))
	r.greeting = r.raw == nil && !bytes.ContainsAny(r.prefix, `"}`) &&
		(len(p.records) == 0 || p.records[len(p.records)-1].greeting)
	r.raw, r.prefix = bytes.Clone(r.raw), bytes.Clone(r.prefix)
	p.records = append(p.records, r)
	return len(p.records) <= maxPreamble
}

// holdsCalls reports whether a file of no known format seems to hold calls all the same.
func (e *unknownFormat) holdsCalls() bool {
	var g crosscheck
	defer g.release()
	for _, r := range e.records {
		g.hold(r)
	}
	g.compare()
	return len(g.suspects) > 0
}

func notText(head []byte) *unknownFormat {
	start := string(head[:min(len(head), 8)])
	switch {
	case len(head) < headSize && len(bytes.TrimSpace(head)) == 0:
		return &unknownFormat{cause: "it is empty"}
	case hasAnyPrefix(start, "\x1f\x8b", "\x28\xb5\x2f\xfd", "PK\x03\x04"):
		return &unknownFormat{next: compressed, sealed: true}
	case strings.HasPrefix(start, "SQLite f"):
		return &unknownFormat{next: "it is a database; for opencode, save the output of `opencode export SESSION`"}
	case alternatesWithZero(start):
		return &unknownFormat{next: "it looks like UTF-16 without a byte-order mark; save it as UTF-8", sealed: true}
	}
	return nil
}

func alternatesWithZero(start string) bool {
	if len(start) < 4 {
		return false
	}
	even, odd := start[0] == 0 && start[2] == 0, start[1] == 0 && start[3] == 0
	return even != odd
}

// unknownFormat says what to do next where that is known, and otherwise lists the formats.
type unknownFormat struct {
	name, cause, next string
	// sealed is true if it could not be looked into, and may hold anything.
	sealed bool
	// isWanted is true if it has calls or damaged JSON, and is of interest to the caller.
	isDamaged, hasCalls, isWanted bool
	// records are the first of the file.
	records []record
}

func (e *unknownFormat) Unwrap() error { return ErrUnknownFormat }

func (e *unknownFormat) Error() string {
	message := e.name + " is " + ErrUnknownFormat.Error()
	if e.next != "" {
		return message + ": " + e.next
	}
	if e.cause != "" {
		message += ": " + e.cause
	}
	return message + "\n" + supported
}
