package designer

import (
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/script/edit"
)

const totalOrders = `"name": "Totals", "nodes": [
	{"id": "read", "type": "table.read", "properties": {"connection": "dw", "table": "orders"}},
	{"id": "map", "type": "mapper", "name": "Work out totals", "properties": {"columns": [{"name": "total", "expr": "qty * 10"}]}},
	{"id": "load", "type": "table.write", "properties": {"connection": "dw", "table": "totals", "max_errors": 5}}],
	"links": [{"from": "read", "to": "map"}, {"from": "map", "to": "load"}]`

// runAndCorrect runs a script whose Mapper gets a return wrong, and gives that another expression.
func runAndCorrect(t *testing.T, expression string) *fixture {
	f := newFixture(t, totalOrders)
	f.query(`create table orders (id integer primary key, qty integer); insert into orders values (17, 2), (18, -3);
		create table totals (total integer check (total > 0))`)
	f.show()
	f.Click("Run")
	f.Expect("Row id = 18 of orders")
	f.project.Documents[0].Do(edit.SetProperty("map", "columns", []byte(`[{"name": "total", "expr": "`+expression+`"}]`)))
	f.Click("Replay 1 row")
	return f
}

const loadedTotals = "select group_concat(total, ' ' order by total) from totals"

func TestReplayGoesThroughTheCorrectedMapper(t *testing.T) {
	f := runAndCorrect(t, "abs(qty) * 10")
	f.Expect("Replayed id = 18")
	require.Equal(t, "20 30", f.query(loadedTotals))
}

func TestAReplayThatWouldMixOldAndNewRowsAsksFirst(t *testing.T) {
	f := runAndCorrect(t, "abs(qty) * 11")
	f.Expect("“Work out totals” has been edited")
	f.Expect("rejected as duplicates")
	require.Equal(t, "20", f.query(loadedTotals))

	f.query("delete from totals")
	f.Click("Run the whole script")
	f.Expect("This run rejected no rows")
	require.Equal(t, "22 33", f.query(loadedTotals))
}

func TestAMixtureCanBeAccepted(t *testing.T) {
	f := runAndCorrect(t, "abs(qty) * 11")
	f.Click("Replay anyway")
	f.Expect("Replayed id = 18")
	require.Equal(t, "20 33", f.query(loadedTotals))
}
