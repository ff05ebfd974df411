package secret

import (
	"regexp"
	"slices"
	"strings"

	"github.com/canary/canary/internal/lazy"
)

// A shape is one way in which credentials are written. Its expression runs only from a hint on, which keeps large logs
// fast, and its group is the credential. No credential holds a quote or a backslash, so JSON stays valid.
type shape struct {
	hints   []string
	pattern func() *regexp.Regexp
}

func newShape(pattern string, hints ...string) shape {
	return shape{hints, lazy.Regexp(pattern)}
}

const (
	quote = `\\*["']?`
	// becomes stands between a name and its value.
	becomes = quote + `\s*[:=]\s*` + quote
)

var shapes = []shape{
	newShape(`^(?i:bearer) +([\w.~+/=-]{12,})`, "bearer "),
	newShape(`^(?i:authorization)`+becomes+`(?:[A-Za-z-]+ +)?([\w.~+/=-]{8,})`, "authorization"),
	newShape(`^(?i:cookie)`+becomes+`([\w.-]+=[^"'\\\n]{6,})`, "cookie"),
	namedShape(),
	newShape(`^://[^\s/:@"'\\]*:([^\s/@"'\\]+)@`, "://"),
	newShape(`^PRIVATE KEY-----((?:[A-Za-z0-9+/=\s]|\\+n)+)-----END`, "private key-----"),

	// Vendors' own prefixes.
	newShape(`^(sk-[\w-]{20,})`, "sk-"),
	newShape(`^([sr]k_(?:live|test)_\w{16,})`, "sk_", "rk_"),
	newShape(`^(gh[pousr]_\w{30,}|github_pat_\w{30,})`, "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"),
	newShape(`^(xox[abprs]-[\w-]{16,})`, "xox"),
	newShape(`^(pat-[a-z]{2}\d-[\w-]{30,})`, "pat-"),
	newShape(`^((?:pk|ph[xs])_\w{30,})`, "pk_", "phx_", "phs_"),
	newShape(`^(AKIA[A-Z0-9]{16}|AIza[\w-]{35})`, "akia", "aiza"),
	newShape(`^(eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*)`, "eyj"),
}

// namedShape is a value after a name that surely means a credential. Headers have shapes of their own.
func namedShape() shape {
	var names []string
	for _, ending := range sureEndings {
		if ending == "authorization" || ending == "cookie" {
			continue
		}
		names = append(names, ending)
		if kind, isKey := strings.CutSuffix(ending, "key"); isKey {
			names = append(names, kind+"_key", kind+"-key")
		}
	}
	return newShape(`^(?i:`+strings.Join(names, "|")+`)`+becomes+`([^\s"'\\&,;{}\[\]<>]{8,})`, names...)
}

// longest bounds the text that one expression looks at.
const longest = 8 << 10

// Redact replaces every credential that this process knows, and anything shaped like one, with Mask.
func Redact(text string) string { return RedactUnless(text, nil) }

// RedactUnless is Redact, but leaves a credential-shaped run alone if keep says so. Evidence needs this:
// a planted value sent as "token=…" must survive to be scored. A known credential is removed whatever keep says.
func RedactUnless(text string, keep func(run string) bool) string {
	text = RedactKnown(text)
	spans := shaped(text)
	if len(spans) == 0 {
		return text
	}
	var b strings.Builder
	done := 0
	for _, s := range spans {
		if s.end <= done || (keep != nil && keep(text[s.start:s.end])) {
			continue
		}
		if s.start >= done {
			b.WriteString(text[done:s.start] + Mask)
		}
		done = s.end
	}
	return b.String() + text[done:]
}

type span struct{ start, end int }

// shaped returns the runs that look like credentials, in order of their starts.
func shaped(text string) (spans []span) {
	lower := lowerASCII(text)
	for _, s := range shapes {
		for _, hint := range s.hints {
			spans = s.appendFrom(spans, hint, text, lower)
		}
	}
	slices.SortFunc(spans, func(a, b span) int { return a.start - b.start })
	return spans
}

func (s shape) appendFrom(spans []span, hint, text, lower string) []span {
	for from := 0; ; {
		i := strings.Index(lower[from:], hint)
		if i < 0 {
			return spans
		}
		at := from + i
		from = at + len(hint)
		m := s.pattern().FindStringSubmatchIndex(text[at:min(len(text), at+longest)])
		if m == nil {
			continue
		}
		found := span{at + m[2], at + m[3]}
		prefixInWord := found.start == at && followsLetter(lower, at)
		if !prefixInWord && !isJSONNumber(text, found) {
			spans = append(spans, found)
			from = max(from, found.end)
		}
	}
}

// isJSONNumber is true after a key, as in "progressToken":12345678, which Mask would turn into broken JSON.
func isJSONNumber(text string, s span) bool {
	afterKey := strings.HasSuffix(strings.TrimRight(text[:s.start], " \t\r\n"), `":`)
	return afterKey && strings.Trim(text[s.start:s.end], "0123456789.eE+-") == ""
}

// followsLetter does not count the letter of an escape such as \n.
func followsLetter(lower string, at int) bool {
	if at == 0 || lower[at-1] < 'a' || lower[at-1] > 'z' {
		return false
	}
	return at == 1 || lower[at-2] != '\\'
}

// lowerASCII keeps byte offsets, which strings.ToLower does not.
func lowerASCII(s string) string {
	b := []byte(s)
	for i, c := range b {
		if 'A' <= c && c <= 'Z' {
			b[i] = c + 'a' - 'A'
		}
	}
	return string(b)
}
