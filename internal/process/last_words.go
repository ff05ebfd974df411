package process

import (
	"strings"

	"github.com/canary/canary/internal/safe"
	"github.com/canary/canary/internal/secret"
)

// LastWords is the last line that a program printed, short and without secrets. It usually says why that failed.
func LastWords(printed string) string {
	said := strings.TrimSpace(secret.Redact(printed))
	return safe.Clip(said[strings.LastIndex(said, "\n")+1:], 300)
}
