package jsonx

import (
	"slices"
	"strings"
	"testing"
)

func TestLeavesKeepRepeatedKeysAndCutText(t *testing.T) {
	got := slices.Collect(Leaves([]byte(`{"a":["x",7],"a":"cut he`)))
	want := []Leaf{{"a", "a", true}, {"a.0", "x", false}, {"a.1", "7", false}, {"a", "a", true}, {"", `:"cut he`, false}}
	if !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestWriteEscapesHiddenCharacters(t *testing.T) {
	var out strings.Builder
	if err := Write(&out, "é\u202e\U000E0041", false); err != nil || out.String() != `"é\u202e\udb40\udc41"`+"\n" {
		t.Errorf("got %s, %v", out.String(), err)
	}
}
