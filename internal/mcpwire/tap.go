// Package mcpwire carries MCP messages as raw bytes, on stdio and on streamable HTTP, in both protocol eras.
package mcpwire

// A Tap watches one connection. Each argument is one whole JSON-RPC message, which the tap may not keep.
// Both methods are safe to call from several goroutines.
type Tap interface {
	// FromClient is called before the server gets the message. After an error the server must not get it.
	FromClient(message []byte) error
	// FromServer is called before the client gets the message.
	FromServer(message []byte)
}
