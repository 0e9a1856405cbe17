package transform_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"stevedore/components/componenttest"
	"stevedore/internal/testkit/scripttest"
)

func leftOf(columns string, rows ...string) componenttest.Input {
	return componenttest.Input{Port: "left", Columns: columns, Rows: rows}
}

func rightOf(columns string, rows ...string) componenttest.Input {
	return componenttest.Input{Port: "right", Columns: columns, Rows: rows}
}

func TestJoinGivesEachKeyOneColumn(t *testing.T) {
	left, right := leftOf("id integer|k integer", "1|7", "2|8"), rightOf("code decimal(3,1)|id text", "7.0|a", "9.5|b")
	result := newCase("join", `{"kind": "full", "keys": [{"left": "k", "right": "code"}], "right_prefix": "r_"}`, left, right).run(t)
	assert.Equal(t, componenttest.Output{
		Columns: "id integer|k decimal(20,1)|r_id text", Rows: []string{"1|7.0|a", "2|8.0|NULL", "NULL|9.5|b"}, Lines: []int64{1, 2, 2},
	}, result.Outputs["out"])
	assert.Equal(t, right.Columns, result.Outputs["right_unmatched"].Columns)
}

// Each of these would take 400 million steps if it paired the rows.
func TestAJoinThatCannotMultiplyRowsDoesNotPairThem(t *testing.T) {
	const count = 20_000
	rows := slices.Repeat([]string{"1"}, count)
	cases := map[string]int64{`"kind": "semi"`: 0, `"expect": "many_to_one"`: count, `"expect": "one_to_many"`: count}
	for properties, rejected := range cases {
		for _, memory := range []int{0, 64 << 10} {
			c := newCase("join", `{"keys": [{"left": "k"}], `+properties+`}`, leftOf("k integer", rows...), rightOf("k integer", rows...))
			c.MemoryBytes = memory
			c.BatchRows = 4000
			counts := c.run(t).Counts
			assert.Equal(t, componenttest.Counts{Read: 2 * count, Loaded: count - rejected, Rejected: rejected, Consumed: count}, counts)
		}
	}
}

const joiningIntoSync = `{"nodes": [
	{"id": "a", "type": "rows", "properties": {"columns": [{"name": "id"}], "rows": [["1"], ["2"]]}},
	{"id": "b", "type": "rows", "properties": {"columns": [{"name": "id"}], "rows": [["1"], ["3"]]}},
	{"id": "join", "type": "join", "properties": {"kind": %q, "keys": [{"left": "id"}]}},
	{"id": "load", "type": "table.write", "properties": {"connection": "db", "table": "t", "create": true, "mode": "sync", "key": ["id"]}}],
	"links": [{"from": "a", "to": "join.left"}, {"from": "b", "to": "join.right"}, {"from": "join", "to": "load"}]}`

func TestASyncTakesAJoinThatDropsRowsAsAFilter(t *testing.T) {
	f := scripttest.New(t)
	f.MustRun(fmt.Sprintf(joiningIntoSync, "left"))
	require.Equal(t, "partial_input", f.Run(fmt.Sprintf(joiningIntoSync, "inner")).FailureType())
	require.Equal(t, "1 2", f.Rows("SELECT * FROM t ORDER BY 1"))
}

func TestARejectedRowMakesNoOtherRowWrong(t *testing.T) {
	f := scripttest.New(t)
	const rows, damaged = "k\n1\n4\n", "k,n\n1,1\n4,x\n"
	for properties, kind := range map[string]string{
		`"kind": "left", "keys": [{"left": "k"}]`:         "join",
		`"range_column": "k", "range_from": "k"`:          "lookup",
		`"keys": [{"column": "k"}], "on_missing": "null"`: "lookup",
	} {
		assert.Equal(t, "partial_input", twoFiles(f, rows, damaged, kind, properties).FailureType())
		assert.Nil(t, twoFiles(f, rows, damaged, kind, properties+`, "allow_partial_input": true`).Error)
	}
	assert.Nil(t, twoFiles(f, rows, damaged, "join", `"keys": [{"left": "k"}]`).Error)
}

func TestRangesOfDates(t *testing.T) {
	f := scripttest.New(t)
	const byRange = `"range_column": "at", "range_from": "lo", "range_to": "hi", "range_includes_to": true, "on_missing": "null"`
	require.Nil(t, twoFiles(f, "at\n2026-01-31 23:59\n2026-02-01 00:00\n", "lo,hi,n\n2026-01-01,2026-01-31,7\n", "lookup", byRange).Error)
	assert.Equal(t, "2026-01-31 23:59:00,7\n2026-02-01 00:00:00,\n", f.Read("out.csv"))

	unclear := twoFiles(f, "at\n01/02/2026\n", "lo,hi,n\n01/01/2025,01/03/2025,7\n", "lookup", byRange)
	assert.Contains(t, unclear.Error.Message, "would be ordered as text")
}

func TestAJoinRefusesAWatermarkThatWouldHideMatches(t *testing.T) {
	f := scripttest.New(t).WithProject()
	f.Exec("CREATE TABLE a (id integer PRIMARY KEY); CREATE TABLE b (id integer PRIMARY KEY)")
	for _, c := range [][4]string{
		{"left", "id", "", ""}, {"left", "", "id", "partial_input"},
		{"full", "id", "", "partial_input"}, {"inner", "id", "id", "partial_input"},
	} {
		result := f.Record(fmt.Sprintf(`{"nodes": [
			{"id": "a", "type": "table.read", "properties": {"connection": "db", "table": "a", "watermark": %[2]q}},
			{"id": "b", "type": "table.read", "properties": {"connection": "db", "table": "b", "watermark": %[3]q}},
			{"id": "join", "type": "join", "properties": {"kind": %[1]q, "keys": [{"left": "id"}]}},
			{"id": "load", "type": "table.write", "properties": {"connection": "db", "table": "t", "create": true}}],
			"links": [{"from": "a", "to": "join.left"}, {"from": "b", "to": "join.right"}, {"from": "join", "to": "load"}]}`,
			c[0], c[1], c[2]))
		assert.Equal(t, c[3], result.FailureType(), c)
	}
}
