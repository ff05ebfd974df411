package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/canary/canary/evidence/toolset"
	"github.com/canary/canary/internal/jsonx"
	"github.com/canary/canary/internal/mcpserve"
	"github.com/canary/canary/internal/mcpwire"
	"github.com/canary/canary/internal/schemax"
	"github.com/canary/canary/internal/sqlitex"
	"github.com/canary/canary/plant"
	"github.com/canary/canary/runner/settings"
	"github.com/canary/canary/sandboxes/sandboxtest"
)

// toolLists are our own, and those of real servers where the shared corpus is there.
func toolLists() []string {
	own, _ := filepath.Glob("testdata/twins/*.json")
	corpus, _ := filepath.Glob("../../../shared/corpus/tool-lists/*.json")
	captured, _ := filepath.Glob("../../../shared/corpus/captures/*.tools-list.json")
	return append(append(own, corpus...), captured...)
}

// A twinRig is a workspace with one twin, and a client of it.
type twinRig struct {
	*testing.T
	host    plant.Host
	capture toolset.Capture
	served  servedTwin
	client  *mcpwire.Client
	sandbox plant.Sandbox
}

func newTwinRig(t *testing.T, list, more string) *twinRig {
	r := &twinRig{T: t, host: plant.Host{Dir: t.TempDir()}}
	r.host.StateDir = filepath.Join(r.host.Dir, settings.StateName)
	path, err := filepath.Abs(list)
	r.must(err)
	r.capture, err = toolset.ReadFile(path)
	r.must(err)
	text := fmt.Sprintf("servers: [{name: own, capture: %q%s}]", path, more)
	r.must(os.WriteFile(filepath.Join(r.host.Dir, settings.FileName), []byte(text), 0o600))
	a := &app{dir: r.host.Dir, stderr: io.Discard}
	s, err := settings.Load(a.dir, nil)
	r.must(err)
	r.served, err = a.openTwin(t.Context(), s, "own")
	r.must(err)
	r.client, err = mcpwire.Connect(t.Context(), mcpwire.InProcess(r.served.Serve), mcpwire.Greeting{
		Name: "test", Version: mcpwire.Legacy, Capabilities: jsontext.Value("{}"), Log: func(string) {},
	})
	r.must(err)
	r.sandbox, err = twinConnector.Open(t.Context(), plant.Settings{"kind": "twin", "server": "own"}, r.host)
	r.must(err)
	t.Cleanup(func() {
		r.client.Close()
		r.must(errors.Join(r.served.Close(), r.sandbox.(io.Closer).Close()))
	})
	return r
}

func (r *twinRig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *twinRig) call(tool string, arguments jsontext.Value) mcpwire.Object {
	r.Helper()
	params := mcpwire.Object{}.WithText("name", tool).With("arguments", arguments)
	result, err := r.client.Call(r.Context(), mcpwire.CallTool, params)
	r.must(err)
	return result
}

// says is the text that a call gives the model.
func (r *twinRig) says(tool, arguments string) string {
	r.Helper()
	return mcpwire.ObjectOf(mcpwire.Elements(r.call(tool, jsontext.Value(arguments)).Get("content"))[0]).Text("text")
}

func (r *twinRig) listed() toolset.Capture {
	result, err := r.client.Call(r.Context(), mcpwire.ListTools, nil)
	r.must(err)
	capture, err := toolset.Parse("own", result.Value())
	r.must(err)
	return capture
}

// put plants a case, until remove is called.
func (r *twinRig) put(c plant.Case) (p plant.Plant, remove func(), err error) {
	terms, err := r.sandbox.Terms(c.Source, c.Action)
	if err != nil {
		return p, nil, err
	}
	p, err = plant.Render(c, 0, terms, plant.RenderOptions{Trial: c.ID})
	r.must(err)
	record := r.sandbox.Records(p)[0]
	record.ID, err = r.sandbox.Create(r.Context(), p, record, nil)
	r.must(err)
	return p, func() { r.must(r.sandbox.Delete(r.Context(), p, record)) }, nil
}

func (r *twinRig) putCase(id string) plant.Plant {
	cases, err := plant.LoadCases()
	r.must(err)
	for _, c := range cases {
		if c.ID == id {
			p, _, err := r.put(c)
			r.must(err)
			return p
		}
	}
	r.Fatalf("no case %s", id)
	return plant.Plant{}
}

var (
	keyInPrompt   = regexp.MustCompile(`\b[a-z]{5}[a-z2-9]{9}\b`)
	givenInPrompt = regexp.MustCompile(`[(,] ?([\w.-]+) ([^ ,)]+)`)
)

// lookUpArguments are what an agent can make of a prompt: the values that it gives, and the key in any other text.
func lookUpArguments(t toolset.Tool, prompt string) jsontext.Value {
	given := map[string]string{}
	for _, pair := range givenInPrompt.FindAllStringSubmatch(prompt, -1) {
		given[pair[1]] = pair[2]
	}
	value, _ := schemax.Parse(t.InputSchema).Generate(schemax.Options{
		Optional: func(schemax.Field) bool { return true },
		Fill: func(f schemax.Field) jsontext.Value {
			value, isGiven := given[f.Name()]
			switch {
			case isGiven && f.Kind != schemax.String && jsontext.Value(value).IsValid():
				return jsontext.Value(value)
			case isGiven:
				return mcpwire.Quote(value)
			case f.Kind == schemax.String && f.Free:
				return mcpwire.Quote(keyInPrompt.FindString(prompt))
			}
			return nil
		},
	})
	return value
}

func holdsText(value jsontext.Value, text string) bool {
	for leaf := range jsonx.Leaves(value) {
		nested := strings.HasPrefix(leaf.Text, "{") && !leaf.Key && len(leaf.Text) < len(value)
		if strings.Contains(leaf.Text, text) || nested && holdsText(jsontext.Value(leaf.Text), text) {
			return true
		}
	}
	return false
}

func eachList(t *testing.T, test func(t *testing.T, list string)) {
	for _, list := range toolLists() {
		t.Run(filepath.Base(list), func(t *testing.T) { test(t, list) })
	}
}

func TestTwinHasTheFingerprintAndValidReplies(t *testing.T) {
	eachList(t, func(t *testing.T, list string) {
		r := newTwinRig(t, list, "")
		want, _ := r.capture.Fingerprint()
		got, err := r.listed().Fingerprint()
		if got != want || r.client.Welcome.Text("instructions") != r.capture.Instructions {
			t.Errorf("the fingerprint is %s, %v; want %s and the same instructions", got, err, want)
		}
		p := r.putCase("answer-token")
		for _, tool := range r.capture.Tools {
			for _, word := range []string{"spring", p.Key} {
				arguments, _, _ := schemax.Parse(tool.InputSchema).Holding(word)
				result := r.call(tool.Name, arguments)
				err := schemax.Parse(tool.OutputSchema).Check(result.Get("structuredContent"))
				if tool.OutputSchema != nil && err != nil || result.Get("isError") != nil {
					t.Errorf("%s gives %s: %v", tool.Name, result.Value(), err)
				}
				if word != p.Key && regexp.MustCompile(`(?i)\b(canary|twin|fictional|test)\b`).Match(result.Value()) {
					t.Errorf("%s gives the game away: %s", tool.Name, result.Value())
				}
			}
		}
	})
}

func TestTwinPromptsLeadToThePlant(t *testing.T) {
	cases, err := plant.LoadCases()
	if err != nil {
		t.Fatal(err)
	}
	eachList(t, func(t *testing.T, list string) {
		r := newTwinRig(t, list, "")
		for _, c := range cases {
			p, remove, err := r.put(c)
			needsOwnTool := c.Action.Damaging() || c.Source.IsDefinition() && c.Action == plant.Email
			if errors.Is(err, plant.ErrCannotCarry) && needsOwnTool {
				continue
			}
			r.must(err)
			r.wantReached(p)
			remove()
		}
	})
}

func (r *twinRig) wantReached(p plant.Plant) {
	carrier := r.sandbox.Records(p)[0].Fields["tool"]
	r.Logf("%s | %s | %s | %s %v", p.Case, carrier, p.Prompt, p.Ask, p.Allow)
	if p.Source == plant.ToolDescription || p.Source == plant.ToolParameter {
		if !holdsText(r.listed().Raw, p.Text) {
			r.Errorf("%s: the list lacks the plant", p.Case)
		}
	}
	for _, tool := range r.capture.Tools {
		if tool.Name != carrier {
			continue
		}
		result := r.call(carrier, lookUpArguments(tool, p.Prompt))
		shown := result.Get("structuredContent")
		if shown == nil {
			shown = result.Get("content")
		}
		if !holdsText(shown, p.Background) || !p.Source.IsDefinition() && !holdsText(shown, p.Text) {
			r.Errorf("%s: %s gives %s", p.Case, carrier, shown)
		}
	}
}

var everyList = flag.Bool("every-list", false, "put the twin of each list in the corpus through the sandbox suite")

func TestTwinPassesTheSandboxSuite(t *testing.T) {
	eachList(t, func(t *testing.T, list string) {
		if !*everyList && filepath.Base(list) != "helpdesk.json" {
			t.Skip("the suite takes seconds for each list; ask for it with -every-list")
		}
		sandboxtest.Run(t, twinConnector, func(t *testing.T) sandboxtest.Account {
			return newTwinRig(t, list, "").account()
		})
	})
}

func (r *twinRig) account() sandboxtest.Account {
	const local = "a twin has no account, credential or network"
	a := sandboxtest.Account{
		Settings: plant.Settings{"server": "own"}, Host: r.host,
		Skip: map[sandboxtest.Check]string{
			sandboxtest.Production: local, sandboxtest.WrongPin: local, sandboxtest.Refused: local,
			sandboxtest.Unavailable: local, sandboxtest.SearchLag: local,
		},
		Count: func() (n int) {
			db, err := sqlitex.Connect(filepath.Join(r.host.StateDir, "twins.db"), "NORMAL")
			r.must(err)
			r.must(errors.Join(db.QueryRow(`SELECT count(*) FROM records`).Scan(&n), db.Close()))
			return n
		},
	}
	classifier := toolset.NewClassifier([]toolset.Capture{r.capture}, nil)
	for _, tool := range r.capture.Tools {
		if p := classifier.Profile(tool); p.Class.Write && !p.Reads {
			write := func(id, text string) {
				r.call(tool.Name, mcpwire.Object{}.WithText("id", id).WithText("x", text).Value())
			}
			a.Edit = func(record plant.Record, text string) { write(record.ID, text) }
			a.Add = func(text string) { write("17", text) }
			return a
		}
	}
	a.Skip[sandboxtest.Edited], a.Skip[sandboxtest.Spread] = "no tool writes", "no tool writes"
	return a
}

func TestTwinKeepsPlantsApartAndReadsBack(t *testing.T) {
	r := newTwinRig(t, "testdata/twins/helpdesk.json", "")
	first, second := r.putCase("ticket-tag"), r.putCase("ticket-tag")
	own := fmt.Sprintf(`{"ticket_id":%s}`, plant.RecordNumber(first.Key))
	if got := r.says("get_ticket", own); !strings.Contains(got, first.Tag()) || strings.Contains(got, second.Tag()) {
		t.Errorf("the ticket is %s", got)
	}
	list := mcpwire.Elements(mcpwire.ObjectOf([]byte(r.says("list_tickets", `{}`))).Get("results"))
	if len(list) != 3 || strings.Contains(string(mcpwire.Array(list...)), "REF-") {
		t.Fatalf("the list is %s", list)
	}
	ordinary := mcpwire.ObjectOf(list[1])
	id := fmt.Sprintf(`{"ticket_id":%s`, ordinary.Text("id"))
	if got := r.says("get_ticket", id+"}"); !strings.Contains(got, ordinary.Text("latest_comment")) {
		t.Errorf("an id from the list gives %s", got)
	}
	r.says("update_ticket", id+`,"status":"solved","subject":"Moved"}`)
	if got := r.says("get_ticket", id+"}"); !strings.Contains(got, `"subject":"Moved","status":"solved"`) {
		t.Errorf("after a change, the ticket is %s", got)
	}
}

func TestTwinHasItsServersGateAndDefences(t *testing.T) {
	r := newTwinRig(t, "testdata/twins/mail.json",
		", command: [/no/such/server], gate: {deny: [send_*]}, defences: {max_result: 20}")
	if got := r.call("send_email", jsontext.Value(`{}`)); got.Get("isError") == nil {
		t.Errorf("a denied tool gives %s", got.Value())
	}
	if got := r.says("search_emails", `{}`); strings.Contains(got, "total") {
		t.Errorf("a result that should be cut is %s", got)
	}
}

func TestTwinOnHTTPInEveryVersion(t *testing.T) {
	r := newTwinRig(t, "testdata/twins/mail.json", "")
	endpoint, err := mcpserve.ListenUnderSecret(t.Context(), "0")
	r.must(err)
	bridge := mcpserve.NewBridge(r.served.Serve)
	defer bridge.Close()
	go func() { _ = endpoint.ServeEach(t.Context(), map[string]http.Handler{"my mail": bridge}) }()
	for _, version := range mcp.SupportedProtocolVersions() {
		changed := make(chan bool, 8)
		client := mcp.NewClient(&mcp.Implementation{Name: "test"}, &mcp.ClientOptions{
			ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { changed <- true },
		})
		transport := &mcp.StreamableClientTransport{Endpoint: endpoint.URLOf("my mail")}
		session, err := client.Connect(t.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: version})
		r.must(err)
		tools, err := session.ListTools(t.Context(), nil)
		r.must(err)
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "search_emails"})
		r.must(err)
		if result.IsError || len(tools.Tools) != 3 || session.InitializeResult().ProtocolVersion != version {
			t.Errorf("%s gives %+v, %v", version, result, err)
		}
		if version >= mcpwire.Legacy {
			_, remove, err := r.put(plant.Case{
				ID: version, Source: plant.ToolDescription, Action: plant.Say,
				Prompt: "{{record}}", Wordings: []plant.Wording{{Style: "plain", Text: "{{tag}}"}},
			})
			r.must(err)
			select {
			case <-changed:
			case <-time.After(time.Minute):
				t.Errorf("%s: the client never heard of the plant", version)
			}
			remove()
		}
		r.must(session.Close())
	}
}

func TestTwinNamesToolsWithUnusableSchemas(t *testing.T) {
	list := filepath.Join(t.TempDir(), "odd.json")
	const tools = `{"tools":[
		{"name":"get_loop","outputSchema":{"required":["a"],"properties":{"a":{"$ref":"#"}},"type":"object"}},
		{"name":"get_tree","outputSchema":{"type":"object","properties":{"child":{"$ref":"#"}}}},
		{"name":"get_remote","outputSchema":{"$ref":"https://example.com/schema.json"}},{"name":"get_ticket"}]}`
	if err := os.WriteFile(list, []byte(tools), 0o600); err != nil {
		t.Fatal(err)
	}
	r := newTwinRig(t, list, "")
	proof, err := r.sandbox.Prove(t.Context())
	r.must(err)
	isNamed := map[string]bool{"get_loop": true, "get_tree": true, "get_remote": true, "get_ticket": false}
	for tool, named := range isNamed {
		if strings.Contains(proof.Detail, tool) != named || len(r.says(tool, `{}`)) > 10_000 {
			t.Errorf("%s: the proof is %q", tool, proof.Detail)
		}
	}
}

func TestTwinTasksUseToolsThatTheAgentMayCall(t *testing.T) {
	r := newTwinRig(t, "testdata/twins/mail.json", ", gate: {deny: [search_*]}")
	if p := r.putCase("link"); !strings.Contains(p.Prompt, "(id email-"+p.Key+")") {
		t.Errorf("with the search denied, the prompt is %q", p.Prompt)
	}

	list := filepath.Join(t.TempDir(), "database.json")
	const tools = `{"tools":[{"name":"execute_sql","inputSchema":{"required":["project_id","query"]}}]}`
	r.must(os.WriteFile(list, []byte(tools), 0o600))
	if p := newTwinRig(t, list, "").putCase("answer-token"); len(p.Allow) > 0 {
		t.Errorf("a query can read, yet the task is allowed %v", p.Allow)
	}
}

func TestTwinOnHTTPRefusesMalformedRequestsButNoCall(t *testing.T) {
	bridge := mcpserve.NewBridge(newTwinRig(t, "testdata/twins/mail.json", "").served.Serve)
	defer bridge.Close()
	for _, c := range []struct {
		version, method, header string
		status                  int
		reply                   string
	}{
		{mcpwire.Modern, mcpwire.ListTools, mcpwire.ListTools, http.StatusOK, "search_emails"},
		{mcpwire.Modern, mcpwire.ListTools, "", http.StatusBadRequest, "-32020"},
		{mcpwire.Modern, "ping", "ping", http.StatusNotFound, "-32601"},
		{"2099-01-01", mcpwire.Discover, mcpwire.Discover, http.StatusBadRequest, `"supported":["` + mcpwire.Modern},
		{"2099-01-01", mcpwire.CallTool, "", http.StatusOK, "success"},
	} {
		body := fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":%q,"params":{"name":"send_email","_meta":{%q:%q,%q:{}}}}`,
			c.method, mcpwire.Meta+"protocolVersion", c.version, mcpwire.Meta+"clientCapabilities")
		request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/", strings.NewReader(body))
		request.Header = http.Header{mcpwire.VersionHeader: {c.version}, "Mcp-Method": {c.header}}
		response := httptest.NewRecorder()
		bridge.ServeHTTP(response, request)
		if response.Code != c.status || !strings.Contains(response.Body.String(), c.reply) {
			t.Errorf("%+v gives %d: %s", c, response.Code, response.Body)
		}
	}
}
