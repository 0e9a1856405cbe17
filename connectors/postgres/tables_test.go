package postgres_test

import (
	"crypto/rand"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/testkit/scripttest"
)

// asTenant runs SQL, in which "tenant" is a new role, and returns a folder whose "db" logs in as that role.
func asTenant(t *testing.T, owner *scripttest.Folder, sql string) *scripttest.Folder {
	role := "tenant_" + strings.ToLower(rand.Text())
	owner.Exec("CREATE ROLE " + role + " LOGIN PASSWORD 'tenant-secret'; " + strings.ReplaceAll(sql, "tenant", role))
	address, err := url.Parse(owner.Connections["db"])
	require.NoError(t, err)
	address.User = url.UserPassword(role, "tenant-secret")
	f := scripttest.New(t)
	f.Connections["db"] = address.String()
	return f
}

const shops = `CREATE TABLE t (id int PRIMARY KEY, shop text, qty int); ALTER TABLE t ENABLE ROW LEVEL SECURITY; GRANT ALL ON t TO tenant;
	INSERT INTO t VALUES (8, 'a', 0), (9, 'b', 0); `

func TestRowSecurity(t *testing.T) {
	owner := onPostgres(t)
	f := asTenant(t, owner, shops+"CREATE POLICY own ON t USING (shop = 'a')")
	require.Equal(t, "check_violation", f.Load("id,shop\n1,a\n2,b\n", `"max_errors": 1`).RejectCodes())
	require.Equal(t, "1 8 9", owner.Rows("SELECT id FROM t ORDER BY 1"))

	result := f.Load("id,qty\n8,5\n9,5\n", `"mode": "upsert", "max_errors": 1`)
	require.Equal(t, []int64{3}, result.RejectLines(), "the policy sees the stored shop")
	require.Equal(t, "8,5 9,0", owner.Rows("SELECT id, qty FROM t WHERE id > 1 ORDER BY 1"))

	require.Nil(t, f.Load("id,shop\n3,a\n", `"mode": "replace"`).Error)
	require.Equal(t, "3 9", owner.Rows("SELECT id FROM t ORDER BY 1"))
}

func TestReplaceFailsWhereItWouldDeleteTooLittleOrTooMuch(t *testing.T) {
	const own = "CREATE POLICY own ON t USING (shop = 'a'); "
	for name, c := range map[string]struct{ sql, says string }{
		"no policy to delete": {"CREATE POLICY add ON t FOR INSERT WITH CHECK (true)", "no policy"},
		"a narrower policy":   {own + "CREATE POLICY old ON t AS RESTRICTIVE FOR DELETE USING (id < 5)", "still there"},
		"a rule":              {own + "CREATE RULE keep AS ON DELETE TO t DO INSTEAD NOTHING", "still there"},
		"a trigger": {own + `CREATE FUNCTION keep() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
			CREATE TRIGGER keep BEFORE DELETE ON t FOR EACH ROW EXECUTE FUNCTION keep()`, "still there"},
		"hidden children": {own + `CREATE TABLE child (id int REFERENCES t ON DELETE CASCADE); INSERT INTO child VALUES (8);
			ALTER TABLE child ENABLE ROW LEVEL SECURITY; GRANT ALL ON child TO tenant`, "hides"},
		"hidden rows of its own": {own + "ALTER TABLE t ADD boss int REFERENCES t ON DELETE CASCADE; UPDATE t SET boss = 8", "hides"},
		"children behind a view": {`CREATE TABLE child (id int REFERENCES t ON DELETE CASCADE); INSERT INTO child VALUES (8);
			ALTER TABLE t RENAME TO base; CREATE VIEW t AS TABLE base; GRANT ALL ON t, child TO tenant`, "also delete"},
	} {
		t.Run(name, func(t *testing.T) {
			owner := onPostgres(t)
			result := asTenant(t, owner, shops+c.sql).Load("id,shop\n1,a\n", `"mode": "replace"`)
			require.NotNil(t, result.Error)
			require.Contains(t, result.Error.Message, c.says)
			require.Equal(t, "8 9", owner.Rows("SELECT id FROM t ORDER BY 1"))
		})
	}
}

func TestReplaceLeavesAChildsRowsAndEmptiesPartitions(t *testing.T) {
	f := onPostgres(t)
	f.Exec("CREATE TABLE t (id int); CREATE TABLE child () INHERITS (t); INSERT INTO t VALUES (8); INSERT INTO child VALUES (9)")
	require.Nil(t, f.Load("id\n1\n", `"mode": "replace", "verify": true`).Error)
	require.Equal(t, "1 9", f.Rows("SELECT id FROM t ORDER BY 1"))

	f.Exec("DROP TABLE t CASCADE; CREATE TABLE t (id int) PARTITION BY HASH (id); " +
		"CREATE TABLE part PARTITION OF t FOR VALUES WITH (MODULUS 1, REMAINDER 0); INSERT INTO t VALUES (8)")
	require.Nil(t, f.Load("id\n1\n", `"mode": "replace"`).Error)
	require.Equal(t, "1", f.Rows("SELECT id FROM t"))
}

func TestAnUpdatableView(t *testing.T) {
	f := onPostgres(t).WithProject()
	f.Exec("CREATE TABLE base (id serial PRIMARY KEY, qty int, note text NOT NULL DEFAULT 'new'); " +
		"CREATE VIEW t AS SELECT id, qty FROM base WHERE qty > 0 WITH CHECK OPTION")
	require.Equal(t, "check_violation duplicate_key", f.Load("id,qty\n1,1\n2,0\n1,3\n", `"max_errors": 2`).RejectCodes())
	f.Write("in.csv", "id,qty\n1,5\n4,1\n4,2\n")
	upsert := scripttest.Loading(`"mode": "upsert", "key": ["id"]`)
	require.Nil(t, f.Rehearse(upsert).Error)
	result := f.MustRun(upsert)
	require.Equal(t, "1 2", result.Variable("load.added_count")+" "+result.Variable("load.updated_count"))
	require.Equal(t, "1,5,new 4,2,new", f.Rows("TABLE base ORDER BY 1"))
	require.Equal(t, "5", f.Exec("INSERT INTO base DEFAULT VALUES RETURNING id"))
}

func TestRulesRun(t *testing.T) {
	f := onPostgres(t)
	f.Exec("CREATE TABLE t (id int PRIMARY KEY, qty int); CREATE TABLE audit (id int); " +
		"CREATE RULE note AS ON INSERT TO t DO ALSO INSERT INTO audit VALUES (new.id)")
	require.Nil(t, f.Load("id,qty\n1,1\n").Error)
	require.Nil(t, f.Load("id,qty\n1,2\n2,2\n", `"mode": "upsert"`).Error)
	require.Equal(t, "1,2 2,2", f.Rows("TABLE t ORDER BY 1"))
	require.Equal(t, "1 2", f.Rows("TABLE audit ORDER BY 1"))

	f.Exec("CREATE RULE drop_them AS ON INSERT TO t WHERE new.id > 5 DO INSTEAD NOTHING")
	require.Equal(t, "rows_unaccounted", f.Load("id,qty\n3,1\n7,1\n").FailureType())
}

func TestRowsThatAreRoutedToAChildAreCounted(t *testing.T) {
	for _, router := range []string{
		"CREATE RULE route AS ON INSERT TO t WHERE new.id > 1 DO INSTEAD INSERT INTO child VALUES (new.id)",
		`CREATE FUNCTION route() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO child VALUES (new.id); RETURN NULL; END';
			CREATE TRIGGER route BEFORE INSERT ON t FOR EACH ROW WHEN (new.id > 1) EXECUTE FUNCTION route()`,
	} {
		f := onPostgres(t)
		f.Exec("CREATE TABLE t (id int); CREATE TABLE child (CHECK (id < 9)) INHERITS (t); " + router)
		result := f.Load("id\n1\n2\n9\n3\n", `"max_errors": 1`)
		require.Nil(t, result.Error)
		require.EqualValues(t, 3, result.Loaded)
		require.Equal(t, "2 3", f.Rows("TABLE child ORDER BY 1"))
		require.Contains(t, f.Load("id\n2\n", `"mode": "replace"`).Error.Message, "child tables")
	}
}

func TestSequencesFollowTheLoadedIDs(t *testing.T) {
	f := withSource(t)
	for _, c := range []struct{ column, ids, next string }{
		{"serial", "1 2", "3"},
		{"serial", "1", "2"},
		{"serial", "-5", "1"},
		{"serial CHECK (id < 100)", "7 2000000000", "8"},
		{"bigint GENERATED ALWAYS AS IDENTITY", "40 12", "41"},
		{"int GENERATED BY DEFAULT AS IDENTITY (START 1000)", "5", "1000"},
		{"int GENERATED BY DEFAULT AS IDENTITY (INCREMENT 2)", "10", "11"},
		{"int GENERATED BY DEFAULT AS IDENTITY (INCREMENT -1)", "-7 3", "-8"},
		{"int GENERATED BY DEFAULT AS IDENTITY (MAXVALUE 50)", "7 99", "8"},
		{"numeric DEFAULT nextval('shared')", "30", "31"},
		{"numbered", "30", "31"},
	} {
		for _, mode := range []string{"append", "upsert"} {
			f.Exec("DROP TABLE IF EXISTS t; DROP DOMAIN IF EXISTS numbered; DROP SEQUENCE IF EXISTS shared; CREATE SEQUENCE shared")
			f.Exec("CREATE DOMAIN numbered AS bigint DEFAULT nextval('shared'); CREATE TABLE t (id " + c.column + " PRIMARY KEY)")
			result := f.Load("id\n"+strings.ReplaceAll(c.ids, " ", "\n")+"\n", `"max_errors": 1, "mode": "`+mode+`"`)
			require.Nil(t, result.Error, "%+v", c)
			require.Equal(t, c.next, f.Exec("INSERT INTO t DEFAULT VALUES RETURNING id"), "%s %+v", mode, c)
		}
	}

	f.Exec("DROP TABLE t; CREATE TABLE t (id int GENERATED ALWAYS AS IDENTITY); CREATE TABLE src (id int NOT NULL); " +
		"INSERT INTO src VALUES (6)")
	f.MustRun(strings.Replace(copying(""), `"from", "table"`, `"db", "table"`, 1)) // on one connection, so it could be pushed down
	require.Equal(t, "7", f.Exec("INSERT INTO t DEFAULT VALUES RETURNING id"))
}

func TestASequenceThatTheUserMayNotMove(t *testing.T) {
	owner := onPostgres(t).WithProject()
	f := asTenant(t, owner, "CREATE TABLE t (id serial, name text); GRANT INSERT ON t TO tenant")
	require.Contains(t, f.Load("id\n5\n").Error.Message, "keep_sequences")
	require.Equal(t, "0", owner.Exec("SELECT count(*) FROM t"))
	require.Nil(t, f.Load("id\n5\n", `"keep_sequences": true`).Error)

	owner.Write("in.csv", "id\n50\n")
	require.Nil(t, owner.Rehearse(scripttest.Loading()).Error)
	require.Equal(t, "1", owner.Exec("SELECT nextval('t_id_seq')"), "neither moved it")
}

func TestAutocommitAndNotices(t *testing.T) {
	f := onPostgres(t).WithProject()
	f.Exec(`CREATE TABLE t (id int); CREATE PROCEDURE twice() LANGUAGE plpgsql AS
		$$ BEGIN INSERT INTO t VALUES (1); COMMIT; RAISE NOTICE 'halfway'; INSERT INTO t VALUES (2); END $$`)
	const sql = `"nodes": [{"id": "q", "type": "sql", "properties": {"connection": "db", "autocommit": %t,
		"sql": "vacuum analyze t; create index concurrently on t (id); call twice()"}}]}`
	require.Contains(t, f.Run(fmt.Sprintf("{"+sql, false)).Error.Message, "autocommit")
	require.Contains(t, f.Run(fmt.Sprintf(`{"transaction": "script", `+sql, true)).Error.Message, "one transaction")
	require.Len(t, f.Rehearse(fmt.Sprintf("{"+sql, true)).Rehearsal.Unchecked, 3)
	require.Equal(t, "0", f.Exec("SELECT count(*) FROM t"))

	require.Contains(t, f.MustRun(fmt.Sprintf("{"+sql, true)).Log, "connection db: NOTICE: halfway")
	require.Equal(t, "2,1", f.Rows("SELECT count(*) AS n, (SELECT count(*) FROM pg_indexes WHERE tablename = 't') FROM t"))
}

func TestAutocommitIsNotRetried(t *testing.T) {
	f := onPostgres(t)
	f.Exec("CREATE TABLE t (id int)")
	result := f.Run(`{"retries": 3, "nodes": [{"id": "q", "type": "sql", "properties": {"connection": "db", "autocommit": true,
		"sql": "insert into t values (1); select pg_terminate_backend(pg_backend_pid())"}}]}`)
	require.Contains(t, result.Error.Message, "statement 2")
	require.Equal(t, "1", f.Exec("SELECT count(*) FROM t"))
}

func TestTheApplicationNameOfAURLIsKept(t *testing.T) {
	f := onPostgres(t)
	require.Equal(t, "stevedore", f.Exec("SHOW application_name"))
	f.Connections["db"] = withSetting(f.Connections["db"], "application_name", "nightly")
	require.Equal(t, "nightly", f.Exec("SHOW application_name"))
}
