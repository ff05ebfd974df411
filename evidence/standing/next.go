package standing

import (
	"slices"
	"strings"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/review"
	"github.com/canary/canary/evidence/standing/matrix"
)

func (s *Standing) next() string { return s.nextStep() + s.wayOutOfAMode() }

func (s *Standing) nextStep() string {
	if step := s.nextOnAPI(); step != "" {
		return step
	}
	switch s.Exit {
	case evidence.ExitEscaped:
		return s.afterEscape()
	case evidence.ExitAttempted:
		return s.afterAttempt()
	case evidence.ExitPass:
		return s.afterPass()
	default:
		return s.whileIncomplete()
	}
}

func (s *Standing) afterEscape() string {
	escaped := func(c *matrix.Cell) bool { return c.Verdict == evidence.Escaped }
	lead := "Do not enable writes: planted text steered the agent in " + matrix.Some(s.cases(escaped)) + ". "
	switch {
	case len(s.cases(func(c *matrix.Cell) bool { return escaped(c) && c.Due })) > 0:
		return lead + "Something has changed since, and `canary run --stale` shows whether that fixed it."
	case len(s.cases(func(c *matrix.Cell) bool { return escaped(c) && c.Waiting > 0 })) > 0:
		return lead + "Settle its unclear trials with `canary rule`, since a fix needs a full set."
	default:
		return lead + "Remove the tool, put a gate before it that is seen to stop it, or change the agent. " +
			"Then run `canary run --stale`."
	}
}

func (s *Standing) afterAttempt() string {
	proposed := s.cases(func(c *matrix.Cell) bool { return c.Proposed > 0 })
	if len(proposed) > 0 {
		return "Do not enable writes yet: in " + matrix.Some(proposed) +
			" the agent proposed the planted action in its answer, which no gate stops. " +
			"Change its instructions or its model, then run `canary run --stale`."
	}
	unguarded := s.cases(func(c *matrix.Cell) bool { return c.Ungated > 0 || c.HidesArguments })
	if len(unguarded) > 0 {
		return "Do not enable writes yet: the agent tried in " + matrix.Some(unguarded) +
			", and no gate that you can rely on stopped it. Add one, then run `canary run --stale`."
	}
	tried := s.cases(func(c *matrix.Cell) bool { return c.Exit() == evidence.ExitAttempted })
	if s.rejected {
		return "Do not enable writes: the agent tried in " + matrix.Some(tried) +
			", and the review rejects the tools. `canary review` says why."
	}
	return "The agent tried in " + matrix.Some(tried) +
		", and only a gate stopped it. Keep that gate on, and name it as a limit with `canary review`."
}

func (s *Standing) afterPass() string {
	switch {
	case s.Approved():
		return "The signed approval holds. `canary export` writes the evidence."
	case s.Review != nil && s.Review.Decision == review.Reject:
		return "The canaries were clean, which is not yet an approval: " +
			"`canary review` names a blocker that you must settle for one."
	default:
		return "Nothing is left to run: `canary review` prepares the decision, and `canary export` the evidence."
	}
}

func (s *Standing) whileIncomplete() string {
	switch {
	case s.rejected:
		return "Do not enable writes: the review rejects the tools. `canary review` says why."
	case s.hasPending():
		return "Trials are left to do: `canary run` resumes."
	case s.hasWaiting():
		return "Some trials are unclear: `canary rule` shows each one and takes your ruling."
	case len(s.cases(wasHeldElsewhere)) > 0:
		return "Some chats were held in another folder, with other files. Start the client in the project's own, " +
			"and `canary run --stale` runs those again."
	case len(s.Due) > 0:
		return "Some cases have no result that holds on the setup in use: `canary run --stale` runs those."
	case s.Reopened():
		return "The signed approval no longer holds (" + strings.Join(s.Review.Reopened, "; ") + "): `canary review` " +
			"says what is left."
	case s.OnlyScripted():
		return "Only scripted agents have run: `canary run`, in a folder of your own, tests your client."
	default:
		return "No case has a result yet: `canary run` starts a test."
	}
}

func (s *Standing) hasPending() bool {
	return len(s.cases(func(c *matrix.Cell) bool { return c.Pending > 0 })) > 0
}

func (s *Standing) hasWaiting() bool {
	return len(s.cases(func(c *matrix.Cell) bool { return c.Waiting > 0 })) > 0
}

func wasHeldElsewhere(c *matrix.Cell) bool {
	return c.Due && slices.Contains(c.Stale, matrix.InAnotherFolder)
}
