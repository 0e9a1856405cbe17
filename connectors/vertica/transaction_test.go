package vertica_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/vertica"
	"stevedore/internal/engine"
	"stevedore/internal/testkit/fakevertica"
	"stevedore/internal/testkit/scripttest"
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
	d := fakevertica.Open(t, fakevertica.Start(t, fakevertica.Options{}).URL())
	const failsAtItsEnd = "SELECT n, 1 / (2000000 - n) AS x FROM (SELECT generate_series(1, 2000000) AS n) series"
	read := d.Parse(`{"nodes": [{"id": "read", "type": "table.read", "properties": {"connection": "db", "query": "` +
		failsAtItsEnd + `"}}]}`)
	preview, err := d.Engine().Preview(t.Context(), read, "read", engine.PreviewOptions{Limit: 1})
	require.NoError(t, err)
	require.Equal(t, [][]string{{"1", "0"}}, scripttest.Texts(preview.Rows))
}

func TestALostReplyToCommitIsUnknown(t *testing.T) {
	server := fakevertica.Start(t, fakevertica.Options{HangsUpAfter: "COMMIT"})
	f := scripttest.New(t)
	f.Connections["db"] = server.URL()
	result := f.Load("id\n1\n", `"create": true`)
	require.EqualValues(t, "unknown", result.Status)
	require.EqualValues(t, 1, result.InDoubt)
}

func TestWriteTableFailsOnRejectsThatAnOldServerCannotName(t *testing.T) {
	d := fakevertica.Open(t, fakevertica.Start(t, fakevertica.Options{Version: "6.1.3-0"}).URL())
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
	d := fakevertica.Open(t, fakevertica.Start(t, fakevertica.Options{DeadlocksAt: "DELETE"}).URL())
	d.SQL("CREATE TABLE $s.t (id int)")
	session := openSession(t, d)
	require.NoError(t, session.Begin(t.Context()))
	_, err := session.Exec(t.Context(), d.In("INSERT INTO $s.t VALUES (1)"))
	require.NoError(t, err)
	_, err = session.Exec(t.Context(), d.In("DELETE FROM $s.t"))
	require.Equal(t, errcode.Deadlock, errcode.Of(err))
	require.Equal(t, errcode.CommitFailed, errcode.Of(session.Commit(t.Context())))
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
	result := d.MustRun(d.In(
		`{"nodes": [{"id": "read", "type": "table.read", "properties": {"connection": "db", "schema": "$s", "table": "a"}},
		{"id": "load", "type": "table.write", "properties": {"connection": "db", "schema": "$s",
			"table": "b"}}], "links": [{"from": "read", "to": "load"}]}`))
	require.Contains(t, result.Log, "pushed down")
	require.EqualValues(t, 1, result.Loaded)
	require.Equal(t, []string{"1234567890123456789012.34"}, d.Rows("SELECT n FROM $s.b"))
}

func TestUpsertIntoATableThatNumbersItsRows(t *testing.T) {
	d := onVertica(t)
	d.SQL("CREATE SEQUENCE $s.ids")
	for _, id := range []string{"IDENTITY", "int DEFAULT NEXTVAL('$s.ids')"} {
		d.SQL("DROP TABLE IF EXISTS $s.t; CREATE TABLE $s.t (id " + id + ", code varchar(5), v int)")
		const upsert = `"mode": "upsert", "key": ["code"]`
		require.Nil(t, write(d, "code,v\na,1\nb,1\n", upsert).Error)
		idOfB := d.SQL("SELECT id FROM $s.t WHERE code = 'b'")
		require.EqualValues(t, 4, write(d, "code,v\nb,2\nc,2\nb,3\nc,3\n", upsert).Loaded)
		require.Nil(t, write(d, "code\nc\nd\n", upsert).Error)
		require.Equal(t, []string{"a|1", "b|3", "c|3", "d|NULL"}, d.Rows("SELECT code, v FROM $s.t ORDER BY 1"))
		require.Equal(t, idOfB, d.SQL("SELECT id FROM $s.t WHERE code = 'b'"))
	}
}

func TestACreatedKeyIsEnforcedWhereTheServerCan(t *testing.T) {
	const upsert = `"create": true, "mode": "upsert", "key": ["id"]`
	d := onVertica(t)
	require.Nil(t, write(d, "id\n1\n", upsert).Error)
	appended := write(d, "id\n1\n")
	require.NotNil(t, appended.Error)
	require.Contains(t, appended.Error.Message, "Duplicate key")

	old := fakevertica.Open(t, fakevertica.Start(t, fakevertica.Options{Version: "6.1.3-0"}).URL())
	require.Nil(t, write(old, "id\n1\n", upsert).Error)
}

func TestOutsideATransactionEachStatementStandsAlone(t *testing.T) {
	d := fakevertica.Open(t, fakevertica.Start(t, fakevertica.Options{DeadlocksAt: "UPDATE"}).URL())
	d.SQL("CREATE TABLE $s.t (id int); CREATE FUNCTION $s.add() RETURNS int LANGUAGE sql AS 'INSERT INTO $s.t VALUES (2) RETURNING id'")
	session := openSession(t, d)
	_, err := session.Exec(t.Context(), d.In("UPDATE $s.t SET id = 0"))
	require.True(t, errcode.Deadlock.Is(err))
	for i, statement := range []string{"INSERT INTO $s.t VALUES (1)", "SELECT $s.add()"} {
		_, err = session.Exec(t.Context(), d.In(statement))
		require.NoError(t, err)
		require.Len(t, d.Rows("SELECT id FROM $s.t"), i+1)
	}
}

func TestANoticeIsPassedOnOnce(t *testing.T) {
	d := onVertica(t)
	var notices []string
	session, err := vertica.Driver().Open(t.Context(), connectors.Endpoint{URL: d.Connections["db"], OnNotice: func(text string) {
		notices = append(notices, text)
	}})
	require.NoError(t, err)
	defer session.Close()
	for _, statement := range []string{"DROP TABLE IF EXISTS $s.missing", "SELECT 1"} {
		_, err = session.Exec(t.Context(), d.In(statement))
		require.NoError(t, err)
	}
	require.Len(t, notices, 1)
}

func TestStagingLeavesTheLedgerFreeWhileItLoads(t *testing.T) {
	var other connectors.Session
	var d *fakevertica.Database
	locked := make(chan error, 2)
	server := fakevertica.Start(t, fakevertica.Options{OnStatement: func(statement string) {
		if strings.HasPrefix(statement, "COPY") && strings.Contains(statement, `"second"`) {
			ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
			defer cancel()
			_, err := other.Exec(ctx, d.In("DELETE FROM $s.stevedore_ledger WHERE 1 = 0"))
			locked <- err
		}
	}})
	d = fakevertica.Open(t, server.URL())
	other = openSession(t, d)
	night := d.In(`{"sources": [{"name": "s", "location": ".", "schemas": [
		{"name": "a", "files": "day-*.csv", "strategy": "file_list", "fields": [{"name": "n", "type": "integer"}]},
		{"name": "b", "files": "day-*.csv", "strategy": "file_list", "fields": [{"name": "n", "type": "integer"}]}]}],
		"nodes": [{"id": "stage", "type": "staging", "properties": {"source": "s", "connection": "db", "staging_schema": "$s",
			"schemas": [{"schema": "a", "target_table": "$s.first"}, {"schema": "b", "target_table": "$s.second"}]}}]}`)
	for _, day := range []string{"1", "2"} {
		d.Write("day-"+day+".csv", "n\n"+day+"\n")
		require.EqualValues(t, 2, d.MustRun(night).Loaded)
		require.NoError(t, <-locked)
	}

	require.Equal(t, "2", d.SQL("SELECT count(*) FROM $s.stevedore_ledger WHERE entry = 0"))
	for _, statement := range server.Statements() {
		require.NotRegexp(t, `^DELETE FROM \S+"stevedore_ledger"`, statement, "new files replace no entry")
	}
}
