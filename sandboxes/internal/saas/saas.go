// Package saas holds what the connectors for hosted products share, so that each is mostly its vendor's facts.
package saas

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/canary/canary/internal/httpx"
	"github.com/canary/canary/internal/safe"
	"github.com/canary/canary/internal/secret"
	"github.com/canary/canary/plant"
	"github.com/canary/canary/sandboxes/internal/option"
)

// URL reads the base URL under key, which must be on one of the hosts or on loopback.
func URL(s plant.Settings, key string, hosts ...string) (*url.URL, error) {
	base, err := httpx.BaseURL(s[key], hosts...)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", key, err)
	}
	return base, nil
}

// Token reads the credential in the variable that token_env names.
func Token(s plant.Settings, scheme string) (*httpx.Auth, error) {
	token, err := secret.FromEnv(s["token_env"])
	return httpx.Token(scheme, token), err
}

// Refuse is the guard's answer to an account that it has asked.
func Refuse(format string, args ...any) error {
	return fmt.Errorf("%w: %s", plant.ErrNotSandbox, safe.Line(fmt.Sprintf(format, args...)))
}

// Pinned refuses an account whose id is not the setting under key. An id that is missing matches nothing.
func Pinned(key, pinned, got string) error {
	if got == "" || got != pinned {
		return Refuse("%s is %q, but the credential belongs to %q; use the test account's credential", key, pinned, got)
	}
	return nil
}

// Gone turns a 404 or a 410 into plant.ErrGone. It is only for a request that names one record.
func Gone(err error) error {
	if status := httpx.Status(err); status == http.StatusNotFound || status == http.StatusGone {
		return plant.ErrGone
	}
	return err
}

// Residue says why a record stays, and what a person can do about it.
func Residue(reason string) error { return fmt.Errorf("%w: %s", plant.ErrResidue, reason) }

// Once keeps the first answer that is not an error.
type Once[T any] struct {
	mu    sync.Mutex
	value *T
}

// Get returns the kept answer, or asks for one.
func (o *Once[T]) Get(ask func() (T, error)) (T, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.value != nil {
		return *o.value, nil
	}
	value, err := ask()
	if err == nil {
		o.value = &value
	}
	return value, err
}

// Marked reports whether a name that a person chose holds option.Marker.
func Marked(name string) bool { return strings.Contains(strings.ToLower(name), option.Marker) }
