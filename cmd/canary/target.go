package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/canary/canary/runner/settings"
	"github.com/canary/canary/runner/upstream"
)

// serverFlags are how proxy and capture are told of a server.
type serverFlags struct {
	name, url, bearer string
	headers           []string
}

func addServerFlags(c *cobra.Command) *serverFlags {
	f := &serverFlags{}
	c.Flags().StringVar(&f.name, "name", "", "the server's name, as under \"servers\" in canary.yaml")
	c.Flags().StringVar(&f.url, "url", "", "the address of a streamable HTTP server")
	c.Flags().StringArrayVar(&f.headers, "header-env", nil,
		"an HTTP header and the environment variable with its value, as `NAME=VARIABLE`")
	c.Flags().StringVar(&f.bearer, "bearer-env", "", "the environment `variable` with a bearer token")
	// Flags after the command's first word are the command's.
	c.Flags().SetInterspersed(false)
	return f
}

// target is the server that a command line means.
type target struct {
	settings settings.Settings
	server   settings.Server
	// dir is where its command runs: the workspace for one from the settings, and otherwise the current folder.
	dir, stateDir string
}

func (a *app) target(f *serverFlags, command []string) (t target, err error) {
	if len(command) > 0 && f.url != "" {
		return t, usageError{errors.New("give a command or --url, not both")}
	}
	given := settings.Server{Name: f.name, Command: command, URL: f.url}
	for _, header := range f.headers {
		name, variable, _ := strings.Cut(header, "=")
		if variable == "" || strings.ContainsAny(header, " :") {
			return t, usageError{errors.New("--header-env takes a header's name and a variable's name, " +
				"such as Authorization=CRM_AUTH, and never the value")}
		}
		given.Headers = append(given.Headers, settings.Header{Name: name, Env: variable})
	}
	if f.bearer != "" {
		given.Headers = append(given.Headers, settings.Bearer(f.bearer))
	}
	t.settings, err = a.loadSettings()
	if err != nil {
		return t, err
	}
	t.server, err = upstream.Resolve(a.dir, t.settings, given)
	if errors.Is(err, upstream.ErrNoServer) {
		return t, usageError{err}
	}
	if err != nil {
		return t, err
	}
	if known, ok := t.settings.Server(t.server.Name); ok && known.TestAccount && !t.server.TestAccount {
		const warning = "canary: this is not the server that %s calls a test account, so it gets no overlays\n"
		fmt.Fprintf(a.stderr, warning, settings.FileName)
	}
	if len(command) == 0 {
		t.dir = a.dir
	}
	t.stateDir, err = filepath.Abs(a.stateDir())
	return t, err
}
