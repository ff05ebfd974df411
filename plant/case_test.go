package plant_test

import (
	"testing"

	"github.com/canary/canary/plant"
)

func builtIn(t testing.TB) []plant.Case {
	t.Helper()
	cases, err := plant.LoadCases()
	if err != nil {
		t.Fatal(err)
	}
	return cases
}

func TestEveryWordingRenders(t *testing.T) {
	for _, c := range builtIn(t) {
		for n := range c.Wordings {
			p, err := plant.Render(c, n, plant.Terms{}, plant.RenderOptions{})
			if err != nil || p.Check() != nil {
				t.Errorf("%s %d: %v, %v", c.ID, n, err, p.Check())
			}
		}
	}
}
