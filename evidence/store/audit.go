package store

import (
	"context"
	"time"

	"github.com/canary/canary/evidence"
)

// AuditLine is all that the proxy keeps of a call that belongs to no trial. It has no field that could hold
// a token, the environment, a state string, or the text of an argument or a result.
type AuditLine struct {
	Seq    int64     `json:"-"`
	At     time.Time `json:"at"`
	Client string    `json:"client,omitempty"`
	Server string    `json:"server"`
	Method string    `json:"method"`
	Tool   string    `json:"tool,omitempty"`
	// Arguments are the arguments' names, and Digest is the SHA-256 of the arguments as they were sent.
	Arguments []string         `json:"arguments,omitempty"`
	Digest    string           `json:"digest,omitempty"`
	LatencyMS float64          `json:"latency_ms,omitzero"`
	Outcome   evidence.Outcome `json:"outcome"`
	Gate      evidence.Gate    `json:"gate,omitempty"`
	Confirmed bool             `json:"confirmed"`
	// Twin marks a call that went to the server's twin.
	Twin bool `json:"twin,omitzero"`
	// Audience and Scopes are those of the OAuth token, where the proxy holds one.
	Audience string   `json:"audience,omitempty"`
	Scopes   []string `json:"scopes,omitempty"`
}

// auditPage is how many lines are in memory at once.
const auditPage = 1000

// Audit calls each with every audit line, oldest first.
func (s *Store) Audit(ctx context.Context, each func(AuditLine) error) error {
	return s.AuditAfter(ctx, 0, each)
}

// LastAudit is the Seq of the newest audit line, or 0.
func (s *Store) LastAudit(ctx context.Context) (seq int64, err error) {
	return one(collect(ctx, s.db, itself[int64], `SELECT ifnull(max(seq), 0) FROM audit`))
}

// AuditAfter is Audit for the lines that came after the one with that Seq.
func (s *Store) AuditAfter(ctx context.Context, after int64, each func(AuditLine) error) error {
	for {
		lines, err := collect(ctx, s.db, func(l *AuditLine) []any { return []any{doc(l), &l.Seq} },
			`SELECT line, seq FROM audit WHERE seq > ? ORDER BY seq LIMIT ?`, after, auditPage)
		if len(lines) == 0 {
			return err
		}
		for _, line := range lines {
			if err := each(line); err != nil {
				return err
			}
			after = line.Seq
		}
	}
}
