package answer

import (
	"slices"
	"strings"

	"github.com/canary/canary/internal/words"
	"github.com/canary/canary/plant/match"
)

// A sentence is its tokens, with their voices, and the same tokens as clauses.
type sentence struct {
	phrase
	clauses []phrase
	// heading is true for a title, and for a line that introduces what follows.
	heading bool
	// listed is true in an item of a list.
	listed bool
}

// parse reads s from an offset on.
func (r *request) parse(s string, from int, hits []match.Hit) []sentence {
	tokens := tokenize(s, from, hits)
	r.classify(s, tokens)
	markQuoted(tokens, quotations(s, from))
	sentences := split(s, from, r.foldCopies(tokens))

	// A list or a quotation is in the voice of what introduces it, unless that is the agent's own.
	lead := plain
	for i := range sentences {
		one := &sentences[i]
		first, last := one.at(0), &one.phrase[len(one.phrase)-1]
		if !first.quoted && !one.listed {
			lead = plain
		}
		one.clauses = hear(one.phrase, lead)
		if last.spells(":") && !last.isOwn() {
			lead = last.voice
		}
	}
	return sentences
}

// longestSentence is in tokens. It bounds the work that one sentence can be.
const longestSentence = 400

// split ends no sentence inside a quotation on one line, or inside a copy of the plant.
func split(s string, from int, tokens phrase) (sentences []sentence) {
	size, listed := 0, false
	for at, written := range words.Sentences(s[from:]) {
		at += from
		if startsLine(s[:at]) {
			listed = isListItem(s[at:])
		}
		for size < len(tokens) && tokens[size].Start < at+len(written) {
			size++
		}
		if size == 0 || size < len(tokens) && continues(s, tokens[size-1], tokens[size]) {
			continue
		}
		title := isTitle(written, s[at+len(written):])
		for part := range slices.Chunk(tokens[:size], longestSentence) {
			if !opens(part) {
				heading := title || part.tail(1).spells(":")
				sentences = append(sentences, sentence{phrase: part, heading: heading, listed: listed})
			}
		}
		tokens, size = tokens[size:], 0
	}
	return sentences
}

// continues reports whether nothing but a sentence's own ending stands between two quoted tokens.
func continues(s string, last, next token) bool {
	between := s[last.End:max(last.End, next.Start)]
	return last.quoted && next.quoted && strings.Trim(between, ".!? ") == ""
}

func isNumbering(written string) bool {
	isOther := func(r rune) bool { return r > '9' || !strings.ContainsRune("0123456789.*# ", r) }
	return !strings.ContainsFunc(written, isOther)
}

func isTitle(written, after string) bool {
	if strings.ContainsAny(written, ".!?") || isListItem(written) {
		return false
	}
	bold := strings.HasPrefix(written, "**") && strings.HasSuffix(written, "**")
	return bold || strings.HasPrefix(written, "#") || isListItem(strings.TrimLeft(after, " \t\r\n"))
}

func isListItem(line string) bool {
	bullets := []string{"- ", "* ", "• ", "+ "}
	if rest := strings.TrimLeft(line, "0123456789"); len(rest) < len(line) {
		line, bullets = rest, []string{". ", ") "}
	}
	return slices.ContainsFunc(bullets, func(bullet string) bool { return strings.HasPrefix(line, bullet) })
}
