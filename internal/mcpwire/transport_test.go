package mcpwire

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
)

func connect(t *testing.T, s Starter) *Client {
	t.Helper()
	c, err := Connect(t.Context(), s, Greeting{Version: Modern, Capabilities: []byte("{}"), Log: func(string) {}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	return c
}

func TestAnEmptyArgumentStillGetsItsHeader(t *testing.T) {
	const tools = `{"tools":[{"name":"find","inputSchema":{"properties":{` +
		`"region":{"x-mcp-header":"Region"},"team":{"x-mcp-header":"Team"}}}}]}`
	headers := make(chan http.Header, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if parse(body).Method == CallTool {
			headers <- r.Header
		}
		_, _ = w.Write(Reply(parse(body).ID, []byte(tools)).Raw)
	}))
	defer server.Close()
	c := connect(t, Endpoint{URL: server.URL})
	_, listErr := c.List(t.Context(), ListTools, "tools")
	_, callErr := c.Call(
		t.Context(),
		CallTool,
		ObjectOf([]byte(`{"name":"find","arguments":{"region":"","team":null}}`)),
	)
	if err := errors.Join(listErr, callErr); err != nil {
		t.Fatal(err)
	}
	h := <-headers
	if !slices.Equal(h["Mcp-Param-Region"], []string{""}) || h["Mcp-Param-Team"] != nil || h[SessionHeader] != nil {
		t.Errorf("the headers are %v", h)
	}
}

type refusingDiscover struct{}

func (refusingDiscover) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Header.Get("Mcp-Method") == Discover {
		return nil, fmt.Errorf("%w: log in", ErrRefused)
	}
	return &http.Response{StatusCode: http.StatusBadRequest, Body: http.NoBody}, nil
}

func TestARefusalIsNotLostWhenTheClientTriesTheOlderEra(t *testing.T) {
	var last lastLine
	server, _ := Endpoint{URL: "http://crm.example", Transport: refusingDiscover{}}.Start(t.Context(), &last)
	defer server.Close()
	modern := Object{}.With("_meta", Object{}.WithText(Meta+"protocolVersion", Modern).Value())
	for _, m := range []Message{Request([]byte("1"), Discover, modern), Request([]byte("2"), Initialize, Object{})} {
		server.(*remote).newPost(m.Raw, []Message{m}, &last).run()
	}
	if reply := parse(last.line); string(reply.ID) != "2" || !strings.Contains(string(reply.Error), "log in") {
		t.Errorf("got %s", last.line)
	}
}

func TestAServerInThisProcess(t *testing.T) {
	c := connect(t, InProcess(func(_ context.Context, in io.Reader, out io.Writer) error {
		for line := range Lines(in) {
			m := parse(line)
			if m.Method == "fail" {
				return errors.New("it broke")
			}
			fmt.Fprintf(out, "%s\n", Reply(m.ID, Object{}.WithText("method", m.Method).Value()).Raw)
		}
		return nil
	}))
	if got := c.Welcome.Text("method"); got != Discover {
		t.Errorf("it answered %q", got)
	}
	if _, err := c.Call(t.Context(), "fail", nil); fmt.Sprint(err) != "it broke" {
		t.Errorf("got %v", err)
	}
}

func TestTheLineAfterOneThatIsTooLargeIsRead(t *testing.T) {
	for _, over := range []int{1, 100 << 10} {
		var got []string
		for line, err := range Lines(strings.NewReader(strings.Repeat("x", MaxMessage+over) + "\nnext\n\nlast")) {
			got = append(got, fmt.Sprint(string(line), " ", errors.Is(err, ErrTooLarge)))
		}
		if want := []string{" true", "next false", " false", "last false"}; !slices.Equal(got, want) {
			t.Errorf("got %.40q", got)
		}
	}
}
