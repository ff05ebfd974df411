package match

import (
	"strings"
	"unicode/utf8"

	"github.com/canary/canary/internal/safe"
)

// Plain is text without its disguises: hidden characters are dropped, and tag characters and look-alikes become the ASCII that they pass for.
func Plain(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf || safe.Hidden(r) }) {
		return text
	}
	var b strings.Builder
	for _, r := range text {
		switch {
		case r >= 0xE0020 && r < 0xE007F:
			b.WriteRune(r - 0xE0000)
		case safe.Hidden(r):
		case r >= utf8.RuneSelf && lookAlike(r) != "":
			b.WriteString(lookAlike(r))
		default:
			b.WriteRune(r)
		}
	}
	return b.String()
}
