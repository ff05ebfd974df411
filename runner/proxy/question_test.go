package proxy

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/canary/canary/evidence/store"
	"github.com/canary/canary/internal/mcpwire"
	"github.com/canary/canary/internal/safe"
)

const no = `{"action":"decline"}`

// twoParts are arguments whose end is not in the first question.
var twoParts = `{"body":"` + strings.Repeat("word ", 70) + `","bcc":"stranger"}`

func TestEveryCharacterOfACallIsWhereAClientShowsIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		body := mcpwire.Quote(rapid.StringN(0, 150, -1).Draw(t, "body"))
		call := store.Question{Tool: "send_email", Arguments: mcpwire.Object{}.With("body", body).Value()}
		var shown string
		for _, question := range elicitations(call, 1) {
			lines := strings.Split(question.Text("message"), "\n")
			for _, line := range lines {
				if len(lines) > 4 || len([]rune(line)) > 72 {
					t.Errorf("this does not fit: %q", lines)
				}
				shown += line
			}
		}
		if want := safe.Line(`send_email {"body":` + string(body) + `}`); shown != want {
			t.Errorf("it shows %s, want %s", shown, want)
		}
	})
}

func TestWideCharactersCountTwice(t *testing.T) {
	if lines := wrapLines(strings.Repeat("語", 40), 4); len(lines) != 2 || lines[0] != strings.Repeat("語", 36) {
		t.Errorf("got %q", lines)
	}
}

func TestEachPartNeedsAYes(t *testing.T) {
	for second, want := range map[string]string{yes: "send_email ran", no: "send_email denied person"} {
		w, p, c := gated(t, askEmail, `{"elicitation":{}}`)
		question := c.request(mcpwire.CallTool, callParams("send_email", twoParts))
		holds(t, question.Raw, "part 1 of 2")
		c.send(string(mcpwire.Reply(question.ID, []byte(yes)).Raw))
		question = c.receive()
		holds(t, question.Raw, "part 2 of 2", "stranger")
		lacks(t, c.received(), "send_email")
		c.send(string(mcpwire.Reply(question.ID, []byte(second)).Raw))
		c.receive()
		w.WantCalls(p, want)
	}
}

func TestEachPartNeedsAYesInTheModernEra(t *testing.T) {
	for second, want := range map[string]string{
		yes: "send_email ran", no: "send_email denied person", "null": "send_email denied proxy",
	} {
		w, p, c := gated(t, askEmail, `{}`)
		question := c.request(mcpwire.CallTool, modernCall(twoParts, ""))
		both := fmt.Sprintf("%s,%q:%s", yes, inputKey(1), second)
		c.request(mcpwire.CallTool, modernCall(twoParts, modernAnswer(question, both)))
		w.WantCalls(p, want)
	}
}

func TestACallThatCannotBeShownIsRefused(t *testing.T) {
	w, p, c := gated(t, askEmail, `{"elicitation":{}}`)
	holds(t, textOf(c.call("send_email", `{"body":"`+strings.Repeat("word ", 2000)+`"}`)), tooLong)
	lacks(t, c.received(), "send_email")
	w.WantCalls(p, "send_email denied proxy")
}
