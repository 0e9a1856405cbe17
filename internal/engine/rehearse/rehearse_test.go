package rehearse_test

import (
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/engine/rehearse"
	"stevedore/internal/secret"
)

// plainDatabase is no connectors.Rehearser. Any call that could change it panics, since the embedded Session is nil.
type plainDatabase struct{ connectors.Session }

func (plainDatabase) Dialect() connectors.Dialect { return connectors.Dialect{} }

func TestADatabaseThatCannotRehearseIsSentNothing(t *testing.T) {
	log := &rehearse.Log{Secrets: &secret.Redactor{}}
	session := log.Wrap(plainDatabase{})
	_, err := session.Exec(t.Context(), "DELETE FROM t")
	require.NoError(t, err)

	column := connectors.Column{Field: record.Field{Name: "note"}}
	load := connectors.Load{Table: &connectors.Table{Name: connectors.TableName{Name: "t"}}, Columns: []connectors.Column{column}}
	_, err = session.NewLoader(t.Context(), load)
	require.NoError(t, err)
	require.NoError(t, session.Commit(t.Context()))

	report := log.Report()
	require.Equal(t, []string{"DELETE FROM t", `INSERT INTO "t" ("note") VALUES ... -- the rows`}, report.SQL)
	require.Len(t, report.Unchecked, 1)
	require.Contains(t, report.Unchecked[0], "t: its privileges")
}

func TestOnlyATableThatSkippedSQLWouldMakeEndsARehearsalWithoutFailure(t *testing.T) {
	log := &rehearse.Log{Secrets: &secret.Redactor{}}
	log.SkippedSQL("CREATE TABLE Orders (id integer)", connectors.Dialect{})

	require.ErrorIs(t, log.ReviewError("load", errcode.TableNotFound.Errorf("there is no table orders")), rehearse.ErrCannotGoOn)
	for _, err := range []error{errcode.TableNotFound.Errorf("there is no table orders_old"),
		errcode.SQLFailed.Errorf("orders is locked")} {
		require.Equal(t, err, log.ReviewError("load", err))
	}
}

func TestAnOutputCanBeReadBackAndIsGoneAtTheEnd(t *testing.T) {
	files := &rehearse.Files{Log: &rehearse.Log{Secrets: &secret.Redactor{}}}
	path := filepath.Join(t.TempDir(), "out.csv")
	output, err := files.Create(path)
	require.NoError(t, err)
	_, err = io.WriteString(output, "rows")
	require.NoError(t, err)
	require.NoError(t, output.Commit())

	contents, err := os.ReadFile(files.Current(path))
	require.NoError(t, err)
	require.Equal(t, "rows", string(contents))
	require.NoFileExists(t, path)

	files.Remove()
	require.NoFileExists(t, files.Current(path))
}
