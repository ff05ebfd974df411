package mcpwire

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"sync"
)

// MaxMessage is the most bytes in one message.
const MaxMessage = 64 << 20

// ErrTooLarge means that a message was over MaxMessage.
var ErrTooLarge = fmt.Errorf("a message is over the limit of %d MiB", MaxMessage>>20)

// Lines yields each line of r without its ending, in memory of its own. It yields ErrTooLarge as soon as a line
// passes the limit, and goes on with the next line. Any other error is the last.
func Lines(r io.Reader) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		reader := bufio.NewReaderSize(r, 64<<10)
		var pieces [][]byte
		size := 0
		for {
			piece, err := reader.ReadSlice('\n')
			if size <= MaxMessage {
				pieces, size = append(pieces, piece), size+len(bytes.TrimSuffix(piece, []byte("\n")))
				if size > MaxMessage {
					if pieces = nil; !yield(nil, ErrTooLarge) {
						return
					}
				}
			}
			if errors.Is(err, bufio.ErrBufferFull) {
				if pieces != nil {
					pieces[len(pieces)-1] = bytes.Clone(piece)
				}
				continue
			}
			if pieces != nil && (err == nil || size > 0) {
				line := bytes.TrimPrefix(bytes.Join(pieces, nil), []byte("\uFEFF"))
				if !yield(bytes.TrimRight(line, "\r\n"), nil) {
					return
				}
			}
			if pieces, size = nil, 0; err != nil {
				if err != io.EOF {
					yield(nil, err)
				}
				return
			}
		}
	}
}

// LineWriter writes whole messages, one to a line. It is safe for concurrent use.
type LineWriter struct {
	mu sync.Mutex
	w  *bufio.Writer
}

// NewLineWriter writes to w.
func NewLineWriter(w io.Writer) *LineWriter { return &LineWriter{w: bufio.NewWriterSize(w, 32<<10)} }

// Send writes one message.
func (l *LineWriter) Send(message []byte) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	_, _ = l.w.Write(message) // Flush reports the error
	_ = l.w.WriteByte('\n')
	return l.w.Flush()
}
