package transform_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"stevedore/components/componenttest"
	"stevedore/internal/testkit/scripttest"
)

func TestTransformsSayWhatIsWrong(t *testing.T) {
	sides := []componenttest.Input{leftOf("id integer|v integer", "1|0"), rightOf("id integer|v float", "1|0")}
	in := []componenttest.Input{rowsOf("id integer|s text|d date", "9223372036854775807|a|NULL", "1|a|NULL")}
	for _, c := range []struct{ kind, properties, want string }{
		{"join", `{"keys": [{"left": "id"}]}`, `two columns for "v"; set right_prefix`},
		{"join", `{}`, "add the columns to match on"},
		{"join", `{"kind": "cross", "keys": [{"left": "id"}]}`, "takes none"},
		{"join", `{"kind": "semi", "condition": "v > 0"}`, "write left.v or right.v"},
		{"join", `{"kind": "semi", "condition": "1 / left.\"v\" > 0"}`, "for left.csv line 1 and right.csv line 1"},
		{"join", `{"kind": "full", "keys": [{"left": "v"}], "right_prefix": "r"}`, "list the right key v under columns"},
		{"switch", `{"cases": [{"name": "errors", "condition": "true"}]}`, `has a port "errors" already`},
		{"window", `{"columns": [{"name": "r", "function": "rank"}]}`, "needs order_by"},
		{"window", `{"columns": [{"name": "s", "function": "row_number"}]}`, `has a column "s" already`},
		{"window", `{"columns": [{"name": "t", "function": "sum", "column": "id"}]}`, "at in.csv line 2, the sum"},
		{"pivot", `{"names_from": "s", "names": ["a", "A"], "function": "count"}`, `"A" cannot name a column`},
		{"pivot", `{"names_from": "id", "names": ["x"], "function": "count"}`, "id is integer"},
		{"unpivot", `{"columns": ["id", "d"]}`, "set a type for both"},
		{"split", `{"column": "id", "delimiter": ","}`, "give it the type text"},
	} {
		inputs := in
		if c.kind == "join" {
			inputs = sides
		}
		assert.Contains(t, newCase(c.kind, c.properties, inputs...).attempt(t).Failure, c.want, c.properties)
	}
}

func TestSwitchTakesTheFirstCaseThatIsTrue(t *testing.T) {
	result := newCase("switch", `{"cases": [{"name": "zero", "condition": "n = 0"}, {"name": "small", "condition": "10 / n / m > 1"}]}`,
		rowsOf("n integer|m integer", "0|1", "2|1", "20|1", "NULL|1", "1|0")).run(t)
	assert.Equal(t, []string{"0|1"}, result.Outputs["zero"].Rows)
	assert.Equal(t, []string{"2|1"}, result.Outputs["small"].Rows)
	assert.Equal(t, []string{"20|1", "NULL|1"}, result.Outputs["otherwise"].Rows)
	assert.Equal(t, []string{"5 n expression_failed"}, result.RejectSummary())
}

func TestSplit(t *testing.T) {
	texts := rowsOf("tags text|id integer", "a; b;|1", "|2", "NULL|3")
	result := newCase("split", `{"column": "tags", "delimiter": ";", "as": "tag", "number_as": "n", "trim": true}`, texts).run(t)
	assert.Equal(t, componenttest.Output{
		Columns: "tag text|id integer|n integer", Lines: []int64{1, 1, 1, 2, 3},
		Rows: []string{"a|1|1", "b|1|2", "|1|3", "NULL|2|NULL", "NULL|3|NULL"},
	}, result.Outputs["out"])

	arrays := rowsOf("a text", ` ["\u00e9\"", 12345678901234567890.10, null, {"k": [1]}, ""]`,
		"[]", "null", "a,b", `["\ud800"]`, "[1,", `{}`)
	result = newCase("split", `{"column": "a", "on_empty": "filter"}`, arrays).run(t)
	assert.Equal(t, []string{`é"`, "12345678901234567890.10", "NULL", `{"k": [1]}`, ""}, result.Outputs["out"].Rows)
	assert.Equal(t, componenttest.Counts{Read: 7, Copied: 4, Loaded: 5, Filtered: 2, Rejected: 4}, result.Counts)
}

func TestSeries(t *testing.T) {
	for ends, want := range map[string]string{
		"1|3|":                           "integer: 1 2 3",
		"3|0|-2":                         "integer: 3 1",
		"3|1|":                           "integer: ",
		"0|1|0.25":                       "decimal: 0.00 0.25 0.50 0.75 1.00",
		"2026-01-31|2026-04-29|1 month":  "date: 2026-01-31 2026-02-28 2026-03-31",
		"2024-03-01|2024-02-28|-1":       "date: 2024-03-01 2024-02-29 2024-02-28",
		"9999-12-30|9999-12-31|":         "date: 9999-12-30 9999-12-31",
		"9999-12-31|9999-12-31|":         "date: 9999-12-31",
		"2026-01-01|2026-01-02|18 hours": "timestamp: 2026-01-01 00:00:00 2026-01-01 18:00:00",
		"2026-01-01 08:00|2026-01-02|":   "timestamp: 2026-01-01 08:00:00",
		"9223372036854775806|9223372036854775807|": "integer: 9223372036854775806 9223372036854775807",
		"1|2|0":                                  "cannot be zero",
		"1|2026-01-01|":                          "must be written as from is",
		"2026-01-01|2026-01-02|1' day":           "is not a length of time",
		"2026-01-01|2027-01-02|1 month -30 days": "both forward and back",
	} {
		parts := strings.Split(ends, "|")
		result := newCase("series", fmt.Sprintf(`{"from": %q, "to": %q, "step": %q}`, parts[0], parts[1], parts[2])).attempt(t)
		if out := result.Outputs["out"]; result.Failure == "" {
			assert.Equal(t, "value "+want, out.Columns+": "+strings.Join(out.Rows, " "), ends)
		} else {
			assert.Contains(t, result.Failure, want, ends)
		}
	}

	assert.EqualValues(t, 8192, newCase("series", `{"from": 1, "to": 8192}`).run(t).Counts.Loaded)
}

func TestMedianOfExactNumbersIsExact(t *testing.T) {
	result := newCase("aggregate", `{"group_by": ["g"], "aggregates": [{"name": "m", "function": "median", "column": "v"}]}`,
		rowsOf("g integer|v integer", "1|9223372036854775807", "1|9223372036854775806",
			"2|10", "2|30", "3|NULL", "4|0", "4|7", "4|9")).run(t)
	assert.Equal(t, []string{"1|9223372036854775806.5", "2|20", "3|NULL", "4|7"}, result.Outputs["out"].Rows)
}

func TestFillDownCanTakeItsColumnsPlace(t *testing.T) {
	result := newCase("window", `{"columns": [{"name": "n", "function": "row_number"},
		{"name": "g", "function": "fill_down", "column": "g"}]}`,
		rowsOf("g text|v integer", "NULL|1", "a|2", "NULL|3")).run(t)
	assert.Equal(t, []string{"NULL|1|1", "a|2|2", "a|3|3"}, result.Outputs["out"].Rows)
}

const splitting = `{"nodes": [
	{"id": "read", "type": "file.read", "properties": {"path": "in.csv"}},
	{"id": "split", "type": "split", "properties": {"column": "parts", "delimiter": %q}},
	{"id": "load", "type": "table.write", "properties": {"connection": "db", "table": "t", "max_errors": -1}}],
	"links": [{"from": "read", "to": "split"}, {"from": "split", "to": "load"}]}`

func TestARowIsNotSplitAgainForOneRejectedPart(t *testing.T) {
	f := scripttest.New(t).WithProject()
	f.Exec("CREATE TABLE t (id integer, parts text CHECK (parts <> 'b'))")
	f.Write("in.csv", "id,parts\n1,a+b\n")
	first := f.Record(fmt.Sprintf(splitting, "+"))
	require.Equal(t, "check_violation", first.RejectCodes())

	again := f.Replay(first)
	require.Equal(t, "check_violation", again.RejectCodes())
	require.Equal(t, "1,a", f.Rows("SELECT * FROM t"))
}

// twoFiles sends a.csv and b.csv to a node's inlets, and its rows to out.csv.
func twoFiles(f *scripttest.Folder, a, b, kind, properties string) scripttest.Result {
	f.Write("a.csv", a)
	f.Write("b.csv", b)
	inlets := map[string][2]string{"join": {"left", "right"}, "lookup": {"in", "reference"}, "union": {"in", "in"}}[kind]
	second := fmt.Sprintf(`, {"from": "b", "to": "it.%s"}`, inlets[1])
	if inlets[1] == "" {
		inlets[0], second = "in", ""
	}

	return f.Run(fmt.Sprintf(`{"nodes": [
		{"id": "a", "type": "file.read", "properties": {"path": "a.csv"}},
		{"id": "b", "type": "file.read", "properties": {"path": "b.csv", "columns": [{"name": "n", "type": "integer"}]}},
		{"id": "it", "type": %q, "properties": {%s}},
		{"id": "write", "type": "file.write", "properties": {"path": "out.csv", "header": false, "max_errors": -1}}],
		"links": [{"from": "a", "to": "it.%s"}, {"from": "it", "to": "write"}%s]}`, kind, properties, inlets[0], second))
}

func TestAColumnWithNoValueSuitsAnyType(t *testing.T) {
	f := scripttest.New(t)
	for _, c := range []struct{ a, b, kind, properties, want string }{
		{"k,v\n1,x\n", "k,n\n", "join", `"kind": "full", "keys": [{"left": "k"}]`, "1,x,\n"},
		{"k,v\n", "k,n\n1.5,2\n", "join", `"kind": "full", "keys": [{"left": "k"}], "condition": "v > n OR true"`, "1.5,,2\n"},
		{"day\n2026-02-01\n", "lo,hi,n\n2026-01-01,,7\n", "lookup", `"range_column": "day", "range_from": "lo", "range_to": "hi"`,
			"2026-02-01,7\n"},
		{"k,v\n1,\n", "n\n", "aggregate", `"aggregates": [{"name": "s", "function": "sum", "column": "v", "filter": "v > 0"},
			{"name": "c", "function": "count"}]`, ",1\n"},
		{"k,v\n1,\n", "n\n", "window", `"columns": [{"name": "s", "function": "avg", "column": "v"}]`, "1,,\n"},
		{"k,v\n1,\n", "n\n", "mapper", `"columns": [{"name": "k", "expr": "k + coalesce(v, 2)"}, {"name": "v"}]`, "3,\n"},
		{"k,n\n1,\n", "k,n\n2,3\n", "union", ``, "1,\n2,3\n"},
	} {
		result := twoFiles(f, c.a, c.b, c.kind, c.properties)
		require.Nil(t, result.Error, c.properties)
		assert.NotContains(t, result.Log, "as text")
		assert.Equal(t, c.want, f.Read("out.csv"), c.properties)
	}

	f.Write("a.csv", "id,jan,feb,mar\n1,9,100,\n")
	design := f.Engine().Describe(t.Context(), f.Parse(`{"nodes": [{"id": "a", "type": "file.read", "properties": {"path": "a.csv"}},
		{"id": "it", "type": "unpivot", "properties": {"all_but": ["id"]}}], "links": [{"from": "a", "to": "it"}]}`), false)
	assert.Equal(t, "integer", design.Nodes["it"].Output[2].Type.String())
}
