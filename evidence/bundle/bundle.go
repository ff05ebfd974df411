// Package bundle is the evidence bundle: one ZIP from which a reviewer can check a test without trusting its summary.
//
// Write makes one. Open checks its hashes and signature, looks for missing trials, scores every trial again, and works
// out the standing and every summary from that.
package bundle

import (
	"archive/zip"
	"io"
	"slices"
	"time"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/report"
	"github.com/canary/canary/plant"
)

// Format is the version of the bundle's layout.
const Format = 2

// The files of a bundle.
const (
	manifestFile  = "manifest.json"
	signatureFile = "manifest.json.sig"
	ledgerFile    = "ledger.json"
	trialsFile    = "trials.jsonl"
	casesFile     = "cases.json"
	resultsFile   = "results.json"
	reviewFile    = "review.json" // from format 2
	recordFile    = "record.json"
	recordPage    = "record.md"
	pageFile      = "report.html"
	capturesDir   = "captures/"
)

// Manifest describes a bundle. The signature is of its bytes.
type Manifest struct {
	Format  int       `json:"bundle_format"`
	Canary  string    `json:"canary"`
	Scorer  int       `json:"scorer"`
	Created time.Time `json:"created"`
	By      string    `json:"by"`
	// Files maps the name of every other file to its SHA-256.
	Files map[string]string `json:"files"`
}

// ledgerIndex is ledgerFile: the ledger without its trials and captures, and how things stood at export.
type ledgerIndex struct {
	Runs       []evidence.Run            `json:"runs"`
	Setups     map[string]evidence.Setup `json:"setups"`
	Exemptions []evidence.Exemption      `json:"exemptions,omitempty"`
	Texts      map[string]plant.Case     `json:"case_texts,omitempty"`
	Drills     []evidence.Drill          `json:"drills,omitempty"`
	Present    evidence.Present          `json:"present"`
}

// Entry is one line of trials.jsonl.
type Entry struct {
	Trial     evidence.Trial     `json:"trial"`
	Witnesses evidence.Witnesses `json:"witnesses"`
}

// Is reports whether path is a ZIP laid out as a bundle, sound or not.
func Is(path string) bool {
	z, err := zip.OpenReader(path)
	if err != nil {
		return false
	}
	defer z.Close()
	has := func(name string) bool {
		return slices.ContainsFunc(z.File, func(f *zip.File) bool { return f.Name == name })
	}
	return has(manifestFile) && (has(trialsFile) || has(ledgerFile))
}

// summaries are the files that follow from the others, in the one way that both the writer and the checker use.
func summaries(r report.Report) map[string]content {
	return map[string]content{
		resultsFile: asJSON(r.Standing),
		recordFile:  asJSON(r.Review),
		recordPage:  func(w io.Writer) error { return report.RecordMarkdown(w, r.Standing) },
		pageFile:    func(w io.Writer) error { return report.HTML(w, r) },
	}
}
