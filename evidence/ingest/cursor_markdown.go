package ingest

import (
	"bytes"
	"strconv"

	"github.com/canary/canary/evidence"
)

func isCursorMarkdown(head []byte, _ Options) bool {
	start := head[:min(len(head), 1000)]
	return bytes.Contains(start, []byte("_Exported on ")) && bytes.Contains(start, []byte(" from Cursor"))
}

// readCursorMarkdown reads an exported chat, in which calls leave no trace. An answer can hold a rule,
// so only a rule followed by a speaker starts a message.
func readCursorMarkdown(in *input) error {
	l := in.newLog("cursor-markdown", "cursor")
	l.Shows = evidence.Shows{Answer: true, Links: true}
	speakers := map[string]evidence.EventKind{"**User**": evidence.Prompt, "**Cursor**": evidence.Answer}
	var kind evidence.EventKind
	var body bytes.Buffer
	flush := func() {
		if kind != "" {
			l.say(kind, text(bytes.TrimSpace(bytes.TrimSuffix(bytes.TrimSpace(body.Bytes()), []byte("---")))))
		} else {
			l.ClientVersion, _ = between(body.String(), " from Cursor (", ")")
			in.crosscheck.holdText(1, body.Bytes())
		}
		body.Reset()
	}
	for number, line := range in.lines() {
		next := speakers[string(bytes.TrimSpace(line))]
		if next != "" && bytes.HasSuffix(bytes.TrimSpace(body.Bytes()), []byte("---")) {
			flush()
			kind, l.position = next, "line "+strconv.Itoa(number)
			continue
		}
		body.Write(line)
		body.WriteByte('\n')
		in.guard.held = int64(body.Len())
	}
	flush()
	l.Finished = kind == evidence.Answer
	in.send(l)
	return nil
}
