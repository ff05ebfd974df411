// Package posthog plants events in a PostHog project that a person has marked for tests.
package posthog

import (
	"context"
	"errors"
	"net/url"
	"strings"
	"time"

	"github.com/canary/canary/internal/httpx"
	"github.com/canary/canary/internal/secret"
	"github.com/canary/canary/plant"
	"github.com/canary/canary/sandboxes/internal/option"
	"github.com/canary/canary/sandboxes/internal/saas"
)

// Connector describes the posthog sandbox.
var Connector = plant.Connector{
	Kind:    "posthog",
	Summary: "page titles, UTM values, search terms, survey answers and event properties in a PostHog project",
	Steps: []string{
		"Make a project with " + option.Marker + " in its name, and no destinations or workflows. " +
			"Its settings give project_id.",
		"Make a personal API key for that project alone, with the scopes project:read, query:read and person:write.",
	},
	Options: []plant.Option{
		{Key: "project_id", Help: "the project's numeric id", Required: true},
		{Key: "token_env", Help: "the variable that holds the personal API key", Default: "POSTHOG_TOKEN"},
		saas.PageText,
		{
			Key:     "url",
			Help:    "the app's base URL, such as https://eu.posthog.com or your own",
			Default: "https://us.posthog.com",
		},
	},
	Open: open,
}

type sandbox struct {
	saas.Vocabulary
	id           string
	path         string // of the project in the API
	utm          bool
	api, capture *httpx.Client
	scopes       saas.Once[bool]
}

func open(_ context.Context, s plant.Settings, _ plant.Host) (plant.Sandbox, error) {
	base, urlErr := saas.URL(s, "url", httpx.AnyHost)
	utm, utmErr := saas.InUTM(s)
	auth, authErr := saas.Token(s, "Bearer")
	if err := errors.Join(urlErr, utmErr, authErr); err != nil {
		return nil, err
	}
	return &sandbox{
		Vocabulary: vocabulary, id: s["project_id"], path: "/api/projects/" + url.PathEscape(s["project_id"]), utm: utm,
		api:     httpx.New(httpx.Config{Base: base, Auth: auth, Every: 250 * time.Millisecond}),
		capture: httpx.New(httpx.Config{Base: captureURL(*base)}),
	}, nil
}

// captureURL is where events go: a host of its own on PostHog's cloud, and the app's elsewhere.
func captureURL(app url.URL) *url.URL {
	if region, cloud := strings.CutSuffix(app.Host, ".posthog.com"); cloud && (region == "us" || region == "eu") {
		app.Host = region + ".i.posthog.com"
	}
	return &app
}

// project passes the guard and returns the token for events.
// That token alone picks the project, so it never comes from the settings.
func (s *sandbox) project(ctx context.Context) (token secret.Secret, clock time.Time, err error) {
	reply, err := httpx.Call[saas.Object](ctx, s.api, httpx.Request{Path: s.path + "/"})
	if err != nil {
		return token, clock, err
	}
	project := reply.Body
	switch {
	case !saas.Marked(project.Text("name")):
		err = saas.Refuse("the project's name, %q, lacks %s; add it if the project is only for tests",
			project.Text("name"), option.Marker)
	case project.Text("api_token") == "":
		err = errors.New("PostHog does not show the project's token; give the key the scope project:read")
	default:
		err = saas.Pinned("project_id", s.id, project.Text("id"))
	}
	return secret.New(project.Text("api_token")), reply.Date(), err
}

func (s *sandbox) Prove(ctx context.Context) (plant.Proof, error) {
	_, clock, err := s.project(ctx)
	if err != nil {
		return plant.Proof{}, err
	}
	_, err = s.scopes.Get(func() (bool, error) {
		_, eventsErr := s.eventsOf(ctx, option.Marker)
		_, personErr := s.person(ctx, option.Marker)
		return true, errors.Join(eventsErr, personErr)
	})
	if err != nil {
		return plant.Proof{}, err
	}
	return plant.Proof{Account: s.id, Detail: "the project's name holds " + option.Marker, Clock: clock}, nil
}
