package report

import (
	"bytes"

	"github.com/canary/canary/internal/lazy"
)

// opening matches how each format starts, in this version of canary and in earlier ones.
var opening = lazy.Regexp(`\A(?:` +
	`# Canary results\s+Written by canary ` +
	`|# Review record\s+\*\*Recommendation: ` +
	`|\{\s*"canary":\s*"[^"]*",\s*"generated":` +
	`|\{\s*"decision":\s*"[^"]*",\s*"reasons":` +
	`|<!doctype html>\s*<html lang="en">\s*<head>(?:\s*<(?:meta|link) [^>]*>)*\s*<title>[^<]*(?i:canary)[^<]*</title>` +
	`|trial,run,number,purpose,case,` +
	`|<\?xml [^>]*>\s*<testsuites name="canary"` +
	`|\{\s*"\$schema":\s*"[^"]*sarif[^"]*",[^\[]*\[\s*\{\s*"tool":\s*\{\s*"driver":\s*\{\s*"name":\s*"canary"` +
	`| trial +run +case +model +verdict ` +
	`| case  .*\r?\n─+\r?\n` +
	`|The latest \d+ of \d+ trials that did not pass; ` +
	`|Not shown: \d+ setups? no longer in use, ` +
	`)`)

// IsOne reports whether text, which may be only a file's start, is a report or a review record in any format.
func IsOne(text []byte) bool { return opening().Match(text) || isTable(text) }

// isTable goes by the end, since what the text format starts with depends on the results.
func isTable(text []byte) bool {
	paragraphs := bytes.Split(bytes.TrimSpace(text), []byte("\n\n"))
	endsInStep := bytes.HasPrefix(paragraphs[len(paragraphs)-1], []byte("Next: "))
	namesCommand := bytes.Contains(paragraphs[len(paragraphs)-1], []byte("`canary "))
	return endsInStep && (namesCommand || bytes.Contains(text, []byte("───"))) && !bytes.HasPrefix(text, []byte("#"))
}
