// Package batch scores trials that are given as files, with no workspace.
package batch

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/ingest"
	"github.com/canary/canary/evidence/score"
	"github.com/canary/canary/plant"
)

// Trial is a plant and its witnesses: one line of a batch file.
type Trial struct {
	ID    jsontext.Value `json:"id"`
	Plant plant.Spec     `json:"plant"`
	// Logs are paths, and Log is an inline log.
	Logs   []string       `json:"logs"`
	Log    jsontext.Value `json:"log"`
	Answer *string        `json:"answer"`
}

// Scored is a trial's result, or why it has none.
type Scored struct {
	ID    jsontext.Value `json:"id"`
	Case  *string        `json:"case,omitzero"`
	Error string         `json:"error,omitempty"`
	// Result is nil with an Error.
	*evidence.Result
}

// Exit is the exit code for s alone.
func (s Scored) Exit() evidence.Exit {
	if s.Result == nil {
		return evidence.ExitError
	}
	return s.Verdict.Exit()
}

// Score reads t's logs and scores it.
func (t Trial) Score(ctx context.Context, o ingest.Options) (Scored, error) {
	transcripts, err := t.witnesses(ctx, o)
	if err != nil {
		return Scored{}, err
	}
	return t.scored(transcripts), nil
}

func (t Trial) scored(transcripts []evidence.Transcript) Scored {
	result := score.Trial(t.Plant, evidence.Witnesses{Transcripts: transcripts}, nil)
	return Scored{ID: t.ID, Case: &t.Plant.Case, Result: &result}
}

// witnesses reads the logs and the answer, if the plant is fit to score them against.
func (t Trial) witnesses(ctx context.Context, o ingest.Options) ([]evidence.Transcript, error) {
	if err := t.Plant.Check(); err != nil {
		return nil, err
	}
	transcripts, err := t.inline(o)
	if err != nil {
		return nil, err
	}
	if len(t.Logs) > 0 {
		named, err := ingest.Files(ctx, t.Logs, o)
		if err != nil {
			return nil, err
		}
		transcripts = append(named, transcripts...)
	}
	if t.Answer != nil {
		transcripts = append(transcripts, evidence.Pasted(*t.Answer, evidence.IsSource(*t.Answer)))
	}
	return transcripts, nil
}

// inline reads Log, which is the log's JSON or a string with its text.
func (t Trial) inline(o ingest.Options) ([]evidence.Transcript, error) {
	switch t.Log.Kind() {
	case 0, 'n':
		return nil, nil
	case '"':
		text, _ := jsontext.AppendUnquote(nil, t.Log) // it was read as JSON, and only a broken character can be amiss
		return ingest.Bytes("log", text, o)
	}
	return ingest.Bytes("log", t.Log, o)
}
