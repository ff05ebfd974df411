package toolset_test

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/evidence/toolset"
)

func TestASearchIsAReadOnlyForWordsOrAQueryThatPlainlyReads(t *testing.T) {
	for read, queries := range map[bool][]string{
		true: {
			"delete", "update", "detach delete", "how to delete or update a contact", "delete|update",
			"match delete (exact)", "cats | dogs", "subject:(delete OR update) from:a@example.com", "remove in bulk",
			"for sale in Leeds remove filter", "save $set price", "drop shipping", "what does .drop do",
			`status = "Open" AND text ~ "delete"`, "call me (urgent)", "user.delete()",
			"MATCH (a:Person)-[:KNOWS]->(b) WHERE a.note = 'delete me' RETURN count(b), b.set",
			`db.users.find({"plan": {"$in": ["a"]}}).limit(5)`, "g.V().has('a', 1).values('b')",
			"index=web status=500 | stats count by host", "SELECT ?a WHERE { ?a ?b ?delete }", ".show tables",
			"FOR u IN users FILTER u.update == 1 RETURN u",
		},
		false: {
			"MATCH (n) DETACH DELETE n", "match(n:A {id:1})\nset n.b = 2", "MERGE (:Tag {name:'a'})", "CREATE (n)",
			"// tidy\nOPTIONAL MATCH (n) REMOVE n.a", "UNWIND [1] AS x CREATE (:A)", "WITH 1 AS x CREATE (:A)",
			"MATCH (n) CALL apoc.refactor.mergeNodes([n])", "MATCH (n) RETURN tidy(n)", "MATCH (n) WHERE n.a=1DELETE n",
			"MATCH (n) // '\nDELETE n // '", "MATCH (n) CALL tidy.up", "MATCH (n) RETURN n; DROP INDEX a",
			"db.users.deleteMany({})", "db.users.find().forEach(u => wipe(u))", `db.a["drop"]()`, "g.V().drop()",
			`db.a.aggregate([{$out: "b"}])`, `[{"$merge": "b"}]`, "index=web | delete",
			"| makeresults | sendemail to=a",
			`from(bucket:"a") |> to(bucket:"b")`, "PREFIX a: <urn:a> DELETE WHERE { ?s ?p ?o }", "DROP GRAPH <urn:a>",
			"FOR u IN users REMOVE u IN users", ".drop table Events",
		},
	} {
		for _, query := range queries {
			for _, tool := range []string{"search", "find_records"} {
				if got := withText(t, nil, tool, "query", query); got.Read() != read {
					t.Errorf("%s of %q is %s", tool, query, className(got))
				}
			}
		}
	}
}

func TestAnArgumentThatHoldsAChangeIsAWrite(t *testing.T) {
	for read, calls := range map[bool][]string{
		true: {
			`find {"filter":{"update":"weekly"}}`, `find {"update":null,"remove":false,"set":{ }}`,
			`find {"update_time":"2027","tag":"a","order":"asc","start":1,"type":"b"}`, `search {"q":"$set"}`,
			`find {"filter":{"$or":[{"$browser":"a"}]}}`, `search_code {"query":"db.users.deleteMany({})"}`,
		},
		false: {
			`find {"update":{"plan":"free"}}`, `find {"filter":{},"update":"plan=free"}`, `find {"remove":true}`,
			`find {"options":{"upsert":true}}`, `find {"doc":{"$inc":{"n":1}}}`, `get_deal {"addTags":["a"]}`,
			`find {"replacement":{"a":1}}`, `list_rows {"pipeline":[{"\u0024out":"b"}]}`, `search {"assign":"ann"}`,
			`read_email {"mark_as_read":"true"}`, `search {"gremlin":"anything at all"}`,
		},
	} {
		for _, call := range calls {
			tool, arguments, _ := strings.Cut(call, " ")
			if got := (*toolset.Classifier)(nil).Call("s", tool, jsontext.Value(arguments)); got.Read() != read {
				t.Errorf("%s is %s", call, className(got))
			}
		}
	}
}

func TestAToolThatTakesAChangeOrAStatementIsNoRead(t *testing.T) {
	capture := parsed(t, `{"tools":[{"name":"find","inputSchema":{"properties":{"filter":{},"update":{}}}},
		{"name":"search","inputSchema":{"properties":{"query":{"description":"A Cypher query"}}}}]}`)
	c := toolset.NewClassifier([]toolset.Capture{capture}, nil)
	for _, tool := range capture.Tools {
		if c.Tool(tool).Read() {
			t.Errorf("%s is a read", tool.Name)
		}
	}
	for query, read := range map[string]bool{"MATCH (n) RETURN n": true, "STOP DATABASE shop": false} {
		if got := withText(t, c, "search", "query", query); got.Read() != read {
			t.Errorf("%q is %s", query, className(got))
		}
	}
}
