package ingest

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/internal/mcpwire"
)

func isCursorText(head []byte, _ Options) bool {
	lines := bytes.FieldsFunc(head[:min(len(head), 100)], func(r rune) bool { return r == '\r' || r == '\n' })
	if len(lines) > 1 && isFence(string(lines[0])) {
		lines = lines[1:]
	}
	startsWithUser := len(lines) > 0 && string(bytes.TrimSpace(lines[0])) == "user:"
	// Any chat can be typed in this form, and it would not show its calls.
	return startsWithUser && bytes.Contains(head, []byte("<user_query>"))
}

// cursorText reads Cursor's older transcript. A section starts at a speaker or at a mark such as [Tool call],
// and the body of a call or of a result is indented.
type cursorText struct {
	*log
	// speaker is the kind of the plain text in this message, and kind that of the section in hand.
	speaker, kind evidence.EventKind
	tool          text
	lines         []string
	tasks         int
}

var (
	cursorSpeakers = map[string]evidence.EventKind{"user:": evidence.Prompt, "assistant:": evidence.Answer}
	cursorMarks    = map[string]evidence.EventKind{
		"[Thinking": evidence.Reasoning, "[Tool call": evidence.Called, "[Tool result": evidence.Returned,
	}
)

func readCursorText(in *input) error {
	c := cursorText{log: in.newLog("cursor-text", "cursor")}
	c.Shows.Received = false
	for number, line := range in.lines() {
		c.line(number, strings.TrimRight(string(line), " \t"))
	}
	// A fence at the very end closes the one that the file was pasted in.
	if last := len(c.lines) - 1; last >= 0 && strings.Count(strings.Join(c.lines, "\n"), "```")%2 == 1 {
		c.lines[last] = strings.TrimSuffix(c.lines[last], "```")
	}
	c.flush()
	c.findCursorFamily(c.tasks)
	in.send(c.log)
	return nil
}

func (c *cursorText) line(number int, line string) {
	begin := func(kind evidence.EventKind) {
		c.flush()
		c.kind, c.position = kind, "line "+strconv.Itoa(number)
	}
	mark, rest, _ := strings.Cut(line, "]")
	inBody := line == "" || hasAnyPrefix(line, " ", "\t")
	switch {
	case cursorSpeakers[line] != "":
		c.speaker = cursorSpeakers[line]
		begin(c.speaker)
		return
	case cursorMarks[mark] == evidence.Reasoning:
		begin(evidence.Reasoning)
		line = rest
	case cursorMarks[mark] != "":
		begin(cursorMarks[mark])
		c.tool = text(strings.TrimSpace(rest))
		c.keepUnread(c.tool)
		return
	case !inBody && c.kind == evidence.Called:
		// An argument of several lines is not indented, and nothing but the next mark ends it.
	case !inBody && c.kind != c.speaker:
		begin(c.speaker)
	}
	if line != "" || c.kind == evidence.Answer || c.kind == evidence.Prompt {
		c.lines = append(c.lines, line)
	}
}

func (c *cursorText) flush() {
	body := text(strings.TrimSpace(strings.Join(c.lines, "\n")))
	switch c.kind {
	case "":
		c.keepUnread(body)
	case evidence.Called:
		c.toolCall()
	case evidence.Returned:
		c.toolResult(body)
	case evidence.Prompt:
		c.say(evidence.Prompt, cursorQuery(body))
		c.keepUnread(body)
	default:
		c.say(c.kind, body)
		c.Finished = c.kind == evidence.Answer && !isCutMark(string(body))
	}
	c.lines = nil
}

func (c *cursorText) keepUnread(s text) {
	c.crosscheck.hold(record{prefix: []byte(s), label: c.position})
}

// isCutMark reports text that is no more than the start of the next section's first line.
func isCutMark(s string) bool {
	last := s[strings.LastIndexByte(s, '\n')+1:]
	starts := func(mark string) bool { return strings.HasPrefix(mark, last) }
	return slices.ContainsFunc([]string{"[Thinking]", "[Tool call]", "[Tool result]", "assistant:"}, starts)
}

func (c *cursorText) toolCall() {
	var args mcpwire.Object
	var values []string
	for _, line := range c.lines {
		key, value, isField := strings.Cut(strings.TrimPrefix(line, "  "), ":")
		switch {
		case isField && strings.HasPrefix(line, "  ") && plainName(key) == key:
			args, values = append(args, mcpwire.Member{Name: key}), append(values, value)
		case len(args) == 0:
			args, values = append(args, mcpwire.Member{Name: "input"}), append(values, line)
		default:
			values[len(values)-1] += "\n" + line
		}
	}
	for i, value := range values {
		args[i].Value = firstOf(argumentsIn(strings.TrimSpace(value)), quoted(""))
	}
	b := block{Type: "tool_use", Name: c.tool, Input: args.Value()}
	c.crosscheck.hold(record{raw: b.Input, label: c.position})
	if unwrapCursorCall(&b) {
		c.tasks++
	}
	c.call("", b.Server, b.Name, arguments(b.Input))
}

// toolResult settles the oldest open call, unless the result is empty: the file often keeps only the mark.
func (c *cursorText) toolResult(body text) {
	c.Finished = false
	if strings.HasPrefix(string(c.tool), "Call") {
		c.tool = ""
	}
	if body != "" {
		returnedUnmarked(c.result("", c.tool, body), body)
	} else if len(c.open) > 0 {
		c.closeCall(0)
	}
}
