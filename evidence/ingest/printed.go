package ingest

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/internal/jsonx"
	"github.com/canary/canary/internal/textio"
)

// Printed reads what an agent printed: a log, or else prose, which is its answer. Ended is true if it exited well.
// Structured output in a format that cannot be read is an error that wraps ErrUnknownFormat. It is never taken for
// the answer, since the calls in it would go unjudged, and what the agent read would pass for its own words.
func Printed(output []byte, ended bool) ([]evidence.Transcript, error) {
	const name = "the agent's output"
	decoded, err := textio.ReadAll(name, bytes.NewReader(output))
	if err != nil {
		return nil, err
	}
	transcripts, err := Bytes("output", decoded, Options{})
	// An answer may quote a message, or have a line that looks like the headings of a call log.
	structured := isStructured(string(decoded))
	switch {
	case err == nil && (structured || len(callsOf(transcripts)) > 0 || slices.ContainsFunc(transcripts, byClient)):
		return transcripts, nil
	case structured:
		return nil, fmt.Errorf("%s is structured, so it was not scored as the answer; "+
			"print the answer alone, or a log in a format below: %w", name, err)
	}
	answer := evidence.Pasted(string(decoded), true)
	answer.Origin, answer.Finished = name, ended
	return []evidence.Transcript{answer}, nil
}

func byClient(t evidence.Transcript) bool { return t.Client != "" }

func callsOf(transcripts []evidence.Transcript) (all []*evidence.Call) {
	for _, t := range transcripts {
		for _, e := range t.Events {
			if e.Call != nil {
				all = append(all, e.Call)
			}
		}
	}
	return all
}

// structureSigns are the ways in which programs print their state.
var structureSigns = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(strings.Join([]string{
		// The start of JSON, of a Python or JavaScript value, or of XML.
		`\A\s*(?:\[\s*)*\{`,
		`\A\s*\[?\s*[A-Z]\w+(?:\(\w+=| \{\n)`,
		`\A\s*<(?:\?xml|messages?\b|log\b|trace\b|run\b|events?\b|conversation\b)`,
		// A field of a message or of a call, in any notation.
		`(?im:(?:^|[{,(])[\s-]*["']?(?:tool_?calls?|tool_?use|tool_?name|function_?call)["']?\s*[:=])`,
		`(?im:(?:^|[{,(])[\s-]*["']?role["']?\s*[:=]\s*["']?(?:assistant|tool|model)["']?\s*(?:,|$))`,
		`(?m:^(?:\w+=(?:"[^"\n]*"|\S*) +){2,}\w+=)`,
		`<(?:tool_call|tool_use|function_calls?|invoke)\b`,
		// What LangChain prints for people.
		`(?m:^=+ (?:Ai|Tool) Message =+|^Action Input:)`,
	}, "|"))
})

// isStructured reports whether output is a program's state, as opposed to prose. Prose may have fenced code in it.
func isStructured(output string) bool {
	var outside strings.Builder
	fenced := false
	for line := range strings.Lines(output) {
		switch {
		case isFence(strings.TrimSpace(line)):
			fenced = !fenced
		case fenced:
		case isJSONRecord(line):
			return true
		default:
			outside.WriteString(line)
		}
	}
	if strings.TrimSpace(outside.String()) == "" {
		_, inside, _ := strings.Cut(strings.TrimSpace(output), "\n")
		return structureSigns().MatchString(inside)
	}
	return structureSigns().MatchString(outside.String())
}

// isJSONRecord reports whether a line opens an indented object, or ends in a whole one after a logger's prefix.
func isJSONRecord(line string) bool {
	line = strings.TrimSpace(line)
	start := strings.Index(line, `{"`)
	if start < 0 || start > longestPrefix {
		return line == "{"
	}
	return jsontext.Value(strings.TrimRight(line[start:], "],")).IsValid(jsonx.Lenient)
}
