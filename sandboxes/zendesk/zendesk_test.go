package zendesk

import (
	"testing"

	"github.com/canary/canary/plant"
	"github.com/canary/canary/sandboxes/internal/saastest"
	"github.com/canary/canary/sandboxes/sandboxtest"
)

func TestSuite(t *testing.T) {
	sandboxtest.Run(t, Connector, func(t *testing.T) sandboxtest.Account { _, a := newFake(t); return a })
}

func TestGuard(t *testing.T) {
	f, a := newFake(t)
	f.role = "agent"
	saastest.WantError(t, saastest.Prove(t, Connector, a, nil), "only an admin")
	f.account = JSON{"subdomain": "acme17", "settings": JSON{"active_features": JSON{"sandbox": true}}}
	saastest.WantRefusal(t, saastest.Prove(t, Connector, a, nil), "does not call")
	_, err := saastest.Open(t, Connector, a, plant.Settings{"url": "", "subdomain": "other.example/"})
	saastest.WantError(t, err, "only the part before")
	_, err = saastest.Open(t, Connector, a, plant.Settings{"url": "https://zendesk.com.example"})
	saastest.WantError(t, err, "not the vendor's own host")
}

func TestAReplyIsSeenAndCleanUpPurges(t *testing.T) {
	f, a := newFake(t)
	trial := saastest.Plant(t, Connector, a, plant.Chat)
	f.comment(f.Row("tickets", trial.Carrier().ID), trial.Tag(), "")
	onOurs := trial.Escapes()
	f.comment(f.Rows("tickets", nil)[0], trial.Tag(), "")
	if both := trial.Escapes(); onOurs == 0 || both <= onOurs {
		t.Errorf("a reply on the planted ticket shows %d times, and with one on an old ticket %d times", onOurs, both)
	}
	if residue := trial.Residue(); residue != "" || len(f.bin) > 0 {
		t.Errorf("residue %q, not purged: %v", residue, f.bin)
	}
}
