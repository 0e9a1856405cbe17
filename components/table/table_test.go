package table_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/testkit/scripttest"
	"stevedore/internal/testkit/testpg"
)

func onPostgres(t *testing.T, setUp string) *scripttest.Folder {
	f := scripttest.New(t)
	f.Connections["db"] = testpg.URL(t)
	f.Exec(setUp)
	return f
}

func copying(reader, writer string) string {
	return `{"nodes": [{"id": "read", "type": "table.read", "properties": {"connection": "db", ` + reader + `}},
		{"id": "load", "type": "table.write", "properties": {"connection": "db", ` + writer +
		`}}], "links": [{"from": "read", "to": "load"}]}`
}

func TestPushdownHappensOnlyWhereNoRowCouldBeRejectedOrChanged(t *testing.T) {
	for name, c := range map[string]struct {
		target, reader string
		pushed         bool
		rejected       int64
	}{
		"the same types":     {"(id int, amount numeric(8,3))", "", true, 0},
		"with a condition":   {"(id int, amount numeric(8,3))", `, "where": "id < 100"`, true, 0},
		"turned off":         {"(id int, amount numeric(8,3))", `, "pushdown": false`, false, 0},
		"fewer decimals":     {"(id int, amount numeric(8,2))", "", false, 1},
		"a key":              {"(id int primary key, amount numeric(8,3))", "", false, 1},
		"a value is needed":  {"(id int, amount numeric(8,3) not null)", "", false, 1},
		"a check on the row": {"(id int check (id > 1), amount numeric(8,3))", "", false, 2},
	} {
		t.Run(name, func(t *testing.T) {
			f := onPostgres(t, "create table a (id int, amount numeric(8,3)); insert into a values (1, 1.5), (1, 2.125), (2, null); "+
				"create table b "+c.target)
			result := f.MustRun(copying(`"table": "a"`+c.reader, `"table": "b", "max_errors": -1`))
			require.Equal(t, c.pushed, strings.Contains(result.Log, "pushed down"))
			require.Equal(t, []int64{3, c.rejected, 3 - c.rejected}, []int64{result.Read, result.Rejected, result.Loaded})
			require.Equal(t, result.Variable("load.insert_count"),
				f.Exec("select count(*) from b where (id, coalesce(amount, 0)) in (select id, coalesce(amount, 0) from a)"))
		})
	}
}

func TestATableCanBeReplacedByItsOwnRows(t *testing.T) {
	const setUp = "create table a (id int); insert into a values (1), (2), (3)"
	onSQLite := scripttest.New(t)
	onSQLite.Exec(setUp)
	for _, f := range []*scripttest.Folder{onSQLite, onPostgres(t, setUp)} {
		f.MustRun(copying(`"table": "a", "where": "id > 1"`, `"table": "a", "mode": "replace"`))
		require.Equal(t, "5", f.Exec("select sum(id) from a"))
		f.MustRun(copying(`"table": "a"`, `"table": "a"`))
		require.Equal(t, "10", f.Exec("select sum(id) from a"))
	}
}

func TestReplaceNeverEmptiesAnotherTable(t *testing.T) {
	f := onPostgres(t, "create table t (id int primary key); create table child (id int references t on delete cascade); "+
		"insert into t values (1); insert into child values (1)")
	require.Contains(t, f.Load("id\n1\n", `"mode": "replace"`).Error.Message, "would also delete or change rows of")
	require.Equal(t, "1", f.Exec("select count(*) from child"))
}

func TestWhereTakesBareVariablesAndABareLimit(t *testing.T) {
	f := onPostgres(t, "create table a as select date '2026-01-01' + n as day from generate_series(0, 19) n")
	f.Variables["today"] = "2026-01-18"
	for where, want := range map[string]int64{"day > $bizdate": 3, "limit 10": 10, "": 20, "WHERE day < ${today} limit 4;": 4} {
		require.Equal(t, want, f.MustRun(copying(`"table": "a", "where": "`+where+`"`, `"table": "b", "create": true`)).Loaded, where)
	}
}

func TestListedColumnsAreFilledByNameOrElseInOrder(t *testing.T) {
	for name, c := range map[string]struct{ header, properties, want string }{
		"by name":           {"b,a", `"columns": ["a", "b"]`, "2 1"},
		"in order":          {"x,y", `"columns": ["b", "a"]`, "2 1"},
		"all, in order":     {"x,y", `"columns": ["*"]`, "1 2"},
		"whatever the name": {"b,a", `"columns": ["a", "b"], "by_position": true`, "1 2"},
		"half a match":      {"b,y", `"columns": ["a", "b"]`, ""},
		"one left over":     {"a,y", `"mode": "append"`, ""},
	} {
		t.Run(name, func(t *testing.T) {
			f := scripttest.New(t)
			f.Exec("create table t (a int, b int)")
			result := f.Load(c.header+"\n1,2\n", c.properties)
			if c.want == "" {
				require.Equal(t, "column_mismatch", result.FailureType())
			} else {
				require.Equal(t, c.want, f.Exec("select a || ' ' || b from t"))
			}
		})
	}
}

func TestARowThatATriggerSwallowsFailsTheBalance(t *testing.T) {
	f := onPostgres(t, `create table t (id int);
		create function odd() returns trigger language plpgsql as $$ begin return case when new.id % 2 = 1 then new end; end $$;
		create trigger odd before insert on t for each row execute function odd()`)
	require.Equal(t, "rows_unaccounted", f.Load("id\n1\n2\n").FailureType())
	require.Equal(t, "0", f.Exec("select count(*) from t"))
}
