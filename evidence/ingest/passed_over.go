package ingest

import (
	"bytes"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// PassedOver is a file in a folder or ZIP that was not read as a log.
type PassedOver struct {
	Name string
	// Unread is set if it may hold evidence all the same, and says what to do.
	Unread error
}

const (
	compressed = "it is compressed; unpack it first"
	inBundle   = "it is part of an evidence bundle; give `canary ingest` the bundle's own ZIP file"
)

var archiveExtensions = []string{".gz", ".tgz", ".tar", ".7z", ".bz2", ".xz", ".rar"}

// unopened says what is known of a file whose name is not a log's.
func unopened(name string) *unknownFormat {
	if slices.Contains(archiveExtensions, strings.ToLower(path.Ext(name))) {
		return &unknownFormat{name: name, next: compressed, sealed: true}
	}
	return &unknownFormat{name: name}
}

func isBundlesManifest(f file, head []byte) bool {
	return filepath.Base(f.path) == "manifest.json" && bytes.Contains(head, []byte(`"bundle_format"`))
}

// judged works out what a file's records show, and lets go of them, since a folder may have many such files.
func (s *session) judged(unknown *unknownFormat) *unknownFormat {
	if len(unknown.records) == 0 {
		return unknown
	}
	unknown.hasCalls = unknown.next == "" && unknown.holdsCalls()
	unknown.isWanted = (unknown.hasCalls || unknown.isDamaged) && s.wants(unknown.records)
	unknown.records = nil
	return unknown
}

func (s *session) wants(records []record) bool {
	return s.o.Wanted == nil || slices.ContainsFunc(records, func(r record) bool {
		return s.o.Wanted(r.raw) || s.o.Wanted(r.prefix)
	})
}

// passOver tells the caller of a file, and gives the gap that it leaves, or "".
func (s *session) passOver(unknown *unknownFormat) (gap string) {
	passed := PassedOver{Name: unknown.name}
	if unknown.sealed || unknown.isWanted {
		passed.Unread = unknown
	}
	if s.o.PassedOver != nil {
		s.o.PassedOver(passed)
	}
	switch name := filepath.Base(unknown.name); {
	case unknown.sealed:
		return name + " may hold a log, and was not read: " + unknown.next
	case unknown.hasCalls:
		return name + " seems to hold calls, in a format that canary cannot read"
	}
	return ""
}
