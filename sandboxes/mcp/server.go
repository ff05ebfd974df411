package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/go-retryablehttp"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/oauth2"

	"github.com/canary/canary/internal/httpx"
	"github.com/canary/canary/internal/jsonx"
	"github.com/canary/canary/internal/process"
	"github.com/canary/canary/internal/secret"
	"github.com/canary/canary/plant"
)

// patience bounds one call, with the start of the server.
const patience = 3 * time.Minute

// server connects when it is first needed, and again after a failure.
type server struct {
	// transport's context is the life of the connection.
	transport func(context.Context) (sdk.Transport, error)

	mu      sync.Mutex
	session *sdk.ClientSession
	end     context.CancelFunc
}

func newServer(s plant.Settings, dir string) (*server, error) {
	if (s["command"] == "") == (s["url"] == "") {
		return nil, errors.New("give either command or url")
	}
	if s["url"] != "" {
		return remote(s["url"], s["token_env"])
	}
	words := strings.Fields(s["command"])
	if strings.HasPrefix(s["command"], "[") || strings.ContainsAny(s["command"], `"'`) {
		words = nil
		if jsonx.Decode([]byte(s["command"]), &words) != nil || len(words) == 0 {
			return nil, errors.New(`no shell reads the command; where a word has spaces or quotes, ` +
				`write a JSON list: '["node", "My Servers/index.js"]'`)
		}
	}
	return &server{transport: func(ctx context.Context) (sdk.Transport, error) {
		command := process.Command(ctx, words[0], words[1:]...)
		command.Dir = dir
		return &sdk.CommandTransport{Command: command}, nil
	}}, nil
}

func remote(url, tokenEnv string) (*server, error) {
	base, err := httpx.BaseURL(url, httpx.AnyHost)
	if err != nil {
		return nil, err
	}
	return &server{transport: func(context.Context) (sdk.Transport, error) {
		// Only a rate limit shows that a call was not carried out.
		retrying := retryablehttp.NewClient()
		retrying.HTTPClient = httpx.New(httpx.Config{Base: base}).HTTPClient()
		retrying.Logger = nil
		retrying.ErrorHandler = retryablehttp.PassthroughErrorHandler
		retrying.CheckRetry = func(_ context.Context, reply *http.Response, _ error) (bool, error) {
			return reply != nil && reply.StatusCode == http.StatusTooManyRequests, nil
		}
		client := retrying.StandardClient()
		if tokenEnv != "" {
			token, err := secret.FromEnv(tokenEnv)
			if err != nil {
				return nil, err
			}
			client.Transport = &oauth2.Transport{
				Base:   client.Transport,
				Source: oauth2.StaticTokenSource(&oauth2.Token{AccessToken: token.Reveal()}),
			}
		}
		return &sdk.StreamableClientTransport{Endpoint: url, HTTPClient: client, DisableStandaloneSSE: true}, nil
	}}, nil
}

// look makes a call that changes nothing, and so can be repeated if the session had ended since the last one.
func (s *server) look(ctx context.Context, c call) (result, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.session != nil {
		if r, err := s.send(ctx, c); err == nil {
			return r, nil
		}
	}
	return s.send(ctx, c)
}

// write makes a call once.
func (s *server) write(ctx context.Context, c call) (result, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r, err := s.send(ctx, c)
	if err == nil && r.failed {
		err = r.failure()
	}
	return r, err
}

func (s *server) send(ctx context.Context, c call) (result, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var reply *sdk.CallToolResult
	err := s.connect(ctx)
	if err == nil {
		reply, err = s.session.CallTool(ctx, &sdk.CallToolParams{Name: c.tool, Arguments: json.RawMessage(c.arguments)})
	}
	if err != nil {
		s.hangUp()
		return result{}, fmt.Errorf("call %s: %s", c.tool, secret.Redact(err.Error()))
	}
	return newResult(c.tool, reply), nil
}

func (s *server) connect(ctx context.Context) error {
	if s.session != nil || ctx.Err() != nil {
		return ctx.Err()
	}
	life, end := context.WithCancel(context.WithoutCancel(ctx))
	s.end = end
	transport, err := s.transport(life)
	if err == nil {
		client := sdk.NewClient(&sdk.Implementation{Name: "canary", Version: "1"}, nil)
		s.session, err = client.Connect(ctx, transport, nil)
	}
	if err != nil {
		return fmt.Errorf("%w; check that the server starts and answers by itself", err)
	}
	return nil
}

func (s *server) hangUp() {
	if s.session != nil {
		_ = s.session.Close()
	}
	if s.end != nil {
		s.end()
	}
	s.session, s.end = nil, nil
}

func (s *server) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hangUp()
	return nil
}
