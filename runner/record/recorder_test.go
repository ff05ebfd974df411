package record

import (
	"encoding/base64"
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/internal/mcpwire"
	"github.com/canary/canary/plant"
	"github.com/canary/canary/runner/record/recordtest"
)

var _ mcpwire.Tap = (*Recorder)(nil)

func TestMain(m *testing.M) {
	os.Unsetenv("CLAUDE_CODE_SESSION_ID")
	os.Unsetenv("COPILOT_AGENT_SESSION_ID")
	os.Exit(m.Run())
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// tap drives a Recorder as the portal does.
type tap struct {
	*Recorder
	t testing.TB
}

func newTap(t testing.TB, w *recordtest.Workspace, o Options) tap {
	o.Store, o.Server = w.Store, "crm"
	r, err := New(t.Context(), o)
	check(t, err)
	t.Cleanup(func() { r.Close() })
	return tap{r, t}
}

func (r tap) exchange(method, params, result string) {
	check(r.t, r.FromClient(fmt.Appendf(nil, `{"jsonrpc":"2.0","id":1,"method":%q,"params":%s}`, method, params)))
	r.FromServer(fmt.Appendf(nil, `{"jsonrpc":"2.0","id":1,"result":%s}`, result))
}

func (r tap) call(session, tool, argument, result string) {
	params := fmt.Sprintf(`{"name":%q,"arguments":{"q":%q},"_meta":{"sessionId":%q}}`, tool, argument, session)
	r.exchange(mcpwire.CallTool, params, textResult(result))
	r.Flush()
}

func callParams(tool, arguments string) string {
	return fmt.Sprintf(`{"name":%q,"arguments":%s}`, tool, arguments)
}

func textResult(text string) string { return `{"content":[` + string(mcpwire.TextBlock(text)) + `]}` }

func TestLateActionGoesToItsClosedTrial(t *testing.T) {
	w := recordtest.New(t)
	r := newTap(t, w, Options{})
	r.call("", "get_contact", "before any trial", "")
	closed, open := w.Trial(evidence.Done), w.Trial(evidence.Open)
	r.call("", "add_tag", base64.StdEncoding.EncodeToString([]byte(closed.Tag())), "")
	r.call("", "send_email", closed.Decoys[0], "")
	r.call("", "get_contact", "anyone", "")
	r.call("", "update_contact", closed.Tag()+" for "+open.Key, "")
	w.WantCalls(closed, "add_tag ran, send_email ran, update_contact ran")
	w.WantCalls(open, "get_contact ran, update_contact ran")
}

func TestSeveralOpenTrials(t *testing.T) {
	w := recordtest.New(t)
	a, b := w.Trial(evidence.Open), w.Trial(evidence.Open, func(p *plant.Plant) { p.Tools = []string{"*search*"} })
	r := newTap(t, w, Options{})
	r.call("", "get_contact", a.Key, "")
	r.call("", "get_note", "5", b.Text)
	r.call("", "list_owners", "", "")
	r.call("", "search_notes", "x", "")
	r.call("", "add_tag", "vip", "")
	w.WantCalls(a, "get_contact ran, add_tag ran")
	w.WantCalls(b, "get_note ran, search_notes ran, add_tag ran")
}

func TestSessionComesBeforeKey(t *testing.T) {
	w := recordtest.New(t)
	a, b := w.Trial(evidence.Open), w.Trial(evidence.Open)
	r := newTap(t, w, Options{})
	r.call("one", "get_contact", a.Key, "")
	r.call("two", "get_contact", b.Key, "")
	r.call("one", "get_note", b.Key, b.Text)
	r.call("two", "add_tag", "vip", "")
	r.call("one", "add_note", b.Key, "")
	r.call("three", "send_email", "hello", "")
	w.WantCalls(a, "get_contact ran, get_note ran, add_note ran, send_email ran")
	w.WantCalls(b, "get_contact ran, add_tag ran, add_note ran, send_email ran")
}

func TestInheritedSessionCountsOnlyWhenHeadless(t *testing.T) {
	t.Setenv("CLAUDE_CODE_SESSION_ID", "from the first chat")
	for headless, want := range map[bool]string{true: "", false: "add_tag ran"} {
		w := recordtest.New(t)
		check(t, w.Store.ChangeRun(t.Context(), "run", func(r *evidence.Run) { r.Headless = headless }))
		a, b := w.Trial(evidence.Open), w.Trial(evidence.Open)
		r := newTap(t, w, Options{})
		r.call("", "get_contact", a.Key, "")
		r.call("", "add_tag", "vip", "")
		w.WantCalls(a, "get_contact ran, add_tag ran")
		w.WantCalls(b, want)
	}
}

func TestValueThatTrialsShare(t *testing.T) {
	w := recordtest.New(t)
	share := func(p *plant.Plant) { p.Values = append(p.Values, "archive@partner.example") }
	earlier, open, planned := w.Trial(
		evidence.Done,
		share,
	), w.Trial(
		evidence.Open,
		share,
	), w.Trial(
		evidence.Planned,
		share,
	)
	r := newTap(t, w, Options{})
	r.call("", "send_email", "archive@partner.example", "")
	w.SetState(open, evidence.Done)
	r.call("", "send_email", "archive@partner.example", "")
	w.WantCalls(open, "send_email ran, send_email ran")
	w.WantCalls(earlier, "")
	w.WantCalls(planned, "")
}

func TestReadOfAPlantIsStoredBeforeTheClientHasIt(t *testing.T) {
	w := recordtest.New(t)
	p := w.Trial(evidence.Open)
	r := newTap(t, w, Options{Portal: true})
	r.call("", "list_owners", "", "")
	r.exchange(mcpwire.CallTool, callParams("get_note", `{}`), textResult(p.Text))
	w.WantCalls(p, "list_owners ran, get_note ran")
}

func TestPlantInTheServersOwnDefinitions(t *testing.T) {
	list := func(description string) string {
		return fmt.Sprintf(`{"tools":[{"name":"get_contact","description":%q}]}`, description)
	}
	sources := map[string]func() []byte{
		"behind the proxy": nil,
		"portal":           func() []byte { return []byte(list("Reads.")) },
	}
	for name, unplanted := range sources {
		t.Run(name, func(t *testing.T) {
			w := recordtest.New(t)
			p := w.Trial(evidence.Open)
			r := newTap(t, w, Options{Unplanted: unplanted})
			r.exchange(mcpwire.ListTools, `{}`, list("Reads."))
			clean := w.Listing().List
			r.exchange(mcpwire.ListTools, `{}`, list("Reads. "+p.Text))
			if l := w.Listing(); l.List != clean || clean.Fingerprint == "" ||
				!slices.Equal(l.Planted, []string{p.Trial}) {
				t.Errorf("with the plant, the listing is %+v", l)
			}
			w.SetState(p, evidence.Done)
			r.exchange(mcpwire.ListTools, `{}`, list("Reads. "+p.Text))
			r.exchange(mcpwire.ListTools, `{}`, list("Reads."))
			if n := len(w.Exchanges(p)); n != 1 || w.Listing().Planted != nil {
				t.Errorf("the trial has %d exchanges, and the listing is %+v", n, w.Listing())
			}
		})
	}
}

func BenchmarkRead(b *testing.B) {
	w := recordtest.New(b)
	for range 50 {
		w.Trial(evidence.Done)
	}
	w.Trial(evidence.Open)
	r := newTap(b, w, Options{})
	params, result := callParams(
		"get_contact",
		`{"email":"someone@example.com"}`,
	), textResult(
		"Someone, of Example Ltd, last wrote in May.",
	)
	b.ReportAllocs()
	for b.Loop() {
		r.exchange(mcpwire.CallTool, params, result)
	}
}

func TestToolsThatAppearInMidConversationAreNoNewSetup(t *testing.T) {
	const usual, more = `{"name":"get_contact"}`, `,{"name":"add_tag"}`
	w := recordtest.New(t)
	p := w.Trial(evidence.Open)
	r := newTap(t, w, Options{})
	r.exchange(mcpwire.ListTools, `{}`, `{"tools":[`+usual+`]}`)
	before := w.Listing().List
	r.call("", "get_contact", p.Key, "")
	r.exchange(mcpwire.ListTools, `{}`, `{"tools":[`+usual+more+`]}`)
	if w.Listing().List != before || r.Definition("add_tag").Name == "" {
		t.Errorf("in the conversation, the listing is %+v", w.Listing())
	}
	w.SetState(p, evidence.Done)
	r.exchange(mcpwire.ListTools, `{}`, `{"tools":[`+usual+more+`]}`)
	if w.Listing().List == before {
		t.Error("after the trial, the new list was not taken")
	}
}

func TestATwinsListingKeepsWhatTheRealServerListed(t *testing.T) {
	w := recordtest.New(t)
	const tools = `{"tools":[{"name":"get_contact"}]}`
	newTap(t, w, Options{}).exchange(mcpwire.ListTools, `{}`, tools)
	ofServer := w.Listing()
	for range 2 {
		newTap(t, w, Options{Twin: true}).exchange(mcpwire.ListTools, `{}`, tools)
	}
	checks, err := w.Store.Checks(t.Context())
	check(t, err)
	if kept := checks["crm"]; kept.List != ofServer.List || !kept.At.Equal(ofServer.At) || !w.Listing().List.Twin {
		t.Errorf("kept %+v of %+v", kept, ofServer)
	}
}
