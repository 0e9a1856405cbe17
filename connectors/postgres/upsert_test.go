package postgres_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"stevedore/internal/testkit/scripttest"
	"stevedore/internal/testkit/testpg"
	_ "stevedore/internal/testkit/testvalues" // for its seed
)

const upsert = `"mode": "upsert", "max_errors": -1`

func counts(result scripttest.Result) string {
	return result.Variable("load.added_count") + " added, " + result.Variable("load.updated_count") + " updated"
}

func TestUpsertOfSomeColumnsByThePrimaryKey(t *testing.T) {
	scripttest.OnBoth(t, func(t *testing.T, f *scripttest.Folder) {
		f.Exec("CREATE TABLE t (id int PRIMARY KEY, name text NOT NULL, qty int); INSERT INTO t VALUES (1, 'awl', 5)")
		f.Write("in.csv", "id,qty\n1,9\n2,1\n")
		rehearsal := f.Rehearse(scripttest.Loading(upsert))
		result := f.MustRun(scripttest.Loading(upsert))
		require.Equal(t, "null_not_allowed", result.RejectCodes())
		require.Contains(t, result.Rejects[0].Reason, "name")
		require.Equal(t, rehearsal.Counts, result.Counts)
		require.Equal(t, "1,awl,9", f.Rows("SELECT * FROM t"))
		require.Equal(t, "0 added, 1 updated", counts(result))

		require.Equal(t, "2 added, 2 updated", counts(f.Load("id,name\n1,a\n2,b\n3,c\n2,d\n", upsert)))
		require.Contains(t, f.Load("name\na\n", upsert).Error.Message, "lacks the primary key")
		f.Exec("DROP TABLE t; CREATE TABLE t (id int)")
		require.Contains(t, f.Load("id\n1\n", upsert).Error.Message, "upsert needs a key")
	})
}

func TestAnUpdateIsJudgedWithItsStoredValuesAndTakesNoNumber(t *testing.T) {
	f := onPostgres(t)
	f.Exec(`CREATE TABLE t (id serial, code text UNIQUE, qty int, most int DEFAULT 0,
		twice int GENERATED ALWAYS AS (2 * qty) STORED, CHECK (qty <= most));
		INSERT INTO t (code, qty, most) VALUES ('a', 1, 10)`)
	require.Equal(t, []int64{3}, f.Load("code,qty\na,9\na,11\n", upsert, `"key": ["code"]`).RejectLines())
	require.Equal(t, "1,a,9,10,18", f.Rows("TABLE t"))
	require.Equal(t, "2", f.Exec("SELECT nextval('t_id_seq')"))
}

func TestUpsertBesideAnIdentity(t *testing.T) {
	f := onPostgres(t)
	f.Exec("CREATE TABLE t (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, code text UNIQUE, qty int); " +
		"INSERT INTO t (code, qty) VALUES ('a', 0), ('b', 0)")
	result := f.Load("id,code,qty\n1,a,1\n7,b,1\n3,c,1\n", upsert, `"key": ["code"]`)
	require.Equal(t, []int64{3}, result.RejectLines(), "its id cannot be stored")
	require.Equal(t, "id", result.Rejects[0].Field)
	require.Equal(t, "1 added, 1 updated", counts(f.Load("id\n1\n4\n", upsert)))
	require.Equal(t, "1 added, 1 updated", counts(f.Load("code,qty\nb,2\nd,2\n", upsert, `"key": ["code"]`)))
	require.Equal(t, "1,a,1 2,b,2 3,c,1 4,NULL,NULL 5,d,2", f.Rows("TABLE t ORDER BY 1"))
}

// Statements stand for the cost, which a test must not time.
func TestRepeatedKeysTakeFewStatements(t *testing.T) {
	for name, c := range map[string]struct {
		keyOf func(row int) int
		keys  string
	}{
		"each twice": {func(row int) int { return row / 2 }, "100000"},
		"a few":      {func(row int) int { return row % 10 }, "10"},
	} {
		t.Run(name, func(t *testing.T) {
			f := onPostgres(t)
			f.Exec("CREATE TABLE t (id int PRIMARY KEY, v int)")
			var text strings.Builder
			text.WriteString("id,v\n")
			for row := range 200_000 {
				fmt.Fprintf(&text, "%d,%d\n", c.keyOf(row), row)
			}

			copies := countSent(t, f, "COPY pg_temp")
			result := f.Load(text.String(), upsert)
			require.EqualValues(t, 200_000, result.Loaded)
			require.Equal(t, c.keys, result.Variable("load.added_count"))
			require.Less(t, copies.Load(), int64(50))
			require.Equal(t, c.keys+",199999", f.Rows("SELECT count(*), max(v) FROM t"))
			require.Equal(t, "0", f.Exec("SELECT count(*) FROM t WHERE v % 2 = 0 AND v < 199990"))
		})
	}
}

func TestUpsertIsOneRowAfterAnother(t *testing.T) {
	f := onPostgres(t)
	f.Exec(`CREATE TABLE history (n serial, id int, a int);
		CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO history (id, ` +
		`a) VALUES (new.id, new.a); RETURN NULL; END'`)
	rapid.Check(t, func(rt *rapid.T) {
		f.Exec(`DROP TABLE IF EXISTS t; DELETE FROM history; CREATE TABLE t (id int PRIMARY KEY, a int CHECK (a < 8), b int)`)
		hasTrigger := rapid.Bool().Draw(rt, "trigger")
		if hasTrigger {
			f.Exec("CREATE TRIGGER note AFTER INSERT OR UPDATE ON t FOR EACH ROW EXECUTE FUNCTION note()")
		}

		text := `{"id": 9, "a": 0, "b": 0}` + "\n"
		stored := map[int][2]string{9: {"0", "0"}}
		accepted := 1
		for row := range rapid.IntRange(0, 90).Draw(rt, "rows") {
			id := rapid.IntRange(0, 2).Draw(rt, "id")
			a := rapid.IntRange(0, 8).Draw(rt, "a")
			values, known := stored[id]
			if !known {
				values[1] = "NULL"
			}

			values[0] = strconv.Itoa(a)
			text += fmt.Sprintf(`{"id": %d, "a": %d`, id, a)
			if rapid.Bool().Draw(rt, "has b") {
				values[1] = strconv.Itoa(row)
				text += `, "b": ` + values[1]
			}

			text += "}\n"
			if a < 8 {
				stored[id] = values
				accepted++
			}
		}

		f.Write("in.jsonl", text)
		result := f.MustRun(strings.Replace(scripttest.Loading(upsert), "in.csv", "in.jsonl", 1))

		var expected []string
		for id := range 10 {
			if values, known := stored[id]; known {
				expected = append(expected, fmt.Sprintf("%d,%s,%s", id, values[0], values[1]))
			}
		}

		require.Equal(rt, strings.Join(expected, " "), f.Rows("TABLE t ORDER BY 1"))
		require.Equal(rt, strconv.Itoa(len(stored)), result.Variable("load.added_count"))
		if hasTrigger {
			require.EqualValues(rt, accepted, result.Loaded)
			require.Equal(rt, strconv.Itoa(accepted), f.Exec("SELECT count(*) FROM history"))
		}
	})
}

func TestKeysThatOnlyTheServerCallsEqual(t *testing.T) {
	f := onPostgres(t)
	f.Exec("CREATE TABLE t (code char(3) PRIMARY KEY, v int)")
	require.Equal(t, "1 added, 1 updated", counts(f.Load("code,v\na,1\n\"a \",2\n", upsert)))
	require.Equal(t, "2", f.Rows("SELECT v FROM t"))
}

func TestAnUpsertKeepsOneRunsRowsOnDisk(t *testing.T) {
	f := onPostgres(t)
	f.Exec("CREATE TABLE t (id int PRIMARY KEY, pad text); CREATE TABLE files (n int)")
	var text strings.Builder
	text.WriteString("id,pad\n")
	for id := range 150_000 {
		fmt.Fprintf(&text, "%d,x\n", id)
	}
	const countFiles = `INSERT INTO files SELECT count(*) FROM pg_database, pg_ls_dir('base/' || oid) name
		WHERE datname = current_database() AND name ~ '^t' AND (pg_stat_file('base/' || oid || '/' || name)).size > 100000`
	require.Nil(t, f.Load(text.String(), upsert, `"post_sql": `+strconv.Quote(countFiles)).Error)
	require.Equal(t, "true", f.Exec("SELECT n <= 1 FROM files"))
}

func TestAWatermarkKnowsAnUpsertByThePrimaryKey(t *testing.T) {
	f := withSource(t).WithProject()
	f.Exec("CREATE TABLE src (id int PRIMARY KEY, v int, day date); INSERT INTO src VALUES (1, 1, '2026-01-01'); " +
		"CREATE TABLE t (LIKE src INCLUDING ALL)")
	night := strings.Replace(copying("", upsert), `"table": "src"`, `"table": "src", "watermark": "day"`, 1)
	require.Nil(t, f.Record(night).Error)
	f.Exec("UPDATE src SET v = 2; INSERT INTO src VALUES (2, 0, 'infinity'), (3, 0, '-infinity')")
	require.Nil(t, f.Record(night).Error)
	require.Equal(t, "2", f.Exec("SELECT v FROM t WHERE id = 1"))
	f.Exec("INSERT INTO src VALUES (4, 0, '2026-01-02')")
	require.Nil(t, f.Record(night).Error)
	require.Equal(t, "1 2 4", f.Rows("SELECT id FROM t WHERE id <> 3 ORDER BY 1"), "infinity is no mark")
}

func upsertJSON(f *scripttest.Folder, lines string, members ...string) scripttest.Result {
	f.Write("in.jsonl", lines)
	return f.MustRun(strings.Replace(scripttest.Loading(append(members, upsert)...), "in.csv", "in.jsonl", 1))
}

const twoPeople = `{"email": "Ann@x", "name": "Anne"}` + "\n" + `{"email": "bob@x", "pts": 1}` + "\n"

func TestAKeyThatOnlyTheServerFindsKeepsItsStoredValues(t *testing.T) {
	for _, table := range []string{
		`CREATE TABLE t (email text PRIMARY KEY, name text, pts int);
			CREATE FUNCTION fold() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN new.email := lower(new.email); RETURN new; END';
			CREATE TRIGGER fold BEFORE INSERT OR UPDATE ON t FOR EACH ROW EXECUTE FUNCTION fold()`,
		`CREATE COLLATION any_case (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
			CREATE TABLE t (email text, name text, pts int); CREATE UNIQUE INDEX ON t (email COLLATE any_case)`,
	} {
		f := onPostgres(t)
		f.Exec(table + "; INSERT INTO t VALUES ('ann@x', 'Ann', 50)")
		require.Equal(t, "1 added, 1 updated", counts(upsertJSON(f, twoPeople, `"key": ["email"]`)))
		require.Equal(t, "ann@x,Anne,50 bob@x,NULL,1", f.Rows("TABLE t ORDER BY 1"))
		for _, spellings := range [][2]string{{"ann@x", "ANN@x"}, {"ANN@x", "ann@x"}} {
			result := f.Load("email,pts\n"+spellings[0]+",1\n"+spellings[1]+",2\n", upsert, `"key": ["email"]`)
			require.Equal(t, "0 added, 2 updated", counts(result))
			require.Equal(t, "Anne,2", f.Rows("SELECT name, pts FROM t WHERE email = 'ann@x'"))
		}
	}
}

func TestAnUpdateRunsNoInsertTrigger(t *testing.T) {
	f := onPostgres(t)
	f.Exec(`CREATE TABLE t (id int PRIMARY KEY, name text, status text); INSERT INTO t VALUES (1, 'a', 'paid'), (2, 'b', 'paid');
		CREATE FUNCTION begin_new() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN new.status := 'new'; RETURN new; END $$;
		CREATE TRIGGER begin_new BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION begin_new();
		CREATE TRIGGER idle BEFORE UPDATE ON t FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger()`)
	upsertJSON(f, `{"id": 1, "name": "A"}`+"\n"+`{"id": 2, "status": "shipped"}`+"\n")
	require.Equal(t, "1 added, 1 updated", counts(f.Load("id,name,status\n1,A,paid\n3,c,paid\n", upsert)))
	require.Equal(t, "1,A,paid 2,b,shipped 3,c,new", f.Rows("TABLE t ORDER BY 1"))
}

func TestAnUpsertFollowsWhatAnotherSessionCommitsMeanwhile(t *testing.T) {
	for change, expected := range map[string]string{
		"INSERT INTO t VALUES ('Ann@x', 'Ann', 50)": "Ann@x,Anne,50 bob@x,Bob,1",
		"DELETE FROM t": "Ann@x,Anne,NULL bob@x,NULL,1",
	} {
		f := onPostgres(t)
		f.Exec("CREATE TABLE t (email text PRIMARY KEY, name text, pts int); INSERT INTO t VALUES ('bob@x', 'Bob', 9)")
		other := testpg.Connect(t, f.Connections["db"])
		_, err := other.Exec(t.Context(), "BEGIN; "+change)
		require.NoError(t, err)
		committed := make(chan error, 1)
		go func() {
			_, err := other.Exec(t.Context(), `DO $$ BEGIN
				WHILE NOT EXISTS (SELECT FROM pg_locks WHERE NOT granted
					AND pg_backend_pid() = ANY (pg_blocking_pids(pid))) LOOP PERFORM pg_sleep(0.01); END LOOP; END $$; COMMIT`)
			committed <- err
		}()
		require.Empty(t, upsertJSON(f, twoPeople).Rejects)
		require.NoError(t, <-committed)
		require.Equal(t, expected, f.Rows("TABLE t ORDER BY 1"))
	}
}

func TestUpsertWithADeferrableKeyOrFewGrants(t *testing.T) {
	owner := onPostgres(t)
	f := asTenant(t, owner, `CREATE TABLE t (id int PRIMARY KEY DEFERRABLE, secret text NOT NULL, pts int);
		INSERT INTO t VALUES (1, 's', 0);
		GRANT SELECT (id, pts), INSERT (id, pts), UPDATE (pts) ON t TO tenant`)
	require.Equal(t, "0 added, 1 updated", counts(f.Load("id,pts\n1,5\n", upsert)))
	require.Equal(t, "1 added, 0 updated", counts(owner.Load("id,secret,pts\n2,t,1\n", upsert)))
	require.Equal(t, "1,s,5 2,t,1", owner.Rows("TABLE t ORDER BY 1"))
}

func TestAggregateKeepsAMissingKeyMissing(t *testing.T) {
	scripttest.OnBoth(t, func(t *testing.T, f *scripttest.Folder) {
		f.Exec("CREATE TABLE t (id int PRIMARY KEY, v int); INSERT INTO t VALUES (1, 7), (2, 7), (3, 7)")
		f.Write("in.jsonl", `{"id": 1}`+"\n"+`{"id": 2, "v": null}`+"\n"+`{"id": 2}`+"\n"+`{"id": 3, "v": 8}`+"\n"+`{"id": 3}`+"\n")
		f.MustRun(`{"nodes": [{"id": "read", "type": "file.read", "properties": {"path": "in.jsonl"}},
			{"id": "x", "type": "aggregate", "properties": {"group_by": ["id"], "aggregates": [{"name": "v",
				"function": "last", "column": "v"}]}},
			{"id": "load", "type": "table.write", "properties": {"connection": "db", "table": "t", "mode": "upsert"}}],
			"links": [{"from": "read", "to": "x"}, {"from": "x", "to": "load"}]}`)
		require.Equal(t, "1,7 2,NULL 3,8", f.Rows("SELECT * FROM t ORDER BY 1"))
	})
}
