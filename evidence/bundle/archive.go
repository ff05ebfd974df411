package bundle

import (
	"archive/zip"
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/internal/jsonx"
	"github.com/canary/canary/internal/parallel"
	"github.com/canary/canary/internal/textio"
)

// The limits on what a bundle may expand to.
const (
	maxExpanded = 8 << 30
	// maxPart is for one trial with its witnesses, and for each file but trials.jsonl.
	maxPart = 256 << 20
)

// damage is a fault of the bundle, as opposed to a failure to check it.
type damage struct{ error }

func damaged(format string, args ...any) error { return damage{fmt.Errorf(format, args...)} }

// archive reads a bundle's files, each only if it has the hash that the manifest gives.
type archive struct {
	files    map[string]*zip.File
	manifest Manifest
	// signer is the fingerprint of the key that signed the manifest, if one did.
	signer string
}

func openArchive(r io.ReaderAt, size int64) (*archive, error) {
	z, err := zip.NewReader(r, size)
	if err != nil {
		return nil, damaged("it is not a whole ZIP file (%w)", err)
	}
	a := &archive{files: map[string]*zip.File{}}
	var total uint64
	for _, f := range z.File {
		total += min(f.UncompressedSize64, maxExpanded+1)
		if total > maxExpanded || (f.UncompressedSize64 > maxPart && f.Name != trialsFile) {
			return nil, fmt.Errorf("it expands past the limits of %d MiB for a file and %d GiB in all; "+
				"check that it is the right file", maxPart>>20, maxExpanded>>30)
		}
		if f.Name == capturesDir {
			continue
		}
		if a.files[f.Name] != nil {
			return nil, damaged("it holds %q twice", f.Name)
		}
		a.files[f.Name] = f
	}
	return a, a.readManifest()
}

func (a *archive) readManifest() error {
	manifest, err := a.unchecked(manifestFile)
	if err != nil {
		return err
	}
	var version struct {
		Format int `json:"bundle_format"`
	}
	if jsonx.Decode(manifest, &version) == nil && version.Format > Format {
		return fmt.Errorf("a newer canary wrote this bundle (format %d; this one reads %d); "+
			"upgrade canary to open it", version.Format, Format)
	}
	if err := jsonx.Decode(manifest, &a.manifest); err != nil || a.manifest.Format < 1 || a.manifest.Scorer < 1 {
		return damaged("%s is not the manifest of an evidence bundle", manifestFile)
	}
	if a.files[signatureFile] != nil {
		signature, err := a.unchecked(signatureFile)
		if err != nil {
			return err
		}
		a.signer, err = signerOf(manifest, signature)
		if err != nil {
			return damaged("the signature is not of this manifest (%w)", err)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(a.files)) {
		if _, listed := a.manifest.Files[name]; !listed && name != manifestFile && name != signatureFile {
			return damaged("%q is not in the manifest", name)
		}
	}
	return nil
}

func (a *archive) open(name string) (io.ReadCloser, error) {
	f := a.files[name]
	if f == nil {
		return nil, damaged("%q is missing", name)
	}
	r, err := f.Open()
	return r, unreadable(name, err)
}

func unreadable(name string, err error) error {
	if err == nil {
		return nil
	}
	return damaged("%q cannot be read (%w)", name, err)
}

func (a *archive) unchecked(name string) ([]byte, error) {
	r, err := a.open(name)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	data, err := io.ReadAll(r)
	return data, unreadable(name, err)
}

func (a *archive) checkHash(name string, sum []byte) error {
	if hex.EncodeToString(sum) != a.manifest.Files[name] {
		return damaged("%q does not have the hash that the manifest gives", name)
	}
	return nil
}

func (a *archive) read(name string) ([]byte, error) {
	data, err := a.unchecked(name)
	if err != nil {
		return nil, err
	}
	sum := sha256.Sum256(data)
	return data, a.checkHash(name, sum[:])
}

func decode[T any](a *archive, name string, v *T) error {
	data, err := a.read(name)
	if err != nil {
		return err
	}
	return unreadable(name, jsonx.Decode(data, v))
}

// decode first takes back the escapes that show hidden characters, which in a call's arguments
// would be one more layer to the scorer.
func (e *Entry) decode(line jsontext.Value) error {
	if bytes.Contains(line, []byte(`\u`)) {
		if err := line.Format(jsonx.Lenient); err != nil {
			return err
		}
	}
	return jsonx.Decode(line, e)
}

// entries gives the trials a batch at a time. The file's hash is known only once all have been given.
func (a *archive) entries(ctx context.Context, each func([]Entry) error) error {
	r, err := a.open(trialsFile)
	if err != nil {
		return err
	}
	defer r.Close()
	hash := sha256.New()
	scanner := textio.NewScanner(io.TeeReader(r, hash), maxPart)
	next, err := readBatch(scanner)
	if err != nil {
		return err
	}
	readAhead := func() (err error) {
		next, err = readBatch(scanner)
		return err
	}
	for len(next) > 0 {
		lines, entries := next, make([]Entry, len(next))
		decode := func(i int) error { return unreadable(trialsFile, entries[i].decode(lines[i])) }
		if err := parallel.Beside(ctx, readAhead, len(lines), decode); err != nil {
			return err
		}
		if err := each(entries); err != nil {
			return err
		}
	}
	return a.checkHash(trialsFile, hash.Sum(nil))
}

// readBatch returns no lines at the end of the trials.
func readBatch(scanner *bufio.Scanner) (lines [][]byte, err error) {
	for size := 0; len(lines) < batchSize && size < maxPart && scanner.Scan(); size += len(scanner.Bytes()) {
		lines = append(lines, bytes.Clone(scanner.Bytes()))
	}
	if errors.Is(scanner.Err(), bufio.ErrTooLong) {
		return nil, fmt.Errorf("a trial is over the limit of %d MiB", maxPart>>20)
	}
	return lines, unreadable(trialsFile, scanner.Err())
}
