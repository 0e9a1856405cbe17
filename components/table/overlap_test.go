package table_test

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/engine"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/testkit/scripttest"
	"stevedore/internal/testkit/testpg"
)

// together runs scripts at once, each as another machine would, and returns their results.
func together(t *testing.T, f *scripttest.Folder, scripts ...string) []scripttest.Result {
	results := make([]scripttest.Result, len(scripts))
	var runs sync.WaitGroup
	for i, script := range scripts {
		other := scripttest.New(t)
		other.Dir, other.Connections = f.Dir, f.Connections
		runs.Go(func() { results[i] = other.Run(strings.Replace(script, "{", `{"retries": 6, `, 1)) })
	}
	runs.Wait()
	return results
}

func requireSuccess(t *testing.T, results []scripttest.Result) {
	t.Helper()
	for _, result := range results {
		require.Nil(t, result.Error)
	}
}

func TestTwoReplacesAtOnceGiveOnesRows(t *testing.T) {
	for _, isolation := range []string{"read committed", "repeatable read"} {
		f := onPostgres(t, "create table t (id int)")
		f.Connections["db"] += "&default_transaction_isolation=" + strings.ReplaceAll(isolation, " ", "%20")
		f.Write("in.csv", "id\n1\n2\n")
		script := scripttest.Loading(`"mode": "replace", "post_sql": "select pg_sleep(0.3)"`)
		requireSuccess(t, together(t, f, script, script, script))
		require.Equal(t, "1 2", f.Rows("select id from t order by 1"))
	}
}

func TestTwoTruncatingParallelLoadsGiveOnesRows(t *testing.T) {
	f := onPostgres(t, "create table t (id int)")
	script := `{"nodes": [{"id": "read", "type": "table.read", "properties": {"connection": "db",
		"query": "select g as id from generate_series(1, 2) g, pg_sleep(0.3)"}},
		{"id": "load", "type": "parallel.load", "properties": {"connection": "db", "table": "t", "truncate": true}}],
		"links": [{"from": "read", "to": "load"}]}`
	requireSuccess(t, together(t, f, script, script))
	require.Equal(t, "1 2", f.Rows("select id from t order by 1"))
}

func TestUpsertsAtOnceEachReadWhatTheOtherWrote(t *testing.T) {
	f := onPostgres(t, "create table t (id int primary key, n int); insert into t values (1, 0)")
	script := copying(`"query": "select id, n + 1 as n from t"`,
		`"table": "t", "mode": "upsert", "key": ["id"], "post_sql": "select pg_sleep(0.2)"`)
	requireSuccess(t, together(t, f, script, script, script))
	require.Equal(t, "3", f.Rows("select n from t"))
}

func TestSeveralLoadsCreateOneTable(t *testing.T) {
	scripttest.OnBoth(t, func(t *testing.T, f *scripttest.Folder) {
		f.Write("in.csv", "id\n1\n")
		script := scripttest.Loading(`"create": true`)
		requireSuccess(t, together(t, f, script, script, script, script))
		require.Equal(t, "1 1 1 1", f.Rows("select id from t"))
	})
}

func TestAConflictIsRetried(t *testing.T) {
	for _, code := range []string{"40001", "40P01"} {
		f := onPostgres(t, `create table t (id int); create sequence tries;
			create function clash() returns trigger language plpgsql as $$ begin if nextval('tries') <= 2 then raise sqlstate '`+code+
			`'; end if; return new; end $$;
			create constraint trigger clash after insert on t initially `+map[string]string{
			"40001": "deferred", "40P01": "immediate",
		}[code]+` for each row execute function clash()`)
		f.Write("in.csv", "id\n1\n")
		results := together(t, f, scripttest.Loading(`"post_sql": "select 1"`))
		requireSuccess(t, results)
		require.Equal(t, 2, strings.Count(results[0].Log, "trying again"))
		require.Equal(t, "1", f.Rows("select id from t"))
	}
}

// runWhileLocked starts a load, and calls release once it has logged a wait. It returns the line of the log.
func runWhileLocked(t *testing.T, f *scripttest.Folder, release func(cancel func())) (runreport.Report, string) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var line string
	f.Write("in.csv", "id\n1\n")
	report := f.Engine().NewRun(f.Parse(scripttest.Loading()), engine.RunOptions{OnLog: func(entry runreport.LogEntry) {
		if strings.Contains(entry.Message, "waiting for") {
			line = entry.Message
			release(cancel)
		}
	}}).Execute(ctx)
	return report, line
}

func TestAWaitForALockIsLoggedWithItsHolder(t *testing.T) {
	f := onPostgres(t, "create table t (id int)")
	other := testpg.Connect(t, f.Connections["db"]+"&application_name=reports")
	_, err := other.Exec(t.Context(), "begin; lock table t")
	require.NoError(t, err)
	report, line := runWhileLocked(t, f, func(func()) { _, _ = other.Exec(t.Context(), "rollback") })
	require.Equal(t, runreport.Succeeded, report.Status)
	require.Contains(t, line, fmt.Sprintf("process %d, user stevedore, application reports", other.PgConn().PID()))
}

func TestAWaitForASQLiteLockCanBeCancelled(t *testing.T) {
	for _, holding := range []string{"begin immediate", "begin; select count(*) from t"} { // a reader holds up only the commit
		f := scripttest.New(t)
		f.Exec("create table t (id integer)")
		other, err := sql.Open("sqlite3", f.Path("db.sqlite"))
		require.NoError(t, err)
		_, err = other.ExecContext(t.Context(), holding)
		require.NoError(t, err)
		report, line := runWhileLocked(t, f, func(cancel func()) { cancel() })
		require.Equal(t, runreport.Cancelled, report.Status)
		require.Contains(t, line, "db.sqlite")
		require.NoError(t, other.Close())
		require.Empty(t, f.Rows("select id from t"))
	}
}

func TestARunWhoseConnectionsWaitOnEachOtherFails(t *testing.T) {
	for _, mode := range []string{`"mode": "upsert", "key": ["id"]`, `"mode": "append"`} {
		f := onPostgres(t, "create table t (id int primary key)")
		f.Connections["other"] = f.Connections["db"] + "&application_name=other"
		f.Write("in.csv", "id\n1\n")
		second := strings.NewReplacer(`"id": "t"`, `"id": "second"`, `"db"`, `"other"`).Replace(writing("t", mode))
		result := f.Run(graph("read>t read>second", `{"id": "read", "type": "file.read", "properties": {"path": "in.csv"}}`,
			writing("t", mode), second))
		require.Equal(t, "waits_on_itself", result.FailureType())
		require.Empty(t, f.Rows("select id from t"))
	}
}

func TestTwoPathsOfOneSQLiteFileShareASession(t *testing.T) {
	f := scripttest.New(t)
	require.NoError(t, os.Symlink(f.Path("db.sqlite"), f.Path("link.db")))
	f.Connections["other"] = "sqlite:" + f.Path("link.db")
	f.Write("in.csv", "id\n1\n")
	f.MustRun(graph("read>a read>b", `{"id": "read", "type": "file.read", "properties": {"path": "in.csv"}}`, writing("a"),
		strings.Replace(writing("b"), `"db"`, `"other"`, 1)))
	require.Equal(t, "1 1", f.Rows("select id from a union all select id from b"))
}

func TestTheProjectIsNoTarget(t *testing.T) {
	f := scripttest.New(t).WithProject()
	f.Connections["db"] = "sqlite:" + f.Path(scripttest.ProjectName)
	f.Write("in.csv", "id\n1\n")
	require.Equal(t, "waits_on_itself", f.Record(scripttest.Loading(`"create": true`)).FailureType())
}
