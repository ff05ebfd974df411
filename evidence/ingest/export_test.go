package ingest

import (
	"flag"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/canary/canary/internal/jsonx"
)

// Exhaustive makes a test that samples its cases try them all.
var Exhaustive = flag.Bool("exhaustive", false, "put every hidden call in every place")

// SampleFiles gives the first file of each sample, under the sample's name.
func SampleFiles(tb testing.TB) (files []txtar.File) {
	for _, s := range samples(tb, "*") {
		files = append(files, txtar.File{Name: s.name, Data: s.files[0].Data})
	}
	return files
}

// Openings gives the offset just inside each object and each list of JSON text.
func Openings(data []byte) (offsets []int) {
	for t := range jsonx.Tokens(data) {
		if t.Kind == jsonx.OpenToken {
			offsets = append(offsets, t.End)
		}
	}
	return offsets
}
