package oracle_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/connectors"
	"stevedore/connectors/record"
	"stevedore/internal/testkit/fakeoracle"
	"stevedore/internal/testkit/scripttest"
)

func TestErrorClasses(t *testing.T) {
	for code, expected := range map[int]string{
		1: "duplicate_key", 1400: "null_not_allowed", 1426: "out_of_range", 1438: "out_of_range",
		1722: "invalid_number", 1830: "invalid_date", 1847: "invalid_date",
		2290: "check_violation", 2291: "foreign_key_violation", 12899: "too_long", 14400: "server_refused",
		20000: "server_refused", 20999: "server_refused",
		1839: "invalid_date", 1874: "invalid_date", 1878: "invalid_date", 6502: "server_refused",
		28115: "check_violation", 11534: "check_violation",
		60: "fails deadlock", 8177: "fails deadlock", 942: "fails table_not_found", 904: "fails sql_failed",
		1031: "fails permission_denied",
		1536: "fails out_of_space", 1653: "fails out_of_space", 30036: "fails out_of_space",
		28: "fails connection_lost", 3113: "fails connection_lost",
	} {
		for _, csv := range []string{"id\n1\n2\n3\n", "id\n2\n"} { // in a batch's list of errors, and plain
			server, f := onFake(t)
			x := newTable(t, f, "id NUMBER(5)")
			server.Trigger = func(row []string) int { return map[string]int{"2": code}[row[0]] }
			result := x.load(csv, `"max_errors": 1`)
			if failure, fails := strings.CutPrefix(expected, "fails "); fails {
				require.Equal(t, failure, result.FailureType(), code)
				require.Empty(t, x.rows())
			} else {
				require.Equal(t, expected, result.RejectCodes(), code)
				require.Equal(t, "2", result.Rejects[0].Raw)
				require.Len(t, x.rows(), strings.Count(csv, "\n")-2)
			}

			require.Zero(t, server.Record().Connected)
		}
	}
}

func TestARefusalNamesItsColumn(t *testing.T) {
	fakeoracle.OnBoth(t, func(t *testing.T, f *scripttest.Folder) {
		x := newTable(t, f, "id NUMBER(5) PRIMARY KEY, qty NUMBER(5) CHECK (qty > 0)")
		result := x.load("id,qty\n1,1\n1,1\n2,0\n", `"max_errors": 2`)
		require.Equal(t, "duplicate_key check_violation", result.RejectCodes())
		require.Equal(t, []string{"id", "qty"}, []string{result.Rejects[0].Field, result.Rejects[1].Field})
	})
}

func TestDeferredConstraints(t *testing.T) {
	fakeoracle.OnBoth(t, func(t *testing.T, f *scripttest.Folder) {
		parent := newTable(t, f, "id NUMBER(5) PRIMARY KEY")
		x := newTable(t, f, "id NUMBER(5) PRIMARY KEY, boss NUMBER(5) REFERENCES @ DEFERRABLE INITIALLY DEFERRED, "+
			"p NUMBER(5) REFERENCES "+parent.name+" DEFERRABLE INITIALLY DEFERRED")
		require.Equal(t, "commit_failed", x.load("id,boss\n1,2\n").FailureType())
		result := x.load("id,boss,p\n1,2,\n2,,\n3,,9\n", `"max_errors": 1`)
		require.Equal(t, "foreign_key_violation", result.RejectCodes())
		require.EqualValues(t, 2, result.Loaded, "a row may come before its parent in the same table")
	})
}

func TestALostReplyToCommitIsUnknown(t *testing.T) {
	server, f := onFake(t)
	x := newTable(t, f, "id NUMBER(5)")
	server.Intercept = func(call string) int { return map[string]int{"COMMITTED": 3113}[call] }
	result := x.load("id\n1\n")
	require.EqualValues(t, "unknown", result.Status)
	require.EqualValues(t, 1, result.InDoubt)
}

func TestColumnsThatTheServerFills(t *testing.T) {
	fakeoracle.OnBoth(t, func(t *testing.T, f *scripttest.Folder) {
		x := newTable(t, f, "id NUMBER(5) GENERATED ALWAYS AS IDENTITY, state VARCHAR2(5) DEFAULT 'new' NOT NULL, v NUMBER(5) NOT NULL")
		require.Equal(t, "column_mismatch", x.load("id,v\n1,1\n").FailureType())
		require.Equal(t, "column_mismatch", x.load("state\nold\n").FailureType())
		require.Nil(t, x.load("v\n7\n").Error)
		require.Equal(t, [][]string{{"1", "new", "7"}}, x.rows())
	})
}

func TestUpsertKeys(t *testing.T) {
	fakeoracle.OnBoth(t, func(t *testing.T, f *scripttest.Folder) {
		x := newTable(t, f, "code CHAR(5), day DATE, v NUMBER(5)")
		const upsert = `"mode": "upsert", "key": ["code", "day"], "max_errors": 1`
		require.Contains(t, x.load("code,day,v\na,2026-01-31,1\n", upsert).Error.Message, "needs a primary key or unique index")
		x.sql("CREATE UNIQUE INDEX @_I ON @ (day, code)")
		require.Equal(t, "null_not_allowed",
			x.load("code,day,v\na,2026-01-31,1\n\"\",2026-01-31,1\na,2026-01-31,2\n", upsert).RejectCodes())
		require.EqualValues(t, 2, x.load("code,day\na,2026-01-31\nb,2026-01-31\n", upsert).Loaded)
		require.Equal(t, [][]string{{"a    ", "2026-01-31 00:00:00", "2"}, {"b    ", "2026-01-31 00:00:00", "NULL"}}, x.rows())

		x.Write("in.jsonl", `{"code":"a","day":"2026-01-31"}`+"\n"+`{"code":"b","day":"2026-01-31","v":1}`)
		fromJSON := strings.NewReplacer("in.csv", "in.jsonl", `"t"`, `"`+x.name+`"`).Replace(scripttest.Loading(upsert))
		require.Contains(t, x.Run(fromJSON).Error.Message, "missing_keys", "a stored value is not blanked")
	})
}

func TestReplaceWillNotCascade(t *testing.T) {
	fakeoracle.OnBoth(t, func(t *testing.T, f *scripttest.Folder) {
		parent := newTable(t, f, "id NUMBER(5) PRIMARY KEY")
		child := newTable(t, f, "id NUMBER(5) REFERENCES "+parent.name+" ON DELETE CASCADE")
		require.Nil(t, parent.load("id\n1\n", `"mode": "replace"`).Error)
		child.sql("INSERT INTO @ VALUES (1)")
		require.Contains(t, parent.load("id\n2\n", `"mode": "replace"`).Error.Message, child.name)
	})
}

func TestAHugeBatchIsCutSoThatEveryErrorIsCounted(t *testing.T) {
	server, f := onFake(t)
	x := newTable(t, f, "id NUMBER(5) PRIMARY KEY")
	session, err := server.Driver().Open(t.Context(), connectors.Endpoint{URL: fakeoracle.URL})
	require.NoError(t, err)
	defer session.Close()
	found, err := session.Describe(t.Context(), connectors.TableName{Name: x.name})
	require.NoError(t, err)
	loader, err := session.(connectors.BatchWriter).NewBatchLoader(t.Context(), connectors.Load{Table: found, Columns: found.Columns})
	require.NoError(t, err)

	batch := record.NewBatch(connectors.SchemaOf(found.Columns))
	_, _, err = loader.CommitBatch(t.Context(), batch)
	require.NoError(t, err)
	require.Empty(t, server.Record().Arrays, "empty arrays would insert a row of NULLs")

	for range 70_000 {
		batch.Columns[0].AppendInt(1)
		batch.EndRow(record.Origin{}, nil)
	}

	count, refused, err := loader.CommitBatch(t.Context(), batch)
	require.NoError(t, err)
	require.EqualValues(t, 1, count)
	require.Equal(t, 69_999, len(refused))
	require.Equal(t, 69_999, refused[len(refused)-1].Row)
}
