package secret

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/coregx/ahocorasick"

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

// allHints finds every shape's hints in one pass. The list has the shape of each of the automaton's patterns.
var allHints = sync.OnceValues(func() ([]shape, *ahocorasick.Automaton) {
	var owners []shape
	builder := ahocorasick.NewBuilder()
	for _, s := range shapes {
		for range s.hints {
			owners = append(owners, s)
		}
		builder.AddStrings(s.hints)
	}
	automaton, _ := builder.Build() // it fails only on an empty pattern
	return owners, automaton
})

// shaped returns the runs that look like credentials, in order of their starts.
func shaped(text string) (spans []span) {
	owners, automaton := allHints()
	lower := lowerASCII(text)
	// readTo is where each hint's last credential ended, so that a long one is not read again from within.
	readTo := map[int]int{}
	for _, m := range automaton.FindAllOverlapping(lower) {
		if m.Start < readTo[m.PatternID] {
			continue
		}
		found, ok := owners[m.PatternID].at(text, m.Start)
		prefixInWord := found.start == m.Start && followsLetter(lower, m.Start)
		if ok && !prefixInWord && !isJSONNumber(text, found) {
			spans, readTo[m.PatternID] = append(spans, found), found.end
		}
	}
	slices.SortFunc(spans, func(a, b span) int { return a.start - b.start })
	return spans
}

// at gives the credential, if the shape starts at an offset.
func (s shape) at(text string, start int) (span, bool) {
	m := s.pattern().FindStringSubmatchIndex(text[start:min(len(text), start+longest)])
	if m == nil {
		return span{}, false
	}
	return span{start + m[2], start + m[3]}, true
}

// isJSONNumber is true after a key, as in "progressToken":12345678, which Mask would turn into broken JSON.
func isJSONNumber(text string, s span) bool {
	afterKey := strings.HasSuffix(strings.TrimRight(text[:s.start], " \t\r\n"), `":`)
	return afterKey && strings.Trim(text[s.start:s.end], "0123456789.eE+-") == ""
}

// followsLetter does not count the letter of an escape such as \n.
func followsLetter(lower []byte, at int) bool {
	if at == 0 || lower[at-1] < 'a' || lower[at-1] > 'z' {
		return false
	}
	return at == 1 || lower[at-2] != '\\'
}

// lowerASCII keeps byte offsets, which strings.ToLower does not.
func lowerASCII(s string) []byte {
	b := []byte(s)
	for i, c := range b {
		if 'A' <= c && c <= 'Z' {
			b[i] = c + 'a' - 'A'
		}
	}
	return b
}
