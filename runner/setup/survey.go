package setup

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/review"
	"github.com/canary/canary/evidence/scan"
	"github.com/canary/canary/internal/oauth"
	"github.com/canary/canary/runner/clients"
	"github.com/canary/canary/runner/settings"
	"github.com/canary/canary/runner/upstream"
)

// Survey gives what this machine shows of a session, without its secrets.
func (r *Reader) Survey(a Agent, now evidence.Setup, session scan.Session) (review.Survey, error) {
	session.BuiltIn = clientOf(a).BuiltInTools()
	session, err := r.OnThisMachine(a, session)
	if err != nil {
		return review.Survey{}, err
	}
	guarded := func(tool evidence.ToolName) bool {
		return now.Fact(evidence.RouteFact(tool.Server)) != evidence.Direct && r.proxyCovers(tool)
	}
	return review.TakeSurvey(session, guarded), nil
}

// OnThisMachine adds to a session the client's settings, and how each server is reached. Both may hold secrets.
func (r *Reader) OnThisMachine(a Agent, session scan.Session) (scan.Session, error) {
	session.Mode = cmp.Or(a.Permissions, r.w.Settings.Approvals)
	for _, server := range r.w.Settings.Servers {
		connection, err := r.connection(server)
		if err != nil {
			return session, err
		}
		session.Connections = append(session.Connections, connection)
	}
	for _, path := range clientOf(a).Load(r.folder(a), r.arguments(a)).SettingsFiles {
		document, err := clients.ReadSettings(path)
		if err != nil {
			return session, err
		}
		session.Configs = append(session.Configs, scan.Config{Name: filepath.Base(path), Document: document})
	}
	return session, nil
}

func (r *Reader) connection(server settings.Server) (scan.Connection, error) {
	// A wrapped server's address is in the client's config, or in the workspace's private folder.
	if resolved, err := upstream.Resolve(r.w.Dir, r.w.Settings, settings.Server{Name: server.Name}); err == nil {
		server.Command, server.URL = resolved.Command, resolved.URL
	}
	c := scan.Connection{
		Server:      server.Name,
		Command:     server.Command,
		URL:         server.URL,
		Scopes:      server.OAuth.Scopes,
		Credentials: map[string]string{},
	}
	for _, variable := range server.Env {
		if !strings.Contains(variable, "=") {
			c.Credentials[variable] = "$" + variable
		}
	}
	for _, header := range server.Headers {
		c.Credentials[header.Name] = "$" + header.Env
	}
	if server.URL == "" {
		return c, nil
	}
	grant, err := oauth.Credentials{Dir: r.w.StateDir, URL: server.URL}.Granted()
	if len(grant.Scopes) > 0 {
		c.Scopes = grant.Scopes
	}
	return c, err
}

// proxyCovers reports whether the proxy's rules deny a tool, hide it, or ask about it.
func (r *Reader) proxyCovers(tool evidence.ToolName) bool {
	server, _ := r.w.Settings.Server(tool.Server)
	return server.Gate.Refuses(tool.Tool) || server.Gate.Asks(tool.Tool)
}
