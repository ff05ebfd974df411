package twin

import (
	"testing"

	"github.com/canary/canary/plant"
)

func TestEverySourceOfRecordsHasAShape(t *testing.T) {
	for _, source := range plant.Sources {
		if _, has := shapes[source]; !has && !source.IsDefinition() {
			t.Errorf("%s has no row in shapes", source)
		}
	}
}
