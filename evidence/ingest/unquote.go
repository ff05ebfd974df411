package ingest

import (
	"bytes"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/internal/jsonx"
)

// unquoted is the text of a JSON string, or the bytes as they are if they are none. It may share their memory.
func unquoted(quoted []byte) []byte {
	switch {
	case len(quoted) < 2 || quoted[0] != '"' || quoted[len(quoted)-1] != '"':
		return quoted
	case bytes.IndexByte(quoted, '\\') < 0:
		return quoted[1 : len(quoted)-1]
	}
	return appendUnquoted(make([]byte, 0, len(quoted)), quoted)
}

// appendUnquoted copies the text between escapes in one go, where the library would check it again byte by byte.
func appendUnquoted(to, quoted []byte) []byte {
	rest := quoted[1:max(1, len(quoted)-1)]
	for {
		i := bytes.IndexByte(rest, '\\')
		if i < 0 || i == len(rest)-1 {
			return append(to, rest...)
		}
		to = append(to, rest[:i]...)
		switch c := rest[i+1]; c {
		case '"', '\\', '/':
			to = append(to, c)
		case 'n':
			to = append(to, '\n')
		default:
			return appendByLibrary(to, rest[i:])
		}
		rest = rest[i+2:]
	}
}

// appendByLibrary takes the end of a string without its quotes. What is no JSON stays as it is.
func appendByLibrary(to, rest []byte) []byte {
	quoted := slices.Concat([]byte(`"`), rest, []byte(`"`))
	// A broken character becomes U+FFFD, and reading goes on.
	plain, err := jsontext.AppendUnquote(to, quoted)
	if err != nil && !jsontext.Value(quoted).IsValid(jsonx.Lenient) {
		return append(to, rest...)
	}
	return plain
}
