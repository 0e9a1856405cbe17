package designer

import (
	"os"
	"testing"

	"fyne.io/fyne/v2"
	"github.com/stretchr/testify/require"

	"stevedore/internal/engine/runreport"
	"stevedore/internal/incremental/ledger"
	"stevedore/internal/script"
)

func TestADataSourceIsDefinedAndStaged(t *testing.T) {
	f := newFixture(t, `"name": "Stage",
		"nodes": [{"id": "stage", "type": "staging", "name": "Take in", "properties": {"connection": "dw"}}]`)
	require.NoError(t, os.Mkdir(f.path("in"), 0o700))
	f.writeFile("in/a.csv", "id;qty;note\n1;5;first\n2;6;second\n")
	f.show()
	f.Click("Take in", "Add…")
	f.Fill("Name", "shop")
	f.Fill("Location", "in")
	f.Fill("Schema name", "sales")
	f.Click("Save")
	f.Expect("Say which files")
	f.Fill("Files", "*.csv")
	f.Click("Read from a sample")
	f.Expect("The sample has 3 fields")
	f.ClickAt(fyne.NewPos(f.Find("Key").X, f.Find("id").Y))
	f.Click("Save")
	f.expectNo("Add a data source")
	f.Click("sales")
	table := ledger.Activity{Source: "shop", Schema: "sales"}.StagingTable()
	f.Expect("Extraction strategy Everything, each run Primary key fields id")
	f.Expect("Staging table " + table)
	f.Expect("It needs a strategy that goes by")
	f.Click("Skip loading old files", "note")
	f.expectNo("Past that limit")
	f.requireProperty("stage", "schemas", `[{"schema": "sales", "fields": ["id", "qty"]}]`)
	f.Click("Run")
	f.Expect("Succeeded 2 loaded")
	require.Equal(t, "id,qty", f.query("select group_concat(name) from pragma_table_info('"+table+"')"))

	f.Click("Edit…", "Everything, each run", "New files, by name", "Save")
	f.Expect("Extraction strategy New files, by name")
	f.Click("Skip loading old files", "Stage on target table")
	f.Click("Fail at once", "Keep it as error data", "Fail, and commit nothing", "Ask: abort or retry")
	f.Fill("Full table name", "all_sales")
	f.Fill("Rejected rows allowed", "3")
	f.requireProperty("stage", "schemas", `[{"schema": "sales", "fields": ["id", "qty"], "target_table": "all_sales",
		"skip_old_files": false, "bulk": true, "max_errors": 3, "over_limit": "ask_strict"}]`)
	f.Click("id")
	f.Expect(`"id" must be among the fields`)
}

func stageOrders(action string) string {
	return `"name": "Stage", "sources": [{"name": "shop", "schemas": [{"name": "orders", "files": "orders*.csv", "strategy": "file_list",
		"fields": [{"name": "id", "type": "integer"}, {"name": "qty", "type": "integer"}, {"name": "note", "type": "text"}]}]}],
	"nodes": [{"id": "stage", "type": "staging", "name": "Take in", "properties": {"source": "shop", "connection": "dw",
		"schemas": [{"schema": "orders", "target_table": "orders", "skip_old_files": true, "bulk": true,
			"over_limit": "` + action + `"}]}}]`
}

func TestAStrictTaskOfAnotherProgramIsCountedAndRetried(t *testing.T) {
	f := open(t, loadOrders, stageOrders("ask_strict"))
	require.Equal(t, runreport.Waiting, f.runElsewhere(stageOrders("ask_strict")).Status)
	f.Expect("1 Tasks")
	f.Click("Tasks")
	f.Expect("3 qty many")
	f.Expect("Abort Retry")
	require.NotContains(t, f.Text(), "Ignore and Proceed")
	f.writeFile("orders.csv", "id,qty,note\n1,5,first\n2,6,second\n")
	f.Click("Retry")
	f.Expect("Succeeded 2 loaded")
	f.expectNo("1 Tasks")
}

func TestATaskIsAborted(t *testing.T) {
	f := open(t, stageOrders("ask"))
	f.Click("Run")
	f.Expect("Waiting for a decision")
	f.Expect("Needs a decision")
	f.Click("Abort")
	f.Expect("Failed")
	f.Expect("the answer was to abort")
	f.Expect("Resume…") // the run has ended, so it will not open the Log tab after the next click
	f.Click("Tasks")
	f.Expect("No run waits for a decision")
}

func TestAFileIsForgottenAndLoadsAgain(t *testing.T) {
	f := open(t, stageOrders("ask"))
	f.Click("Run", "Ignore and Proceed")
	f.Expect("Succeeded with rejects 2 loaded 1 rejected")
	f.Click("Run")
	f.Expect("Succeeded 0 loaded")
	f.Click("Take in", "Loaded files…")
	f.Expect("orders.csv Loaded shop.orders 2")
	f.Click("Forget…", "Forget")
	f.Expect("orders.csv Forgotten")
	f.Click("Done", "Run", "Ignore and Proceed")
	f.Expect("Succeeded with rejects 2 loaded")
	require.Equal(t, "2", f.query("select count(*) from orders"))
}

func TestAWatermarkIsSetAndReset(t *testing.T) {
	f := newFixture(t, `"name": "Copy", "nodes": [
		{"id": "read", "type": "table.read", "name": "New ones", "properties": {"connection": "dw", "table": "events", "watermark": "n"}},
		{"id": "write", "type": "file.write", "properties": {"path": "out.csv"}}], "links": [{"from": "read", "to": "write"}]`)
	f.query("create table events (n integer); insert into events values (1), (2), (3)")
	f.show()
	f.Click("Run")
	f.Expect("Succeeded 3 loaded")
	f.Click("File", "Watermarks…")
	f.Expect("Copy New ones events n 3")
	f.Click("Set…")
	f.Type("2")
	f.Click("Set")
	f.Expect("events n 2")
	f.Click("Done", "Run")
	f.Expect("Succeeded 2 loaded")
	f.Click("File", "Watermarks…")
	f.Expect("events n 3")
	f.Click("Reset…", "Reset")
	f.Expect("There are no watermarks yet")
	f.Click("Done", "Run")
	f.Expect("Succeeded 3 loaded")
}

func TestADatabaseIsADataSource(t *testing.T) {
	f := open(t, loadOrders)
	f.query("create table events (n integer, changed timestamp)")
	f.Click("File", "Data sources…", "Add…", "Folder", "Database", "Choose…", "dw", "Everything, each run", "New rows (watermark)")
	for label, text := range map[string]string{"Name": "app", "Schema name": "news", "Table": "events", "Watermark column": "changed"} {
		f.Fill(label, text)
	}

	f.Click("Read from a sample")
	f.Expect("The sample has 2 fields")
	f.Click("Save")
	f.Expect("app dw news")
	source, err := f.project.DataSources().Get("app")
	require.NoError(t, err)
	schema := source.Schemas[0]
	require.Equal(t, []string{script.Watermark, "changed", "events"}, []string{schema.Strategy, schema.Watermark, schema.Table})
	f.Click("Delete", "Delete")
	f.Expect("The project has no data sources yet")
}
