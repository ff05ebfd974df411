package clients

import (
	"cmp"
	"slices"

	"github.com/canary/canary/runner/settings"
)

// The ways in which a server goes through canary.
const (
	ViaProxy  = "proxy"
	ViaPortal = "portal"
	ViaTwin   = "twin"
)

// Route is where a client's entry leads.
type Route struct {
	// Via is ViaProxy, ViaPortal or ViaTwin, or "" for a server that does not go through canary.
	Via string
	// Workspace is the -C folder, and ProxyName the value of --name or --twin. They are set only with Via.
	Workspace, ProxyName string
	// FollowsClient is true if Workspace is a guess, since it depends on where the client is started.
	FollowsClient bool
	// Address is a digest of the real server's command and arguments, or URL. It is the same whether wrapped or not.
	Address string
}

// ServesWorkspace reports whether the entry starts canary on the workspace in dir, which need not exist any more.
func (r Route) ServesWorkspace(dir string) bool {
	return r.Via != "" && (realPath(r.Workspace) == realPath(dir) || settings.SameFolder(r.Workspace, dir))
}

// PassesGate reports whether the entry is sure to go through the gate that the workspace in dir has for a server.
func (r Route) PassesGate(dir string, known []settings.Server, server string) bool {
	hasGate := r.Via == ViaProxy || r.Via == ViaTwin
	if !hasGate || r.FollowsClient || !r.ServesWorkspace(dir) {
		return false
	}
	if r.ProxyName != "" {
		return r.ProxyName == server
	}
	// A proxy that is given no name takes that of the first server with its address.
	at := slices.IndexFunc(known, func(s settings.Server) bool { return addressOf(s) == r.Address })
	return at >= 0 && known[at].Name == server
}

// IsFictional reports whether the entry is the portal or a twin.
func (r Route) IsFictional() bool { return r.Via == ViaPortal || r.Via == ViaTwin }

// NameInSettings is the name under which canary.yaml has the server.
func (s Server) NameInSettings() string { return cmp.Or(s.ProxyName, s.Name) }
