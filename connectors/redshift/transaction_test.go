package redshift_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/connectors"
	"stevedore/connectors/redshift"
	"stevedore/internal/testkit/fakeredshift"
	"stevedore/internal/testkit/scripttest"
)

func executing(s *site, sql string, autocommit bool) scripttest.Result {
	return s.Run(fmt.Sprintf(
		`{"nodes": [{"id": "sql", "type": "sql", "properties": {"connection": "db", "sql": %q, "autocommit": %t}}]}`, sql, autocommit))
}

func TestTruncateCommitsOnlyItself(t *testing.T) {
	for _, ends := range []bool{false, true} {
		s := fakeredshift.On(t, switches{TruncateEndsBlock: ends})
		s.Exec("CREATE TABLE {t} (id int); INSERT INTO {t} VALUES (7)")
		result := s.Load("id\n1\n", `"post_sql": "truncate {t}"`)
		require.Contains(t, result.Error.Message, "TRUNCATE would commit")
		require.Equal(t, "7", s.Exec("SELECT sum(id) FROM {t}"))

		result = s.Load("id\n1\n", `"pre_sql": "TRUNCATE {t}", "post_sql": "not sql"`)
		require.Equal(t, "sql_failed", result.FailureType())
		require.Contains(t, result.Log, "TRUNCATE")
		require.Equal(t, "0", s.Exec("SELECT count(*) FROM {t}"))
	}
}

func TestTruncateCannotCommitAnotherNodesChanges(t *testing.T) {
	s := fakeredshift.On(t, switches{})
	s.Exec("CREATE TABLE {t} (id int); INSERT INTO {t} VALUES (7); CREATE TABLE other (id int)")
	s.Write("in.csv", "id\nbad\n")
	for name, document := range map[string]string{
		"replace": `{"links": [{"from": "read", "to": "a"}, {"from": "read", "to": "b"}], "nodes": [
			{"id": "read", "type": "file.read", "properties": {"path": "in.csv"}},
			{"id": "a", "type": "redshift.write", "properties": {"connection": "db", "table": "{t}", "mode": "replace"}},
			{"id": "b", "type": "redshift.write", "properties": {"connection": "db", "table": "other", "pre_sql": "TRUNCATE other"}}]}`,
		"pushdown": `{"links": [{"from": "read", "to": "a"}], "nodes": [
			{"id": "read", "type": "redshift.read", "properties": {"connection": "db", "table": "{t}"}},
			{"id": "a", "type": "redshift.write", "properties": {"connection": "db", "table": "{t}",
				"post_sql": "TRUNCATE other; not sql"}}]}`,
		"SQL": `{"nodes": [{"id": "a", "type": "sql", "properties": {"connection": "db",
			"sql": "WITH n AS (SELECT 1) UPDATE {t} SET id = 0; TRUNCATE other; not sql"}}]}`,
	} {
		result := s.Run(document)
		require.Equal(t, [][]string{{"7"}}, s.Select("SELECT id FROM {t}"), name)
		require.Contains(t, result.Error.Message, "TRUNCATE would commit", name)
	}

	require.Nil(t, executing(s, "INSERT INTO other SELECT * FROM {t}; TRUNCATE {t}", true).Error)
	require.Equal(t, "7", s.Exec("SELECT id FROM other"))
}

func TestAutocommitRunsWhatATransactionCannot(t *testing.T) {
	s := fakeredshift.On(t, switches{})
	s.Exec("CREATE TABLE {t} (v varchar(3))")
	s.Cluster.Admin("CREATE PROCEDURE tidy() LANGUAGE plpgsql AS $$ BEGIN COMMIT; RAISE INFO 'tidied'; END $$")
	for _, sql := range []string{"VACUUM {t}", "ALTER TABLE {t} ALTER COLUMN v TYPE varchar(9)"} {
		require.Contains(t, executing(s, sql, false).Error.Message, "autocommit")
		require.Nil(t, executing(s, sql, true).Error)
	}
	require.NotNil(t, executing(s, "CALL tidy()", false).Error)
	require.Contains(t, executing(s, "CALL tidy()", true).Log, "connection db: INFO: tidied")
	require.NotContains(t, s.Load("v\na\n", s.Staged()).Log, "INFO: Load into")
}

func TestASerializationFailureIsRetried(t *testing.T) {
	s := fakeredshift.On(t, switches{})
	s.Exec("CREATE TABLE t (id int)")
	s.Write("in.csv", "id\n1\n2\n")
	for _, way := range []string{`"batch_size": 1`, s.Staged()} {
		s.Cluster.FailToSerialize()
		result := s.Run(`{"retries": 1, ` + scripttest.Loading(way)[1:])
		require.Nil(t, result.Error)
		require.Contains(t, result.Log, "trying again")
	}
	require.Equal(t, "4", s.Exec("SELECT count(*) FROM t"))
}

// Staging reads its ledger before it locks a table, and a Writer describes its table again after TRUNCATE.
func TestALockShowsWhatWasCommittedBeforeIt(t *testing.T) {
	s := fakeredshift.On(t, switches{})
	s.Exec("CREATE TABLE t (id int); CREATE TABLE other (id int)")
	ctx := t.Context()
	table := connectors.TableName{Name: "t"}
	for i, truncates := range []bool{false, true} {
		session, err := redshift.Driver().Open(ctx, connectors.Endpoint{URL: s.Cluster.URL})
		require.NoError(t, err)
		require.NoError(t, session.Begin(ctx))
		if truncates {
			_, err = session.Exec(ctx, "TRUNCATE other")
			require.NoError(t, err)
		}

		described, err := session.Describe(ctx, table)
		require.NoError(t, err)
		require.NoError(t, session.(connectors.Reader).Read(ctx, "SELECT id FROM other", connectors.SchemaOf(described.Columns), nil))

		s.Exec("INSERT INTO t VALUES (1)")
		_, err = session.Exec(ctx, session.Dialect().Lock(table))
		require.NoError(t, err)
		seen, err := session.Exec(ctx, "SELECT * FROM t")
		require.NoError(t, err)
		require.EqualValues(t, i+1, seen.Rows)
		require.NoError(t, session.Close())
	}
}

func TestALateLockDoesNotAddAKeyAgain(t *testing.T) {
	s := fakeredshift.On(t, switches{})
	s.Exec("CREATE TABLE first (id int, v int); CREATE TABLE t (id int, v int)")
	s.Write("in.csv", "id,v\n1,2\n")
	overlap := sync.OnceFunc(func() { s.Cluster.Admin("INSERT INTO t VALUES (1, 1)") })
	s.Cluster.S3.Intercept(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.Method == http.MethodPut { // while the first table is loaded
			overlap()
		}
		server.ServeHTTP(w, r)
	})
	result := s.Run(`{"transaction": "script", "nodes": [{"id": "read", "type": "file.read", "properties": {"path": "in.csv"}},
		{"id": "one", "type": "table.write", "properties": {"connection": "db", "table": "first",
			"mode": "replace", "s3_connection": "s3"}},
		{"id": "again", "type": "file.read", "properties": {"path": "in.csv"}},
		{"id": "two", "type": "table.write", "properties": {"connection": "db", "table": "t", "mode": "upsert", "key": ["id"]}}],
		"links": [{"from": "read", "to": "one"}, {"from": "one.success", "to": "again"}, {"from": "again", "to": "two"}]}`)
	require.Equal(t, "deadlock", result.FailureType())
	require.Equal(t, [][]string{{"1", "1"}}, s.Select("SELECT id, v FROM t"))
}

func TestStagingLocksEveryTableBeforeItLoadsOne(t *testing.T) {
	s := fakeredshift.On(t, switches{})
	s.Exec("CREATE TABLE first (id int, v int); CREATE TABLE t (id int, v int)")
	s.Write("in.csv", "id,v\n1,2\n")
	before := len(s.Cluster.Statements(""))
	const schema = `{"name": %q, "files": "in.csv", "strategy": "file_list", "key": ["id"],
		"fields": [{"name": "id", "type": "integer"}, {"name": "v", "type": "integer"}]}`
	result := s.Run(`{"sources": [{"name": "s", "location": ".", "schemas": [` +
		fmt.Sprintf(schema+", "+schema, "a", "b") + `]}], "nodes": [
		{"id": "stage", "type": "staging", "properties": {"source": "s", "connection": "db", "s3_connection": "s3",
			"schemas": [{"schema": "a", "target_table": "first", "bulk": true}, {"schema": "b", "target_table": "t"}]}}]}`)
	require.Nil(t, result.Error)
	sent := s.Cluster.Statements("")[before:]
	locked := slices.Index(sent, `LOCK "public"."t"`)
	require.Positive(t, locked)
	require.Less(t, locked, slices.IndexFunc(sent, func(sql string) bool { return strings.Contains(sql, "stevedore_ledger") }))
}

func TestALateLockIsNotUpsetByTheTransactionsOwnWork(t *testing.T) {
	s := fakeredshift.On(t, switches{})
	s.Exec("CREATE TABLE a (id int); CREATE TABLE b (id int)")
	s.Cluster.Admin("CREATE PROCEDURE fill() LANGUAGE sql AS 'INSERT INTO b VALUES (1)'")
	for _, sql := range []string{
		`INSERT INTO A VALUES (1); LOCK "public"."a"; LOCK "public"."b"`,
		`CREATE TABLE c (id int); LOCK "public"."c"`,
		`CALL fill(); LOCK "public"."b"`,
	} {
		require.Nil(t, executing(s, sql, false).Error, sql)
	}
}

func TestAStagedAppendHoldsNoTransactionWhileItUploads(t *testing.T) {
	s := fakeredshift.On(t, switches{Serverless: true})
	s.Exec("CREATE TABLE {t} (id int)")
	var open atomic.Int64
	s.Cluster.S3.Intercept(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.Method == http.MethodPut {
			open.Add(int64(s.Cluster.OpenTransactions()))
			s.Cluster.EndSessions()
		}
		server.ServeHTTP(w, r)
	})
	result := s.Load("id\n1\n2\n", s.Staged())
	require.Zero(t, open.Load())
	require.Nil(t, result.Error)
	require.Equal(t, "2", s.Exec("SELECT count(*) FROM {t}"))
}

func TestASessionWithSettingsIsNotReplacedSilently(t *testing.T) {
	s := fakeredshift.On(t, switches{})
	ctx := t.Context()
	session, err := redshift.Driver().Open(ctx, connectors.Endpoint{URL: s.Cluster.URL})
	require.NoError(t, err)
	defer session.Close()
	_, err = session.Exec(ctx, "SET search_path TO other")
	require.NoError(t, err)
	require.NoError(t, session.Begin(ctx))
	s.Cluster.EndSessions()
	_, err = session.Exec(ctx, "SELECT 1")
	require.ErrorContains(t, err, "the connection was lost")
}
