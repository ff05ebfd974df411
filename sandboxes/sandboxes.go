// Package sandboxes lists the connectors. Each has its own folder, and passes the suite in sandboxtest.
package sandboxes

import (
	"github.com/canary/canary/plant"
	"github.com/canary/canary/sandboxes/files"
	"github.com/canary/canary/sandboxes/ga4"
	"github.com/canary/canary/sandboxes/github"
	"github.com/canary/canary/sandboxes/hubspot"
	"github.com/canary/canary/sandboxes/imap"
	"github.com/canary/canary/sandboxes/klaviyo"
	"github.com/canary/canary/sandboxes/manual"
	"github.com/canary/canary/sandboxes/mcp"
	"github.com/canary/canary/sandboxes/portal"
	"github.com/canary/canary/sandboxes/postgres"
	"github.com/canary/canary/sandboxes/posthog"
	"github.com/canary/canary/sandboxes/salesforce"
	"github.com/canary/canary/sandboxes/zendesk"
)

// Connectors returns every kind of sandbox, in the order in which help shows them.
func Connectors() []plant.Connector {
	return []plant.Connector{
		portal.Connector,
		hubspot.Connector,
		salesforce.Connector,
		zendesk.Connector,
		klaviyo.Connector,
		github.Connector,
		ga4.Connector,
		posthog.Connector,
		files.Connector,
		postgres.Connector,
		imap.Connector,
		mcp.Connector,
		manual.Connector,
	}
}
