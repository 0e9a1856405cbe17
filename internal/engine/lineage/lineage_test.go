package lineage_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"stevedore/connectors/record"
	"stevedore/internal/engine"
	"stevedore/internal/engine/lineage"
	"stevedore/internal/testkit/scripttest"
)

// scriptOf writes a script from its nodes, and links written as "from > to", with >> for a held one.
func scriptOf(nodes []string, links ...string) string {
	written := make([]string, len(links))
	for i, link := range links {
		parts := strings.Fields(link)
		written[i] = fmt.Sprintf(`{"from": %q, "to": %q, "held": %t}`, parts[0], parts[2], parts[1] == ">>")
	}
	return fmt.Sprintf(`{"nodes": [%s], "links": [%s]}`, strings.Join(nodes, ", "), strings.Join(written, ", "))
}

func node(id, componentType, properties string) string {
	return fmt.Sprintf(`{"id": %q, "type": %q, "properties": {%s}}`, id, componentType, properties)
}

// rows is a source of integer columns.
func rows(id string, columns ...string) string {
	fields := make([]string, len(columns))
	for i, name := range columns {
		fields[i] = fmt.Sprintf(`{"name": %q, "type": "integer"}`, name)
	}
	return node(id, "rows", `"columns": [`+strings.Join(fields, ", ")+`]`)
}

func write(id string) string { return node(id, "file.write", `"path": "`+id+`.csv"`) }

func build(t *testing.T, f *scripttest.Folder, document string) *lineage.Graph {
	s, e := f.Parse(document), f.Engine()
	return lineage.Build(e.Components, s, e.Describe(t.Context(), s, true), e.Host.DataSource)
}

func steps(trace lineage.Trace) (lines []string) {
	for _, step := range trace.Steps {
		lines = append(lines, step.Node+"."+step.Name+": "+step.Summary())
	}
	return lines
}

func links(trace lineage.Trace) (lines []string) {
	for _, link := range trace.Links {
		lines = append(lines, link.From+" > "+link.To)
	}
	return lines
}

func shop(t *testing.T) *lineage.Graph {
	f := scripttest.New(t)
	f.Write("orders.csv", "Cust No,price,qty,note\n1,2.50,3,x\n")
	f.Exec("create table customers (id integer, city text); create table sales (town text, total_amount numeric, orders integer)")
	return build(t, f, scriptOf([]string{
		node("read", "file.read", `"path": "orders.csv", "rename": [{"from": "Cust No", "to": "customer"}]`),
		node("people", "table.read", `"connection": "db", "table": "customers"`),
		node("map", "mapper", `"keep_input": true, "drop": ["note"], "columns": [{"name": "amount", "expr": "price *\n  QTY"}]`),
		node("find", "lookup", `"keys": [{"column": "customer", "reference": "id"}], "columns": [{"column": "city", "as": "town"}]`),
		node("sum", "aggregate", `"group_by": ["town"], "aggregates": [
			{"name": "Total Amount", "function": "sum", "column": "amount"}, {"name": "orders", "function": "count"}]`),
		node("load", "table.write", `"connection": "db", "table": "sales"`), write("copy"), write("bad"),
	}, "read > map", "map > find", "people > find.reference", "find > sum", "sum >> load", "read > copy", "map.errors > bad"))
}

func TestATableColumnLeadsBackToItsSourceFields(t *testing.T) {
	g := shop(t)
	total := g.Trace("load", "total_amount")
	assert.Equal(t, []string{
		"read.price: read from orders.csv",
		"read.qty: read from orders.csv",
		"map.amount: price * QTY",
		"find.amount: passed on",
		"sum.Total Amount: sum of amount",
		"load.total_amount: written to sales, from Total Amount",
	}, steps(total))
	assert.Equal(t, []string{"read > map", "map > find", "find > sum", "sum > load"}, links(total))
	assert.Equal(t, []string{"read", "map", "find", "sum", "load"}, total.Nodes())
	assert.Equal(t, []int{total.Steps[0].ID, total.Steps[1].ID}, total.Steps[2].From)

	assert.Equal(t, []string{
		"people.city: read from customers",
		"find.town: from city, looked up by customer = id",
		"sum.town: grouped by",
		"load.town: written to sales",
	}, steps(g.Trace("load", "town")))
	assert.Equal(t, []string{"sum.orders: count of rows", "load.orders: written to sales"}, steps(g.Trace("sum", "orders")))
}

func TestAColumnLeadsForwardOnlyThroughItself(t *testing.T) {
	g := shop(t)
	assert.Equal(t, []string{"read.note: read from orders.csv", "copy.note: written to copy.csv"}, steps(g.Trace("read", "note")))
	assert.Equal(t, []string{
		"read.Cust No: read from orders.csv", "read.customer: from Cust No", "map.customer: passed on", "find.customer: passed on",
	}, steps(g.Trace("map", "customer")), "the copy gets it from the reader, and not from the Mapper")

	var sides []lineage.Side
	for _, step := range g.Trace("map", "customer").Steps {
		sides = append(sides, step.Side)
	}
	assert.Equal(t, []lineage.Side{lineage.Upstream, lineage.Upstream, lineage.Selected, lineage.Downstream}, sides)
	assert.Empty(t, g.Trace("map", "nothing").Steps)
	assert.Empty(t, g.Trace("nobody", "price").Steps)
}

func TestTheFieldOfARejectCanBeTraced(t *testing.T) {
	g := shop(t)
	dropped := g.TraceReject(record.Reject{Node: "map", Field: "note"})
	assert.Equal(t, []string{"read.note: read from orders.csv"}, steps(dropped))
	assert.Equal(t, []string{"read > map"}, links(dropped))

	byTableColumn := g.TraceReject(record.Reject{Node: "load", Field: "total_amount"})
	assert.Equal(t, steps(g.Trace("load", "total_amount")), steps(byTableColumn))
	assert.Equal(t, steps(byTableColumn), steps(g.TraceReject(record.Reject{Node: "load", Field: "Total Amount"})))
	assert.Equal(t, steps(byTableColumn), steps(g.TraceInput("load", "Total Amount")))
	assert.Empty(t, g.TraceReject(record.Reject{Node: "read"}).Steps)
}

func TestErrorDataStartsAtItsPort(t *testing.T) {
	trace := shop(t).Trace("bad", "reason")
	assert.Equal(t, []string{"map.reason: error data", "bad.reason: written to bad.csv"}, steps(trace))
	assert.Equal(t, []string{"map.errors > bad"}, links(trace))
}

func TestColumnsAreListedWhereTheyAreMade(t *testing.T) {
	g := shop(t)
	var found []string
	for _, column := range g.Columns() {
		if column.Name == "amount" || column.Name == "price" {
			found = append(found, column.Node+"."+column.Name)
			assert.Equal(t, g.Trace(column.Node, column.Name), g.TraceColumns(column))
		}
	}
	assert.ElementsMatch(t, []string{"read.price", "map.amount", "copy.price"}, found)
}

func TestAUnionLeadsToEachInputThatHasTheColumn(t *testing.T) {
	g := build(t, scripttest.New(t), scriptOf([]string{
		rows("a", "order_id", "n"), rows("b", "extra", "Order ID"), node("split", "filter", `"condition": "n > 0"`),
		node("all", "union", `"allow_missing": true`),
	}, "a > split", "split > all", "split.unmatched > all", "b > all"))

	id := g.Trace("all", "order_id")
	assert.ElementsMatch(t, []string{"a", "b", "split", "all"}, id.Nodes())
	assert.ElementsMatch(t, []string{"a > split", "split > all", "split.unmatched > all", "b > all"}, links(id))
	assert.Contains(t, steps(id), "all.order_id: from Order ID")
	assert.Equal(t, []string{"b > all"}, links(g.Trace("all", "extra")))
}

func TestATargetsColumnsAreMatchedAsItsLoadMatchesThem(t *testing.T) {
	f := scripttest.New(t)
	f.Exec("create table t (x integer, y integer); create table u (b integer, a integer, c integer)")
	const db = `"connection": "db", `
	for _, c := range []struct{ component, properties, want string }{
		{"table.write", db + `"table": "u"`, "a: written to u"},
		{"table.write", db + `"table": "new", "schema": "main", "create": true`, "a: written to main.new"},
		{"table.write", db + `"table": "t"`, "a: written to t, not known: the table has no such column to fill"},
		{"table.write", db + `"table": "t", "columns": ["Y", "x"]`, "y: written to t, from a, by position"},
		{"table.write", db + `"table": "t", "columns": ["*"]`, "x: written to t, from a, by position"},
		{"table.write", db + `"table": "u", "columns": ["b", "a"]`, "a: written to u"},
		{"table.write", db + `"table": "u", "columns": ["b", "a"], "by_position": true`, "b: written to u, from a, by position"},
		{"table.write", db + `"table": "t", "by_position": true`, "column 1: written to t, from a, by position"},
		{"table.write", db + `"table": "t_${from.read_count}"`, "a: written to t_${from.read_count}"},
		{"vertica.load", `"table": "v", "specify_fields": true, "fields": [{"table_field": "z", "stream_field": "a"}]`,
			"z: written to v, from a"},
		{"vertica.load", `"table": "v", "fields": [{"table_field": "z", "stream_field": "a"}]`, "a: written to v"},
	} {
		g := build(t, f, scriptOf([]string{rows("from", "a", "b"), node("to", c.component, c.properties)}, "from >> to"))
		assert.Equal(t, []string{"from.a: read from this source", "to." + c.want}, steps(g.Trace("from", "a")), c.properties)
	}
}

const withShopSource = `{"sources": [{"name": "shop", "location": ".", "schemas": [
	{"name": "orders", "files": "o*.csv", "fields": [{"name": "id", "type": "integer"}, {"name": "note", "type": "text"}]},
	{"name": "items", "files": "i*.csv", "fields": [{"name": "id", "type": "integer"}]}]}], `

func TestStagingLeadsFromEachSchemaToItsTable(t *testing.T) {
	staging := func(source string) *lineage.Graph {
		return build(t, scripttest.New(t), withShopSource+scriptOf([]string{node("stage", "staging", `"source": "`+source+`",
			"connection": "db", "schemas": [{"schema": "orders", "fields": ["id"], "target_table": "o"}, {"schema": "items"}]`)})[1:])
	}
	assert.Equal(t, []string{
		"stage.id: read from shop.orders", "stage.id: written to o", "stage.stevedore_load_id: written to o, the id of the load",
		"stage.id: read from shop.items", "stage.id: written to stg_shop_items_a556e7",
	}, steps(staging("shop").All()))

	missing := staging("other").All().Steps
	require.Len(t, missing, 1)
	assert.Contains(t, missing[0].NotKnown, "other")
}

func TestWhatCannotBeKnownIsSaid(t *testing.T) {
	f := scripttest.New(t)
	document := scriptOf([]string{
		rows("from", "a"), node("broken", "mapper", `"columns": [{"name": "b", "expr": "missing"}]`), write("out"),
		node("each", "script.run", `"script": "other.json"`), node("copy", "redshift.copy", `"command": "COPY t FROM 's3://b/k'"`),
		node("alien", "no.such.type", ""),
	}, "from > broken", "broken > out", "from >> each")
	g := build(t, f, document)

	trace := g.Trace("from", "a")
	assert.Equal(t, []string{"from", "broken", "out", "each"}, trace.Nodes())
	for _, step := range trace.Steps[1:] {
		assert.Equal(t, lineage.Unknown, step.Kind)
	}
	assert.Contains(t, trace.Steps[1].NotKnown, `there is no column "missing"`)
	assert.Contains(t, g.ColumnsOf("copy")[0].NotKnown, "it reads and writes by itself")
	assert.Equal(t, "its type is unknown", g.ColumnsOf("alien")[0].NotKnown)

	undescribed := lineage.Build(f.Engine().Components, f.Parse(document), engine.Design{}, nil)
	assert.Empty(t, undescribed.Trace("from", "a").Steps)

	loop := build(t, f, scriptOf([]string{node("a", "union", ""), node("b", "union", "")}, "a > b", "b > a"))
	assert.Equal(t, []string{"a.: not known: the script's links have problems", "b.: not known: the script's links have problems"},
		steps(loop.All()))
}

func TestASecretIsNotShown(t *testing.T) {
	document := `{"variables": [{"name": "password", "default": "${env:LINEAGE_SECRET}"}], ` + scriptOf([]string{
		rows("from", "a"), node("map", "mapper", `"columns": [{"name": "b", "expr": "a || ${password}"}]`),
		node("out", "file.write", `"path": "${password}.csv"`),
	}, "from > map", "map > out")[1:]
	t.Setenv("LINEAGE_SECRET", "hunter2hunter2")

	shown := strings.Join(steps(build(t, scripttest.New(t), document).All()), "\n")
	assert.Contains(t, shown, "a || ${password}")
	assert.NotContains(t, shown, "hunter2")
}
