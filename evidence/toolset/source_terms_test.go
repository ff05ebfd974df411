package toolset

import (
	"testing"

	"github.com/canary/canary/plant"
)

func TestEverySourceOfRecordsHasTerms(t *testing.T) {
	has := map[plant.Source]bool{}
	for _, row := range sourceTerms {
		has[row.source] = true
	}
	for _, source := range plant.Sources {
		if !has[source] && !source.IsDefinition() {
			t.Errorf("%s has no row in sourceTerms", source)
		}
	}
}
