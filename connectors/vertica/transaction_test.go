package vertica_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"stevedore/internal/engine"
	"stevedore/internal/message"
	"stevedore/internal/scripttest"
	"stevedore/internal/testvertica"
)

func TestUpsertAfterOtherChangesCommitsNothingEarly(t *testing.T) {
	d := onVertica(t)
	d.SQL("CREATE TABLE $s.t (id int, v varchar(5)); INSERT INTO $s.t VALUES (1, 'old'); INSERT INTO $s.t VALUES (2, 'old')")
	upsert := d.In(`"mode": "upsert", "key": ["id"], "pre_sql": "DELETE FROM $s.t WHERE id = 1"`)
	require.Equal(t, "sql_failed", write(d, "id,v\n2,new\n", upsert, `"post_sql": "not sql"`).FailureType())
	require.Equal(t, []string{"1|old", "2|old"}, d.Rows("SELECT * FROM $s.t ORDER BY 1"))
	require.Nil(t, write(d, "id,v\n2,new\n3,new\n", upsert).Error)
	require.Equal(t, []string{"2|new", "3|new"}, d.Rows("SELECT * FROM $s.t ORDER BY 1"))
	require.Equal(t, []string{"t"}, d.Rows("SELECT table_name FROM v_catalog.tables WHERE table_schema = '$s'"), "no staging table is left")
}

func TestAnEnforcedKeyFailsTheWholeLoad(t *testing.T) {
	d := onVertica(t)
	d.SQL("CREATE TABLE $s.t (id int PRIMARY KEY ENABLED)")
	result := write(d, "id\n1\n2\n1\n", `"max_errors": -1`)
	require.Equal(t, "sql_failed", result.FailureType())
	require.Contains(t, result.Error.Message, "Duplicate key")
	require.Equal(t, "0", d.SQL("SELECT count(*) FROM $s.t"))
}

func TestCancelInterruptsAStatement(t *testing.T) {
	d := onVertica(t)
	session := openSession(t, d)
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	_, err := session.Exec(ctx, "SELECT SLEEP(3600)")
	require.ErrorIs(t, err, context.DeadlineExceeded)
}

func TestAPreviewDoesNotWaitForTheWholeResult(t *testing.T) {
	d := testvertica.Open(t, testvertica.Start(t, testvertica.Options{}).URL())
	const failsAtItsEnd = "SELECT n, 1 / (2000000 - n) AS x FROM (SELECT generate_series(1, 2000000) AS n) series"
	read := d.Parse(`{"nodes": [{"id": "read", "type": "table.read", "properties": {"connection": "db", "query": "` + failsAtItsEnd + `"}}]}`)
	preview, err := d.Engine().Preview(t.Context(), read, "read", engine.PreviewOptions{Limit: 1})
	require.NoError(t, err)
	require.Equal(t, [][]string{{"1", "0"}}, scripttest.Texts(preview.Rows))
}

func TestALostReplyToCommitIsUnknown(t *testing.T) {
	server := testvertica.Start(t, testvertica.Options{HangsUpAfter: "COMMIT"})
	f := scripttest.New(t)
	f.Connections["db"] = server.URL()
	result := f.Load("id\n1\n", `"create": true`)
	require.EqualValues(t, "unknown", result.Status)
	require.EqualValues(t, 1, result.InDoubt)
}

func TestWriteTableFailsOnRejectsThatAnOldServerCannotName(t *testing.T) {
	d := testvertica.Open(t, testvertica.Start(t, testvertica.Options{Version: "6.1.3-0"}).URL())
	d.SQL("CREATE TABLE $s.t (id int, ref uuid)")
	result := write(d, "id,ref\n1,\n2,nope\n", `"max_errors": -1`)
	require.Contains(t, result.Error.Message, "the server rejected 1 of the rows, and before Vertica 7 it cannot tell which")
	require.Equal(t, "0", d.SQL("SELECT count(*) FROM $s.t"))
}

func TestDDLCannotCommitALoadEarly(t *testing.T) {
	d := onVertica(t)
	result := write(d, "id\n1\n", `"create": true`, d.In(`"post_sql": "CREATE TABLE $s.other (id int); not sql"`))
	require.Equal(t, "would_commit", result.FailureType())
	require.Equal(t, "0", d.SQL("SELECT count(*) FROM $s.t"))
}

func TestATransactionThatTheServerUndidDoesNotPassForCommitted(t *testing.T) {
	d := testvertica.Open(t, testvertica.Start(t, testvertica.Options{DeadlocksAt: "DELETE"}).URL())
	d.SQL("CREATE TABLE $s.t (id int)")
	session := openSession(t, d)
	require.NoError(t, session.Begin(t.Context()))
	_, err := session.Exec(t.Context(), d.In("INSERT INTO $s.t VALUES (1)"))
	require.NoError(t, err)
	_, err = session.Exec(t.Context(), d.In("DELETE FROM $s.t"))
	require.Equal(t, message.Deadlock, message.Of(err))
	require.Equal(t, message.CommitFailed, message.Of(session.Commit(t.Context())))
}

func TestAStatementThatAsksForInputDoesNotHang(t *testing.T) {
	d := onVertica(t)
	d.SQL("CREATE TABLE $s.t (id int)")
	_, err := openSession(t, d).Exec(t.Context(), d.In("COPY $s.t (id) FROM STDIN"))
	require.ErrorContains(t, err, "use Read file")
}

func TestTheServerMovesRowsBetweenItsOwnTables(t *testing.T) {
	d := onVertica(t)
	d.SQL("CREATE TABLE $s.a (n numeric(30,2)); CREATE TABLE $s.b (n numeric(30,2)); INSERT INTO $s.a VALUES (1234567890123456789012.34)")
	result := d.MustRun(d.In(`{"nodes": [{"id": "read", "type": "table.read", "properties": {"connection": "db", "schema": "$s", "table": "a"}},
		{"id": "load", "type": "table.write", "properties": {"connection": "db", "schema": "$s", "table": "b"}}], "links": [{"from": "read", "to": "load"}]}`))
	require.Contains(t, result.Log, "pushed down")
	require.EqualValues(t, 1, result.Loaded)
	require.Equal(t, []string{"1234567890123456789012.34"}, d.Rows("SELECT n FROM $s.b"))
}
