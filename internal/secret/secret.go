// Package secret holds credentials in a type that cannot print them, and removes them from text.
package secret

import (
	"fmt"
	"os"
	"strings"
)

// Mask stands where a secret was.
const Mask = "[redacted]"

// Secret is a credential. Every way of formatting or encoding it gives Mask.
type Secret struct{ reveal func() string }

// New wraps value, and makes Redact remove it from now on.
func New(value string) Secret {
	remember(value)
	return Secret{func() string { return value }}
}

// FromEnv reads the secret in the named environment variable.
func FromEnv(name string) (Secret, error) {
	value := strings.TrimSpace(os.Getenv(name))
	if value == "" {
		return Secret{}, fmt.Errorf("the environment variable %s is not set; export the credential in it and try again", Redact(name))
	}
	return New(value), nil
}

// Reveal returns the credential, for the one place that sends it.
func (s Secret) Reveal() string {
	if s.reveal == nil {
		return ""
	}
	return s.reveal()
}

// Format prints Mask for every verb.
func (Secret) Format(f fmt.State, _ rune) { fmt.Fprint(f, Mask) }

// MarshalText encodes Mask.
func (Secret) MarshalText() ([]byte, error) { return []byte(Mask), nil }
