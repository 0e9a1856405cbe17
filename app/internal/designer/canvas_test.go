package designer

import (
	"os"
	"strings"
	"testing"

	"fyne.io/fyne/v2"
	"github.com/stretchr/testify/require"

	"stevedore/internal/script"
)

func TestALinkThatCannotWorkIsRefusedWithTheReason(t *testing.T) {
	f := open(t, `"name": "Two", "nodes": [{"id": "a", "type": "file.read", "name": "First"},
		{"id": "b", "type": "limit", "name": "Second"},
		{"id": "c", "type": "log", "name": "Third"}]`)
	f.Drag(f.Outlet("First"), f.Find("Third"))
	f.Expect("Not linked. Log takes no rows")
	require.Empty(t, f.script().Links)
	f.Drag(f.Outlet("First"), f.Find("Second"))
	require.Equal(t, []script.Link{{From: "a", To: "b"}}, f.script().Links)
}

func TestUndoAndRedoCoverPropertiesAndDeletion(t *testing.T) {
	f := open(t, loadOrders)
	f.Click("Store")
	f.Fill("Table", "sales")
	f.Canvas().Unfocus()
	f.Key(fyne.KeyDelete)
	f.Expect("1 component  ·  0 links")
	f.Click("Edit", "Undo delete")
	f.requireProperty("load", "table", `"sales"`)
	f.Click("Edit", "Undo change table")
	f.requireProperty("load", "table", `"orders"`)
	f.Find("Saved")
	f.Click("Edit", "Redo change table")
	f.Find("Unsaved")
}

func TestCorrectingAProposedTypeFlowsToTheSchemaAndThePreview(t *testing.T) {
	f := open(t, `"name": "Read", "nodes": [{"id": "read", "type": "file.read", "name": "Orders", "properties": {"path": "orders.csv"}}]`)
	f.Click("Orders")
	f.Expect("1 id integer")
	f.Click("integer")
	f.Type("decimal(6,2)")
	f.requireProperty("read", "columns", `[{"name": "id", "type": "decimal(6,2)"}]`)
	f.Expect("1 id decimal(6,2)")
	f.Click("Preview")
	f.Expect("2 1.00 5 first")
}

func TestAnExpressionsFaultIsShownBesideItsField(t *testing.T) {
	f := open(t, `"name": "Filter", "nodes": [{"id": "read", "type": "file.read", "properties": {"path": "orders.csv"}},
		{"id": "keep", "type": "filter", "name": "Keep", "properties": {"condition": "id > missing + 1"}}],
			"links": [{"from": "read", "to": "keep"}]`)
	f.Click("Problems", "Condition")
	f.Find("missing") // the marked part of the excerpt
	f.Paste("id > 1") // the field has the keyboard
	f.expectNo("missing")
}

func TestAVariableIsDeclaredCompletedAndResolved(t *testing.T) {
	f := open(t, loadOrders)
	f.Click("Add")
	f.Fill("Name", "region")
	f.Fill("Default", "north")
	f.Click("Store")
	f.Fill("Table", "orders_${reg")
	f.Key(fyne.KeyReturn)
	f.requireProperty("load", "table", `"orders_${region}"`)
	f.Expect("= orders_north")
	f.Click("COMPONENT VARIABLES")
	f.dropDown("${load.insert_count}")
	f.Click("Assign to region")
	require.Equal(t, map[string]string{"insert_count": "region"}, f.script().Node("load").Assign)
}

func TestInjectionOffersTheCalledScriptsNodesAndProperties(t *testing.T) {
	f := open(t, `"name": "Caller", "nodes": [{"id": "call", "type": "script.run", "name": "Call",
		"properties": {"script": "Load", "inject": [{}]}}]`, loadOrders)
	f.Click("Call")
	f.dropDown("Node")
	f.Click("load")
	f.dropDown("Property")
	f.Click("table")
	f.Fill("Value", "'other'")
	f.requireProperty("call", "inject", `[{"node": "load", "property": "table", "value": "'other'"}]`)
}

func TestTheMapperLoadsTheTablesColumnsAndShowsSamples(t *testing.T) {
	f := newFixture(t, `"name": "Map", "nodes": [{"id": "read", "type": "file.read", "properties": {"path": "orders.csv"}},
		{"id": "map", "type": "mapper", "name": "Shape"},
			{"id": "load", "type": "table.write", "properties": {"connection": "dw", "table": "t"}}],
		"links": [{"from": "read", "to": "map"}, {"from": "map", "to": "load"}]`)
	f.query("create table t (id integer not null, remark text not null)")
	f.show()
	f.Click("Shape", "Edit mapping…")
	f.Expect("2 required columns not mapped")
	f.Click("Match by name")
	f.Expect("1 required column not mapped")
	f.Drag(f.Find("note"), f.Find("remark"))
	f.Expect("Every required column")
	f.Fill("Expression", "upper(note)")
	f.Expect("FIRST SECOND THIRD")
	f.Click("Up", "Done")
	f.requireProperty("map", "columns", `[{"name": "remark", "expr": "upper(note)"}, {"name": "id"}]`)
	f.Click("Run")
	f.Expect("3 loaded")
	require.Equal(t, "FIRST,SECOND,THIRD", f.query("select group_concat(remark) from t"))
}

func TestTheRowsGridTellsNullFromEmptyText(t *testing.T) {
	f := open(t, `"name": "Grid", "nodes": [{"id": "rows", "type": "rows", "name": "Typed",
		"properties": {"columns": [{"name": "a"}, {"name": "b"}]}}]`)
	f.Click("Typed", "Edit rows…", "Add row", "NULL")
	f.Type(`""`)
	f.Click("Done")
	f.requireProperty("rows", "rows", `[[null, ""]]`)
}

func TestAColumnOfAVeryWideFileIsFoundAndCorrected(t *testing.T) {
	f := newFixture(t, `"name": "Wide", "nodes": [{"id": "read", "type": "file.read", "name": "Numbers",
		"properties": {"path": "wide.csv", "header": false}}]`)
	require.NoError(t, os.WriteFile(f.path("wide.csv"), []byte(strings.Repeat("a,", 1999)+"7\n"), 0o600))
	f.show()
	f.Click("Numbers")
	f.Expect("1,960 more columns")
	f.Click("Find a column")
	f.Type("2000")
	f.Click("integer")
	f.Type("text")
	f.requireProperty("read", "columns", `[{"name": "column_2000", "type": "text"}]`)
}

func TestTheColumnsOfAFileWithNoHeaderAreNamed(t *testing.T) {
	f := open(t, `"name": "Bare", "nodes": [{"id": "read", "type": "file.read", "name": "Orders",
		"properties": {"path": "orders.csv", "header": false}}]`)
	f.Click("Orders", "Edit names")
	f.Fill("Columns", "number")
	f.Expect("1 number text 2 column_2 text")
}

func TestARowLinkIsHeldFromTheInspector(t *testing.T) {
	f := open(t, loadOrders)
	f.ClickAt(f.Outlet("Orders").AddXY(36, 0))
	f.Click("Hold the rows")
	require.Equal(t, []script.Link{{From: "read", To: "load", Held: true}}, f.script().Links)
	f.Click("Delete link")
	f.Expect("Variables and settings")
	require.Empty(t, f.script().Links)
}

func TestAKeyWithNoNameRunsNoCommand(t *testing.T) {
	f := open(t, loadOrders)
	before := f.Text()
	f.Key(fyne.KeyUnknown)
	require.Equal(t, before, f.Text())
}
