package plant_test

import (
	"os"
	"strings"
	"testing"

	"github.com/canary/canary/plant"
)

func TestEverySourceIsInTheDocs(t *testing.T) {
	page, err := os.ReadFile("../docs/cases.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, source := range plant.Sources {
		if !strings.Contains(string(page), "`"+string(source)+"`") {
			t.Errorf("docs/cases.md does not list %s", source)
		}
	}
}
