package mcpwire

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// Endpoint is a server that speaks streamable HTTP.
type Endpoint struct {
	URL string
	// Transport adds any credentials. It gets requests for the URL's origin only.
	Transport http.RoundTripper
}

// ErrRefused is wrapped by a Transport's error when the server certainly did not act, for want of permission.
var ErrRefused = errors.New("unauthorized")

const (
	// orderWait is how long a message that has not got through holds back the next.
	orderWait    = 2 * time.Second
	maxRedirects = 5
	// maxDoublings bounds the pause before a stream that keeps failing is opened again.
	maxDoublings = 5
)

// NewTransport returns a transport fit for a server that gets many requests at once.
func NewTransport() *http.Transport {
	t := http.DefaultTransport.(*http.Transport).Clone()
	t.MaxIdleConnsPerHost = 32
	return t
}

// A remote is a server on HTTP, to which it sends a stream of messages as POSTs. Their replies become a stream again.
type remote struct {
	url      string
	client   *http.Client
	receiver Receiver
	ctx      context.Context
	stop     context.CancelFunc
	// renewing lets one request at a time start a session in place of an expired one.
	renewing sync.Mutex

	mu sync.Mutex
	// version is the era's; session and opening, its initialize request, are a legacy connection's.
	version, session string
	opening          Message
	// discoverRefusal is why the server refused the last server/discover, if that was for want of permission.
	discoverRefusal error
	cancels         map[string]context.CancelFunc // of modern requests, by Key
	headers         map[string][]paramHeader      // by tool
}

// Start makes no request until the first Send.
func (e Endpoint) Start(ctx context.Context, r Receiver) (Server, error) {
	b := &remote{
		url: e.URL, receiver: r, client: &http.Client{Transport: e.Transport, CheckRedirect: sameOrigin},
		cancels: map[string]context.CancelFunc{}, headers: map[string][]paramHeader{},
	}
	b.ctx, b.stop = context.WithCancel(context.WithoutCancel(ctx))
	return b, nil
}

func sameOrigin(next *http.Request, via []*http.Request) error {
	first, to := via[0], next.URL
	samePlace := to.Scheme == first.URL.Scheme && to.Host == first.URL.Host
	if samePlace && next.Method == first.Method && len(via) <= maxRedirects {
		return nil
	}
	const advice = "if that is the right server, give its full url"
	return fmt.Errorf("the server redirects to %s://%s, which is not followed; %s", to.Scheme, to.Host, advice)
}

// Send returns once the message is on its way.
// Waiting for a reply would deadlock a server that asks the client something first.
func (b *remote) Send(data []byte) error {
	messages, _, err := Parse(data)
	if err != nil {
		return err
	}
	m := messages[0]
	if m.Method == Cancelled && b.cancel(Key(m.Params.Get("requestId"))) {
		return nil
	}
	if m.Method == Initialized {
		// In the other order, a server's first notices are lost.
		b.listen()
	}
	p := b.newPost(data, messages, b.receiver)
	sent := make(chan struct{})
	release := sync.OnceFunc(func() { close(sent) })
	if m.IsRequest() && m.Method != Initialize {
		trace := &httptrace.ClientTrace{WroteRequest: func(httptrace.WroteRequestInfo) { release() }}
		p.ctx = httptrace.WithClientTrace(p.ctx, trace)
	}
	go func() {
		defer release()
		p.run()
	}()
	if m.Method == Initialize {
		// Whatever follows needs the session.
		within(sent, 15*orderWait)
	} else {
		within(sent, orderWait)
	}
	return nil
}

// cancel closes a modern request's response, which is how that era cancels.
func (b *remote) cancel(key string) (modern bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if cancel := b.cancels[key]; cancel != nil {
		cancel()
	}
	return b.version >= Modern
}

// do sends one request with the connection's headers, and returns the session that it named.
func (b *remote) do(ctx context.Context, method string, body []byte, own http.Header) (*http.Response, string, error) {
	request, err := http.NewRequestWithContext(ctx, method, b.url, bytes.NewReader(body))
	if err != nil {
		return nil, "", errors.New("the server's url is not valid")
	}
	b.mu.Lock()
	request.Header = http.Header{
		"Accept": {"application/json, text/event-stream"}, VersionHeader: {b.version}, SessionHeader: {b.session},
	}
	b.mu.Unlock()
	maps.Copy(request.Header, own)
	// Only these are left out when empty. The header of an argument that is an empty text must be sent.
	for _, name := range []string{VersionHeader, SessionHeader, lastEventHeader} {
		if request.Header.Get(name) == "" {
			request.Header.Del(name)
		}
	}
	response, err := b.client.Do(request)
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err // the url may hold a secret
	}
	return response, request.Header.Get(SessionHeader), err
}

type nobody struct{}

func (nobody) Receive([]byte)             {}
func (nobody) Lose(jsontext.Value, error) {}
func (nobody) Log(string)                 {}

func (b *remote) noteDiscover(err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.discoverRefusal = nil
	if errors.Is(err, ErrRefused) {
		b.discoverRefusal = err
	}
}

func (b *remote) lastDiscoverRefusal() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.discoverRefusal
}

// learn keeps what later requests need from a successful reply.
func (b *remote) learn(request, reply Message, session string) {
	if request.Method != Initialize && request.Method != ListTools {
		return
	}
	result := ObjectOf(reply.Result)
	b.mu.Lock()
	defer b.mu.Unlock()
	if request.Method == Initialize {
		b.version = cmp.Or(result.Text("protocolVersion"), request.Params.Text("protocolVersion"))
		b.session, b.opening = session, request
	}
	for _, raw := range Elements(result.Get("tools")) {
		tool := ObjectOf(raw)
		b.headers[tool.Text("name")] = paramHeaders(tool.Object("inputSchema"), nil)
	}
}

// oneLine takes the line breaks out of JSON, where they can only be white space.
func oneLine(data []byte) []byte {
	if bytes.IndexByte(data, '\n') < 0 && bytes.IndexByte(data, '\r') < 0 {
		return data
	}
	return bytes.ReplaceAll(bytes.ReplaceAll(bytes.TrimSpace(data), []byte("\r"), nil), []byte("\n"), []byte(" "))
}

func (b *remote) CloseSend()          {}
func (b *remote) Ended() <-chan error { return nil }

func (b *remote) Close() {
	defer b.stop()
	if b.inSession("") {
		return
	}
	ctx, cancel := context.WithTimeout(b.ctx, exitGrace)
	defer cancel()
	if response, _, err := b.do(ctx, http.MethodDelete, nil, nil); err == nil {
		response.Body.Close()
	}
}
