package transform_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"stevedore/internal/testkit/scripttest"
)

// chain sends a source through one transform into the table t.
func chain(source, kind, properties, target string) string {
	return fmt.Sprintf(`{"nodes": [{"id": "read", %s}, {"id": "it", "type": %q, "properties": {%s}},
		{"id": "load", "type": "table.write", "properties": {"connection": "db", "table": "t", "max_errors": -1, %s}}],
		"links": [{"from": "read", "to": "it"}, {"from": "it", "to": "load"}]}`, source, kind, properties, target)
}

const (
	fromFile    = `"type": "file.read", "properties": {"path": "in.csv", "columns": [{"name": "id", "type": "integer"}]}`
	fromNewRows = `"type": "table.read", "properties": {"connection": "db", "table": "a", "watermark": "id"}`
)

func TestTotalsOfNewRowsDoNotOverwriteTheOldOnes(t *testing.T) {
	f := scripttest.New(t).WithProject()
	f.Exec("CREATE TABLE a (id integer PRIMARY KEY, g text)")
	const upserting, totals = `"create": true, "mode": "upsert", "key": ["g"]`,
		`"group_by": ["g"], "aggregates": [{"name": "n", "function": "sum", "column": "id"}]`

	assert.Contains(t, f.Run(chain(fromNewRows, "aggregate", totals, upserting)).Error.Message, "would overwrite those of the earlier rows")
	assert.Nil(t, f.Record(chain(fromNewRows, "aggregate", totals+`, "allow_partial_input": true`, upserting)).Error)

	const running = `"columns": [{"name": "n", "function": "sum", "column": "id"}]`
	assert.Equal(t, "partial_input", f.Record(chain(fromNewRows, "window", running, `"create": true`)).FailureType())
}

func TestFillDownDoesNotPassOverARejectedRow(t *testing.T) {
	f := scripttest.New(t)
	f.Write("in.csv", "g,id\nA,1\nB,x\n,3\n")
	const filling = `"columns": [{"name": "g", "function": "fill_down", "column": "g"}]`
	assert.Equal(t, "partial_input", f.Run(chain(fromFile, "window", filling, `"create": true`)).FailureType())
}

func TestUnmatchedRowsNeedTheOtherInputWhole(t *testing.T) {
	f := scripttest.New(t).WithProject()
	f.Exec("CREATE TABLE a (id integer PRIMARY KEY); CREATE TABLE t (id integer PRIMARY KEY); INSERT INTO t VALUES (1)")
	f.Write("in.csv", "id\n2\nx\n")
	for _, right := range []string{fromNewRows, fromFile} {
		result := f.Record(`{"nodes": [{"id": "left", "type": "table.read", "properties": {"connection": "db", "table": "t"}},
			{"id": "right", ` + right + `}, {"id": "join", "type": "join", "properties": {"keys": [{"left": "id"}]}},
			{"id": "load", "type": "table.write", "properties": {"connection": "db", "table": "t", "mode": "delete", "max_errors": -1}}],
			"links": [{"from": "left", "to": "join.left"}, {"from": "right", "to": "join.right"},
				{"from": "join.left_unmatched", "to": "load"}]}`)
		assert.Equal(t, "partial_input", result.FailureType())
	}
	assert.Equal(t, "1", f.Rows("SELECT * FROM t"))
}

func TestAReplayKnowsWhichColumnsHadNoValue(t *testing.T) {
	f := scripttest.New(t).WithProject()
	f.Exec("CREATE TABLE t (id integer, most integer)")
	f.Write("in.csv", "id,a,b\n1,,\nx,,\ny,,\n")
	const columns = `"columns": [{"name": "id"}, {"name": "most", "expr": "greatest(a, b, 0) + 1"}]`
	first := f.Record(chain(fromFile, "mapper", columns, `"mode": "append"`))

	f.Fix(first, "x", "id", "2")
	require.Nil(t, f.Replay(first).Error)
	require.Equal(t, "1,1 2,1", f.Rows("SELECT * FROM t"))

	f.Fix(first, "y", "a", "9")
	require.Contains(t, f.Replay(first).Error.Message, "a had no value in the run")
}

func TestAReplayedPartDoesNotOverwriteAnotherOfItsRow(t *testing.T) {
	f := scripttest.New(t).WithProject()
	f.Exec("CREATE TABLE t (id integer PRIMARY KEY, part integer)")
	f.Write("in.csv", "id,part\n1,x+2\n")
	first := f.Record(chain(fromFile, "split", `"column": "part", "delimiter": "+"`, `"mode": "upsert"`))

	f.Fix(first, "x", "part", "1")
	require.Equal(t, "superseded", f.Replay(first).RejectCodes())
	require.Equal(t, "1,2", f.Rows("SELECT * FROM t"))
}
