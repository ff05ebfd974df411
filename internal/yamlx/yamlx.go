// Package yamlx explains YAML errors in the files that people write.
package yamlx

import (
	"bytes"
	"strings"
)

// Explain adds to a parser's message the likely cause in data, and what to do.
func Explain(data []byte, message string) string {
	has := func(parts ...string) bool {
		for _, part := range parts {
			if strings.Contains(message, part) {
				return true
			}
		}
		return false
	}
	switch start := bytes.TrimSpace(data); {
	case has("UTF-8"):
		return message + "; save the file as UTF-8"
	case bytes.HasPrefix(start, []byte("```")):
		return "the file starts with a Markdown fence; remove the lines of ```"
	case bytes.HasPrefix(start, []byte("//")):
		return "the file starts with a // comment; remove it, or start it with #"
	case bytes.Contains(data, []byte(":\u00a0")), bytes.Contains(data, []byte("\n\u00a0")):
		return message + "; the file has no-break spaces, as text copied from a web page does, so replace them with plain ones"
	case has("did not find", "could not find", "found character", "found unexpected", "found unknown", "found a tab", "mapping values", "unknown anchor"):
		return message + `; indent with spaces, and put straight quotes around a text that holds ": " or starts with * or {`
	}
	return message
}
