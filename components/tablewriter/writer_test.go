package tablewriter_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"stevedore/components"
	"stevedore/components/componenttest"
	"stevedore/components/tablewriter"
	"stevedore/connectors"
	"stevedore/connectors/record"
)

// specOf declares a target as another module would, with public packages alone.
func specOf(componentType string, newStep func() components.Step) components.Spec {
	return components.Spec{
		Type: componentType, Role: components.Target, Inputs: []components.Port{{Name: "in"}}, New: newStep,
		Properties: []components.Property{
			tablewriter.ConnectionProperty, tablewriter.SchemaProperty, tablewriter.TableProperty,
			{Name: "create", Kind: components.Boolean},
			{Name: "mode", Kind: components.Text},
			{Name: "key", Kind: components.Names},
			{Name: "columns", Kind: components.Names},
			{Name: "by_position", Kind: components.Boolean},
			{Name: "verify", Kind: components.Boolean},
			{Name: "pre_sql", Kind: components.SQL},
			{Name: "post_sql", Kind: components.SQL},
		},
	}
}

func newKit(t *testing.T, sql string) *componenttest.Kit {
	kit := componenttest.New(t,
		specOf("plain", func() components.Step { return &tablewriter.Writer{BatchSize: 100} }),
		specOf("lenient", func() components.Step { return &lenient{Writer: tablewriter.Writer{BatchSize: 100}} }))
	if sql != "" {
		kit.Exec(sql)
	}
	return kit
}

// load fills the table t. The members are further properties, each with a comma before it.
func load(kit *componenttest.Kit, members, columns string, rows ...string) componenttest.Result {
	return kit.Run(componenttest.Case{
		Type: "plain", Properties: `{"connection": "db", "table": "t", "max_errors": -1` + members + `}`,
		Inputs: []componenttest.Input{componenttest.Rows(columns, rows...)},
	})
}

func TestAWriterCreatesItsTableWithItsKey(t *testing.T) {
	kit := newKit(t, "")
	result := load(kit, `, "create": true, "key": ["id"]`, "id integer|name text", "1|a", "2|NULL", "1|again")

	require.Empty(t, result.Failure)
	assert.Equal(t, []string{"1|a", "2|NULL"}, kit.Query("SELECT * FROM t ORDER BY id"))
	assert.Equal(t, []string{"3 id duplicate_key"}, result.RejectSummary())
}

func TestAValueThatWouldChangeOrIsMissingRejectsItsRow(t *testing.T) {
	kit := newKit(t, "CREATE TABLE t (id integer NOT NULL, price decimal(4,1), note text DEFAULT 'none')")
	result := load(kit, "", "price decimal|id text", "1.5|1", "1.25|2", "1|NULL", "1|004")

	assert.Equal(t, []string{"1|1.5|none"}, kit.Query("SELECT * FROM t"))
	assert.Equal(t, []string{"2 price would_round", "3 id null_not_allowed", "4 id ambiguous_value"}, result.RejectSummary())
	assert.Contains(t, result.Log, "the input lacks these columns of t, so new rows get their defaults or NULL: note")
}

func TestColumnsAreMatchedByNameUnlessToldOtherwise(t *testing.T) {
	for members, want := range map[string]string{
		``:                        "2|1",
		`, "by_position": true`:   "1|2",
		`, "columns": ["a", "b"]`: "2|1",
	} {
		kit := newKit(t, "CREATE TABLE t (a integer, b integer)")
		require.Empty(t, load(kit, members, "B integer|A integer", "1|2").Failure)
		assert.Equal(t, []string{want}, kit.Query("SELECT a, b FROM t"), members)
	}
}

func TestAnInputThatCannotFillTheTableStopsTheLoad(t *testing.T) {
	kit := newKit(t, "CREATE TABLE t (id integer NOT NULL, day date)")
	for want, result := range map[string]componenttest.Result{
		`t has no column "other"`:                        load(kit, "", "id integer|other text"),
		`t needs a value for "id"`:                       load(kit, "", "day date"),
		`"day" is boolean, which never fits`:             load(kit, "", "id integer|day boolean"),
		"key: upsert needs a key":                        load(kit, `, "mode": "upsert"`, "id integer"),
		"no row was loaded, so replace would have empti": load(kit, `, "mode": "replace"`, "id integer"),
	} {
		assert.Contains(t, result.Failure, want)
	}
}

func TestModes(t *testing.T) {
	for mode, want := range map[string][]string{
		"append":            {"1|old", "2|old", "3|new"},
		tablewriter.Replace: {"2|new", "3|new"},
		tablewriter.Upsert:  {"1|old", "2|new", "3|new"},
	} {
		kit := newKit(t, "CREATE TABLE t (id integer PRIMARY KEY, v text); INSERT INTO t VALUES (1, 'old'), (2, 'old')")
		require.Empty(t, load(kit, `, "mode": "`+mode+`"`, "id integer|v text", "2|new", "3|new").Failure)
		assert.Equal(t, want, kit.Query("SELECT * FROM t ORDER BY id"), mode)
	}
}

func TestAFailureOfTheSQLAfterTheLoadUndoesEverything(t *testing.T) {
	kit := newKit(t, "CREATE TABLE t (id integer); INSERT INTO t VALUES (1)")
	result := load(kit, `, "pre_sql": "DELETE FROM t", "post_sql": "SELECT * FROM missing"`, "id integer", "2")

	assert.Contains(t, result.Failure, "post_sql")
	assert.Equal(t, componenttest.Counts{Read: 1, RolledBack: 1}, result.Counts)
	assert.Equal(t, []string{"1"}, kit.Query("SELECT * FROM t"))
}

func TestVerifyFindsATriggerThatChangesRows(t *testing.T) {
	kit := newKit(t, "CREATE TABLE t (n integer); CREATE TRIGGER doubles AFTER INSERT ON t BEGIN UPDATE t SET n = 2 * n; END")
	assert.Contains(t, load(kit, `, "verify": true`, "n integer", "5").Failure, "n adds up to 10 where 5 was expected")
}

func TestARowIsLoadedAfterTheRowThatItRefersTo(t *testing.T) {
	kit := newKit(t, "CREATE TABLE t (id integer PRIMARY KEY, boss integer REFERENCES t (id))")
	result := load(kit, "", "id integer|boss integer", "4|3", "3|2", "5|9", "2|1", "1|NULL")

	assert.Equal(t, []string{"1", "2", "3", "4"}, kit.Query("SELECT id FROM t ORDER BY id"))
	require.Len(t, result.Rejects, 1)
	assert.Equal(t, "5|9", result.Rejects[0].Raw)
}

// lenient gives the writer an Input of its own, which only counts the rows that the table refuses.
type lenient struct{ tablewriter.Writer }

func (l *lenient) input(node components.Node) tablewriter.Input {
	in := tablewriter.InputOf(node)
	in.NewColumns = record.Schema{{Name: "id", Type: record.Type{Kind: record.Integer}}, {Name: "spare"}}
	in.Reject = func(*record.Batch, int, string, error) error {
		node.Count(components.Filtered, 1)
		return nil
	}
	return in
}

func (l *lenient) Start(ctx context.Context, node components.Node) error {
	return l.ReadyTable(ctx, node, l.input(node))
}

func (l *lenient) Run(ctx context.Context, node components.Node) error {
	return l.Load(ctx, node, l.input(node))
}

func TestAnInputChoosesTheNewColumnsAndTakesTheRejects(t *testing.T) {
	kit := newKit(t, "")
	result := kit.Run(componenttest.Case{
		Type: "lenient", Properties: `{"connection": "db", "table": "t", "create": true, "key": ["id"]}`,
		Inputs: []componenttest.Input{componenttest.Rows("id text", "1", "x", "1")},
	})

	require.Empty(t, result.Failure)
	assert.Equal(t, componenttest.Counts{Read: 3, Loaded: 1, Filtered: 2}, result.Counts)
	assert.Equal(t, []string{"1|NULL"}, kit.Query("SELECT id, spare FROM t"))
}

func TestTableWriteTellsTheEngineWhatALoadDoes(t *testing.T) {
	w := tablewriter.Writer{}
	w.Table = "t"
	assert.Equal(t, components.TableWrite{Table: connectors.TableName{Name: "t"}}, w.TableWrite())

	w.PreSQL = "DELETE FROM t"
	assert.True(t, w.TableWrite().Empties)

	w.Mode = tablewriter.Upsert
	assert.Equal(t, []string{}, w.TableWrite().Key, "the primary key, which is not yet known")
	w.Found = &connectors.Table{Key: []string{"id"}}
	assert.Equal(t, []string{"id"}, w.TableWrite().Key)
}
