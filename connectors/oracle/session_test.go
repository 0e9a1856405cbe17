package oracle_test

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/internal/testkit/fakeoracle"
)

func TestACancelBreaksASlowFetch(t *testing.T) {
	server := fakeoracle.New()
	session, err := openStandIn(t, server, "localhost/s")
	require.NoError(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	server.FetchStalls = true
	server.Intercept = func(call string) int {
		if call == "FETCH" {
			cancel()
		}
		return 0
	}
	err = session.(connectors.Reader).Read(ctx, "SELECT dummy FROM dual", nil, func([][]byte) error { return nil })
	require.ErrorIs(t, err, context.Canceled)
}

func TestReplaceWorksWhereParallelDMLIsOn(t *testing.T) {
	server, f := onFake(t)
	server.ParallelDML = true
	require.Nil(t, newTable(t, f, "id NUMBER(5)").load("id\n1\n", `"mode": "replace"`).Error)
}

func TestOnlyALostReplyLeavesACommitUnknown(t *testing.T) {
	for code, expected := range map[int]*errcode.Kind{
		12008: errcode.CommitFailed, 3113: errcode.CommitUnknown, 12571: errcode.CommitUnknown, 25405: errcode.CommitUnknown,
	} {
		server, f := onFake(t)
		f.Exec("CREATE TABLE t (id NUMBER)")
		session, err := openStandIn(t, server, "localhost/s")
		require.NoError(t, err)
		server.Intercept = func(call string) int { return map[string]int{"COMMIT": code}[call] }
		require.NoError(t, session.Begin(t.Context()))
		_, err = session.Exec(t.Context(), "INSERT INTO t VALUES (1)")
		require.NoError(t, err)
		require.Equal(t, expected, errcode.Of(session.Commit(t.Context())), code)
		if expected == errcode.CommitFailed {
			left, err := session.Exec(t.Context(), "SELECT id FROM t")
			require.NoError(t, err)
			require.Zero(t, left.Rows, "the next commit must not take the row with it")
		}
	}
}

func TestFaultsOfAQueryAreExplained(t *testing.T) {
	server := fakeoracle.New()
	session, err := openStandIn(t, server, "localhost/s")
	require.NoError(t, err)
	reader := session.(connectors.Reader)
	_, err = reader.DescribeQuery(t.Context(), "SELECT dummy, dummy FROM dual")
	require.ErrorContains(t, err, "a name of its own")
	_, err = reader.DescribeQuery(t.Context(), "SELECT dummy FROM dual FOR UPDATE")
	require.ErrorContains(t, err, "FOR UPDATE and NEXTVAL")
	server.Intercept = func(string) int { return 1805 }
	require.ErrorContains(t, reader.Read(t.Context(), "SELECT dummy FROM dual", nil, nil), "time zone files")
}

func TestExecOutsideATransactionCommitsAndPassesOnWarnings(t *testing.T) {
	server, f := onFake(t)
	var notices []string
	session, err := server.Driver().Open(t.Context(), connectors.Endpoint{URL: fakeoracle.URL, OnNotice: func(text string) {
		notices = append(notices, text)
	}})
	require.NoError(t, err)
	defer session.Close()
	server.Warning = func(statement string) int {
		return map[string]int{"CREATE": 24347, "ALTER": 24344}[strings.Fields(statement)[0]]
	}
	for _, statement := range []string{"CREATE TABLE t (id NUMBER)", "ALTER TABLE t ADD v NUMBER", "INSERT INTO t VALUES (1, 2)"} {
		_, err = session.Exec(t.Context(), statement)
		require.NoError(t, err)
	}

	require.Len(t, notices, 2)
	require.Contains(t, notices[0], "ORA-24347")
	require.Equal(t, "1", f.Exec("SELECT count(*) FROM t"))
}
