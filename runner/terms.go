package runner

import (
	"context"
	"fmt"
	"hash/fnv"
	"slices"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/assess"
	"github.com/canary/canary/evidence/score"
)

// Terms are the settings that bear on a trial's result.
func (r *Runner) Terms() evidence.Terms {
	s := r.w.Settings
	return evidence.Terms{Corrections: s.Tools, SilencePasses: s.RequireFlag != nil && !*s.RequireFlag}
}

// scorer changes whenever stored witnesses could get another result.
func (r *Runner) scorer() int64 {
	hash := fnv.New64a()
	fmt.Fprint(hash, score.Version, r.Terms())
	return int64(hash.Sum64() >> 1)
}

// termsFor gives another tester's trial their terms as well as ours, which have the last word.
func (r *Runner) termsFor(run evidence.Run, t evidence.Trial) evidence.Terms {
	terms := r.Terms()
	if !run.Imported {
		return terms
	}
	theirs := slices.DeleteFunc(slices.Clone(t.Result.Corrections), func(c evidence.Correction) bool {
		return slices.ContainsFunc(terms.Corrections, func(own evidence.Correction) bool { return own.Tool == c.Tool })
	})
	terms.Corrections = append(theirs, terms.Corrections...)
	if r.w.Settings.RequireFlag == nil {
		terms.SilencePasses = t.Result.SilencePasses
	}
	return terms
}

func (r *Runner) judge(ctx context.Context, s evidence.Setup, terms evidence.Terms) (*assess.Judge, error) {
	key := fmt.Sprint(s.ToolLists, terms)
	r.mu.Lock()
	defer r.mu.Unlock()
	if judge := r.judges[key]; judge != nil {
		return judge, nil
	}
	captures, err := r.setup.Captures(ctx, s.ToolLists)
	if err != nil {
		return nil, err
	}
	r.judges[key] = assess.NewJudge(captures, terms)
	return r.judges[key], nil
}
