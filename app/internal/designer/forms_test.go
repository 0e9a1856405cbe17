package designer

import (
	"strings"
	"testing"

	"fyne.io/fyne/v2"
	"github.com/stretchr/testify/require"
)

func TestNoFieldMovesAsAProblemComesAndGoes(t *testing.T) {
	f := open(t, loadOrders)
	f.Click("Store")
	before := f.Find("Past that limit")
	f.Fill("Rejected rows allowed", strings.Repeat("many ", 20))
	f.Expect("1 problem")
	require.Equal(t, before, f.Find("Past that limit"))

	f.Paste("3")
	f.Expect("Script is valid")
	require.Equal(t, before, f.Find("Past that limit"))
}

func TestChoicesHaveLabelsAndInsertIsAppend(t *testing.T) {
	f := open(t, strings.Replace(loadOrders, `"create": true`, `"mode": "insert"`, 1))
	f.Click("Store", "Add to its rows")
	require.Equal(t, "Add to its rows Replace its rows Update or add (upsert) Make it equal (sync) "+
		"Only update its rows Delete the rows with these keys", f.Text())
}

func TestAnUpsertIsOfferedItsTablesKey(t *testing.T) {
	f := open(t, loadOrders)
	f.query("create table orders (id integer primary key, qty integer, note text)")
	f.Click("Store", "Add to its rows", "Update or add (upsert)", "Use id")
	f.requireProperty("load", "key", `["id"]`)
}

func TestALookupIsOfferedTheColumnsThatBothSidesHave(t *testing.T) {
	f := newFixture(t, `"name": "Look", "nodes": [{"id": "read", "type": "file.read", "properties": {"path": "orders.csv"}},
		{"id": "names", "type": "file.read", "properties": {"path": "names.csv"}}, {"id": "find", "type": "lookup", "name": "Find"}],
		"links": [{"from": "read", "to": "find"}, {"from": "names", "to": "find.reference"}]`)
	f.writeFile("names.csv", "ID,name\n1,Ann\n")
	f.show()
	f.Click("Find")
	f.Expect("Both inputs have: id")
	f.Click("id")
	f.Expect("name text")
	f.expectNo("Both inputs have:")
}

func TestReadTableTakesATableOrAQuery(t *testing.T) {
	f := open(t, `"name": "Read", "nodes": [
		{"id": "in", "type": "table.read", "name": "In", "properties": {"connection": "dw", "table": "t"}}]`)
	f.Click("In", "A query")
	f.expectNo("Empty is the connection's default")
	f.Fill("Query", "select 1 as one")
	f.requireProperty("in", "query", `"select 1 as one"`)
	require.NotContains(t, f.script().Node("in").Properties, "table")

	f.Click("A table")
	f.requireProperty("in", "table", `"t"`)
	require.NotContains(t, f.script().Node("in").Properties, "query")
}

func TestAddGivesTheKeyboardToTheNewField(t *testing.T) {
	f := open(t, loadOrders)
	f.Click("Add")
	f.Type("day")
	require.Equal(t, "day", f.script().Variables[0].Name)
}

func TestOtherToolsWordsFindComponents(t *testing.T) {
	f := open(t, `"name": "Empty", "nodes": []`)
	for i, c := range []struct{ word, componentType string }{
		{"upsert", "table.write"}, {"group by", "aggregate"}, {"loop", "script.run"}, {"csv", "file.read"}, {"excel", "file.read"},
	} {
		for n, search := range [][]string{{"View", "Find anything…"}, {"Edit", "Find a component"}} {
			f.Click(search...)
			f.Type(c.word)
			f.Key(fyne.KeyReturn)
			require.Equal(t, c.componentType, f.script().Nodes[2*i+n].Type, c.word)
		}
	}
}

func TestSQLForEachRowIsOfferedItsInputsColumnsAndCheckedAgainstThem(t *testing.T) {
	f := open(t, `"name": "Each", "nodes": [
		{"id": "read", "type": "rows", "properties": {"columns": [{"name": "qty", "type": "integer"}], "rows": [[1]]}},
		{"id": "each", "type": "sql", "name": "Per order", "properties": {"connection": "dw", "sql": "select ${row.amount}"}}],
		"links": [{"from": "read", "to": "each"}]`)
	f.Click("Per order")
	f.Expect("1 problem")

	f.Fill("SQL", "select ")
	f.Type("${row.q")
	f.Click("row.qty")
	f.requireProperty("each", "sql", `"select ${row.qty}"`)
	f.Expect("Script is valid")
}
