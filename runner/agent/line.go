package agent

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/sashabaranov/go-openai"

	"github.com/canary/canary/internal/httpx"
	"github.com/canary/canary/internal/mcpwire"
)

// bytesPerToken stands in for the count of an endpoint that gives none.
const bytesPerToken = 4

var errNoReply = errors.New("the endpoint's reply holds no message")

// A line carries one conversation's requests for the client library. It sends the model's messages back as they
// came, since the library drops fields that it does not know, and Gemini refuses a call that has lost its signature.
type line struct {
	endpoint *Endpoint
	// said is the first choice of each reply.
	said []mcpwire.Object
	// size is that of the last request and its reply, in bytes.
	size int
}

// complete returns a reply that has a choice, or an error.
func (l *line) complete(ctx context.Context, r openai.ChatCompletionRequest) (openai.ChatCompletionResponse, error) {
	if l.endpoint.capped() {
		return openai.ChatCompletionResponse{}, ErrCap
	}
	config := openai.DefaultConfig("")
	config.BaseURL, config.HTTPClient = l.endpoint.Address(), l
	l.size = 0
	reply, err := openai.NewClientWithConfig(config).CreateChatCompletion(ctx, r)
	tokens := max(reply.Usage.TotalTokens, reply.Usage.PromptTokens+reply.Usage.CompletionTokens)
	if tokens <= 0 {
		tokens = l.size / bytesPerToken
	}
	l.endpoint.tokens.Add(int64(tokens))
	if err == nil {
		l.endpoint.answered.Store(r.Model, true)
	}
	return reply, err
}

// Do sends the library's request through httpx, which adds the key, keeps to Retry-After and redacts its errors.
func (l *line) Do(request *http.Request) (*http.Response, error) {
	body, err := io.ReadAll(request.Body)
	if err != nil {
		return nil, err
	}
	reply, err := httpx.Call[jsontext.Value](request.Context(), l.endpoint.http, httpx.Request{
		Method:     http.MethodPost,
		Path:       completionsPath,
		Body:       httpx.Raw{Type: "application/json", Data: l.restored(body)},
		Repeatable: true,
	})
	if err != nil {
		return nil, err
	}
	l.endpoint.requests.Add(1)
	l.size = len(body) + len(reply.Body)
	choices := mcpwire.Elements(mcpwire.ObjectOf(reply.Body).Get("choices"))
	if len(choices) == 0 || mcpwire.ObjectOf(choices[0]).Get("message").Kind() != '{' {
		said := (&httpx.Error{Status: http.StatusOK, Body: reply.Body}).Error()
		return nil, fmt.Errorf("%w: %s", errNoReply, said)
	}
	l.said = append(l.said, mcpwire.ObjectOf(choices[0]))
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(bytes.NewReader(reply.Body))}, nil
}

// restored is a request with each of the model's messages as it was said.
func (l *line) restored(body []byte) []byte {
	if len(l.said) == 0 {
		return body
	}
	request := mcpwire.ObjectOf(body)
	messages := mcpwire.Elements(request.Get("messages"))
	said := l.said
	for i, message := range messages {
		if mcpwire.ObjectOf(message).Text("role") == openai.ChatMessageRoleAssistant {
			messages[i], said = messageOf(said[0]).Value(), said[1:]
		}
	}
	return request.With("messages", mcpwire.Array(messages...)).Value()
}

func messageOf(choice mcpwire.Object) mcpwire.Object {
	return choice.Object("message").WithText("role", openai.ChatMessageRoleAssistant)
}
