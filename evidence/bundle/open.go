package bundle

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/crypto/ssh"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/report"
	"github.com/canary/canary/evidence/standing"
	"github.com/canary/canary/evidence/standing/decision"
	"github.com/canary/canary/plant"
)

// Bundle is an open bundle, with what checking it showed.
type Bundle struct {
	Check Check
	// Input has the results that the witnesses give. It is empty if the check found a problem.
	standing.Input

	options Options
	file    io.Closer
	archive *archive
}

// Options say how a bundle is checked.
type Options struct {
	// Version is this canary's.
	Version string
	// Signers, if any, are the keys of which one must have signed it.
	Signers []ssh.PublicKey
	// Terms, if set, are those of a workspace in which its results are to count.
	// A trial that is worse under them counts so.
	Terms *evidence.Terms
}

// Open checks a bundle. An error means that it could not be checked: what is wrong with it is in Check.
// The caller closes it.
func Open(ctx context.Context, path string, o Options) (*Bundle, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err == nil && info.IsDir() {
		err = errors.New("this is a folder; name the bundle's ZIP file")
	}
	var b *Bundle
	if err == nil {
		b, err = read(ctx, file, info.Size(), o)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), file.Close())
	}
	b.file = file
	return b, nil
}

func read(ctx context.Context, r io.ReaderAt, size int64, o Options) (*Bundle, error) {
	b := &Bundle{options: o}
	err := b.check(ctx, r, size)
	if fault, ok := errors.AsType[damage](err); ok {
		b.Check.problem("%v", fault)
	} else if err != nil {
		return nil, err
	}
	if len(b.Check.Problems) > 0 {
		b.Input = standing.Input{}
		b.Check = Check{Manifest: b.Check.Manifest, Problems: b.Check.Problems}
	}
	b.Check.conclude()
	return b, nil
}

// Trusted is Open for a bundle whose results are to count.
// It refuses one that fails its check, or holds scripted results.
func Trusted(ctx context.Context, path string, o Options) (*Bundle, error) {
	b, err := Open(ctx, path, o)
	switch {
	case err != nil:
		return nil, err
	case len(b.Check.Problems) > 0:
		err = fmt.Errorf("%s fails its check: %s; `canary verify` says more", path, b.Check.Problems[0])
	case b.Check.Scripted:
		err = fmt.Errorf("%s holds the results of scripted agents, which are not evidence; "+
			"use a bundle from a real test", path)
	default:
		return b, nil
	}
	return nil, errors.Join(err, b.Close())
}

// Close releases the file.
func (b *Bundle) Close() error { return b.file.Close() }

func (b *Bundle) check(ctx context.Context, r io.ReaderAt, size int64) error {
	if err := b.checkWrapping(r, size); err != nil {
		return err
	}
	if err := b.readInput(); err != nil {
		return err
	}
	stricter, err := b.scoreAgain(ctx)
	if err != nil {
		return err
	}
	c := &b.Check
	c.findGaps(b.Ledger)
	c.checkDrills(b.Ledger)
	if len(c.Problems) > 0 {
		return nil
	}
	sortLedger(&b.Ledger)
	c.Results = standing.Of(b.Input)
	if record := c.Results.Review; record != nil {
		c.Decision, c.Signature = record.Decision, record.Signature
	}
	c.compareSummaries(report.Report{
		Version: c.Manifest.Canary, At: c.Manifest.Created, Ledger: b.Ledger, Standing: c.Results, Cases: b.Cases,
	}, b.options.Version)
	for i := range b.Ledger.Trials {
		if t, worse := stricter[b.Ledger.Trials[i].ID]; worse {
			b.Ledger.Trials[i] = t
		}
	}
	return nil
}

// checkWrapping checks the ZIP file's seal, its manifest and its signature.
func (b *Bundle) checkWrapping(r io.ReaderAt, size int64) error {
	intact, repacked, err := checkSeal(r, size)
	if err != nil {
		return err
	}
	b.archive, err = openArchive(r, size)
	if err != nil {
		return err
	}
	c, signers := &b.Check, b.options.Signers
	c.Manifest, c.Signer, c.Repacked = b.archive.manifest, b.archive.signer, repacked
	if !intact && !repacked {
		c.problem("the ZIP file has changed since it was written")
	}
	signed := func(key ssh.PublicKey) bool { return ssh.FingerprintSHA256(key) == c.Signer }
	c.SignerKnown = slices.ContainsFunc(signers, signed)
	switch {
	case len(signers) > 0 && c.Signer == "":
		c.problem("it is not signed")
	case len(signers) > 0 && !c.SignerKnown:
		c.problem("it is signed by %s, which is not one of the given keys", c.Signer)
	}
	return nil
}

// readInput reads every file but the trials, and checks its hash.
func (b *Bundle) readInput() error {
	a := b.archive
	var index ledgerIndex
	var cases plant.CaseFile
	if err := errors.Join(decode(a, ledgerFile, &index), decode(a, casesFile, &cases)); err != nil {
		return err
	}
	if a.manifest.Format > 1 {
		b.Review = &decision.Review{}
		if err := decode(a, reviewFile, b.Review); err != nil {
			return err
		}
	}
	for _, key := range slices.Sorted(maps.Keys(index.Setups)) {
		if a.manifest.Format > 1 && index.Setups[key].Key() != key {
			return damaged("setup %q is not the one that its key stands for", key)
		}
	}
	b.Cases, b.Present = cases.Cases, index.Present
	b.Ledger = evidence.Ledger{
		Runs: index.Runs, Setups: union(index.Setups, nil), Exemptions: index.Exemptions, Texts: index.Texts,
		Drills: index.Drills, Captures: map[string]jsontext.Value{},
	}
	for _, name := range slices.Sorted(maps.Keys(a.manifest.Files)) {
		if err := b.readOther(name); err != nil {
			return err
		}
	}
	return nil
}

// readOther takes a tool list or a summary. Any other file could hold words that nothing checks.
func (b *Bundle) readOther(name string) error {
	decoded := name == ledgerFile || name == casesFile || (name == reviewFile && b.Review != nil)
	if name == trialsFile || decoded {
		return nil
	}
	data, err := b.archive.read(name)
	if err != nil {
		return err
	}
	file, isCapture := strings.CutPrefix(name, capturesDir)
	key := evidence.Hash(data)
	switch {
	case isCapture && file == key+".json":
		b.Ledger.Captures[key] = data
	case isCapture:
		return damaged("%q is not the tool list that its name stands for", name)
	case !slices.Contains([]string{resultsFile, recordFile, recordPage, pageFile}, name):
		return damaged("%q is no part of an evidence bundle", name)
	}
	return nil
}
