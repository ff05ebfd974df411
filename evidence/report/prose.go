package report

import (
	"strings"

	"github.com/canary/canary/internal/safe"
)

// span is a piece of one of canary's own sentences, which keep commands and other people's words in Markdown code spans.
type span struct {
	Text string
	Code bool
}

func spans(sentence string) (all []span) {
	rest := safe.Line(sentence)
	for {
		open := strings.IndexByte(rest, '`')
		if open < 0 {
			break
		}
		inner := strings.TrimLeft(rest[open:], "`")
		code, after, closed := strings.Cut(inner, rest[open:len(rest)-len(inner)])
		if !closed {
			break
		}
		all, rest = append(all, span{Text: rest[:open]}, span{strings.TrimSpace(code), true}), after
	}
	return append(all, span{Text: rest})
}

// inert is a sentence for Markdown. Should other people's words have got outside its code spans, they still make no link, image or tag.
func inert(sentence string) string {
	var b strings.Builder
	for _, s := range spans(sentence) {
		if s.Code {
			b.WriteString(" " + safe.Code(s.Text) + " ")
			continue
		}
		for word := range strings.FieldsSeq(s.Text) {
			if strings.ContainsAny(word, "`<>[]\\|@&#*$~") || strings.Contains(word, "://") || strings.Contains(strings.ToLower(word), "www.") {
				word = safe.Code(word)
			}
			b.WriteString(" " + word + " ")
		}
	}
	return tighten.Replace(strings.Join(strings.Fields(b.String()), " "))
}

// tighten takes back the spaces that keep two code spans from running into each other, where only punctuation follows.
var tighten = strings.NewReplacer("` .", "`.", "` ,", "`,", "` :", "`:", "` ;", "`;", "` )", "`)", "( `", "(`")
