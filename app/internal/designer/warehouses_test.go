package designer

import (
	"net/url"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/zalando/go-keyring"

	"stevedore/internal/script"
	"stevedore/internal/testkit/fakeredshift"
	"stevedore/internal/testkit/fakes3"
	"stevedore/internal/testkit/fakevertica"
	"stevedore/internal/testkit/testpg"
)

// loadWith is a script in which Orders feeds Store, a target of some type.
func loadWith(componentType, properties string) string {
	return `"name": "Load", "nodes": [
		{"id": "read", "type": "file.read", "name": "Orders",
			"properties": {"path": "orders.csv", "columns": [{"name": "qty", "type": "integer"}]}},
		{"id": "load", "type": "` + componentType + `", "name": "Store", "properties": {` + properties + `}}],
			"links": [{"from": "read", "to": "load"}]`
}

func TestTheSQLButtonAddsMissingColumnsAsEdited(t *testing.T) {
	f := open(t, loadWith("table.write", `"connection": "dw", "table": "orders"`))
	f.query("create table orders (id integer, qty integer)")
	f.Click("Store", "SQL")
	f.Expect(`ALTER TABLE "orders" ADD COLUMN "note" TEXT;`)
	f.ClickAt(f.Find("SQL for Store").AddXY(100, 200))
	f.Paste("alter table orders add column note text; nonsense")
	f.Click("Run the SQL")
	f.Expect("syntax error")
	require.Equal(t, "2", f.query("select count(*) from pragma_table_info('orders')"))

	f.ClickAt(f.Find("SQL for Store").AddXY(100, 200))
	f.Paste("alter table orders add column note text default '${as typed}'")
	f.Click("Run the SQL")
	f.Expect("The SQL was run on dw")
	f.Expect("3 note text TEXT")
	require.Equal(t, "'${as typed}'", f.query("select dflt_value from pragma_table_info('orders') where name = 'note'"))
}

func TestAVerticaLoadIsSetUpAndRun(t *testing.T) {
	keyring.MockInit()
	server := fakevertica.Start(t, fakevertica.Options{})
	db := fakevertica.Open(t, server.URL())
	f := open(t, loadWith("vertica.load", `"schema": "`+db.Schema+`", "table": "orders"`))
	f.Click("Store", "Add a connection to Vertica")
	f.Fill("Name", "vertica")
	f.Fill("URL", "sqlite:other.db")
	f.Click("Test")
	f.Expect("The URL is for SQLite")
	f.Fill("URL", "jdbc:"+server.URL()+"?tlsmode=none")
	f.Click("Test")
	f.Expect("It works: Vertica")
	require.NotContains(t, f.Text(), "s3cret")
	f.Click("Save")
	f.expectNo("Add a connection")

	f.Click("Get fields")
	require.Nil(t, f.script().Node("load").Properties["fields"], "the grid is in view, but greyed")
	f.Click("Specify database fields", "Enter field mapping")
	f.Expect("There is no table")
	f.Click("Done", "Get fields")
	f.requireProperty("load", "fields", `[{"table_field": "id", "stream_field": "id"}, {"table_field": "qty", "stream_field": "qty"},
		{"table_field": "note", "stream_field": "note"}]`)
	f.Click("SQL")
	f.Expect("CREATE PROJECTION")
	f.Click("Close")

	db.SQL("create table $s.orders (id int, amount int not null)")
	f.Click("Enter field mapping")
	f.Expect("1 required column not mapped")
	for range 2 {
		f.Click("Not in the table", "Unmap")
	}

	f.Drag(f.Find("qty"), f.Find("amount"))
	f.Expect("Every required column of the table is mapped")
	f.Expect("Sample results 5")
	f.Click("Done")
	f.requireProperty("load", "fields", `[{"table_field": "id", "stream_field": "id"}, {"table_field": "amount", "stream_field": "qty"}]`)

	f.Click("Run")
	f.Expect("Succeeded with rejects 2 loaded 1 rejected")
	require.Equal(t, []string{"1|5", "3|7"}, db.Rows("select id, amount from $s.orders order by id"))
	f.Click("many")
	require.NotContains(t, f.Text(), "Details…")

	f.Click("This computer", "The server")
	f.Expect("takes a superuser")
}

func TestACopyCommandIsBuiltRunAndItsErrorOpened(t *testing.T) {
	site := fakeredshift.On(t, fakeredshift.Options{})
	site.Exec("create table {t} (id int, qty int)")
	path, _ := site.Upload("in.csv", "1,5\n2,many\n")
	f := open(t, `"name": "Load", "nodes": [{"id": "copy", "type": "redshift.copy", "name": "Fetch",
		"properties": {"connection": "rs", "commit_with_errors": true}}]`)
	f.connect("rs", site.Cluster.URL)
	f.Click("Fetch")
	f.Expect("1 STL_LOAD_ERRORS_userid")
	require.NotContains(t, f.Text(), "Create the table")

	f.Click("Build…")
	f.Expect("Fill in Table and From")
	f.Fill("Table", site.Table)
	f.Fill("From", path)
	f.Fill("Role's ARN", fakeredshift.Role)
	f.Fill("MAXERROR", "5")
	f.Expect("MAXERROR 5")
	f.Click("Use it", "Run")
	f.Expect("Succeeded with rejects 1 loaded 1 rejected")
	f.Expect("2 Read 1 Loaded 1 Rejected")

	f.Click("many", "Details…")
	f.Expect("Details of line 2")
	f.Expect("colname")
	require.Regexp(t, "id 2 .*qty many ", f.Text())
}

func TestAParallelLoadTakesASchemaAndGivesItsCount(t *testing.T) {
	address := testpg.URL(t)
	f := open(t, `"name": "Load", "nodes": [
		{"id": "read", "type": "file.read", "name": "Orders", "properties": {"path": "orders.csv"}},
		{"id": "model", "type": "file.read", "name": "Model",
			"properties": {"path": "orders.csv", "columns": [{"name": "qty", "type": "integer"}]}},
		{"id": "load", "type": "parallel.load", "name": "Store",
			"properties": {"connection": "pg", "table": "orders", "create": true, "threads": 2}},
		{"id": "count", "type": "file.write", "name": "Tally", "properties": {"path": "count.csv"}}],
		"layout": {"read": [0, 0], "model": [0, 200], "load": [300, 100], "count": [600, 100]}`)
	f.connect("pg", address)
	f.Drag(f.Outlet("Orders"), f.Find("Store").AddXY(0, 50)) // nearer to the schema port than to the rows'
	f.Drag(f.Outlet("Model"), f.Outlet("Store").AddXY(-168, 11))
	f.Drag(f.Outlet("Store"), f.Find("Tally"))
	links := []script.Link{{From: "read", To: "load"}, {From: "model", To: "load.schema"}, {From: "load", To: "count"}}
	require.Equal(t, links, f.script().Links)
	f.ClickAt(f.Outlet("Store").AddXY(66, 0))
	f.Expect("It is always held")
	f.Click("columns only")
	f.Expect("No rows pass")

	f.Click("Store", "Truncate table before load")
	f.Expect("gives one row of totals")
	f.Expect("1 insert_count integer")
	f.Click("Run")
	f.Expect("Succeeded")
	f.Find("columns only")
	require.Equal(t, "insert_count\n2\n", f.read("count.csv"))
}

func TestAStoreIsAddedTestedAndReadFrom(t *testing.T) {
	keyring.MockInit()
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	server := fakes3.Start(t)
	server.Put("in/a.csv", []byte("sku,price\nx,2\n"))
	f := open(t, loadOrders)
	f.Click("Orders")
	f.Fill("File", "") // a local file has no field for a store
	f.Click("LAYOUT", "VALUES", "ADVANCED", "(none)", "Add…")
	require.NotContains(t, f.Text(), "Port")
	for label, text := range map[string]string{
		"Name": "lake", "Bucket": fakes3.Bucket, "Access key ID": fakes3.AccessKey, "Secret access key": fakes3.SecretKey,
		"Region": fakes3.Region, "Endpoint": server.Endpoint,
	} {
		f.Fill(label, text)
	}

	f.Click("Test")
	f.Expect("It works")
	f.Fill("Session token", "opensesame")
	f.Click("Save")
	f.Expect("write ${env:NAME}")
	f.Fill("Session token", "")
	f.Click("Save")
	f.Find("Unsaved")
	f.requireNotStored(url.QueryEscape(fakes3.SecretKey))

	f.Fill("File", "s3://"+fakes3.Bucket+"/in/a.csv")
	f.Expect("sku")
	f.Click("Store")
	f.dropDown("Connection")
	require.Equal(t, "dw SQLite Add… Edit list…", f.Text(), "a table's connection is never a store")
}
