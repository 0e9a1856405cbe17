package designer

import (
	"testing"

	"fyne.io/fyne/v2"
)

const mapperBetweenFileAndTable = `"name": "Map", "nodes": [{"id": "read", "type": "file.read", "properties": {"path": "orders.csv"}},
	{"id": "map", "type": "mapper", "name": "Shape", "properties": {"columns": [{"name": "id"}]}},
	{"id": "load", "type": "table.write", "properties": {"connection": "dw", "table": "t"}}],
	"links": [{"from": "read", "to": "map"}, {"from": "map", "to": "load"}]`

func openMapper(t *testing.T) *fixture {
	f := newFixture(t, mapperBetweenFileAndTable)
	f.query("create table t (id integer, qty integer, note text)")
	f.show()
	f.Click("Shape", "Edit mapping…")
	f.Expect("Every required column")
	return f
}

func TestCancellingTheMapperLeavesTheScriptAlone(t *testing.T) {
	f := openMapper(t)
	f.Click("Match by name")
	f.Key(fyne.KeyEscape)
	f.Click("Keep editing")
	f.expectNo("not mapped")

	f.Click("Cancel", "Discard")
	f.expectNo("Match by name")
	f.requireProperty("map", "columns", `[{"name": "id"}]`)
}

func TestEachVisitToTheMapperIsOneEditOfTheScript(t *testing.T) {
	f := openMapper(t)
	f.Click("Match by name", "note", "Up", "Done")
	const first = `[{"name": "id"}, {"name": "note"}, {"name": "qty"}]`
	f.requireProperty("map", "columns", first)
	f.Click("Edit mapping…", "note", "Drop", "Done")

	f.Click("Edit", "Undo change mapping")
	f.requireProperty("map", "columns", first)
	f.Click("Edit", "Undo change mapping")
	f.requireProperty("map", "columns", `[{"name": "id"}]`)
}

func TestAFilesTypesFollowTheMappingBeforeItIsDone(t *testing.T) {
	f := openMapper(t)
	f.Expect("qty text")
	f.Click("Match by name")
	f.Expect("qty integer note text")
	f.expectNo("May not fit")
}
