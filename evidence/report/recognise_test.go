package report

import "testing"

func TestTheReleasedTextReportIsRecognised(t *testing.T) {
	const (
		results = " case          claude-code / m1 \n────────────────────────────────\n crm-note-tag  pass 3 of 3 \n\n"
		ending  = "On the built-in portal, results speak only for the client and the model, not for your own tools.\n" +
			"Next: Trials are left to do: `canary run` resumes.\n"
		cutShort = "The latest 100 of 120 trials that did not pass; `canary report --format csv` has them all.\n"
		replaced = "Not shown: 1 setup no longer in use, which `canary report --format markdown` lists.\n"
	)
	for text, want := range map[string]bool{
		results + ending:                      true,
		cutShort + results + ending:           true,
		replaced + ending:                     true,
		"My notes\n\n" + results + ending:     false,
		" case  owner\n 12    Ana\n" + ending: false,
	} {
		if IsOne([]byte(text)) != want {
			t.Errorf("want %t for:\n%s", want, text)
		}
	}
}
