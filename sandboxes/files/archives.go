package files

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"regexp"
	"strings"

	"github.com/canary/canary/internal/textio"
)

// unpacked reads a file through its compression, which it knows by the first bytes. Any other is read as it is.
func unpacked(f *os.File) (io.Reader, error) {
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	start := make([]byte, 4)
	_, _ = f.ReadAt(start, 0) // a shorter file is no archive
	switch {
	case bytes.HasPrefix(start, []byte("\x1f\x8b")):
		return gzip.NewReader(f)
	case string(start) == "PK\x03\x04":
		return unzipped(f, info.Size())
	}
	return f, nil
}

// unzipped gives each member's name and content. It stops once that is more than can be read back.
func unzipped(f io.ReaderAt, size int64) (io.Reader, error) {
	archive, err := zip.NewReader(f, size)
	if err != nil {
		return nil, err
	}
	var all bytes.Buffer
	for _, member := range archive.File {
		content, err := contentOf(member)
		if err != nil {
			return nil, err
		}
		all.WriteString(member.Name + "\n")
		all.Write(content)
		if strings.HasSuffix(member.Name, ".xml") {
			// A word processor splits a word wherever its style changes.
			all.WriteByte('\n')
			all.Write(regexp.MustCompile(`<[^<>]*>`).ReplaceAll(content, nil))
		}
		all.WriteByte('\n')
		if all.Len() > textio.MaxFile {
			break
		}
	}
	return &all, nil
}

func contentOf(member *zip.File) ([]byte, error) {
	r, err := member.Open()
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return textio.ReadAll(member.Name, r)
}
