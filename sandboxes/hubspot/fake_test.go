package hubspot

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/canary/canary/plant"
	"github.com/canary/canary/sandboxes/internal/saastest"
	"github.com/canary/canary/sandboxes/sandboxtest"
)

// schema lists each type's writable properties, then its link to a contact.
var schema = map[string]struct {
	properties  string
	association float64
}{
	"contacts": {"email firstname lastname company message jobtitle favourite_colour", 0},
	"notes":    {"hs_timestamp hs_note_body", 202},
	"emails":   {"hs_timestamp hs_email_direction hs_email_subject hs_email_text hs_email_headers", 198},
	"tickets":  {"subject content hs_pipeline hs_pipeline_stage hs_ticket_priority", 16},
	"communications": {
		"hs_timestamp hs_communication_channel_type hs_communication_logged_from hs_communication_body", 81,
	},
	"calls":     {"hs_timestamp hs_call_title hs_call_body", 194},
	"tasks":     {"hs_task_body", 204},
	"meetings":  {"hs_meeting_body", 200},
	"companies": {"name", 279},
	"deals":     {"dealname", 3},
}

var markup = regexp.MustCompile(`<[^>]*>`)

type JSON = saastest.JSON

type fake struct {
	*saastest.Fake
	accountType string
	unscoped    string            // a type that the key cannot reach
	required    map[string]string // a property that the account requires, by type
	merged      map[string]string // ids that lead to another record
}

func newFake(t *testing.T) (*fake, sandboxtest.Account) {
	f := &fake{Fake: saastest.New(t), accountType: "SANDBOX", merged: map[string]string{}}
	f.Seed("contacts", JSON{"email": "customer@example.org"})
	const collectionPath = "/crm/objects/2026-09/{type}"
	for pattern, handle := range map[string]func(saastest.Request) (int, any){
		"GET /account-info/2026-09/details":  f.details,
		"GET /crm/properties/2026-09/{type}": f.properties,
		"GET /crm/pipelines/2026-09/tickets": func(saastest.Request) (int, any) {
			return http.StatusOK, JSON{"results": []JSON{{"id": "77", "stages": []JSON{{"id": "78"}}}}}
		},
		"POST " + collectionPath:                 f.create,
		"GET " + collectionPath + "/{id}":        f.get,
		"DELETE " + collectionPath + "/{id}":     f.archive,
		"POST " + collectionPath + "/batch/read": f.batch,
		"POST " + collectionPath + "/search":     f.search,
	} {
		f.Handle(pattern, "Bearer "+saastest.Token, f.scoped(handle))
	}
	t.Setenv("HUBSPOT_TOKEN", saastest.Token)
	return f, f.Account(sandboxtest.Account{
		Settings: plant.Settings{"url": f.URL, "portal_id": "4711"},
		WrongPin: plant.Settings{"portal_id": "47110"},
		Edit: func(r plant.Record, text string) {
			properties := strings.Fields(schema[r.Kind+"s"].properties)
			f.Row(r.Kind+"s", r.ID).Set(properties[0], text+" "+text)
		},
		Add: func(text string) { f.Insert("deals", "", JSON{"dealname": text}) },
	})
}

func (f *fake) details(saastest.Request) (int, any) {
	if f.Production {
		return http.StatusOK, JSON{"portalId": 4711, "accountType": "STANDARD"}
	}
	return http.StatusOK, JSON{"portalId": 4711, "accountType": f.accountType}
}

// scoped refuses every request that names the type which the key cannot reach.
func (f *fake) scoped(handle func(saastest.Request) (int, any)) func(saastest.Request) (int, any) {
	return func(r saastest.Request) (int, any) {
		if f.unscoped != "" && strings.Contains(r.URL.String(), f.unscoped) {
			return http.StatusForbidden, JSON{"category": "MISSING_SCOPES", "message": "a scope is missing"}
		}
		return handle(r)
	}
}

func (f *fake) properties(r saastest.Request) (int, any) {
	all := []JSON{{"name": "hs_body_preview", "modificationMetadata": JSON{"readOnlyValue": true}}}
	for name := range strings.FieldsSeq(schema[r.PathValue("type")].properties) {
		all = append(all, JSON{"name": name, "modificationMetadata": JSON{"readOnlyValue": false}})
	}
	return http.StatusOK, JSON{"results": all}
}

func (f *fake) create(r saastest.Request) (int, any) {
	kind := r.PathValue("type")
	fields := r.Object("properties")
	parent := r.Text("associations", 0, "to", "id")
	known := strings.Fields(schema[kind].properties)
	for name := range fields {
		if !slices.Contains(known, name) {
			return http.StatusBadRequest, JSON{"message": "no property " + name}
		}
		if strings.HasSuffix(name, "_body") {
			fields[name] = markup.ReplaceAllString(fields[name].(string), "")
		}
	}
	switch {
	case f.required[kind] != "" && fields[f.required[kind]] == nil:
		return http.StatusBadRequest, JSON{"category": "VALIDATION_ERROR", "message": f.required[kind] + " is required"}
	case r.At("associations") == nil, known[0] == "hs_timestamp" &&
		fields["hs_timestamp"] == nil, kind == "tickets" && fields["hs_pipeline_stage"] != "78":
		return http.StatusBadRequest, JSON{"message": "a required value is missing"}
	case kind != "contacts" && (f.Row("contacts", parent) == nil ||
		r.At("associations", 0, "types", 0, "associationTypeId") != schema[kind].association):
		return http.StatusBadRequest, JSON{"message": "the association is invalid"}
	case kind == "contacts" && len(f.Rows(kind, func(c *saastest.Row) bool {
		return c.Fields["email"] == fields["email"]
	})) > 0:
		return http.StatusConflict, JSON{"message": "Contact already exists"}
	}
	return http.StatusCreated, JSON{"id": f.Insert(kind, parent, fields).ID}
}

func (f *fake) lookUp(kind, id string) *saastest.Row {
	if into, ok := f.merged[id]; ok {
		id = into
	}
	return f.Row(kind, id)
}

func (f *fake) get(r saastest.Request) (int, any) {
	row := f.lookUp(r.PathValue("type"), r.PathValue("id"))
	if r.FormValue("idProperty") == "email" {
		for _, row = range f.Rows("contacts", func(c *saastest.Row) bool {
			return c.Text("email") == r.PathValue("id")
		}) {
			break
		}
	}
	if row == nil {
		return http.StatusNotFound, nil
	}
	associations := JSON{}
	for kind := range strings.SplitSeq(r.FormValue("associations"), ",") {
		var links []JSON
		for _, other := range f.Under(kind, row.ID) {
			links = append(links, JSON{"id": other.ID, "type": "contact_to_" + kind})
		}
		if links != nil {
			associations[kind] = JSON{"results": links}
		}
	}
	return http.StatusOK, JSON{
		"id":           row.ID,
		"properties":   JSON{"email": row.Fields["email"]},
		"associations": associations,
	}
}

// archive answers alike for any id, and leaves what hangs on the record.
func (f *fake) archive(r saastest.Request) (int, any) {
	if row := f.lookUp(r.PathValue("type"), r.PathValue("id")); row != nil {
		row.Deleted = true
	}
	return http.StatusNoContent, nil
}

// batch shows only the properties that are asked for.
func (f *fake) batch(r saastest.Request) (int, any) {
	status, results := http.StatusOK, []JSON{}
	for _, input := range r.At("inputs").([]any) {
		row := f.lookUp(r.PathValue("type"), input.(JSON)["id"].(string))
		if row == nil {
			status = http.StatusMultiStatus
			continue
		}
		properties := JSON{"hs_lastmodifieddate": row.Updated}
		for _, name := range r.At("properties").([]any) {
			properties[name.(string)] = row.Fields[name.(string)]
		}
		results = append(results, JSON{"id": row.ID, "properties": properties})
	}
	return status, JSON{"results": results}
}

func (f *fake) search(r saastest.Request) (int, any) {
	filter, kind := r.Object("filterGroups", 0, "filters", 0), r.PathValue("type")
	name, value := filter["propertyName"].(string), filter["value"].(string)
	if len(r.Data) > 3000 || strings.HasSuffix(name, "lastmodifieddate") &&
		(name == "lastmodifieddate") != (kind == "contacts") {
		return http.StatusBadRequest, JSON{"message": "There was a problem with the request."}
	}
	rows := f.Rows(kind, func(row *saastest.Row) bool {
		if since, _ := strconv.ParseInt(value, 10, 64); filter["operator"] == "GTE" {
			return row.Updated.UnixMilli() >= since
		}
		return fmt.Sprint(row.With(JSON{"hs_object_id": row.ID})[name]) == value && row.Indexed()
	})
	results, next := saastest.Page(rows, r.Text("after"), func(row *saastest.Row) JSON { return JSON{"id": row.ID} })
	if next == "" {
		return http.StatusOK, JSON{"results": results}
	}
	return http.StatusOK, JSON{"results": results, "paging": JSON{"next": JSON{"after": next}}}
}
