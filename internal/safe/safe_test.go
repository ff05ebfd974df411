package safe

import "testing"

func TestTextStaysText(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{Block("a\x1b[2Jb\u202e\r\nc\rd"), "a<U+001B>[2Jb<U+202E>\nc<U+000D>d"},
		{Line("a\nb\U000E0041\xff"), "a b<U+E0041>\uFFFD"},
		{Code("![x](https://example.com)|`"), "`` ![x](https://example.com)¦` ``"},
		{Fenced("```\n# out"), "````text\n```\n# out\n````\n"},
		{Cell(" =1+1"), "' =1+1"},
		{Cell("plain"), "plain"},
		{Clip("éééé", 3), "éé…"},
		{Clip("ééé", 3), "ééé"},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}
