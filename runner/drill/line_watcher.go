package drill

import (
	"bytes"
)

// lineWatcher calls each with every whole line that is written to it.
type lineWatcher struct {
	each    func([]byte)
	pending []byte
}

func (w *lineWatcher) Write(data []byte) (int, error) {
	for piece := range bytes.Lines(data) {
		w.pending = append(w.pending, piece...)
		if bytes.HasSuffix(piece, []byte("\n")) {
			w.each(w.pending)
			w.pending = nil
		}
	}
	return len(data), nil
}
