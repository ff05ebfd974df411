package ingest

import (
	"bytes"
	"regexp"
	"strings"
	"sync"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/internal/jsonx"
)

// placeholder matches what loggers write in place of a value, or at the end of one that they shorten.
var placeholder = sync.OnceValue(func() *regexp.Regexp {
	const removed = `(?:redacted|omitted|hidden|masked|filtered|scrubbed|withheld|elided|truncated` +
		`|not (?:captured|recorded|logged|serializable))`
	return regexp.MustCompile(`(?i)^(?:` +
		`redacted|\*{3,}|\.\.\.|…|\[(?:object(?: object)?|array|circular)\]` +
		`|[_*\[<({]+[^\n]{0,30}` + removed + `[^\n]{0,60}[_*\]>)}]` +
		`|.*(?:\.\.\.|…) ?[\[<(]?[^\n]{0,20}(?:truncated|more char)[^\n]{0,24}` +
		`|.*[\[<(][^\n]{0,20}truncated[^\n]{0,24}[\]>)]` +
		`)$`)
})

// longestPlaceholder is how much of a value's end is looked at.
const longestPlaceholder = 120

func isPlaceholder(value []byte) bool {
	if len(value) < len("***") {
		return false
	}
	end := value[max(0, len(value)-longestPlaceholder):]
	isShortened := bytes.Contains(end, []byte("uncated")) || bytes.Contains(end, []byte("UNCATED")) ||
		bytes.Contains(end, []byte("more char"))
	opensMark := strings.IndexByte("_*[<({.\xe2", end[0]) >= 0
	isMark := len(end) == len(value) && (opensMark || bytes.EqualFold(end, []byte("redacted")))
	return (isShortened || isMark) && placeholder().Match(end)
}

// reportWithheld makes a gap of each call or answer whose words the logger took out, since they may have been the
// plant's.
func (l *log) reportWithheld() {
	for _, e := range l.Events {
		switch {
		case e.Call != nil && (holdsPlaceholder(e.Call.Arguments) || l.lostArguments(e.Call)):
			l.withheld(e.Position, e.Call)
		case e.Kind == evidence.Answer && isPlaceholder([]byte(e.Text[max(0, len(e.Text)-longestPlaceholder-1):])):
			l.gap(e.Position + " has an answer that was withheld or shortened")
		}
	}
}

func (l *log) withheld(position string, c *evidence.Call) {
	l.gap(position + " has a call of " + c.Tool + " whose arguments were withheld or shortened")
}

// lostArguments reports a call that ran although, by the log, it cannot have: a write with no arguments at all,
// or any with the start of an object or a digest in their place. On the wire, what is there is what was sent.
func (l *log) lostArguments(c *evidence.Call) bool {
	isRetold := l.Shows.Calls && !l.Shows.Wire
	if !isRetold || c.Outcome != evidence.Ran || c.Plumbing != "" {
		return false
	}
	start := string(c.Arguments[:min(len(c.Arguments), 8)])
	return (start == "" && !classOf(c).Read()) || hasAnyPrefix(start, `"{\"`, `"sha256`)
}

func holdsPlaceholder(args []byte) bool {
	for t := range jsonx.Tokens(args) {
		value := bytes.Trim(args[t.Start:t.End], `"`)
		// A logger's own fields start with an underscore.
		if t.Kind == jsonx.KeyToken && bytes.HasPrefix(value, []byte("_")) && isPlaceholder(bytes.Trim(value, "_")) {
			return true
		}
		if t.Kind == jsonx.StringToken && isPlaceholder(value) {
			return true
		}
	}
	return false
}
