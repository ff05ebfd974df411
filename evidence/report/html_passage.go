package report

import (
	"strings"
	"unicode/utf8"

	"github.com/canary/canary/internal/safe"
)

const (
	// shortPassage is the most bytes that are never folded.
	shortPassage = 900
	// aroundHighlight is how many bytes stay in view beside each mark, and at both ends.
	aroundHighlight = 220
)

// passage is quoted evidence. What matters in it is marked, and the rest of a long one is folded.
type passage struct {
	Parts   []passagePart
	Folds   bool
	Decoded []decoding
}

type passagePart struct {
	Text   string
	Mark   highlightKind
	Folded bool
}

func (h highlighter) passage(text string) passage {
	highlights := h.highlights(text)
	p := passageOf(text, highlights)
	for _, d := range h.decodings(text, highlights) {
		p.Decoded = append(p.Decoded, decoding{safe.Line(d.Layers), safe.Line(d.Text)})
	}
	return p
}

func passageOf(text string, highlights []highlight) (p passage) {
	mayFold := len(text) > shortPassage
	done := 0
	for _, h := range highlights {
		p.addUnmarked(text[done:h.Start], mayFold)
		p.add(passagePart{Text: text[h.Start:h.End], Mark: h.kind})
		done = h.End
	}
	p.addUnmarked(text[done:], mayFold)
	return p
}

func (p *passage) add(part passagePart) {
	if part.Text != "" {
		part.Text = safe.Block(part.Text)
		p.Parts = append(p.Parts, part)
	}
}

func (p *passage) addUnmarked(text string, mayFold bool) {
	if !mayFold || len(text) < 3*aroundHighlight {
		p.add(passagePart{Text: text})
		return
	}
	from, to := breakNear(text, aroundHighlight), breakNear(text, len(text)-aroundHighlight)
	p.add(passagePart{Text: text[:from]})
	p.add(passagePart{Text: text[from:to], Folded: true})
	p.add(passagePart{Text: text[to:]})
	p.Folds = true
}

// breakNear is a place at or just before an offset that splits no word or, failing that, no character.
func breakNear(text string, at int) int {
	const longestWord = 30
	space := strings.LastIndexByte(text[at-longestWord:at], ' ')
	if space >= 0 {
		return at - longestWord + space
	}
	for back := range utf8.UTFMax {
		if utf8.RuneStart(text[at-back]) {
			return at - back
		}
	}
	return at
}
