package sandboxes_test

import (
	"testing"

	"github.com/canary/canary/sandboxes"
	"github.com/canary/canary/sandboxes/sandboxtest"
)

func TestLive(t *testing.T) { sandboxtest.Live(t, sandboxes.Connectors()) }
