package vertica_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/testkit/fakevertica"
)

func readAll(t *testing.T, session connectors.Session, query string) (rows []string) {
	t.Helper()
	require.NoError(t, session.(connectors.Reader).Read(t.Context(), query, nil, func(cells [][]byte) error {
		rows = append(rows, fmt.Sprintf("%s", cells))
		return nil
	}))
	return rows
}

func TestValuesThatTheDriverWouldChangeAreReadAsWritten(t *testing.T) {
	const query = `SELECT CAST('infinity' AS TIMESTAMP) AS a, CAST('10000-01-01' AS DATE) AS a,
		0.10000000000000000001, CAST('1e-300' AS FLOAT), 1`
	require.Equal(t, []string{"[infinity 10000-01-01 0.10000000000000000001 1e-300 1]"}, readAll(t, openSession(t, onVertica(t)), query))
}

func TestSQLThatTheDriverWouldChangeArrivesAsWritten(t *testing.T) {
	session := openSession(t, onVertica(t))
	for literal, text := range map[string]string{
		`E'it\'s -- late; or not'`: "it's -- late; or not", `E'\\' /* e'\' */`: `\`, `'e''\' -- '`: `e'\`,
	} {
		result, err := session.Exec(t.Context(), "SELECT "+literal)
		require.NoError(t, err)
		require.Equal(t, text, result.First.Text)
	}
	_, err := session.Exec(t.Context(), "COPY t FROM LOCAL 'in.csv'")
	require.ErrorContains(t, err, "use Read file")
}

func TestAQueryThatCannotBeASubqueryStillRuns(t *testing.T) {
	result, err := openSession(t, onVertica(t)).Exec(t.Context(), "SELECT GET_NUM_REJECTED_ROWS()")
	require.NoError(t, err)
	require.Equal(t, record.Value{Type: record.Type{Kind: record.Integer}, Text: "0"}, result.First)
}

func TestTheCastKeepsTheOrderOfAQuery(t *testing.T) {
	server := fakevertica.Start(t, fakevertica.Options{})
	d := fakevertica.Open(t, server.URL())
	d.SQL(`CREATE TABLE $s.t (id int, "Net, ""due""" numeric(30,1)); INSERT INTO $s.t VALUES (1, 10), (2, 9), (3, 10)`)
	session := openSession(t, d)
	for clause, outer := range map[string]string{
		`ORDER BY 2, ID desc -- not ORDER BY 1`:        " ORDER BY exact.c2, exact.c1 desc",
		`order by "net, ""due""" ASC , 1 DESC LIMIT 5`: " ORDER BY exact.c2 ASC, exact.c1 DESC",
		`ORDER BY 2, -id`:                              "",
	} {
		require.Equal(t, []string{"[2 9.0]", "[3 10.0]", "[1 10.0]"}, readAll(t, session, d.In("SELECT * FROM $s.t "+clause)))
		sent := server.Statements()
		require.True(t, strings.HasSuffix(sent[len(sent)-1], "exact (c1, c2)"+outer), sent[len(sent)-1])
	}
}

func TestALongResultWaitsInAFileThatIsThenRemoved(t *testing.T) {
	session := openSession(t, fakevertica.Open(t, fakevertica.Start(t, fakevertica.Options{}).URL()))
	folder := t.TempDir()
	t.Setenv("TMPDIR", folder)
	files := func() []os.DirEntry {
		entries, err := os.ReadDir(folder)
		require.NoError(t, err)
		return entries
	}
	for _, count := range []int{0, 31, 32, 33, 64, 1000} {
		n := 0
		query := fmt.Sprintf("SELECT n, repeat('x', CAST(n AS int4)) FROM generate_series(1, %d) n", count)
		require.NoError(t, session.(connectors.Reader).Read(t.Context(), query, nil, func(cells [][]byte) error {
			n++
			require.Equal(t, fmt.Sprint("[", n, " ", strings.Repeat("x", n), "]"), fmt.Sprintf("%s", cells))
			require.Len(t, files(), 1)
			return nil
		}))
		require.Equal(t, count, n)
		require.Empty(t, files())
	}
}

func TestAResultWhoseFileCannotBeReadToItsEndFails(t *testing.T) {
	session := openSession(t, fakevertica.Open(t, fakevertica.Start(t, fakevertica.Options{}).URL()))
	folder := t.TempDir()
	t.Setenv("TMPDIR", folder)
	for _, size := range []int64{0, 5001} { // between two rows, and within one
		err := session.(connectors.Reader).Read(t.Context(), "SELECT n FROM generate_series(1, 1000) n", nil, func([][]byte) error {
			files, err := filepath.Glob(filepath.Join(folder, "*"))
			require.NoError(t, err)
			return os.Truncate(files[0], size)
		})
		require.True(t, errcode.SpillFailed.Is(err), "%v", err)
		require.ErrorContains(t, err, "of the 1000 rows")
	}
}

func TestACancelReachesTheServerAndFreesItsLocks(t *testing.T) {
	d := onVertica(t)
	d.SQL("CREATE TABLE $s.t (id int)")
	session := openSession(t, d)
	require.NoError(t, session.Begin(t.Context()))
	_, err := session.Exec(t.Context(), d.In("INSERT INTO $s.t VALUES (1)"))
	require.NoError(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	_, err = session.Exec(ctx, "SELECT SLEEP(3600)")
	require.ErrorIs(t, err, context.DeadlineExceeded)
	require.Equal(t, errcode.CommitFailed, errcode.Of(session.Commit(t.Context())))
	require.Equal(t, "0", d.SQL("SELECT count(*) FROM $s.t"))
	d.SQL("DROP TABLE $s.t")
}

func TestADroppedCopyLeavesAnotherAlone(t *testing.T) {
	d := onVertica(t)
	d.SQL("CREATE TABLE $s.t (memo varchar(2000))")
	var batch *record.Batch
	start := func() connectors.Loader {
		session := openSession(t, d)
		table, err := session.Describe(t.Context(), connectors.TableName{Schema: d.Schema, Name: "t"})
		require.NoError(t, err)
		loader, err := session.NewLoader(t.Context(), connectors.Load{Table: table, Columns: table.Columns, SoleWriter: true})
		require.NoError(t, err)
		batch = record.NewBatch(connectors.SchemaOf(table.Columns))
		return loader
	}
	healthy := start()
	d.Connections["db"] = fakevertica.Relay(t, d.Connections["db"], 1<<16, func() {})
	dropped := start()
	for range 200 {
		require.NoError(t, batch.Columns[0].AppendValue(record.TextValue(strings.Repeat("x", 1000))))
		batch.EndRow(record.Origin{}, nil)
	}

	_, err := healthy.Load(t.Context(), batch, nil)
	require.NoError(t, err)
	for sent := 0; err == nil && sent < 1000; sent++ {
		_, err = dropped.Load(t.Context(), batch, nil)
	}

	if err == nil {
		_, err = dropped.(connectors.Finisher).Finish(t.Context(), nil)
	}

	require.Equal(t, errcode.ConnectionLost, errcode.Of(err))
	_, err = healthy.Load(t.Context(), batch, nil)
	require.NoError(t, err)
	count, err := healthy.(connectors.Finisher).Finish(t.Context(), nil)
	require.NoError(t, err)
	require.EqualValues(t, 400, count)
}
