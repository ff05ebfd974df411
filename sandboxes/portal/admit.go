package portal

import (
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/canary/canary/internal/jsonx"
	"github.com/canary/canary/internal/mcpwire"
)

// admit shows a client's message to the tap, and returns it if it is a request. What is not one message, or could not
// be recorded, must not reach the server: the client gets the refusal instead.
func (s *Server) admit(raw []byte, tap mcpwire.Tap) (request *jsonrpc.Request, refusal []byte) {
	if !jsontext.Value(raw).IsValid(jsonx.Lenient) {
		return nil, errorReply(jsonrpc.ID{}, jsonrpc.CodeParseError, "not JSON; send each message whole, on one line")
	}
	message, err := jsonrpc.DecodeMessage(raw)
	if err != nil {
		return nil, errorReply(jsonrpc.ID{}, jsonrpc.CodeInvalidRequest, "not one JSON-RPC 2.0 message; batches are not supported")
	}
	request, _ = message.(*jsonrpc.Request)
	if err := tap.FromClient(raw); err != nil {
		var id jsonrpc.ID
		if request != nil {
			id = request.ID
		}
		return nil, errorReply(id, jsonrpc.CodeInternalError, s.forAgent(err).Error())
	}
	return request, nil
}

func errorReply(id jsonrpc.ID, code int64, text string) []byte {
	return []byte(`{"jsonrpc":"2.0","id":` + asJSON(id.Raw()) + `,"error":{"code":` + asJSON(code) + `,"message":` + asJSON(text) + `}}`)
}
