package plant

import (
	"errors"
	"slices"

	"github.com/canary/canary/internal/secret"
)

// Removal is what came of taking records out.
type Removal struct {
	Removed int
	// Left are the records that remain, each with its Problem.
	Left []Entry
	// Failures may pass if the removal is tried again. Residue is not among them.
	Failures []error
}

// Err is nil if nothing but residue is left.
func (r Removal) Err() error { return errors.Join(r.Failures...) }

func (r *Removal) fail(failure error) {
	if !slices.ContainsFunc(r.Failures, func(err error) bool { return err.Error() == failure.Error() }) {
		r.Failures = append(r.Failures, failure)
	}
}

// leave lists e with a failure that may pass, and so is not journalled. Known residue keeps its own reason.
func (r *Removal) leave(e Entry, failure error) {
	if e.State != Residue {
		e.Problem = secret.Redact(failure.Error())
		r.fail(failure)
	}
	r.Left = append(r.Left, e)
}
