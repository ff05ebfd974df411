package portal

import (
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/canary/canary/internal/mcpwire"
)

// admit shows the tap what a client sent. Only one message that the SDK can read, and that is on record, may reach the
// server. For anything else, the client gets the refusal.
func (s *Server) admit(raw []byte, tap mcpwire.Tap) (m mcpwire.Message, refusal []byte) {
	messages, batch, err := mcpwire.Parse(raw)
	if err != nil || len(messages) == 0 {
		const why = "not a JSON-RPC message; send each one whole, on one line"
		return m, mcpwire.Failure(nil, mcpwire.CodeParse, why).Raw
	}
	if !batch {
		m = messages[0]
	}
	if _, err := jsonrpc.DecodeMessage(raw); err != nil {
		const why = "send one JSON-RPC 2.0 message at a time; batches are not supported"
		for _, tried := range messages {
			if tap.FromClient(tried.Raw) == nil && tried.IsRequest() {
				tap.FromServer(mcpwire.Failure(tried.ID, mcpwire.CodeInvalidRequest, why).Raw)
			}
		}
		return m, mcpwire.Failure(m.ID, mcpwire.CodeInvalidRequest, why).Raw
	}
	if err := tap.FromClient(raw); err != nil {
		return m, mcpwire.Failure(m.ID, mcpwire.CodeInternal, s.forAgent(err).Error()).Raw
	}
	return m, nil
}

// awaitsReply reports whether m is a request that ends by itself.
func awaitsReply(m mcpwire.Message) bool { return m.IsRequest() && m.Method != mcpwire.Listen }

// firstMessage returns the first message in raw, or an empty one.
func firstMessage(raw []byte) mcpwire.Message {
	if messages, _, _ := mcpwire.Parse(raw); len(messages) > 0 {
		return messages[0]
	}
	return mcpwire.Message{}
}
