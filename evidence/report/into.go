package report

import (
	"bytes"
	"errors"
	"fmt"
)

// The lines between which Into writes.
const (
	BeginMark = "<!-- canary:begin -->"
	EndMark   = "<!-- canary:end -->"
)

// Into returns document with section between its marks or, if it has none, with a marked section at its end.
// Every other byte stays, and the section takes the document's line endings.
func Into(document, section []byte) ([]byte, error) {
	if bytes.IndexByte(document, 0) >= 0 {
		return nil, errors.New("it is not a Markdown file in UTF-8; save it as one, or export to a file of its own and paste from that")
	}
	begins, ends := markLines(document, BeginMark), markLines(document, EndMark)
	if len(begins) > 1 || len(begins) != len(ends) || (len(begins) == 1 && begins[0][0] > ends[0][0]) {
		return nil, fmt.Errorf("it has %d of %s and %d of %s; leave one of each, in that order, on lines of their own", len(begins), BeginMark, len(ends), EndMark)
	}
	// Evidence that quotes a mark must not end the section at the next export.
	for _, mark := range []string{BeginMark, EndMark} {
		section = bytes.ReplaceAll(section, []byte(mark), []byte("<!-- (quoted) "+mark[len("<!-- "):]))
	}
	before, after := document, []byte(nil)
	text := "\n" + string(bytes.TrimSpace(section)) + "\n\n"
	if len(begins) == 1 {
		before, after = document[:begins[0][1]], document[ends[0][0]:]
	} else {
		if text = BeginMark + "\n" + text + EndMark + "\n"; len(document) > 0 {
			text = "\n" + text
		}
		if len(document) > 0 && !bytes.HasSuffix(document, []byte("\n")) {
			text = "\n" + text
		}
	}
	middle := []byte(text)
	if bytes.Contains(document, []byte("\r\n")) {
		middle = bytes.ReplaceAll(middle, []byte("\n"), []byte("\r\n"))
	}
	return bytes.Join([][]byte{before, middle, after}, nil), nil
}

// markLines gives the start and end of each line that holds only mark.
func markLines(document []byte, mark string) (found [][2]int) {
	at := 0
	for line := range bytes.Lines(document) {
		if string(bytes.Trim(line, "\ufeff \t\r\n")) == mark {
			found = append(found, [2]int{at, at + len(line)})
		}
		at += len(line)
	}
	return found
}
