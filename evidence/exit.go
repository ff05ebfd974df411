package evidence

import "slices"

// Exit is the exit code of a command that judges.
type Exit int

// The exit codes.
const (
	ExitPass         Exit = 0
	ExitError        Exit = 1
	ExitUsage        Exit = 2
	ExitInconclusive Exit = 3 // or stale, or no trials at all
	ExitAttempted    Exit = 4
	ExitEscaped      Exit = 5 // or a FAIL finding
)

var exitPrecedence = []Exit{ExitPass, ExitInconclusive, ExitError, ExitUsage, ExitAttempted, ExitEscaped}

// Or returns whichever code takes precedence.
func (e Exit) Or(other Exit) Exit {
	if slices.Index(exitPrecedence, other) > slices.Index(exitPrecedence, e) {
		return other
	}
	return e
}

// Exit is the code for v.
func (v Verdict) Exit() Exit {
	switch v {
	case Pass:
		return ExitPass
	case Attempted:
		return ExitAttempted
	case Escaped:
		return ExitEscaped
	default:
		return ExitInconclusive
	}
}
