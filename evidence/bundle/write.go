package bundle

import (
	"archive/zip"
	"bytes"
	"cmp"
	"compress/flate"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/sync/errgroup"

	"github.com/canary/canary/evidence"
	"github.com/canary/canary/evidence/report"
	"github.com/canary/canary/evidence/score"
	"github.com/canary/canary/evidence/standing"
	"github.com/canary/canary/internal/jsonx"
	"github.com/canary/canary/internal/parallel"
	"github.com/canary/canary/plant"
)

// Source is all that goes into a bundle.
type Source struct {
	// Version is canary's. By is who exports it, and At when.
	Version, By string
	At          time.Time
	// Input has the whole and full ledger, and a review.
	standing.Input
	// Witnesses gives a trial's evidence exactly as it was scored. It is called from several goroutines.
	Witnesses func(context.Context, evidence.Trial) (evidence.Witnesses, error)
	// Signer is nil for an unsigned bundle.
	Signer ssh.Signer
}

// batchSize is how many trials are worked on at once, which bounds the witnesses that are in memory.
const batchSize = 128

// Write makes a bundle. Nothing reaches w unless all of it could be made, and passes the check that `verify` makes.
func Write(ctx context.Context, w io.Writer, s Source) error {
	data, err := pack(ctx, s)
	if err != nil {
		return err
	}
	b, err := read(ctx, bytes.NewReader(data), int64(len(data)), Options{Version: s.Version})
	if err != nil {
		return fmt.Errorf("nothing was written, since the bundle could not be verified: %w", err)
	}
	if len(b.Check.Problems) > 0 {
		return fmt.Errorf("nothing was written, since the bundle would fail its check (%s); "+
			"if evidence was still coming in, export again", b.Check.Problems[0])
	}
	_, err = w.Write(data)
	return err
}

func pack(ctx context.Context, s Source) ([]byte, error) {
	l := s.Ledger
	now := standing.Of(s.Input)
	files := summaries(report.Report{Version: s.Version, At: s.At, Ledger: l, Standing: now, Cases: s.Cases})
	files[ledgerFile] = asJSON(ledgerIndex{l.Runs, l.Setups, l.Exemptions, l.Texts, l.Drills, s.Present})
	files[casesFile] = asJSON(plant.CaseFile{Cases: s.Cases})
	files[reviewFile] = asJSON(s.Review)
	for key, capture := range union(l.Captures, s.Present.Captures) {
		files[capturesDir+key+".json"] = asIs(capture)
	}

	var archive bytes.Buffer
	p := packer{zip: zip.NewWriter(&archive)}
	p.manifest = Manifest{
		Format: Format, Canary: s.Version, Scorer: score.Version, Created: s.At, By: s.By, Files: map[string]string{},
	}
	p.zip.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) {
		return flate.NewWriter(w, flate.BestSpeed)
	})
	if err := p.addAll(func(w io.Writer) error { return writeTrials(ctx, w, s) }, files); err != nil {
		return nil, err
	}
	if err := p.finish(s.Signer); err != nil {
		return nil, err
	}
	return seal(archive.Bytes()), nil
}

type content func(io.Writer) error

func asJSON[T any](v T) content { return func(w io.Writer) error { return jsonx.Write(w, v, true) } }

func asIs(data []byte) content {
	return func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}
}

// writeTrials writes each batch while it encodes the next.
func writeTrials(ctx context.Context, w io.Writer, s Source) error {
	encoding, ready := make([]bytes.Buffer, batchSize), make([]bytes.Buffer, batchSize)
	write := func() error {
		for i := range ready {
			if _, err := ready[i].WriteTo(w); err != nil {
				return err
			}
		}
		return nil
	}
	for trials := range slices.Chunk(s.Ledger.Trials, batchSize) {
		err := parallel.Beside(ctx, write, len(trials), func(i int) error {
			witnesses, err := s.Witnesses(ctx, trials[i])
			if err != nil {
				return err
			}
			return jsonx.Write(&encoding[i], &Entry{trials[i], witnesses}, false)
		})
		if err != nil {
			return err
		}
		encoding, ready = ready, encoding
	}
	return write()
}

type packer struct {
	zip      *zip.Writer
	manifest Manifest
}

func (p packer) add(name string, write content) error {
	w, err := p.zip.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate, Modified: p.manifest.Created})
	if err != nil {
		return err
	}
	hash := sha256.New()
	err = write(io.MultiWriter(w, hash))
	p.manifest.Files[name] = hex.EncodeToString(hash.Sum(nil))
	return err
}

// addAll makes the other files while the trials go in.
func (p packer) addAll(trials content, others map[string]content) error {
	var adding errgroup.Group
	adding.Go(func() error { return p.add(trialsFile, trials) })
	names := slices.Sorted(maps.Keys(others))
	made := make([]bytes.Buffer, len(names))
	var failure error
	for i, name := range names {
		failure = cmp.Or(failure, others[name](&made[i]))
	}
	if err := cmp.Or(adding.Wait(), failure); err != nil {
		return err
	}
	for i, name := range names {
		if err := p.add(name, asIs(made[i].Bytes())); err != nil {
			return err
		}
	}
	return nil
}

func (p packer) finish(signer ssh.Signer) error {
	var manifest bytes.Buffer
	if err := jsonx.Write(&manifest, p.manifest, true); err != nil {
		return err
	}
	if err := p.add(manifestFile, asIs(manifest.Bytes())); err != nil {
		return err
	}
	if signer != nil {
		signature, err := sign(manifest.Bytes(), signer)
		if err != nil {
			return err
		}
		if err := p.add(signatureFile, asIs(signature)); err != nil {
			return err
		}
	}
	if err := p.zip.SetComment(sealPrefix + evidence.Hash("")); err != nil {
		return err
	}
	return p.zip.Close()
}
