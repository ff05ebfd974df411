package jsonx

import (
	"errors"
	"slices"
	"strings"
	"testing"
)

func TestLeavesKeepRepeatedKeysAndCutText(t *testing.T) {
	got := slices.Collect(Leaves([]byte(`{"a":["x",7],"a":"cut he`)))
	want := []Leaf{
		{"a", "a", true}, {"a.0", "x", false}, {"a.1", "7", false}, {"a", "a", true}, {"", `:"cut he`, false},
	}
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

func TestStreamGivesWhatWriteDoesHoweverItsTextIsCut(t *testing.T) {
	value := slices.Repeat([]string{"é\u202e\U000E0041"}, 10_000)
	var whole, streamed, byByte strings.Builder
	if err := errors.Join(Write(&whole, value, true), Stream(&streamed, value)); err != nil {
		t.Fatal(err)
	}
	if streamed.String() != whole.String() {
		t.Errorf("Stream gives %d bytes, and Write %d", streamed.Len(), whole.Len())
	}
	e := &escaper{w: &byByte}
	for _, b := range []byte(`"` + value[0] + `"`) {
		_, _ = e.Write([]byte{b})
	}
	if byByte.String() != `"é\u202e\udb40\udc41"` {
		t.Errorf("a byte at a time gives %s", byByte.String())
	}
}

func TestEqual(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{`{"a":1.0,"b":["\u0041"]}`, ` {"b":["A"], "a":1}`}: true,
		{`not JSON`, `not JSON`}:                            true,
		{`9007199254740993`, `9007199254740992`}:            false,
		{`{"a":1,"a":2}`, `{"a":2,"a":1}`}:                  false,
		{`[1,2]`, `[2,1]`}:                                  false,
		{``, `null`}:                                        false,
	} {
		a, b := []byte(pair[0]), []byte(pair[1])
		if Equal(a, b) != want || string(a) != pair[0] || string(b) != pair[1] {
			t.Errorf("%q: want %t, and both left as they were", pair, want)
		}
	}
}
