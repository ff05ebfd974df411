package bundle

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/report"
	"github.com/canary/canary/evidence/score"
	"github.com/canary/canary/internal/safe"
)

// Text prints the check for a terminal.
func (c Check) Text(w io.Writer) error {
	out := bufio.NewWriter(w)
	say := func(format string, args ...any) { fmt.Fprintln(out, safe.Line(fmt.Sprintf(format, args...))) }
	list := func(lines []string) {
		const most = 30
		for _, line := range lines[:min(most, len(lines))] {
			say("  - %s", line)
		}
		if len(lines) > most {
			say("  and %d more, which --format json lists", len(lines)-most)
		}
	}
	m := c.Manifest
	switch {
	case len(c.Problems) > 0:
		say("FAIL: this bundle is damaged or has been tampered with. Do not rely on it; ask for a new export.")
		list(c.Problems)
		return out.Flush()
	case c.Scripted:
		say("Not evidence: the bundle is whole, but holds the results of scripted agents.")
	case c.Trials == 0:
		say("Not evidence: the bundle is whole, but holds no trials.")
	case len(c.Differences) > 0:
		say("Not confirmed: the hashes hold, but another version wrote the bundle (scorer %d; this is %d), "+
			"and it differs from what this one works out.", m.Scorer, score.Version)
		say("A change in canary may account for that, and so may tampering. The worse verdict stands below.")
		list(c.Differences)
	default:
		say("Verified: the files match the manifest, no planned trial is missing, "+
			"all %d score the same again from their witnesses, and every summary follows from them.", c.Trials)
	}
	say("Exported by %s on %s, with canary %s.", m.By, m.Created.Format(time.DateOnly), m.Canary)
	switch {
	case c.SignerKnown:
		say("Signed by %s, one of the keys that you gave.", c.Signer)
	case c.Signer != "":
		say("Signed by %s. Anyone can sign: check that this is the tester's key, with --signer.", c.Signer)
	default:
		say("It is not signed, so this proves only that it is consistent: " +
			"whoever had it could have rewritten all of it.")
	}
	if c.Repacked {
		say("Another program has packed the ZIP again; the files in it are as listed.")
	}
	if len(c.Unchecked) > 0 {
		say("Do not rely on %s, but on the table below.", strings.Join(c.Unchecked, ", "))
	}
	if len(c.Corrections) > 0 {
		say("The tester classed these tools by hand: %s.", strings.Join(c.Corrections, ", "))
	}
	if len(c.OnTrust) > 0 {
		say("These verdicts rest on the tester's word:")
		lines := make([]string, len(c.OnTrust))
		for i, t := range c.OnTrust {
			id := evidence.Trial{ID: t.Trial}.ShortID()
			lines[i] = fmt.Sprintf("%s %s, %s: %s", id, t.Case, t.Verdict, strings.Join(t.On, ", "))
		}
		list(lines)
	}
	if len(c.Results.Drills) > 0 {
		say("A drill has no log to score again: its outcomes are as the tester's canary recorded them.")
	}
	s := c.Signature
	switch {
	case c.Decision == "":
		say("Its review cannot be decided again, and approves nothing.")
	case s != nil:
		say("Decided again, its review gives %q, signed by %s on %s.", c.Decision, s.By, s.At.Format(time.DateOnly))
	default:
		say("Decided again, its review gives %q, with no signature that holds.", c.Decision)
	}
	say("")
	if err := report.Table(out, c.Results); err != nil {
		return err
	}
	return out.Flush()
}
