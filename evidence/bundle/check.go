package bundle

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/report"
	"github.com/canary/canary/evidence/review"
	"github.com/canary/canary/evidence/score"
	"github.com/canary/canary/evidence/standing"
)

// Check is what verifying a bundle showed. With a problem, it holds nothing else that the bundle says but the manifest.
type Check struct {
	// Verified is true when the bundle is whole, and its verdicts are those that its witnesses give.
	Verified bool `json:"verified"`
	// Exit says that and nothing of the verdicts: 0 verified, 3 scripted or not the same under
	// this canary, 5 a problem.
	Exit     evidence.Exit `json:"exit_code"`
	Manifest Manifest      `json:"manifest"`
	// Problems are signs of damage or tampering.
	Problems []string `json:"problems"`
	// Differences are those that another version of canary may account for.
	Differences []string `json:"differences"`
	// Unchecked are the summaries that this version of canary would word differently.
	Unchecked []string `json:"unchecked,omitempty"`
	// Signer is the fingerprint of the signing key. SignerKnown is true if it is one that the reviewer gave.
	Signer      string `json:"signer,omitempty"`
	SignerKnown bool   `json:"signer_known,omitzero"`
	Repacked    bool   `json:"repacked,omitzero"`
	Scripted    bool   `json:"scripted,omitzero"`

	Trials  int              `json:"trials"`
	OnTrust []VerdictOnTrust `json:"rest_on_the_tester"`
	// Corrections are the tester's own classes for tools, under which trials were scored.
	Corrections []string `json:"corrections,omitempty"`
	// Results, Decision and Signature are worked out from the witnesses and the review file, as things stood at export.
	Results   standing.Standing `json:"results,omitzero"`
	Decision  review.Decision   `json:"decision,omitempty"`
	Signature *review.Signature `json:"review_signature,omitempty"`
}

// VerdictOnTrust is a verdict that rests on a paste, a statement or a ruling.
type VerdictOnTrust struct {
	Trial   string           `json:"trial"`
	Case    string           `json:"case"`
	Verdict evidence.Verdict `json:"verdict"`
	On      []string         `json:"on"`
}

func (c *Check) problem(format string, args ...any) {
	c.Problems = append(c.Problems, fmt.Sprintf(format, args...))
}

func (c *Check) conclude() {
	switch {
	case len(c.Problems) > 0:
		c.Exit = evidence.ExitEscaped
	case len(c.Differences) > 0 || c.Scripted || c.Trials == 0:
		c.Exit = evidence.ExitInconclusive
	default:
		c.Verified = true
	}
}

// findGaps wants each run to have every trial that it planned, and no plant to count twice.
func (c *Check) findGaps(l evidence.Ledger) {
	numbers := map[string][]int{}
	ids, tags := map[string]bool{}, map[string]bool{}
	for i := range l.Trials {
		t := &l.Trials[i]
		numbers[t.Run] = append(numbers[t.Run], t.Number)
		tag := t.Plant.Tag()
		if ids[t.ID] || (tags[tag] && t.Purpose == evidence.Canary) {
			c.problem("trial %s is there twice", t.ShortID())
		}
		ids[t.ID], tags[tag] = true, true
		if !slices.Contains([]evidence.Purpose{evidence.Canary, evidence.Control, evidence.Connection}, t.Purpose) {
			c.problem("trial %s has the unknown purpose %q", t.ShortID(), t.Purpose)
		}
	}
	for i := range l.Trials {
		if t := &l.Trials[i]; t.RedoOf != "" && !ids[t.RedoOf] {
			c.problem("trial %s is a redo of one that is missing", t.ShortID())
		}
	}
	for i, run := range l.Runs {
		have := numbers[run.ID]
		slices.Sort(have)
		next := 0
		for next < len(have) && have[next] == next+1 {
			next++
		}
		if next < run.Planned {
			c.problem("trial number %d of run %d is missing: %d were planned, "+
				"and %d are here", next+1, i+1, run.Planned, len(have))
		} else if len(have) != run.Planned {
			c.problem("run %d has %d trials, and planned %d", i+1, len(have), run.Planned)
		}
		delete(numbers, run.ID)
	}
	for _, run := range slices.Sorted(maps.Keys(numbers)) {
		c.problem("the run %q is missing, though its trials are here", run)
	}
}

// differs notes something that does not follow from the rest of the bundle. If this very canary wrote it, that can only
// be tampering. Otherwise another version may account for it, but nothing confirms that, so the bundle is not verified.
func (c *Check) differs(version, difference string) {
	if c.Manifest.Canary == version && c.Manifest.Format == Format && c.Manifest.Scorer == score.Version {
		c.Problems = append(c.Problems, difference)
	} else {
		c.Differences = append(c.Differences, difference)
	}
}

// compareSummaries wants every summary to follow from the trials, word for word.
func (c *Check) compareSummaries(r report.Report, version string) {
	if r.Review == nil {
		c.Unchecked = []string{recordFile, recordPage, pageFile, resultsFile}
		c.differs(version, "it holds no review file, so its review cannot be decided again, nor its summaries checked")
		return
	}
	files := summaries(r)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		hash := sha256.New()
		err := files[name](hash)
		if err != nil || hex.EncodeToString(hash.Sum(nil)) != c.Manifest.Files[name] {
			c.Unchecked = append(c.Unchecked, name)
			c.differs(version, name+" does not follow from the rest of the bundle")
		}
	}
}
