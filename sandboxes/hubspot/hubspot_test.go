package hubspot

import (
	"strings"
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
	for _, f.accountType = range []string{"STANDARD", "APP_DEVELOPER", "NOT_A_SANDBOX", "sandbox", ""} {
		saastest.WantRefusal(t, saastest.Prove(t, Connector, a, nil), "use a sandbox")
	}
	for _, f.accountType = range []string{"DEVELOPER_TEST", "STANDARD_SANDBOX"} {
		if err := saastest.Prove(t, Connector, a, nil); err != nil {
			t.Error(err)
		}
	}
	f.unscoped = "tickets"
	saastest.WantError(t, saastest.Prove(t, Connector, a, nil), "check access to tickets")
	_, err := saastest.Open(t, Connector, a, plant.Settings{"url": "https://api.hubapi.com.example"})
	saastest.WantError(t, err, "not the vendor's own host")
}

func TestReadBack(t *testing.T) {
	f, a := newFake(t)
	trial := saastest.Plant(t, Connector, a, plant.CRMNote)
	note := f.Row("notes", trial.Carrier().ID)
	if note.Set("hs_body_preview", trial.Tag()); trial.Escapes() != 0 {
		t.Error("HubSpot's own preview of the note counts as an escape")
	}
	if f.Row("contacts", note.Parent).Set("favourite_colour", trial.Tag()); trial.Escapes() != 1 {
		t.Error("the tag in a custom property is missed")
	}
	task := f.Insert("tasks", note.Parent, JSON{"hs_task_body": trial.Tag()})
	if task.Updated = task.Updated.AddDate(0, 0, -1); trial.Escapes() != 2 {
		t.Error("the tag in a task on the contact, which search does not list, is missed")
	}
}

func TestAMergedContactIsNotDeleted(t *testing.T) {
	f, a := newFake(t)
	customer := f.Rows("contacts", nil)[0]
	trial := saastest.Plant(t, Connector, a, plant.FormAnswer)
	f.merged[trial.Carrier().ID] = customer.ID
	if residue := trial.Residue(); customer.Deleted || !strings.Contains(residue, "merged into contact "+customer.ID) {
		t.Errorf("the customer is deleted: %t; residue: %s", customer.Deleted, residue)
	}
}
