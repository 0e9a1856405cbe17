package sqlite_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/connectors/connectortest"
	"stevedore/connectors/sqlite"
	"stevedore/internal/testkit/scripttest"
)

func TestConformance(t *testing.T) {
	connectortest.Run(t, connectortest.Subject{Driver: sqlite.Driver(), URL: "sqlite:" + filepath.Join(t.TempDir(), "a b?c#%.db")})
}

func TestValuesThatSQLiteWouldChange(t *testing.T) {
	for _, c := range []struct{ column, value, code, stored string }{
		{"NUMERIC(38,18)", "12345678901234567890.123456789012345678", "would_round", ""},
		{"NUMERIC", "123456789012345678.00", "", "123456789012345678"},
		{"NUMERIC", "0.1", "", "0.1"},
		{"DECIMAL_TEXT(38,18)", "12345678901234567890.123456789012345678", "", "12345678901234567890.123456789012345678"},
		{"REAL", "0.12345678901234567890", "would_round", ""},
		{"REAL", "NaN", "invalid_value", ""},
		{"STRING", "007", "invalid_value", ""},
		{"STRING", "7", "", "7"},
		{"", "007", "", "007"},
		{"DATE", "2026-02-01", "", "2026-02-01"},
		{"INTEGER PRIMARY KEY", "", "null_not_allowed", ""},
		{"INTEGER CHECK (v > 0)", "0", "check_violation", ""},
	} {
		t.Run(c.column+" "+c.value, func(t *testing.T) {
			f := scripttest.New(t)
			f.Exec("CREATE TABLE t (id INTEGER, v " + c.column + ")")
			result := f.Load("id,v\n1,"+c.value+"\n", `"max_errors": 1`)
			require.Equal(t, c.code, result.RejectCodes())
			if c.code == "" {
				require.Equal(t, c.stored, f.Exec("SELECT v FROM t"))
			}
		})
	}
}

func TestATableCannotDropRowsUnseen(t *testing.T) {
	for name, c := range map[string]struct{ ddl, codes, failure, ids string }{
		"on conflict ignore":  {"CREATE TABLE t (id INT UNIQUE ON CONFLICT IGNORE)", "duplicate_key", "", "1,2"},
		"on conflict replace": {"CREATE TABLE t (id INT UNIQUE ON CONFLICT REPLACE)", "duplicate_key", "", "1,2"},
		"raise fail": {
			"CREATE TABLE t (id INT); CREATE TRIGGER x AFTER INSERT ON t WHEN new.id = 2 BEGIN SELECT RAISE(FAIL, 'no'); END",
			"server_refused", "", "1,1",
		},
		"raise ignore": {
			"CREATE TABLE t (id INT); CREATE TRIGGER x BEFORE INSERT ON t WHEN new.id = 2 BEGIN SELECT RAISE(IGNORE); END",
			"", "rows_unaccounted", "NULL",
		},
		"raise rollback": {
			"CREATE TABLE t (id INT); CREATE TRIGGER x BEFORE INSERT ON t WHEN new.id = 2 BEGIN " +
				"SELECT RAISE(ROLLBACK, 'no'); END", "", "sql_failed", "NULL",
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := scripttest.New(t)
			f.Exec(c.ddl)
			result := f.Load("id\n1\n2\n1\n", `"max_errors": -1`)
			require.Equal(t, c.codes, result.RejectCodes())
			require.Equal(t, c.failure, result.FailureType())
			require.Equal(t, c.ids, f.Exec("SELECT group_concat(id) FROM t"))
		})
	}
}

func TestResultsComeBackAsTheyAreStored(t *testing.T) {
	f := scripttest.New(t)
	require.Equal(t, "not a date", f.Exec("CREATE TABLE t (d DATE); INSERT INTO t VALUES ('not a date'); SELECT d FROM t"))
}

func TestDesigningCreatesNoFile(t *testing.T) {
	f := scripttest.New(t)
	f.Write("in.csv", "id\n1\n")
	require.Empty(t, f.Engine().Describe(t.Context(), f.Parse(scripttest.Loading(`"create": true`)), true).Problems)
	require.NoFileExists(t, f.Path("db.sqlite"))
}

func TestAnotherKindOfFileIsLeftAlone(t *testing.T) {
	f := scripttest.New(t)
	const letter = "This is a letter, and it is long enough to be taken for the header of a database.\n"
	require.NoError(t, os.WriteFile(f.Path("db.sqlite"), []byte(letter), 0o600))
	require.Equal(t, "file_unreadable", f.Load("id\n1\n", `"create": true`).FailureType())
	require.Equal(t, letter, f.Read("db.sqlite"))
}
