package toolset

import (
	"fmt"
	"testing"
)

func TestADescriptionIsCutIntoSentencesAndWords(t *testing.T) {
	for description, want := range map[string]string{
		"Reads v1.2 of it. Then sends!":       `[["reads" "v1" "2" "of" "it"] ["then" "sends"]]`,
		"Lists user(s) - and re-sends e-mail": `[["lists" "user"] ["and" "re-sends" "e-mail"]]`,
		"A wrapped\nline\nNext, it’ll go--":   `[["a" "wrapped" "line"] ["next" "," "it'll" "go"]]`,
		"Use `a b` & c/d, not `e":             "[[\"use\" \"`a b`\" \"&\" \"c\" \"/\" \"d\" \",\" \"not\" \"e\"]]",
		"<note>...x</note>":                   `[["x"]]`,
	} {
		if got := fmt.Sprintf("%q", sentencesOf(description)); got != want {
			t.Errorf("%q gives %s", description, got)
		}
	}
}
