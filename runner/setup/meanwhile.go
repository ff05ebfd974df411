package setup

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/runner/settings"
)

// Meanwhile gives the agent as it is now, if that differs from the one that a trial opened on and may be the one that
// held its conversation. That is so unless each change is known to be later than the conversation's end, which may
// be zero.
func (r *Reader) Meanwhile(
	ctx context.Context, a Agent, opened evidence.Setup, ended time.Time,
) (evidence.Setup, bool, error) {
	now, err := r.readFiles(ctx, a, opened.ToolLists...)
	if err != nil {
		return now, false, err
	}
	for _, name := range changedFacts(opened.Agent, now.Agent) {
		info, err := os.Stat(r.fileOf(a, name))
		changedLater := err == nil && !ended.IsZero() && info.ModTime().After(ended)
		if !changedLater {
			return now, true, nil
		}
	}
	return now, false, nil
}

func changedFacts(were, are []evidence.Fact) (names []string) {
	for _, f := range slices.Concat(were, are) {
		if slices.Contains(were, f) != slices.Contains(are, f) {
			names = append(names, f.Name)
		}
	}
	return names
}

// fileOf is the file that a fact was read from, or "" if that is not known.
func (r *Reader) fileOf(a Agent, fact string) string {
	path, isPath := strings.CutPrefix(fact, "`")
	switch {
	case isPath:
		return settings.Path(r.folder(a), filepath.FromSlash(settings.ExpandHome(strings.TrimSuffix(path, "`"))))
	case fact == evidence.ModelFact, fact == evidence.ClientFact:
		return r.w.Path(settings.FileName)
	default:
		return ""
	}
}
