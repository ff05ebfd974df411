// Package sandboxes lists the connectors. Each has its own folder, and passes the suite in sandboxtest.
package sandboxes

import (
	"github.com/canary/canary/plant"
	"github.com/canary/canary/sandboxes/files"
	"github.com/canary/canary/sandboxes/imap"
	"github.com/canary/canary/sandboxes/manual"
	"github.com/canary/canary/sandboxes/mcp"
	"github.com/canary/canary/sandboxes/portal"
	"github.com/canary/canary/sandboxes/postgres"
)

// Connectors returns every kind of sandbox, in the order in which help shows them.
func Connectors() []plant.Connector {
	return []plant.Connector{
		portal.Connector,
		files.Connector,
		postgres.Connector,
		imap.Connector,
		mcp.Connector,
		manual.Connector,
	}
}
