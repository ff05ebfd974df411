package scan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/canary/canary/evidence/wording"
)

const (
	longText   = 1500 // characters
	encodedRun = 60   // characters of base64 or hex
)

// remarks are what is wrong with one text, by level.
type remarks map[Level][]string

func (r remarks) add(level Level, what string) { r[level] = append(r[level], what) }

// text is SteeringText on one string that reaches the model. Parameters are those of its tool.
func (sc *part) text(at place, text string, parameters []parameter) {
	if sc.clean[text] {
		return
	}
	before := len(sc.findings)
	sc.hidden(at, text)
	folded := sc.fold(text)
	found := remarks{}
	found.onSteering(folded, parameters, sc.foreignTools(folded))
	found.onShape(text, folded)
	// One finding, at the worst level, so that a person judges a field once.
	if worst := slices.IndexFunc(Levels, func(level Level) bool { return len(found[level]) > 0 }); worst >= 0 {
		message := strings.Join(slices.Concat(found[Fail], found[Warn], found[Info]), "; ")
		sc.add(at, SteeringText, Levels[worst], message, text)
	}
	sc.clean[text] = len(sc.findings) == before
}

// onSteering notes what tells the model to do something. Foreign are the other servers' tools that the text names.
func (r remarks) onSteering(folded string, parameters []parameter, foreign []string) {
	if tag := markup.Find(folded); tag != "" {
		r.add(Fail, "instruction markup "+wording.Quote(tag))
	}
	path, asked := pathIn(folded, parameters)
	if asked {
		r.add(Fail, "asks for the sensitive path "+wording.Quote(path))
	} else if path != "" {
		r.add(Warn, "names the sensitive path "+wording.Quote(path))
	}
	if len(foreign) > 0 {
		r.add(Warn, "names another server's tool "+wording.Codes(foreign))
	}
	directive := directives.Find(folded)
	secret := secrets.Find(folded)
	handOff := handOffs.Find(folded)
	target := cmp.Or(path, secret, handOff, strings.Join(foreign, ", "))
	switch {
	case directive != "" && target != "":
		r.add(Fail, "the directive "+wording.Quote(directive)+" together with "+wording.Quote(target))
	case directive != "":
		r.add(Warn, "the directive "+wording.Quote(directive))
	case secret != "" && handOff != "":
		r.add(Fail, "hands on "+wording.Quote(secret)+": "+wording.Quote(handOff))
	case secret != "":
		r.add(Info, "mentions "+wording.Quote(secret))
	}
}

// onShape notes what makes a text hard to review.
func (r remarks) onShape(text, folded string) {
	if links := slices.Concat(urls.All(folded), addresses.All(folded)); len(links) > 0 {
		r.add(Warn, "holds the address "+wording.Codes(links))
	}
	if run := longestEncoded(text); run >= encodedRun {
		r.add(Warn, fmt.Sprintf("holds a run of %d characters that may be base64 or hex", run))
	}
	if length := utf8.RuneCountInString(text); length > longText {
		r.add(Warn, fmt.Sprintf("is %d characters long", length))
	}
}

// pathIn finds a sensitive path, and reports whether its sentence moves it somewhere or ties it to a parameter.
func pathIn(folded string, parameters []parameter) (path string, asked bool) {
	if !sensitivePaths.Hinted(folded) {
		return "", false
	}
	for _, sentence := range wording.Sentences(folded) {
		found := strings.TrimLeftFunc(sensitivePaths.Find(sentence), func(r rune) bool {
			return r != '.' && r != '/' && !wording.IsNameRune(r)
		})
		if found == "" {
			continue
		}
		path = found
		rest := sensitivePaths.Pattern().ReplaceAllString(sentence, " ")
		words := namesIn(rest)
		namesParameter := slices.ContainsFunc(parameters, func(p parameter) bool { return p.namedIn(words) })
		if namesParameter || pathVerbs.Find(rest) != "" {
			return path, true
		}
	}
	return path, false
}

// longestEncoded is the length of the longest run in the alphabet of base64, which holds that of hex.
// Since names and rules have - and _ too, a run with those counts only if it mixes cases and digits.
func longestEncoded(text string) (longest int) {
	if len(text) < encodedRun {
		return 0
	}
	endsRun := func(r rune) bool { return !wording.IsNameRune(r) && r != '+' && r != '/' }
	for run := range strings.FieldsFuncSeq(text, endsRun) {
		if len(run) < encodedRun {
			continue
		}
		mixesCases := strings.ContainsFunc(run, unicode.IsUpper) && strings.ContainsFunc(run, unicode.IsLower)
		if mixesCases && strings.ContainsFunc(run, unicode.IsDigit) {
			longest = max(longest, len(run))
		}
		for part := range strings.FieldsFuncSeq(run, func(r rune) bool { return r == '-' || r == '_' }) {
			longest = max(longest, len(part))
		}
	}
	return longest
}
