// Package standing gives the one answer on a workspace: each case's result, what is due, the
// decision and the exit code.
// Every command, report and page prints that value, and none works out a part of it again.
//
// Of is pure. Package matrix is its first half, from trials to cases, and package decision its second.
package standing

import (
	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/review"
	"github.com/canary/canary/evidence/standing/decision"
	"github.com/canary/canary/evidence/standing/matrix"
	"github.com/canary/canary/plant"
)

// Input is all that the standing depends on. A summary ledger is enough.
type Input struct {
	Ledger  evidence.Ledger
	Present evidence.Present
	// Cases are all that are known.
	Cases []plant.Case
	// Review is nil where nobody has begun one, or asks for it.
	// An unsigned review changes no result, and bears on the exit code only if a person has begun it and it rejects.
	Review *decision.Review
}

// Standing is the answer.
type Standing struct {
	matrix.Matrix
	// Conclusion is the answer in a few words, and Next one sentence on what to do now.
	Conclusion Conclusion `json:"conclusion"`
	Next       string     `json:"next"`
	// Exit is that of the results, and at least 3 while a signed approval is reopened or the review rejects.
	Exit        evidence.Exit       `json:"exit_code"`
	Comparisons []matrix.Comparison `json:"comparisons,omitempty"`
	Review      *decision.Record    `json:"review,omitempty"`
	// Checks say when the team's servers last gave their tools.
	Checks []evidence.ListCheck `json:"tool_lists_checked,omitempty"`

	// rejected is true if a review that a person has begun rejects the tools, whether or not it is signed.
	rejected bool
}

// Of works out the standing.
func Of(in Input) Standing {
	var signed review.Signature
	if in.Review != nil && in.Review.Notes.Latest() != nil {
		signed = *in.Review.Notes.Latest()
	}
	in.Present = matrix.AsLastSeen(in.Ledger, in.Present, signed.Read, signed.At)
	s := Standing{Checks: in.Present.Checks}
	s.Matrix, s.Comparisons = matrix.Build(in.Ledger, in.Present)
	if in.Review != nil {
		record := decision.Decide(decision.Input{
			Review: *in.Review, Ledger: in.Ledger, Present: in.Present, Cases: in.Cases, Matrix: &s.Matrix,
		})
		s.Review = &record
	}
	s.Exit = s.Matrix.Exit()
	// Until a person has begun the review, it assumes the worst of all that they have yet to answer.
	reviewBegun := in.Review != nil && (in.Review.Notes.Mode != "" || s.Review.Signature != nil)
	s.rejected = reviewBegun && s.Review.Decision == review.Reject
	if s.Reopened() || s.rejected {
		s.Exit = s.Exit.Or(evidence.ExitInconclusive)
	}
	s.Conclusion, s.Next = s.conclude(), s.next()
	return s
}

// Reopened reports whether an approval was signed, and no longer holds.
func (s *Standing) Reopened() bool {
	return s.Review != nil && len(s.Review.Reopened) > 0 && s.Review.Notes.Latest().Decision.Approves()
}

// Approved reports whether a signed approval holds.
func (s *Standing) Approved() bool {
	return s.Review != nil && s.Review.Signature != nil && s.Review.Decision.Approves()
}
