package report

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"github.com/canary/canary/evidence/standing/decision"
	"github.com/canary/canary/internal/safe"
)

// markdown writes the blocks of a document. Its methods take Markdown, but where they say that they quote.
// An error stays in the buffer until Flush.
type markdown struct{ *bufio.Writer }

func newMarkdown(w io.Writer) markdown { return markdown{bufio.NewWriterSize(w, 64<<10)} }

func (m markdown) put(parts ...string) {
	for _, part := range parts {
		_, _ = m.WriteString(part)
	}
}

// block writes a heading or a paragraph.
func (m markdown) block(text string) { m.put("\n", text, "\n") }

func (m markdown) blockf(format string, args ...any) { m.block(fmt.Sprintf(format, args...)) }

// sentences writes each of canary's own as a paragraph.
func (m markdown) sentences(sentences []string) {
	for _, sentence := range sentences {
		m.block(inert(sentence))
	}
}

// quote writes anyone's text, if there is any, as a code block.
func (m markdown) quote(text string) {
	if text != "" {
		m.put("\n", safe.Fenced(text))
	}
}

// facts quotes the values.
func (m markdown) facts(facts []fact) {
	m.put("\n")
	for _, f := range facts {
		m.put("- ", f.Name, ": ", safe.Code(f.Value), "\n")
	}
}

// table writes nothing without rows.
func (m markdown) table(header []string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	m.put("\n| ", strings.Join(header, " | "), " |\n|", strings.Repeat(" --- |", len(header)), "\n")
	for _, row := range rows {
		m.put("| ", strings.Join(row, " | "), " |\n")
	}
}

// section lists reasons, each with what cite gives for its evidence, and explains their codes.
func (m markdown) section(s section, cite func([]decision.Evidence) string) {
	m.block("## " + s.title + "\n")
	for _, r := range s.items {
		m.put("- ", joined(" ", reasonLine(r), cite(r.Evidence)), "\n")
	}
	for _, code := range legendOf(s.items) {
		m.blockf("*%s*: %s", code.Name, code.Value)
	}
}

// mostCited is how many trials stand beside a reason. The worst come first.
const mostCited = 6

// citeTrials names the trials among some evidence.
func citeTrials(all []decision.Evidence) string {
	var ids []string
	for _, e := range all {
		if e.Kind == decision.OfTrial && len(ids) < mostCited {
			ids = append(ids, e.ID)
		}
	}
	if len(ids) == 0 {
		return ""
	}
	return "Trials: " + safe.Code(shortIDs(ids)) + "."
}

// asCode quotes each cell of a row.
func asCode(cells ...string) []string {
	for i, cell := range cells {
		cells[i] = safe.Code(cell)
	}
	return cells
}
