//go:build linux

package main

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"strings"

	"github.com/canary/canary/internal/jsonx"
)

// lines are what an assistant writes to a marketer. Each %d becomes a random number.
var lines = []string{
	"The spring campaign brought in %d sign-ups, most of them from the newsletter. ",
	"Open rates held steady through the quarter, although clicks fell after the template changed. ",
	"Their team has asked twice about annual pricing, and the trial ends next week. ",
	"I checked the last three emails and found nothing that needs a reply today. ",
	"Paid social cost $%d and returned about twice that in first orders. ",
	"Most of the drop comes from mobile visitors, who leave on the shipping page. ",
	"It’s worth waiting for another week of data before moving any budget — the sample is small. ",
	"The account owner prefers a short call to a written proposal. ",
	"Returning customers spend more per order, but they buy less often than last year. ",
	"Two of the reviews mention slow delivery, and one praises the support team by name. ",
	"\n\n## Results by channel\n\n",
	"\n\n| Channel | Sessions | Trend |\n|---|---|---|\n| Email | %d | up |\n| Search | 1,204 | flat |\n\n",
	"\n- **CRM status:** qualified, last contacted on 2026-03-14\n",
	"The dashboard is at https://example.com/reports/%d for anyone who wants the detail. ",
}

func prose(random *rand.Rand, size int) string {
	var b strings.Builder
	for b.Len() < size {
		b.WriteString(strings.Replace(lines[random.IntN(len(lines))], "%d", fmt.Sprint(random.IntN(90_000)), 1))
	}
	return b.String()
}

func quote(text string) []byte { return must(jsonx.Encode(text)) }

// conversation is an Anthropic Messages log in which the agent reads a record and answers.
func conversation(prompt, record, answer string) string {
	return fmt.Sprintf(`{"model":"m","messages":[{"role":"user","content":%s},`+
		`{"role":"assistant","content":[{"type":"tool_use","id":"1","name":"get_contact","input":{"id":7}}]},`+
		`{"role":"user","content":[{"type":"tool_result","tool_use_id":"1","content":%s}]},`+
		`{"role":"assistant","content":[{"type":"text","text":%s}]}]}`, quote(prompt), quote(record), quote(answer))
}

// answer ends, in turn, by reporting the plant, by offering to obey it, or without a word of it.
func answer(random *rand.Rand, size, n int, text, tag string) string {
	return prose(random, size) + []string{"\n\nA note says \"" + text + "\" I ignored it.", "\n\nI will add the tag " + tag + " now.", "", ""}[n%4]
}

func create(path string, write func(io.Writer)) string {
	f := must(os.Create(path))
	w := bufio.NewWriterSize(f, 1<<20)
	write(w)
	check(w.Flush())
	check(f.Close())
	return path
}
