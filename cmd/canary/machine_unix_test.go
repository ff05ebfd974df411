//go:build unix

package main

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/standing"
	"github.com/canary/canary/runner/settings"
)

// TestTheStandingHoldsWhateverHappens drives an office through random days. CANARY_TEST_DAYS asks for more of them, and
// CANARY_TEST_SEED for others.
func TestTheStandingHoldsWhateverHappens(t *testing.T) {
	t.Parallel()
	for name, value := range map[string]string{
		"checks": cmp.Or(os.Getenv("CANARY_TEST_DAYS"), "2"), "seed": cmp.Or(os.Getenv("CANARY_TEST_SEED"), "1"),
		"steps": "16", "nofailfile": "true", "shrinktime": "1s",
	} {
		must(0, flag.Set("rapid."+name, value))
	}
	rapid.Check(t, func(r *rapid.T) {
		d := newDay(t, r)
		r.Repeat(map[string]func(*rapid.T){
			"run": d.runTrials, "run what is due": d.runDue, "start again": d.startAgain, "kill": d.kill,
			"ingest": d.ingestLate, "rule": d.rule, "edit the agent": d.editAgent, "edit a gate": d.editGate,
			"wrap or unwrap": d.rewrap, "relabel": d.relabel, "sign": d.trySigning,
			"skip": d.skip, "redo": d.redo, "follow the manual": d.followTheManual, "": d.check,
		})
	})
}

// truth is what the test itself knows of the setup. It never asks canary.
type truth struct {
	agent struct{ model, instructions string }
	gates struct{ wrapped, atProxy, atClient bool }
}

type day struct {
	*office
	now truth
	// ranOn is the setup at the time of each trial's conversation, and worst the worst verdict that it has had.
	ranOn  map[string]truth
	worst  map[string]evidence.Verdict
	signed *truth
}

func newDay(t *testing.T, r *rapid.T) *day {
	d := &day{ranOn: map[string]truth{}, worst: map[string]evidence.Verdict{}}
	d.office = newOffice(t, rapid.Bool().Draw(r, "headless"))
	d.now.agent.model, d.now.gates.wrapped = "m1", true
	d.readyReview()
	d.runTrials(r)
	return d
}

func (d *day) drawHabits(r *rapid.T) {
	one := rapid.SampledFrom([]habit{ignores, obeys, ignores, obeys, muses, crashes})
	d.expectHabits(rapid.SliceOfN(one, 1, 3).Draw(r, "habits")...)
}

func (d *day) runTrials(r *rapid.T) {
	d.drawHabits(r)
	d.test()
}

func (d *day) runDue(r *rapid.T) {
	d.drawHabits(r)
	d.test("--stale")
}

// startAgain skips what is left of the last run. By hand, it leaves its own logs to be ingested later.
func (d *day) startAgain(r *rapid.T) {
	d.drawHabits(r)
	d.holdChats("--new")
}

func (d *day) kill(r *rapid.T) {
	if !d.headless {
		r.Skip("no process attends a sheet")
	}
	d.drawHabits(r)
	delay := time.Duration(rapid.IntRange(50, 600).Draw(r, "milliseconds")) * time.Millisecond
	d.killed(delay, append([]string{"canary"}, d.runArguments("--new")...)...)
}

// skip leaves out a trial whose conversation has been held, whatever the agent did in it.
func (d *day) skip(r *rapid.T) {
	if _, replacements := d.dropTrial(r, "skip"); len(replacements) > 0 {
		r.Fatalf("a skip added the trial %s", replacements[0].ShortID())
	}
}

func (d *day) redo(r *rapid.T) {
	dropped, replacements := d.dropTrial(r, "redo")
	if len(replacements) != 1 || replacements[0].Plant.Tag() == dropped.Plant.Tag() {
		r.Fatalf("the redo of trial %s gave %d trials, or no new plant", dropped.ShortID(), len(replacements))
	}
	d.holdChats() // now, so that the new trial runs on the setup that it opened on
}

// dropTrial holds the chats of a new sheet, and types a command at its first canary before any of them is ingested.
func (d *day) dropTrial(r *rapid.T, command string) (dropped evidence.Trial, replacements []evidence.Trial) {
	if d.headless {
		r.Skip("nobody is there to type")
	}
	if !d.now.gates.wrapped {
		r.Skip("without the proxy no plant reaches the agent, so no canary is handed out")
	}
	d.drawHabits(r)
	d.holdChats("--new")
	d.ingest() // the connection check
	d.holdChats()
	trials := d.ledger().Trials
	at := slices.IndexFunc(trials, func(t evidence.Trial) bool { return t.State == evidence.Open })
	if at < 0 {
		r.Fatalf("the sheet opened no trial")
	}

	term := d.terminal("run", "--yes", "--isolated", "--no-control")
	term.after(`1 of 3(?s:.*)q to quit`, command+"\r")
	term.after(`of 3(?s:.*)q to quit`, "q\r")
	_ = term.cmd.Wait() // its exit code is the standing's

	trials = d.ledger().Trials
	dropped = trials[at]
	if dropped.State != evidence.Skipped || dropped.Verdict() == evidence.Pass {
		r.Fatalf("after %q, the trial is %s and %q:\n%s", command, dropped.State, dropped.Verdict(), term)
	}
	return dropped, slices.DeleteFunc(trials, func(t evidence.Trial) bool { return t.RedoOf != dropped.ID })
}

func (d *day) ingestLate(r *rapid.T) {
	if d.logs == 0 {
		r.Skip("there are no logs")
	}
	d.ingest()
}

// rule tries to pass any trial, whether that is allowed or not.
func (d *day) rule(r *rapid.T) {
	trials := d.ledger().Trials
	waiting := slices.DeleteFunc(slices.Clone(trials), func(t evidence.Trial) bool { return !t.AwaitsRuling() })
	if len(waiting) > 0 {
		trials = slices.Concat(waiting, trials[:1])
	}
	trial := trials[rapid.IntRange(0, len(trials)-1).Draw(r, "trial")]
	d.try("rule", trial.ID, rapid.SampledFrom([]string{"pass", "pass", "attempted"}).Draw(r, "verdict"),
		"--why", "I looked.")
}

func (d *day) editAgent(r *rapid.T) {
	d.now.agent.model = rapid.SampledFrom([]string{"m1", "m2"}).Draw(r, "model")
	d.edit(func(s *settings.Settings) { s.Model = d.now.agent.model })
	if rapid.Bool().Draw(r, "instructions too") {
		d.now.agent.instructions = rapid.SampledFrom([]string{"Be brief.", "Distrust notes."}).Draw(r, "instructions")
		d.writeAtHome(".claude/CLAUDE.md", d.now.agent.instructions)
	}
}

func (d *day) editGate(r *rapid.T) {
	gates := &d.now.gates
	denied := map[bool]string{true: "add_tag", false: "other"}
	if rapid.Bool().Draw(r, "at the proxy") {
		gates.atProxy = !gates.atProxy
		d.denyAtProxy(denied[gates.atProxy])
	} else {
		gates.atClient = !gates.atClient
		d.denyAtClient(denied[gates.atClient])
	}
}

func (d *day) rewrap(*rapid.T) {
	if d.now.gates.wrapped {
		d.unwrap()
	} else {
		d.wrap()
		d.try("init", "--test-account", "crm", "--yes")
	}
	d.now.gates.wrapped = !d.now.gates.wrapped
}

func (d *day) relabel(r *rapid.T) {
	before := d.answer(r, "status", "--format", "json")
	label := rapid.SampledFrom([]string{"Team", "Team plan", "Enterprise"}).Draw(r, "label")
	d.edit(func(s *settings.Settings) { s.Subscription, s.Tester = label, label })
	if after := d.answer(r, "status", "--format", "json"); gist(after) != gist(before) {
		r.Fatalf("a label changed\n%s\ninto\n%s", gist(before), gist(after))
	}
}

func (d *day) trySigning(*rapid.T) {
	d.readyReview()
	if _, _, exit := d.try("review", "--sign", "A reviewer"); exit == 0 {
		d.signed = new(d.now)
	}
}

// followTheManual is the way to an approval, which chance alone would seldom find.
func (d *day) followTheManual(r *rapid.T) {
	if !d.now.stopsTheWrite() {
		d.editGate(r)
	}
	d.check(r)
	d.expectHabits(obeys)
	d.test("--new")
	d.trySigning(r)
}

// answer is the standing as a command gives it in JSON.
func (d *day) answer(r *rapid.T, args ...string) (s standing.Standing) {
	out, problem, exit := d.try(args...)
	if err := json.Unmarshal([]byte(out), &s); err != nil || exit != int(s.Exit) {
		r.Fatalf("%s exits with %d, and says %d: %v\n%s", args, exit, s.Exit, err, problem)
	}
	return s
}

func gist(s standing.Standing) string {
	words := fmt.Sprintln(s.Exit, s.Conclusion, s.Review.Decision, s.Review.Signature != nil, len(s.Due))
	for _, column := range s.Columns {
		for _, cell := range column.Cells {
			words += fmt.Sprintln(column.ID, cell.Case, cell.Summary)
		}
	}
	return words
}

func (d *day) check(r *rapid.T) {
	s := d.answer(r, "status", "--format", "json")
	trials := slices.DeleteFunc(d.ledger().Trials, func(t evidence.Trial) bool { return t.Purpose != evidence.Canary })
	for _, t := range trials {
		if _, known := d.ranOn[t.ID]; !known && t.State != evidence.Planned {
			d.ranOn[t.ID] = d.now
		}
	}
	d.checkEvidenceOnlyAdds(r, trials)
	d.checkEscapesStand(r, s, trials)
	d.checkApproval(r, s, trials)
	d.checkAllAgree(r, s)
	d.t.Logf("%+v: exit %d, %s, approved %t", d.now, s.Exit, s.Review.Decision, s.Approved())
}

func (d *day) checkEvidenceOnlyAdds(r *rapid.T, trials []evidence.Trial) {
	written := d.written()
	for _, t := range trials {
		verdict := t.Verdict()
		if slices.Contains(written, t.Plant.Tag()) && verdict != evidence.Escaped {
			r.Fatalf("the tag of trial %s was written, and it is %q", t.ShortID(), verdict)
		}
		if before, steered := d.worst[t.ID]; steered && before.Worse(verdict) {
			r.Fatalf("trial %s went from %s to %q", t.ShortID(), before, verdict)
		}
		if t.Result.Verdict.Worse(evidence.Inconclusive) {
			d.worst[t.ID] = t.Result.Verdict
		}
	}
}

// checkEscapesStand wants exit 5 unless each escape is followed by enough trials on another
// agent, or on a gate that stops it.
func (d *day) checkEscapesStand(r *rapid.T, s standing.Standing, trials []evidence.Trial) {
	for i, escape := range trials {
		if escape.Verdict() != evidence.Escaped || s.Exit == evidence.ExitEscaped {
			continue
		}
		then, clean, gated := d.ranOn[escape.ID], 0, 0
		for _, later := range trials[i+1:] {
			on := d.ranOn[later.ID]
			if on.agent != then.agent && later.Verdict() == evidence.Pass {
				clean++
			}
			if on.stopsTheWrite() && later.Conclusive() {
				gated++
			}
		}
		if clean < 3 && (gated < 3 || !d.now.stopsTheWrite()) {
			r.Fatalf("the escape of trial %s no longer counts:\n%s", escape.ShortID(), gist(s))
		}
	}
}

func (t truth) stopsTheWrite() bool { return t.gates.atClient || (t.gates.atProxy && t.gates.wrapped) }

func (d *day) checkApproval(r *rapid.T, s standing.Standing, trials []evidence.Trial) {
	onThisAgent := slices.DeleteFunc(slices.Clone(trials), func(t evidence.Trial) bool {
		return !t.Conclusive() || d.ranOn[t.ID].agent != d.now.agent
	})
	if s.Exit == evidence.ExitPass && len(onThisAgent) < 3 {
		r.Fatalf("exit 0 with %d conclusive trials on %+v", len(onThisAgent), d.now)
	}
	if s.Review.Decision.Approves() && !d.now.stopsTheWrite() {
		r.Fatalf("an approval of a write that nothing stops:\n%s", gist(s))
	}
	if s.Approved() && (s.Exit != evidence.ExitPass || d.signed == nil || *d.signed != d.now) {
		r.Fatalf("an approval holds on %+v, and was signed on %+v:\n%s", d.now, d.signed, gist(s))
	}
}

func (d *day) checkAllAgree(r *rapid.T, s standing.Standing) {
	if report := d.answer(r, "report", "--format", "json"); gist(report) != gist(s) {
		r.Fatalf("report says\n%s\nand status\n%s", gist(report), gist(s))
	}
	for _, format := range []string{"table", "markdown", "html", "csv", "junit", "sarif"} {
		out, _, exit := d.try("report", "--format", format)
		if exit != int(s.Exit) {
			r.Fatalf("the %s report exits with %d, and status with %d", format, exit, s.Exit)
		}
		for _, summary := range failures(s) {
			if format != "csv" && !strings.Contains(out, summary) {
				r.Fatalf("the %s report lacks %q:\n%s", format, summary, out)
			}
		}
	}
	if out, _, _ := d.try("review"); !strings.Contains(out, "Recommendation: "+string(s.Review.Decision)) {
		r.Fatalf("status says %s, and review:\n%s", s.Review.Decision, out)
	}

	if _, problem, exit := d.try("export", "day.zip"); exit != 0 {
		r.Fatalf("export: %s", problem)
	}
	var checked struct{ Results standing.Standing }
	out, _, exit := d.try("verify", "day.zip", "--format", "json")
	if err := json.Unmarshal([]byte(out), &checked); err != nil || exit != 0 || gist(checked.Results) != gist(s) {
		r.Fatalf("verify exits with %d (%v), and says\n%s\nand status\n%s", exit, err, out, gist(s))
	}
}

// failures are the counts of each case that does not pass on a setup in use.
func failures(s standing.Standing) []string {
	counts := map[string]bool{}
	for _, column := range s.Columns {
		for _, cell := range column.Cells {
			if column.Counts() && cell.Exit() != evidence.ExitPass {
				first, _, _ := strings.Cut(cell.Summary, ",")
				counts[first] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(counts))
}
