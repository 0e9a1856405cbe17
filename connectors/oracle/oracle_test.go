package oracle_test

import (
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/connectors/connectortest"
	"stevedore/connectors/oracle"
	"stevedore/connectors/record"
	"stevedore/internal/engine"
	"stevedore/internal/testkit/fakeoracle"
	"stevedore/internal/testkit/scripttest"
)

func TestConformance(t *testing.T) {
	t.Run("stand-in", func(t *testing.T) {
		server := fakeoracle.New()
		var losesReply atomic.Bool
		server.Intercept = func(call string) int {
			if call == "COMMITTED" && losesReply.Swap(false) {
				return 3113
			}
			return 0
		}
		connectortest.Run(t, connectortest.Subject{
			Driver: server.Driver(), URL: fakeoracle.URL,
			LoseCommitReply: func(*testing.T) string {
				losesReply.Store(true)
				return fakeoracle.URL
			},
		})
	})
	t.Run("live", func(t *testing.T) {
		// A relay cannot find a commit in Oracle's protocol, so no reply is lost.
		connectortest.Run(t, connectortest.Subject{Driver: oracle.Driver(), URL: fakeoracle.LiveURL(t)})
	})
}

func onFake(t *testing.T) (*fakeoracle.Server, *scripttest.Folder) {
	server := fakeoracle.New()
	f := scripttest.New(t)
	server.Serve(f)
	return server, f
}

// table is one that a test has to itself, on a server that others may share.
type table struct {
	*scripttest.Folder
	t    *testing.T
	name string
}

// newTable creates the table, unless it is given no columns.
func newTable(t *testing.T, f *scripttest.Folder, columns string) table {
	created := table{f, t, fakeoracle.NewName(t, f)}
	if columns != "" {
		created.sql("CREATE TABLE @ (" + columns + ")")
	}
	return created
}

// sql runs statements in which @ is the table.
func (x table) sql(text string) string {
	x.t.Helper()
	return x.Exec(strings.ReplaceAll(text, "@", x.name))
}

func (x table) load(csv string, members ...string) scripttest.Result {
	x.t.Helper()
	x.Write("in.csv", csv)
	return x.Run(strings.Replace(scripttest.Loading(members...), `"table": "t"`, `"table": "`+strings.ToLower(x.name)+`"`, 1))
}

func (x table) read(where string) *record.Batch {
	x.t.Helper()
	read := x.Parse(`{"nodes": [{"id": "read", "type": "table.read", "properties": {"connection": "db", "table": "` +
		x.name + `", "where": "` + where + `"}}]}`)
	preview, err := x.Engine().Preview(x.t.Context(), read, "read", engine.PreviewOptions{Whole: true})
	require.NoError(x.t, err)
	require.Empty(x.t, preview.Rejects)
	return preview.Rows
}

func (x table) rows() [][]string { return scripttest.Texts(x.read("order by 1")) }

func TestNamesAreFoundAsWrittenAndThenInUpperCase(t *testing.T) {
	_, f := onFake(t)
	require.Nil(t, f.Load("id,Unit Price\n1,2\n", `"create": true, "schema": "scott"`).Error)
	require.Equal(t, "2", f.Exec(`SELECT "Unit Price" FROM t WHERE id = 1`), "what is created needs no quotes, unless its name does")

	f.Exec(`CREATE TABLE "t" (id NUMBER)`)
	require.Nil(t, f.Load("id\n7\n").Error)
	require.Equal(t, "7", f.Exec(`SELECT id FROM "t"`))

	f.Exec(`DROP TABLE "t"; DROP TABLE t; CREATE TABLE behind (id NUMBER); CREATE SYNONYM t FOR behind`)
	require.Nil(t, f.Load("id\n8\n").Error)
	require.Equal(t, "8", f.Exec(`SELECT id FROM behind`))

	f.Exec("DROP SYNONYM t")
	require.Equal(t, "invalid_name", f.Load(`"a""b"`+"\n1\n", `"create": true`).FailureType())
	require.Nil(t, f.Load("id,ID\n1,2\n", `"create": true`).Error)
	require.Equal(t, "2", f.Exec(`SELECT id_2 FROM t WHERE id = 1`), "names that differ only in case are kept distinct")
}

func TestSQLRunsBlocksAndGivesTypedValues(t *testing.T) {
	fakeoracle.OnBoth(t, func(t *testing.T, f *scripttest.Folder) {
		x := newTable(t, f, "id NUMBER(5)")
		require.Equal(t, "3", x.sql("BEGIN INSERT INTO @ VALUES (1); INSERT INTO @ VALUES (2); "+
			"END;\n/\nINSERT INTO @ VALUES (3); /* how many */ SELECT count(*) FROM @;"))
		require.Equal(t, "NULL", x.sql("SELECT id FROM @ WHERE id > 3"))
		require.Equal(t, 2, x.read("limit 2").Len())
		require.Equal(t, "200000 00:00:00",
			x.sql("ALTER TABLE @ ADD v INTERVAL DAY(9) TO SECOND; UPDATE @ SET v = '200000 0:0:0'; SELECT v FROM @"))
	})
}

func TestVariablesOfEveryTypeStayThemselvesInSQL(t *testing.T) {
	fakeoracle.OnBoth(t, func(t *testing.T, f *scripttest.Folder) {
		x := newTable(t, f, "a NUMBER, b BINARY_DOUBLE, c NUMBER(1), d DATE, e TIMESTAMP, f TIMESTAMP WITH TIME ZONE, g RAW(9)")
		f.Variables = map[string]string{
			"a": "-1.5", "b": "1e-300", "c": "true", "d": "2026-01-31", "e": "2026-01-31 10:00:00.5",
			"f": "2026-01-31T10:00:00+02:00", "g": `\x00ff`,
		}
		f.MustRun(`{"variables": [{"name": "a", "type": "decimal"}, {"name": "b", "type": "float"},
			{"name": "c", "type": "boolean"}, {"name": "d", "type": "date"},
			{"name": "e", "type": "timestamp"}, {"name": "f", "type": "timestamptz"}, {"name": "g", "type": "binary"}],
			"nodes": [{"id": "sql", "type": "sql", "properties": {"connection": "db", "sql": "INSERT INTO ` +
			x.name + ` VALUES (${a}, ${b}, ${c}, ${d}, ${e}, ${f}, ${g})"}}]}`)
		clear(f.Variables)
		require.Equal(t, [][]string{
			{"-1.5", "1e-300", "1", "2026-01-31 00:00:00", "2026-01-31 10:00:00.5", "2026-01-31T08:00:00Z", `\x00ff`},
		}, x.rows())
	})
}
