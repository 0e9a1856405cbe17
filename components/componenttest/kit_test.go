package componenttest_test

import (
	"context"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/components"
	"stevedore/components/componenttest"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
)

// evenSpec is written as another module would write it, with public packages alone.
var evenSpec = components.Spec{
	Type: "test.even", Inputs: []components.Port{{Name: "in"}}, Outputs: []components.Port{{Name: "out"}}, KeepsColumns: true,
	Properties: []components.Property{{Name: "loses_rows", Kind: components.Boolean, Default: "false"}},
	New:        func() components.Step { return &even{} },
}

// even passes on the rows whose first column is even, and rejects the others.
type even struct {
	LosesRows bool `json:"loses_rows"`
}

func (*even) Prepare(_ context.Context, node components.Node) (record.Schema, error) {
	return node.Input("in").Schema(), nil
}

func (e *even) Run(ctx context.Context, node components.Node) error {
	return node.Input("in").Each(ctx, func(batch *record.Batch) error {
		var kept []int
		for row, n := range batch.Columns[0].Ints {
			if n%2 == 0 {
				kept = append(kept, row)
			} else if e.LosesRows {
				continue
			} else if err := node.RejectRow(batch, row, "n", errcode.RuleFailed.Errorf("is odd")); err != nil {
				return err
			}
		}
		batch.Keep(kept)
		return node.Emit(ctx, "out", batch)
	})
}

var numbers = []componenttest.Input{componenttest.Rows("n integer|name text", "2|two", "3|three", "4|NULL")}

func TestRunGivesRowsRejectsAndCounts(t *testing.T) {
	result := componenttest.New(t, evenSpec).Run(componenttest.Case{Type: "test.even", Inputs: numbers})

	require.Empty(t, result.Failure)
	want := componenttest.Output{Columns: "n integer|name text", Rows: []string{"2|two", "4|NULL"}, Lines: []int64{1, 3}}
	require.Equal(t, want, result.Outputs["out"])
	require.Equal(t, []string{"2 n rule_failed"}, result.RejectSummary())
	require.Equal(t, componenttest.Counts{Read: 3, Loaded: 2, Rejected: 1}, result.Counts)
	require.Equal(t, "1", result.Variables["it.rejected_count"].Text)
}

func TestAComponentThatLosesRowsFails(t *testing.T) {
	result := componenttest.New(t, evenSpec).Run(componenttest.Case{Type: "test.even", Properties: `{"loses_rows": true}`, Inputs: numbers})

	require.Equal(t, "failed", result.Status)
	require.Contains(t, result.Failure, "1 row went in and never came out")
}

func TestRunScriptLoadsATable(t *testing.T) {
	kit := componenttest.New(t, evenSpec)
	kit.Exec("CREATE TABLE t (n integer, name text)")
	kit.WriteFile("in.csv", "n,name\n1,one\n2,two\n4,\n")

	result := kit.RunScript(`{
		"nodes": [
			{"id": "read", "type": "file.read", "properties": {"path": "in.csv"}},
			{"id": "even", "type": "test.even"},
			{"id": "load", "type": "table.write", "properties": {"connection": "db", "table": "t", "max_errors": 1}}],
		"links": [{"from": "read", "to": "even"}, {"from": "even", "to": "load"}]}`)

	require.Empty(t, result.Failure)
	require.Equal(t, []string{"2 n rule_failed"}, result.RejectSummary())
	require.Equal(t, "2", result.Variables["load.insert_count"].Text)
	require.Equal(t, []string{"2|two", "4|NULL"}, kit.Query("SELECT n, name FROM t ORDER BY n"))
}

func TestRunTakesATarget(t *testing.T) {
	kit := componenttest.New(t)
	result := kit.Run(componenttest.Case{
		Type: "file.write", Properties: `{"path": "${name}.csv"}`, Inputs: numbers,
		Variables: map[string]record.Value{"name": record.TextValue("out")},
	})

	require.Empty(t, result.Failure)
	require.Equal(t, "n,name\n2,two\n3,three\n4,\n", kit.ReadFile("out.csv"))
}

func TestConnectAddsAConnection(t *testing.T) {
	kit := componenttest.New(t)
	create := componenttest.Case{Type: "table.write", Properties: `{"connection": "other", "table": "t", "create": true}`, Inputs: numbers}
	require.Contains(t, kit.Run(create).Failure, "other")

	kit.Connect("other", "sqlite:"+filepath.Join(t.TempDir(), "other.db"))
	require.EqualValues(t, 3, kit.Run(create).Counts.Loaded)
}
