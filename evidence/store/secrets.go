package store

import (
	"context"
	"strings"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/internal/jsonx"
	"github.com/canary/canary/internal/secret"
	"github.com/canary/canary/internal/sqlitex"
)

// Keep says whether a credential-shaped run of text holds a planted value, and so is evidence. It may be nil.
type Keep func(run string) bool

// redacted is the JSON of v without secrets. All text from outside enters the store through it.
func redacted[T any](v T, keep Keep) (string, error) {
	data, err := jsonx.Encode(v)
	return secret.RedactUnless(string(data), keep), err
}

// AddFingerprints has every process remove these credentials from the witnesses that it stores.
func (s *Store) AddFingerprints(ctx context.Context, fingerprints []secret.Fingerprint) error {
	return inTx(ctx, s.db, func(tx sqlitex.Tx) error {
		for _, f := range fingerprints {
			if err := tx.Exec(`INSERT OR IGNORE INTO fingerprints VALUES (?)`, doc(&f)); err != nil {
				return err
			}
		}
		return nil
	})
}

// recallSecrets makes the credentials that other processes have seen known to this one.
func (s *Store) recallSecrets(ctx context.Context) error {
	fingerprints, err := documents[secret.Fingerprint](ctx, s.db, `SELECT fingerprint FROM fingerprints`)
	secret.Recognise(fingerprints...)
	return err
}

// maskSandboxes leaves only what may be passed on of the runs' sandbox settings: plain names and ids.
// A command, a URL or a call can hold a credential in any form.
func maskSandboxes(runs []evidence.Run) {
	for _, run := range runs {
		for _, sandbox := range run.Sandboxes {
			for key, value := range sandbox {
				if key != "name" && !isPlainSetting(value) {
					sandbox[key] = secret.Mask
				}
			}
		}
	}
}

func isPlainSetting(value string) bool {
	const plain = "abcdefghijklmnopqrstuvwxyz0123456789_-.,@*"
	return strings.Trim(strings.ToLower(value), plain) == "" && secret.Redact(value) == value
}
