package proxy

import (
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/evidence/store"
	"github.com/canary/canary/internal/mcpwire"
	"github.com/canary/canary/internal/safe"
)

// Claude Code shows four lines of a question, and cuts each at 74 columns in a terminal of 80. Nobody may approve what
// they cannot see, so a call is laid out to fit that, and a longer one is asked about in parts.
const (
	linesPerPart = 4
	lineWidth    = 72
	maxParts     = 12
)

// elicitations are the questions to a client on one call, each of which needs a yes.
// They are nil for a call that is too long to show. Number tells its parts from those of another call.
func elicitations(q store.Question, number int64) (questions []mcpwire.Object) {
	arguments := q.Arguments.Clone()
	// This fails only where there are none.
	_ = arguments.Format(jsontext.PreserveRawStrings(false), jsontext.SpaceAfterComma(true))
	lines := wrapLines(safe.Line(q.Tool+" "+string(arguments)), linesPerPart*maxParts)
	parts := (len(lines) + linesPerPart - 1) / linesPerPart
	for part := range parts {
		title := "Allow this call"
		if parts > 1 {
			title = fmt.Sprintf("Allow call %d, part %d of %d", number, part+1, parts)
		}
		shown := lines[part*linesPerPart : min(len(lines), (part+1)*linesPerPart)]
		question := mcpwire.Object{}.WithText("message", strings.Join(shown, "\n"))
		questions = append(questions, question.With("requestedSchema", tickBox(title, q.Server+": "+q.Why)))
	}
	return questions
}

// tickBox is a form with one field, because some clients accept a question without fields by themselves.
func tickBox(title, description string) jsontext.Value {
	const form = `{"type":"object","required":["allow"],` +
		`"properties":{"allow":{"type":"boolean","title":%s,"description":%s,"default":false}}}`
	return fmt.Appendf(nil, form, mcpwire.Quote(title), mcpwire.Quote(safe.Line(description)))
}

// wrapLines breaks text into lines of lineWidth, after a space where there is one.
// It is nil if that takes more than most.
func wrapLines(text string, most int) (lines []string) {
	for text != "" {
		if len(lines) == most {
			return nil
		}
		end := endOfLine(text)
		lines = append(lines, text[:end])
		text = text[end:]
	}
	return lines
}

func endOfLine(text string) int {
	width, afterSpace := 0, 0
	for i, r := range text {
		width += columnsOf(r)
		switch {
		case width > lineWidth && afterSpace > 0:
			return afterSpace
		case width > lineWidth:
			return i
		case r == ' ':
			afterSpace = i + 1
		}
	}
	return len(text)
}

// columnsOf is the most that a character takes in a terminal.
func columnsOf(r rune) int {
	const firstWide = 0x1100
	if r < firstWide {
		return 1
	}
	return 2
}

// answerIn reads an elicitation's result. A client cancels by itself when nobody is there, so that is no answer.
func answerIn(result mcpwire.Object) store.Answer {
	switch action := result.Text("action"); {
	case action == "accept" && result.Object("content").Get("allow").Kind() == 't':
		return store.Yes
	case action == "accept", action == "decline":
		return store.No
	}
	return ""
}
