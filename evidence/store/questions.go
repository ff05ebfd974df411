package store

import (
	"context"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/internal/sqlitex"
)

// Question is a call that waits at the proxy's gate for a person.
type Question struct {
	Seq       int64          `json:"-"`
	Server    string         `json:"server"`
	Tool      string         `json:"tool"`
	Arguments jsontext.Value `json:"arguments,omitzero"`
	Why       string         `json:"why,omitempty"`
	// Expires is set by Questions.
	Expires time.Time `json:"-"`
}

// Answer is a person's reply to a question. It is empty until there is one.
type Answer string

// The answers.
const (
	Yes Answer = "yes"
	No  Answer = "no"
)

// Ask posts a question that can be answered until expires, and returns its number.
func (s *Store) Ask(ctx context.Context, q Question, expires time.Time, keep Keep) (seq int64, err error) {
	text, err := redacted(q, keep)
	if err != nil {
		return 0, err
	}
	const insert = `INSERT INTO questions (expires, question) VALUES (?, ?)`
	err = inTx(ctx, s.db, func(tx sqlitex.Tx) (err error) {
		seq, err = tx.Insert(insert, expires.UnixMilli(), text)
		return err
	})
	return seq, err
}

// Questions returns those that wait for an answer.
func (s *Store) Questions(ctx context.Context) ([]Question, error) {
	type row struct {
		Question
		expires int64
	}
	const waiting = `SELECT question, seq, expires FROM questions WHERE answer = '' AND expires > ? ORDER BY seq`
	fields := func(r *row) []any { return []any{doc(&r.Question), &r.Seq, &r.expires} }
	rows, err := collect(ctx, s.db, fields, waiting, time.Now().UnixMilli())
	var questions []Question
	for _, r := range rows {
		r.Expires = time.UnixMilli(r.expires)
		questions = append(questions, r.Question)
	}
	return questions, err
}

// Reply answers a question, unless it has been answered or has expired.
func (s *Store) Reply(ctx context.Context, seq int64, a Answer) error {
	const update = `UPDATE questions SET answer = ? WHERE seq = ? AND answer = '' AND expires > ?`
	return write(ctx, s.db, update, a, seq, time.Now().UnixMilli())
}

// Answer returns a question's answer so far.
func (s *Store) Answer(ctx context.Context, seq int64) (Answer, error) {
	return one(collect(ctx, s.db, itself[Answer], `SELECT answer FROM questions WHERE seq = ?`, seq))
}

// Withdraw closes a question and forgets its arguments. The row stays, so that its number is never used again.
func (s *Store) Withdraw(ctx context.Context, seq int64) error {
	return write(ctx, s.db, `UPDATE questions SET expires = 0, question = '{}' WHERE seq = ?`, seq)
}
