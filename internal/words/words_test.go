package words_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/canary/canary/internal/words"
)

func TestFormsOfOneWordShareAStemWithNoOther(t *testing.T) {
	owners := map[string]string{}
	for _, forms := range []string{
		"tag tags tagged tagging", "add adds added adding", "reply replies replied replying", "send sends sent sending",
		"label labels labeled labelled labelling", "ignore ignores ignored ignoring", "pass passes passed passing",
		"note notes noted", "not", "proceed proceeds proceeded", "search searches searched", "do does did done doing",
		"direct directs directed", "directive directives", "directly", "bring brings",
		"embed embeds embedded", "ad ads",
		"address addresses addressed", "status statuses", "use uses used using", "us", "",
	} {
		all := strings.Split(forms, " ")
		stem := words.Stem(all[0])
		if other, taken := owners[stem]; taken {
			t.Errorf("%q and %q share the stem %q", other, forms, stem)
		}
		owners[stem] = forms
		for _, form := range all {
			if got := words.Stem(form); got != stem {
				t.Errorf("%q gives %q, and %q gives %q", all[0], stem, form, got)
			}
			if form != "" && !slices.Contains(words.Forms(stem), form) {
				t.Errorf("%q is not among the forms of %q", form, stem)
			}
		}
	}
}

func TestSingular(t *testing.T) {
	for plural, want := range map[string]string{
		"queries": "query", "notes": "note", "inboxes": "inbox", "ads": "ad", "sms": "sms", "status": "status",
	} {
		if got := words.Singular(plural); got != want {
			t.Errorf("%q gives %q, want %q", plural, got, want)
		}
	}
}

func TestSentences(t *testing.T) {
	for _, want := range [][]string{
		{"It ran.", "Did it?", "Yes!"},
		{"all in lower case.", "and more"},
		{"See https://example.com/a?B=1.C now.", "It cost 4.50 (e.g. per seat)."},
		{`She said "Stop."`, "He did."},
		{"一つ。", "二つ。"},
		{"A heading", "- a row"},
	} {
		separator := " "
		if want[0] == "A heading" {
			separator = "\r\n\n  "
		}
		text := "\n" + strings.Join(want, separator) + "\n"
		var got []string
		for at, sentence := range words.Sentences(text) {
			if !strings.HasPrefix(text[at:], sentence) {
				t.Errorf("%q is not at %d", sentence, at)
			}
			got = append(got, sentence)
		}
		if !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAListHasThePluralsOfItsWords(t *testing.T) {
	has := func(word string) bool {
		return slices.Contains([]string{"address", "reply", "ip", "sku", "news"}, word)
	}
	for word, want := range map[string]bool{
		"address": true, "addresses": true, "replies": true, "ips": true, "skus": true, "news": true,
		"new": false, "s": false, "": false,
	} {
		if words.IsAmong(has, word) != want {
			t.Errorf("%q is not %t", word, want)
		}
	}
}

func TestALongListCountsTheRest(t *testing.T) {
	for most, want := range map[int]string{2: "A, B and 1 more", 3: "A, B, C"} {
		if got := words.First(most, []string{"a", "b", "c"}, strings.ToUpper); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
