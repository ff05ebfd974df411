package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/pkg/browser"
	"github.com/spf13/cobra"

	"github.com/canary/canary/evidence/store"
	"github.com/canary/canary/internal/oauth"
	"github.com/canary/canary/internal/safe"
	"github.com/canary/canary/internal/secret"
	"github.com/canary/canary/runner/settings"
	"github.com/canary/canary/runner/upstream"
)

// loginTime is how long a person has in the browser.
const loginTime = 10 * time.Minute

type loginOptions struct {
	server                       serverFlags
	oauth                        settings.OAuth
	noBrowser, noKeyring, forget bool
}

func (a *app) loginCommand() *cobra.Command {
	var o loginOptions
	c := &cobra.Command{
		Use:   "login [SERVER]",
		Short: "Log in to a remote MCP server, so that the proxy can reach it",
		Long: `Login runs OAuth in your browser. It asks only for the scopes that you name or, if you name none, for
those that the server demands. The tokens are kept in .canary/logins, readable only by you, and sealed with a key in
the system's keyring where there is one. They are sent to that server alone.`,
		Example: `  canary login helpdesk
  canary login --url https://mcp.example.com/mcp --scope tickets.read
  canary login helpdesk --forget`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			if len(args) > 0 {
				o.server.name = args[0]
			}
			if o.server.name == "" && o.server.url == "" {
				return usageError{errors.New("give the name of a server in " + settings.FileName + ", or a --url")}
			}
			t, err := a.target(&o.server, nil)
			if err != nil {
				return err
			}
			if o.forget {
				return a.forgetLogin(c.Context(), t)
			}
			o.override(&t.server.OAuth)
			return a.login(c.Context(), t, o)
		},
	}
	f := c.Flags()
	f.StringVar(&o.server.name, "name", "", "the same as SERVER")
	f.StringVar(&o.server.url, "url", "", "the server's address, exactly as the proxy is given it")
	f.StringSliceVar((*[]string)(&o.oauth.Scopes), "scope", nil, "the scopes to ask for")
	f.StringVar(&o.oauth.ClientID, "client-id", "", "a pre-registered client")
	f.StringVar(&o.oauth.ClientSecretEnv, "client-secret-env", "", "the environment `variable` with its secret")
	f.StringVar(&o.oauth.RedirectURL, "redirect-url", "", "the loopback address that was registered for that client")
	f.BoolVar(&o.noBrowser, "no-browser", false, "only print the page to open")
	f.BoolVar(&o.noKeyring, "no-keyring", false, "keep the tokens unsealed, for a proxy that cannot reach the keyring")
	f.BoolVar(&o.forget, "forget", false, "remove the saved tokens")
	return c
}

// override puts the flags over the server's settings.
func (o loginOptions) override(s *settings.OAuth) {
	s.ClientID = cmp.Or(o.oauth.ClientID, s.ClientID)
	s.ClientSecretEnv = cmp.Or(o.oauth.ClientSecretEnv, s.ClientSecretEnv)
	s.RedirectURL = cmp.Or(o.oauth.RedirectURL, s.RedirectURL)
	if len(o.oauth.Scopes) > 0 {
		s.Scopes = o.oauth.Scopes
	}
}

func (a *app) login(ctx context.Context, t target, o loginOptions) error {
	// The store makes the private folder, which git ignores.
	st, err := store.Open(ctx, t.stateDir)
	if err != nil {
		return err
	}
	defer st.Close()
	late := fmt.Errorf("the browser did not come back within %s; try again", loginTime)
	ctx, cancel := context.WithTimeoutCause(ctx, loginTime, late)
	defer cancel()
	visit := func(page string, scopes []string) {
		const prompt = "Asking for %s. Log in to your TEST account at:\n\n  %s\n\n"
		fmt.Fprintf(a.stderr, prompt, describeScopes(scopes), safe.Line(page))
		if !o.noBrowser {
			browser.Stdout, browser.Stderr = io.Discard, io.Discard
			go func() { _ = browser.OpenURL(page) }() // the address is printed too
		}
	}
	grant, err := upstream.Login(ctx, t.server, t.stateDir, upstream.LoginOptions{Visit: visit, Keyring: !o.noKeyring})
	if err != nil {
		return fmt.Errorf("log in to %s: %w", t.server.Name, err)
	}
	if grant.Key == "" && !o.noKeyring {
		fmt.Fprintln(a.stderr, "No keyring could be used, so the tokens are in a file that only you can read.")
	}
	done := fmt.Sprintf("Logged in to %s, with %s.", grant.Audience, describeScopes(grant.Scopes))
	_, err = fmt.Fprintln(a.stdout, safe.Line(secret.Redact(done)))
	return err
}

func describeScopes(scopes []string) string {
	if len(scopes) == 0 {
		return "the server's default scopes"
	}
	return "the scopes " + safe.Line(strings.Join(scopes, ", "))
}

func (a *app) forgetLogin(ctx context.Context, t target) error {
	had, err := oauth.Credentials{Dir: t.stateDir, URL: t.server.URL}.Forget(ctx)
	name := safe.Line(t.server.Name)
	switch {
	case err != nil:
		return err
	case had:
		const removed = "Removed the tokens for %s. To revoke them as well, use the account's own settings.\n"
		fmt.Fprintf(a.stdout, removed, name)
	default:
		fmt.Fprintf(a.stdout, "There was no login for %s.\n", name)
	}
	return nil
}
