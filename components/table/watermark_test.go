package table_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"stevedore/internal/testkit/scripttest"
	_ "stevedore/internal/testkit/testvalues"
	"stevedore/internal/workspace/loadstate"
)

func TestRowsThatTieAtTheWatermarkAreNeitherLostNorDoubled(t *testing.T) {
	text, err := os.ReadFile("testdata/watermark.sql")
	require.NoError(t, err)
	_, late, _ := strings.Cut(string(text), "-- INSERT")
	scripttest.OnBoth(t, func(t *testing.T, f *scripttest.Folder) {
		f.Exec(string(text))
		script := copying(`"table": "src", "columns": ["id"], "watermark": "changed"`, `"table": "dst", "create": true`)
		loads := func(want string) {
			t.Helper()
			require.Nil(t, f.Record(script).Error)
			require.Equal(t, want, f.Rows("select id from dst order by 1"))
		}
		loads("1 2")
		loads("1 2")
		f.Exec("INSERT" + late)
		require.EqualValues(t, 1, f.Rehearse(script).Loaded)
		require.NotNil(t, f.Record(strings.Replace(script, `"create": true`, `"post_sql": "select broken"`, 1)).Error)
		loads("1 2 3")

		f.Connections["renamed"] = f.Connections["db"]
		script = strings.ReplaceAll(script, `"db"`, `"renamed"`)
		require.NoError(t, loadstate.Of(f.Workspace).RenameConnection("db", "renamed"))
		loads("1 2 3")

		marks, err := loadstate.Of(f.Workspace).Watermarks()
		require.NoError(t, err)
		require.Len(t, marks, 1)
		require.Contains(t, *marks[0].Value, "10:00:00.2509")
		require.NoError(t, loadstate.Of(f.Workspace).SetWatermark(marks[0], ""))
		loads("1 1 2 2 3 3")
		require.Equal(t, "project_needed", f.Run(script).FailureType())
	})
}

func TestAnyRunOfInsertsArrivesOnce(t *testing.T) {
	scripttest.OnBoth(t, func(t *testing.T, f *scripttest.Folder) {
		f.Connections["from"] = f.Connections["db"]
		f.Connections["db"] = "sqlite:" + f.Path("target.sqlite")
		source := scripttest.New(t)
		source.Connections["db"] = f.Connections["from"]
		source.Exec("create table src (kind integer, step integer)")
		script := strings.Replace(copying(`"table": "src", "watermark": "step", "split_pk": "kind", "threads": 2`,
			`"table": "dst", "create": true`), `"db"`, `"from"`, 1)
		step := 0
		for seed := range 12 {
			for _, change := range rapid.SliceOfN(rapid.IntRange(0, 5), 0, 6).Example(seed) { // few values, so that whole rows repeat
				mark := "NULL"
				step += change / 4
				if change != 0 {
					mark = fmt.Sprint(step)
				}
				source.Exec(fmt.Sprintf("insert into src values (%d, %s)", change%2, mark))
			}
			require.Nil(t, f.Record(script).Error)
			const ordered = " order by kind, step is null, step"
			require.Equal(t, source.Rows("select * from src"+ordered), f.Rows("select * from dst"+ordered))
		}
	})
}

func TestAWatermarkOfAnInexactTypeLosesNoRow(t *testing.T) {
	f := onPostgres(t, "create table src (id integer, inexact real); insert into src values (1, 0.7)").WithProject()
	script := copying(`"table": "src", "watermark": "inexact", "look_back_rows": 0`, `"table": "dst", "create": true`)
	require.Nil(t, f.Record(script).Error)
	f.Exec("insert into src values (2, 0.7), (3, 0.71)")
	require.Nil(t, f.Record(script).Error)
	require.Nil(t, f.Record(script).Error)
	require.Equal(t, "1 2 3", f.Rows("select id from dst order by 1"))
}

func TestAWatermarkCannotGoWithALimitInItsWhere(t *testing.T) {
	f := onPostgres(t, "create table src (id integer)").WithProject()
	require.Contains(t, f.Record(copying(`"table": "src", "watermark": "id", "where": "limit 1"`,
		`"table": "dst", "create": true`)).Error.Message, "cannot go with a limit")
}

func TestReadingBackFindsAChangedValue(t *testing.T) {
	const rows = "id,amount\n1,0.10\n2,99999999.99\n1,5\n"
	scripttest.OnBoth(t, func(t *testing.T, f *scripttest.Folder) {
		f.Exec("create table t (id bigint primary key, amount decimal(12,2)); insert into t values (9223372036854775807, 0.2)")
		require.Contains(t, f.Load(rows, `"verify": true, "max_errors": 1`).Log,
			"3 rows, id adds up to 9223372036854775810, amount adds up to 100000000.29")
		f.Exec("delete from t")
		if strings.HasPrefix(f.Connections["db"], "sqlite") {
			f.Exec("create trigger cent after insert on t begin update t set amount = 0.11 where id = 1; end")
		} else {
			f.Exec(`create function cent() returns trigger language plpgsql as $$ begin new.amount = new.amount + 0.01; return new; end $$;
				create trigger cent before insert on t for each row execute function cent()`)
		}
		require.Equal(t, "verification_failed", f.Load(rows, `"verify": true, "max_errors": 1`).FailureType())
		require.Equal(t, "0", f.Exec("select count(*) from t"))
	})
}
