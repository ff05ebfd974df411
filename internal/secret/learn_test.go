package secret

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

// forget leaves this process as one that has seen no credential.
func forget() {
	known.spellings, known.byValue, known.fingerprints = nil, nil, nil
}

func TestNames(t *testing.T) {
	for _, name := range strings.Fields(`CRM_TOKEN --api-key apiKey X-API-KEY PGPASSWORD DB_PWD Authorization GITHUB_PAT
		client_secret API_KEY_PROD TOKEN_2 --auth sig AWS_SECRET_ACCESS_KEY hapikey`) {
		if !IsName(name) {
			t.Errorf("%s is a credential's name", name)
		}
	}
	const others = `PWD OLDPWD SSH_AUTH_SOCK TOKEN_URL MAX_TOKENS --region author compass PATH _`
	for _, name := range strings.Fields(others) {
		if IsName(name) {
			t.Errorf("%s is no credential's name", name)
		}
	}
}

func TestLearnFindsACredentialWhereverAnEntryHoldsIt(t *testing.T) {
	named := []string{
		"--api-key|%s", "--token=%s", "CRM_TOKEN=%s", "-e|DB_PASSWORD=%s", "--header|Authorization: Bearer %s",
		"X-Api-Key: %s", "postgres://app:%s@db.example/crm", "https://crm.example/mcp?access_token=%s",
		`--config|{"auth":{"apiKey":"%s"}}`, `["crm","--secret","%s"]`, "sh|-c|crm --password %s --verbose",
		"Server=db;Password=%s;Encrypt=true", "--url=https://app:%s@crm.example",
	}
	unnamed := []string{
		"crm|%s", "-k|%s", "CRM=%s", "X-Account: %s", "-u|me:%s", "https://crm.example/s/%s/mcp",
		"https://crm.example/?k=%s", "https://%s@crm.example", `{"accounts":["%s"]}`,
	}
	check := func(t *rapid.T, forms []string, pattern string) {
		forget()
		value := rapid.StringMatching(pattern).Draw(t, "credential")
		Learn(strings.Split(fmt.Sprintf(rapid.SampledFrom(forms).Draw(t, "form"), value), "|")...)
		if got := RedactKnown("the quota of " + value + " is used up"); got != "the quota of "+Mask+" is used up" {
			t.Errorf("got %q", got)
		}
	}
	rapid.Check(t, func(t *rapid.T) { check(t, named, `[a-zA-Z][a-zA-Z0-9_-]{7,40}`) })
	rapid.Check(t, func(t *rapid.T) { check(t, unnamed, `[a-zA-Z][a-zA-Z0-9]{19,40}`) })
}

func TestLearnLeavesWhatIsNoCredential(t *testing.T) {
	forget()
	words := []string{
		"npx", "-y", "@modelcontextprotocol/server-everything@2025.11.25", "/home/someone/servers/crm2/dist/index.js",
		"SORT_KEY=created_at", "--token-file", "--verbose-logging", "API_KEY=${CRM_API_KEY}", "TIMEOUT_TOKEN=123456789",
		"https://mcp.example.com/v1/organisations/northwind-traders-2024/mcp", "ghcr.io/acme/crm-mcp-server:1.2.3",
		"--model", "claude-sonnet-4-5-20250929", "mcp__crm__get_contact_by_email",
	}
	Learn(words...)
	if len(known.spellings) > 0 {
		t.Errorf("it learnt %q", known.spellings)
	}
}

func TestLearnEnvironment(t *testing.T) {
	forget()
	t.Setenv("CRM_TOKEN", "f4ke9c1d7e2b")
	t.Setenv("DATABASE_URL", "postgres://app:hunter-2222@db.example/crm")
	t.Setenv("POSTGRES_PASSWORD", "postgres")
	LearnEnvironment()
	if got := Redact("f4ke9c1d7e2b hunter-2222 postgres"); got != Mask+" "+Mask+" postgres" {
		t.Errorf("got %q", got)
	}
}

func TestAFingerprintRemovesACredentialThatThisProcessLacks(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		forget()
		value := rapid.StringMatching(`Q[ -~]{8,30}Z`).Draw(t, "credential")
		New(value)
		inner, _ := json.Marshal(map[string]string{"error": "bad key " + value})
		if found := FingerprintsIn([]byte("nothing")); found != nil {
			t.Fatalf("found %v", found)
		}
		fingerprints := FingerprintsIn(inner)
		forget()
		Recognise(fingerprints...)

		log := `{"text":"` + inJSON(string(inner), false) + `"}`
		var got struct{ Text string }
		if err := json.Unmarshal([]byte(Redact(log)), &got); err != nil || got.Text != `{"error":"bad key `+Mask+`"}` {
			t.Errorf("got %q, %v", got.Text, err)
		}
	})
}
