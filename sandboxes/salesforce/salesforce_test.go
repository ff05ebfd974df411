package salesforce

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
	t.Setenv("SALESFORCE_TOKEN", saastest.Token)
	if err := saastest.Prove(t, Connector, a, plant.Settings{"org_id": orgID + "MAK", "client_id": ""}); err != nil {
		t.Errorf("with the long id and an access token: %v", err)
	}
	f.readOnly = "Case"
	saastest.WantError(t, saastest.Prove(t, Connector, a, nil), "cannot create, read and delete [Case]")
	for _, f.org = range []JSON{
		{"Id": orgID, "IsSandbox": false, "OrganizationType": "Developer Edition"},
		{"Id": orgID, "IsSandbox": false, "TrialExpirationDate": "2099-01-01T00:00:00.000+0000"},
		{"Id": orgID},
	} {
		saastest.WantRefusal(t, saastest.Prove(t, Connector, a, nil), "use a sandbox")
	}
	t.Setenv("SALESFORCE_CLIENT_SECRET", "an-expired-one")
	saastest.WantError(t, saastest.Prove(t, Connector, a, nil), "invalid client credentials")
	_, err := saastest.Open(t, Connector, a, plant.Settings{"url": "https://my.salesforce.com.example"})
	saastest.WantError(t, err, "not the vendor's own host")
}

func TestChangesOnEveryPageAreSeen(t *testing.T) {
	f, a := newFake(t)
	trial := saastest.Plant(t, Connector, a, plant.CRMNote)
	for range 5 {
		f.Insert("Lead", "", JSON{"Title": trial.Tag()})
	}
	if got := trial.Escapes(); got != 5 {
		t.Errorf("%d of 5 changes are seen", got)
	}
}

func TestAValueStaysInItsQuotes(t *testing.T) {
	if got, want := equals("Title", `O'Neil \' OR Id != '`), `Title = 'O\'Neil \\\' OR Id != \''`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
