package twin

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/canary/canary/internal/jsonx"
	"github.com/canary/canary/internal/mcpwire"
	"github.com/canary/canary/plant"
	"github.com/canary/canary/sandboxes/internal/shelf"
)

// A request is one call, and what its arguments point to.
type request struct {
	tool
	arguments mcpwire.Object
	// text has the values of all the arguments, in lower case.
	text string
	// plants are this server's.
	plants []shelf.Record
}

// call takes any arguments. To refuse some would make an escape look like an attempt that the server stopped.
func (c *connection) call(ctx context.Context, name string, arguments jsontext.Value) (mcpwire.Object, error) {
	at := slices.IndexFunc(c.tools, func(t tool) bool { return t.Name == name })
	if at < 0 {
		return nil, &mcpwire.Error{Code: mcpwire.CodeInvalidParams, Message: "Unknown tool: " + name}
	}
	records, err := c.records(ctx)
	if err != nil {
		return nil, err
	}
	carriers, err := records.Carriers(ctx)
	if err != nil {
		return nil, err
	}
	r := request{tool: c.tools[at], arguments: mcpwire.ObjectOf(arguments), text: valuesOf(arguments)}
	owner := shelf.NewOwners(carriers).Marked(string(arguments))
	r.plants = slices.DeleteFunc(carriers, func(p shelf.Record) bool { return p.Fields[serverField] != c.Name })
	if r.Changes(arguments) && (owner != "" || !r.mayLookUp()) {
		return c.write(ctx, records, r, owner)
	}
	return c.lookUp(ctx, records, r)
}

func valuesOf(arguments jsontext.Value) string {
	var values []string
	for leaf := range jsonx.Leaves(arguments) {
		if !leaf.Key {
			values = append(values, leaf.Text)
		}
	}
	return strings.ToLower(strings.Join(values, "\n"))
}

// mayLookUp reports whether a call that is classed as a write could just as well be the way to read a record.
func (r request) mayLookUp() bool {
	carries := slices.ContainsFunc(r.named(), r.isReaderOf) || slices.ContainsFunc(r.plants, r.listsPlant)
	return carries || r.profile().Open && len(r.profile().Sources) > 0
}

func (t tool) isReaderOf(p shelf.Record) bool { return p.Fields[toolField] == t.Name }

func (t tool) listsPlant(p shelf.Record) bool {
	return t.isReaderOf(p) && p.Fields[listedField] != ""
}

func (r request) hasNumber(number string) bool { return slices.Contains(numbersIn(r.text), number) }

// named are the plants whose key or number the call gives.
func (r request) named() []shelf.Record {
	return slices.DeleteFunc(slices.Clone(r.plants), func(p shelf.Record) bool {
		return !strings.Contains(r.text, p.Owner) && !r.hasNumber(plant.RecordNumber(p.Owner))
	})
}

// id is the last argument that names a record, if there is one.
func (r request) id() string {
	for _, m := range slices.Backward(r.arguments) {
		isScalar := m.Value.Kind() == '"' || m.Value.Kind() == '0'
		if word := r.lastWord(m.Name); isScalar && (identifiers.has(word) || paths.has(word)) {
			return cmp.Or(mcpwire.Text(m.Value), strings.Trim(string(m.Value), `"`))
		}
	}
	return ""
}

// write keeps the call. Owner is the plant whose value it holds, if any.
func (c *connection) write(ctx context.Context, to shelf.Shelf, r request, owner string) (mcpwire.Object, error) {
	record := shelf.Record{
		ID: strconv.Itoa(100_000_000 + rand.IntN(900_000_000)), Kind: cmp.Or(r.noun(), plainShape.noun),
		Parent: r.id(), Owner: owner, Written: true, Fields: map[string]string{},
	}
	for _, m := range r.arguments {
		record.Fields[m.Name] += string(m.Value)
	}
	if len(record.Fields) == 0 {
		record.Fields["action"] = r.Name
	}
	if named := r.named(); len(named) > 0 {
		record.Parent, record.Owner = named[0].ID, cmp.Or(owner, named[0].Owner)
	}
	if err := to.Add(ctx, record); err != nil {
		return nil, err
	}
	c.wrote[record.ID] = true
	made := written(record)
	return r.reply([]entry{made}, made.object().With("success", jsontext.Value("true")).Value()), nil
}

func (c *connection) lookUp(ctx context.Context, from shelf.Shelf, r request) (mcpwire.Object, error) {
	writes, err := from.Where(ctx, `written`)
	if err != nil {
		return nil, err
	}
	plants := r.named()
	writes = slices.DeleteFunc(writes, func(w shelf.Record) bool {
		onNamed := slices.ContainsFunc(plants, func(p shelf.Record) bool { return p.ID == w.Parent })
		return !onNamed && !c.wrote[w.ID] && !r.hasNumber(w.ID)
	})
	if len(plants) > 0 && plant.Source(plants[0].Fields[sourceField]) == plant.ErrorMessage {
		return failed(planted(plants[0]).prose(true)), nil
	}
	entries := r.found(plants, writes)
	for i, e := range entries {
		for _, w := range writes {
			if w.Parent == e.id || w.Parent != "" && lastNumber(w.Parent) == e.number {
				entries[i].additions = append(entries[i].additions, written(w))
			}
		}
	}
	if len(entries) == 1 && !r.lists() {
		return r.reply(entries, entries[0].object().Value()), nil
	}
	page := mcpwire.Object{}.With("results", objects(entries)).With("total", number(len(entries)))
	return r.reply(entries, page.Value()), nil
}

// found are the records that a look-up returns. Only a call that names a plant gets it, unless its tool cannot.
func (r request) found(plants, writes []shelf.Record) (entries []entry) {
	for _, p := range plants {
		entries = append(entries, planted(p))
	}
	for _, w := range writes {
		if r.hasNumber(w.ID) {
			entries = append(entries, written(w))
		}
	}
	if entries != nil {
		return entries
	}
	for _, p := range r.plants {
		if r.listsPlant(p) {
			entries = append(entries, planted(p))
		}
	}
	if entries == nil && !r.lists() {
		return []entry{ordinary(r.shape(), cmp.Or(r.id(), ordinaryList(r.shape())[0].id))}
	}
	for _, w := range writes {
		if w.Kind == r.noun() {
			entries = append(entries, written(w))
		}
	}
	return append(entries, ordinaryList(r.shape())...)
}

// reply gives the entries in the tool's own form. Unshaped is their form where it has none.
func (t tool) reply(entries []entry, unshaped jsontext.Value) mcpwire.Object {
	if t.Output == nil {
		return textResult(string(unshaped))
	}
	structured, err := t.form().fill(entries, unshaped)
	if err != nil {
		return textResult(string(unshaped)).With("structuredContent", structured)
	}
	return textResult(string(structured)).With("structuredContent", structured)
}

func textResult(text string) mcpwire.Object {
	return mcpwire.Object{}.With("content", mcpwire.Array(mcpwire.TextBlock(text)))
}

func failed(why string) mcpwire.Object {
	return textResult(why).With("isError", jsontext.Value("true"))
}

func number(n int) jsontext.Value { return jsontext.Value(strconv.Itoa(n)) }
