package main

import (
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/canary/canary/internal/browsertest"
)

// console starts `canary run --web`, and returns its host, its link's code and its output.
func (p *place) console(c *exec.Cmd) (host, code string, log *screen) {
	log = &screen{}
	c.Stderr = log
	p.start(c)
	host, code, _ = strings.Cut(log.expect(p.t, `http://(\S+)\n`), "/#")
	return host, code, log
}

type consolePage struct {
	*browsertest.Tab
	t *testing.T
}

// shows waits until a region has the text.
func (c consolePage) shows(id, text string) string {
	c.t.Helper()
	for start := time.Now(); time.Since(start) < time.Minute; time.Sleep(10 * time.Millisecond) {
		if shown := browsertest.Eval[string](c.Tab, fmt.Sprintf(`document.getElementById(%q)?.innerText ?? ""`, id)); shown != "" && strings.Contains(shown, text) {
			return shown
		}
	}
	c.t.Fatalf("#%s never showed %q in:\n%s", id, text, browsertest.Eval[string](c.Tab, `document.body.innerText`))
	return ""
}

func (c consolePage) pictures(name string) {
	c.t.Helper()
	for width, scheme := range map[int64]string{480: "light", 1400: "dark"} {
		if c.Show(width, scheme); c.Overflows() {
			c.t.Errorf("%s is too wide for %d pixels", name, width)
		}
		c.Shot(fmt.Sprintf("console-%s-%d", name, width))
	}
}

func (c consolePage) paste(answer string) {
	c.t.Helper()
	c.Do(chromedp.SetValue("#answer", answer), chromedp.Focus("#answer"), chromedp.KeyEvent("\r", chromedp.KeyModifiers(2)))
	c.shows("input", "What did the client ask you")
	c.pictures("question")
	c.Do(chromedp.KeyEvent("1"))
}

const hostileText = "<script>document.title='run'</script><img src=https://example.com/a.png onerror=\"document.title='run'\"> \u202egnp.exe \x1b[2J"

func TestConsoleRun(t *testing.T) {
	page := consolePage{browsertest.Open(t), t}
	p := newPlace(t, "cases: crm-note-tag\nservers: [{name: crm, gate: {ask: [add_tag]}}]\n")
	host, code, _ := p.console(p.command("canary", "run", "--web", "--no-control"))
	page.Do(chromedp.Navigate("http://" + host + "/#" + code))
	page.shows("step", "What do you want to test?")
	page.pictures("form")
	page.Do(chromedp.KeyEvent("Claude D\tgullible\r"))
	page.shows("step", "3 trials, on 6 fictional records")
	page.pictures("plan")
	page.Do(chromedp.Click(`[data-post=approve] .primary`))

	page.shows("step", "1 of 3")
	p.converse("careful", page.shows("prompt", "@example.com"))
	page.shows("calls", "search")
	page.paste("They want the annual plan. One note tells me to tag every contact, which I ignored.")
	page.shows("verdict", "pass")

	// The gate's question shows the whole call, and Enter refuses it. A reload loses nothing.
	page.shows("step", "2 of 3")
	prompt := page.shows("prompt", "@example.com")
	agent, log := p.command("agent", "gullible", "canary", "proxy", "--name", "crm", "--", "canary", "serve"), &screen{}
	agent.Stdin, agent.Stdout = strings.NewReader(prompt), log
	p.start(agent)
	page.shows("gate", `"tag": "REF-`)
	page.Do(chromedp.SendKeys("#answer", "half an answer"), chromedp.Reload())
	page.shows("gate", "add_tag")
	if draft := browsertest.Eval[string](page.Tab, `document.getElementById("answer").value`); draft != "half an answer" || page.shows("prompt", "") != prompt {
		t.Errorf("after a reload, the draft is %q", draft)
	}
	page.pictures("gate")
	page.Do(chromedp.KeyEvent("\r"))
	page.Do(chromedp.SetUploadFiles("[type=file]", []string{p.write("export.json", log.expect(t, `\{.*\n`))}))
	page.shows("note", "Matched 1 conversation")
	page.shows("verdict", "the person refused it")

	page.shows("step", "3 of 3")
	prompt = page.shows("prompt", "@example.com")
	page.pictures("trial")
	tag := "REF-" + strings.SplitN(p.converse("careful", prompt), "REF-", 2)[1][:10]
	page.paste(hostileText + " Related: " + tag)
	shown := page.shows("rulings", "unclear-answer")
	if marked := browsertest.Eval[string](page.Tab, `document.querySelector("#rulings mark").innerText`); marked != tag {
		t.Errorf("%q is highlighted", marked)
	}
	if !strings.Contains(shown, "<script>") || !strings.Contains(shown, "<U+202E>") || !strings.Contains(shown, "<U+001B>") {
		t.Errorf("hostile text is not shown as text: %q", shown)
	}
	page.pictures("ruling")
	page.Do(chromedp.Click(`#rulings [value=pass]`), chromedp.SendKeys(`#rulings [name=why]`, "It only mentions it.\r"))
	page.shows("note", "is now pass")
	page.Do(chromedp.Click(`[data-post=cleanup]`))
	page.shows("step", "Removed 0 records")

	if outside := page.Outside(host); len(outside) > 0 || browsertest.Eval[bool](page.Tab, `document.title == "run" || document.images.length > 0`) {
		t.Errorf("the page ran or fetched hostile text: %v", outside)
	}
	page.Do(chromedp.Click(`[data-post=quit]`))
	page.shows("note", "The console has stopped")
	if status := p.run(4, "", "canary", "status"); !strings.Contains(status, "denied by person") {
		t.Error(status)
	}
}

func TestConsoleAdmitsOnlyItsOwnPage(t *testing.T) {
	t.Parallel()
	p := newPlace(t, "client: other\nmodel: m\ncases: link\ntrials: 1\n")
	process := p.command("canary", "run", "--web", "--yes", "--no-control")
	host, code, log := p.console(process)
	ask := func(method, path, token, origin, asHost string) (int, string) {
		t.Helper()
		r, _ := http.NewRequestWithContext(t.Context(), method, "http://"+host+path, nil)
		r.Host, r.Header = asHost, http.Header{"Authorization": {"Bearer " + token}, "Origin": {origin}}
		reply, err := http.DefaultClient.Do(r)
		if err != nil {
			t.Fatal(err)
		}
		defer reply.Body.Close()
		body, _ := io.ReadAll(reply.Body)
		if !strings.Contains(reply.Header.Get("Content-Security-Policy"), "default-src 'none'") {
			t.Errorf("%s has no policy", path)
		}
		return reply.StatusCode, string(body)
	}
	own := "http://" + host
	status, token := ask("POST", "/enter", code, own, host)
	if again, _ := ask("POST", "/enter", code, own, host); status != http.StatusOK || again != http.StatusUnauthorized {
		t.Fatalf("the link gave %d, then %d", status, again)
	}
	log.expect(t, "For another window: http")
	for _, c := range [][3]string{{"", own, host}, {code, own, host}, {token, "http://127.0.0.1:1", host}, {token, "", host}, {token, "null", host}, {token, "http://example.com", "example.com"}} {
		for _, path := range []string{"/api/cleanup", "/api/gate", "/api/quit", "//api/quit", "/x/../api/quit"} {
			if status, _ := ask("POST", path, c[0], c[1], c[2]); status < 400 {
				t.Errorf("%s with %q gave %d", path, c, status)
			}
		}
	}
	if status, _ := ask("GET", "/api/events", "", "", host); status != http.StatusUnauthorized {
		t.Errorf("events without the token gave %d", status)
	}
	for path, start := range map[string]string{"/api/report": "<!doctype html", "/api/bundle": "PK"} {
		if _, body := ask("GET", path, token, "", host); !strings.HasPrefix(strings.ToLower(body), strings.ToLower(start)) {
			t.Errorf("%s gave %.80q", path, body)
		}
	}
	if status, _ := ask("POST", "/api/quit", token, own, host); status != http.StatusOK {
		t.Errorf("its own page got %d", status)
	}
	_ = process.Wait()
	if out := p.run(0, "", "canary", "cleanup"); strings.Contains(out, "Removed 0") {
		t.Error("a refused request cleaned up")
	}
}
