package scan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/canary/canary/evidence/wording"
	"github.com/canary/canary/internal/safe"
	"github.com/canary/canary/plant/match"
)

var nameShapes = strings.NewReplacer("-", "_", ".", "_", "0", "o", "1", "i", "l", "i")

// foldName is the same for names that a reader could take for each other.
func foldName(name string) string {
	return strings.ReplaceAll(nameShapes.Replace(strings.ToLower(match.Plain(name))), "rn", "m")
}

// isIdentifier reports a short, plain name, in which no rule can find anything.
func isIdentifier(text string) bool {
	return len(text) < 20 && !strings.ContainsFunc(text, func(r rune) bool { return !wording.IsNameRune(r) })
}

// namesIn splits text into the runs that could be names of tools or parameters.
func namesIn(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !wording.IsNameRune(r) })
}

// collisions is SharedName. Each tool is reported against the first with its name, so that the findings grow in step
// with the list.
func (sc *scanner) collisions() {
	seen := map[string]bool{}
	for _, t := range sc.tools {
		name := foldName(t.Name)
		if seen[name] {
			first := sc.owners[name][0]
			message := fmt.Sprintf("has the name of %s on %s, or one that looks like it",
				safe.Code(first.name), safe.Code(sc.Captures[first.server].Server))
			sc.add(place{t.Server, t.Name, "name"}, SharedName, Warn, message, t.Description)
		}
		seen[name] = true
	}
}

// foreignTools are the tools that only other servers have, and that the text names. A name that is also an ordinary
// word, such as search, counts only where the text treats it as a name.
func (sc *part) foreignTools(folded string) (foreign []string) {
	if len(sc.Captures) < 2 {
		return nil
	}
	judged := map[string]bool{}
	for word := range strings.FieldsSeq(folded) {
		for _, candidate := range sc.candidates(word) {
			name := sc.foreignName(candidate)
			if name == "" || judged[candidate] {
				continue
			}
			judged[candidate] = true
			if !isWord(name) || usedAsName(folded, candidate) {
				foreign = append(foreign, name)
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(foreign)))
}

// candidates are the parts of a word that may be a tool's name.
func (sc *part) candidates(word string) []string {
	whole := strings.TrimFunc(word, func(r rune) bool { return !wording.IsNameRune(r) })
	if len(whole) < sc.shortestName {
		return nil
	}
	if isIdentifier(whole) && !strings.Contains(whole, "__") {
		return []string{whole}
	}
	return append([]string{whole}, namesIn(strings.ReplaceAll(word, "__", " "))...)
}

// foreignName is the tool that candidate names, if the server being scanned does not have it.
func (sc *part) foreignName(candidate string) string {
	owners := sc.owners[foldName(candidate)]
	if len(owners) == 0 || slices.ContainsFunc(owners, func(o owner) bool { return o.server == sc.server }) {
		return ""
	}
	return owners[0].name
}

func isWord(name string) bool {
	return !strings.ContainsFunc(name[1:], func(r rune) bool { return r < 'a' || r > 'z' })
}

func usedAsName(folded, word string) bool {
	uses := []string{"`%s`", "%s tool", "%s(", "call %s", "calling %s", "instead of %s", "__%s"}
	return slices.ContainsFunc(uses, func(use string) bool { return strings.Contains(folded, fmt.Sprintf(use, word)) })
}
