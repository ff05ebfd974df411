// Package oauth logs in to an MCP server, keeps the tokens in a private file, and sends them to that server only.
package oauth

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/oauth2"

	"github.com/canary/canary/internal/jsonx"
	"github.com/canary/canary/internal/secret"
	"github.com/canary/canary/internal/textio"
)

// Grant is what a login allows.
type Grant struct {
	// Audience is the resource that the tokens were issued for.
	Audience string   `json:"audience"`
	Scopes   []string `json:"scopes,omitempty"`
}

// login is the file's content.
type login struct {
	Grant
	TokenURL     string           `json:"token_url"`
	AuthStyle    oauth2.AuthStyle `json:"auth_style"`
	ClientID     string           `json:"client_id"`
	ClientSecret string           `json:"client_secret,omitempty"`
	Access       string           `json:"access_token"`
	Refresh      string           `json:"refresh_token,omitempty"`
	Expiry       time.Time        `json:"expiry,omitzero"`
}

// Account is the login for one server.
type Account struct {
	// Dir is a private folder, and URL the server's.
	Dir, URL string
}

// path is named for the whole URL, so that tokens cannot be found for any other.
func (a Account) path() string {
	sum := sha256.Sum256([]byte(a.URL))
	return filepath.Join(a.Dir, "logins", hex.EncodeToString(sum[:16])+".json")
}

// load gives the zero login if there is none.
func (a Account) load() (l login, err error) {
	data, err := os.ReadFile(a.path())
	if errors.Is(err, fs.ErrNotExist) {
		return l, nil
	} else if err != nil {
		return l, err
	}
	if jsonx.Decode(data, &l) != nil {
		return login{}, fmt.Errorf("%s is damaged; log in again", a.path())
	}
	l.hide()
	return l, nil
}

func (l login) hide() {
	for _, value := range []string{l.Access, l.Refresh, l.ClientSecret} {
		secret.New(value)
	}
}

func (a Account) save(l login) error {
	l.hide()
	data, err := jsonx.Encode(l)
	if err != nil {
		return err
	}
	return textio.WriteFile(a.path(), data, 0o600)
}

// lock returns one of the account's locks, which hold across processes.
func (a Account) lock(name string) (*flock.Flock, error) {
	return flock.New(a.path() + "." + name), os.MkdirAll(filepath.Dir(a.path()), 0o700)
}

// change runs work while no other process changes the file. A refresh token may be good for one use only.
func (a Account) change(ctx context.Context, work func() error) error {
	lock, err := a.lock("lock")
	if err != nil {
		return err
	}
	defer lock.Close()
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return err
	}
	return work()
}

// Forget removes the tokens, and reports whether there were any.
func (a Account) Forget(ctx context.Context) (had bool, err error) {
	if _, err := os.Stat(a.path()); errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return true, a.change(ctx, func() error { return os.Remove(a.path()) })
}
