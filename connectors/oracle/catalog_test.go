package oracle_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/connectors"
	"stevedore/internal/testkit/fakeoracle"
	"stevedore/internal/testkit/scripttest"
)

func TestCreateDoesNotHideAPublicSynonym(t *testing.T) {
	_, f := onFake(t)
	f.Exec("CREATE TABLE shared (id NUMBER); CREATE PUBLIC SYNONYM t FOR shared")
	require.Nil(t, f.Load("id\n1\n", `"create": true`).Error)
	require.Equal(t, "1", f.Exec("SELECT count(*) FROM shared"))
	require.Equal(t, "table_not_found", f.Load("id\n1\n", `"schema": "scott"`).FailureType(), "SQL does not look for one under a schema")

	f.Exec("CREATE PUBLIC SYNONYM t FOR shared@far")
	require.Contains(t, f.Load("id\n1\n", `"create": true`).Error.Message, "database link FAR")
}

func TestANullGoesWhereTheServerFillsIt(t *testing.T) {
	fakeoracle.OnBoth(t, func(t *testing.T, f *scripttest.Folder) {
		x := newTable(t, f, "id NUMBER(5) DEFAULT ON NULL 7 PRIMARY KEY, v NUMBER(5) NOT NULL")
		result := x.load("id,v\n,1\n2,\n", `"max_errors": 1`)
		require.Equal(t, []int64{3}, result.RejectLines())
		require.Equal(t, [][]string{{"7", "1"}}, x.rows())
		require.Equal(t, "null_not_allowed", x.load("id,v\n,2\n", `"mode": "upsert", "key": ["id"], "max_errors": 1`).RejectCodes())
	})
}

func TestATriggerSeesTheRowWithANull(t *testing.T) {
	server, f := onFake(t)
	x := newTable(t, f, "id NUMBER(5) NOT NULL, v NUMBER(5)")
	seen := 0
	server.Trigger = func([]string) int { seen++; return 0 }
	result := x.load("id,v\n,1\n", `"max_errors": 1`)
	require.Equal(t, 1, seen)
	require.Equal(t, "null_not_allowed", result.RejectCodes(), "this trigger fills nothing in")
	require.Equal(t, "id", result.Rejects[0].Field)
}

func TestEveryKindOfKeyCanBeCreated(t *testing.T) {
	values := map[string]string{
		"text": "é", "json": "[1]", "binary": `\\x01`, "timestamptz": "2026-01-31T10:00:00Z", "timetz": "10:00:00+02:00",
	}
	for _, extended := range []bool{false, true} {
		for _, key := range []string{"text", "text text", "text(10) text text(3000) timetz", "text(5000)", "timestamptz", "binary json"} {
			server, f := onFake(t)
			server.ExtendedStrings = extended
			var columns, names, row []string
			for i, as := range strings.Fields(key) {
				name := `"` + string(rune('a'+i)) + `"`
				kind, _, _ := strings.Cut(as, "(")
				columns = append(columns, `{"name": `+name+`, "type": "`+as+`"}`)
				names = append(names, name)
				row = append(row, `"`+values[kind]+`"`)
			}

			for range 2 {
				f.MustRun(`{"nodes": [{"id": "read", "type": "rows", "properties": {"columns": [` +
					strings.Join(columns, ",") + `], "rows": [[` + strings.Join(row, ",") + `]]}},
					{"id": "load", "type": "table.write", "properties": {"connection": "db", "table": "t",
						"create": true, "mode": "upsert", "key": [` + strings.Join(names, ",") + `]}}],
					"links": [{"from": "read", "to": "load"}]}`)
			}

			require.Equal(t, "1", f.Exec("SELECT count(*) FROM t"), key)
		}
	}
}

func TestACopyKeepsTheSourcesTypes(t *testing.T) {
	server, f := onFake(t)
	natives := []string{
		"VARCHAR2(10 CHAR)", "VARCHAR2(3000 CHAR)", "CHAR(3 BYTE)", "CHAR(3 CHAR)", "NVARCHAR2(20)",
		"NUMBER(5,0)", "NUMBER(4,-2)", "NUMBER", "BINARY_FLOAT", "DATE",
		"TIMESTAMP(6) WITH LOCAL TIME ZONE", "RAW(16)", "NCLOB", "XMLTYPE", "INTERVAL YEAR(9) TO MONTH", "INTERVAL DAY(9) TO SECOND(9)",
	}
	var columns []string
	for i, native := range natives {
		columns = append(columns, "c"+string(rune('a'+i))+" "+native)
	}

	f.Exec("CREATE TABLE original (" + strings.Join(columns, ", ") + ")")
	f.MustRun(`{"nodes": [{"id": "read", "type": "table.read", "properties": {"connection": "db", "table": "original"}},
		{"id": "load", "type": "table.write", "properties": {"connection": "db", "table": "t", "create": true}}],
			"links": [{"from": "read", "to": "load"}]}`)

	session, err := openStandIn(t, server, "localhost/s")
	require.NoError(t, err)
	copied, err := session.Describe(t.Context(), connectors.TableName{Name: "t"})
	require.NoError(t, err)
	for i, column := range copied.Columns {
		require.Equal(t, natives[i], column.Native)
	}
}

func TestBatchesAreNotCommittedIntoATemporaryTable(t *testing.T) {
	_, f := onFake(t)
	f.Exec("CREATE GLOBAL TEMPORARY TABLE t (id NUMBER)")
	f.Write("in.csv", "id\n1\n")
	result := f.Run(strings.Replace(scripttest.Loading(), "table.write", "oracle.load", 1))
	require.NotNil(t, result.Error)
	require.Contains(t, result.Error.Message, "is a temporary table")
	require.Zero(t, result.Loaded)
}
