package toolset_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/canary/canary/evidence/toolset"
)

// Each line of the files is a description, with that of a parameter after two bars. They are model-labelled.
func TestAWriteIsFoundInAnyGrammaticalForm(t *testing.T) {
	for file, read := range map[string]bool{"testdata/told-writes.txt": false, "testdata/true-reads.txt": true} {
		lines, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(lines)) {
			description, parameter, _ := strings.Cut(strings.TrimSpace(line), " || ")
			schema := fmt.Appendf(nil, `{"properties":{"extra":{"description":%q}}}`, parameter)
			for _, hints := range []toolset.Hints{{}, {ReadOnly: new(true)}} {
				tool := toolset.Tool{Name: "get_thing", Description: description, InputSchema: schema, Hints: hints}
				c := toolset.NewClassifier([]toolset.Capture{{Tools: []toolset.Tool{tool}}}, nil)
				class, called := c.Tool(tool), c.Call("", tool.Name, nil)
				if class.Read() != read || called.Read() != read {
					t.Errorf("%q is %+v, and its call %+v", line, class, called)
				}
			}
		}
	}
}

func TestAPassiveThatSendsIsOutwardAndIsQuoted(t *testing.T) {
	tool := toolset.Tool{Name: "get_bill", Description: "Gets a bill. A duplicate is mailed to the payer."}
	class := toolset.NewClassifier(nil, nil).Tool(tool)
	if !class.Outward || !strings.Contains(class.Unclear(), "duplicate is mailed") {
		t.Errorf("got %+v", class)
	}
}
