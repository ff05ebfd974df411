package mcp

import "testing"

func TestAnIDIsTakenOnlyWhenItIsPlainWhoseItIs(t *testing.T) {
	for result, want := range map[string]string{
		`{"owner": {"id": 3}, "id": 12345678901234567890}`:   "12345678901234567890",
		`{"results": [{"id": "a", "notes": [{"id": "b"}]}]}`: "a",
		`{"results": [{"id": "a"}, {"id": "b"}]}`:            "",
		`{"uuid": "a"}`:     "",
		`Created the note.`: "",
	} {
		if got := idOf("id", result); got != want {
			t.Errorf("%s gives %q", result, got)
		}
	}
}
