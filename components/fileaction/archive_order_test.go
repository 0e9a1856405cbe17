package fileaction_test

import (
	"net"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"stevedore/internal/engine/runreport"
	"stevedore/internal/testkit/testpg"
	"stevedore/internal/testkit/testssh"
	"stevedore/internal/testkit/testzip"
	"stevedore/internal/workspace/jobs"
)

// These tests are of scripts in which the rows of a loaded file may be missing, or go missing.

const gatedArchive = " load.success>gate gate.success>archive read.files>archive"

func loadWith(properties string) string { return strings.Replace(load, `"t"`, properties, 1) }

func withAnswer(night, answer string) string {
	return strings.Replace(night, `"skip"`, `"skip", "after_failure": "`+answer+`"`, 1)
}

func TestAFileIsLoadedAgainIntoATableThatTheScriptHasEmptied(t *testing.T) {
	for _, statement := range []string{"DELETE FROM t", "DROP TABLE t"} {
		f := inbox(t, files{"in/a.csv": "id\n1\n"})
		f.Exec("CREATE TABLE t (id integer)")
		night := document("clear.success>read read>load"+gatedArchive, sql("clear", statement), read, load, gate, moveRows)
		require.NotNil(t, f.Record(night).Error)
		put(t, f.Dir, files{"open": ""})
		succeeds(t, f.Record(night))
		assert.Equal(t, "1", ids(f), statement)
	}
}

func TestARunStopsIfItHasRemovedRowsThatItCannotLoadAgain(t *testing.T) {
	for statement, inTheWay := range map[string]string{"DELETE FROM t": "done/b.csv", "DELETE FROM t WHERE id > 0": "done/a.csv"} {
		f := inbox(t, files{"open": "", "in/a.csv": "id\n1\n", "in/b.csv": "id\n2\n", inTheWay: "other"})
		f.Exec("CREATE TABLE t (id integer)")
		night := document("clear.success>read read>load"+gatedArchive, sql("clear", statement), read, load, gate, moveRows)
		failed := f.Record(night)
		require.Equal(t, "file_exists", failed.FailureType())
		require.NoError(t, os.Remove(f.Path(inTheWay)))

		requireFailure(t, f.Record(night), "rows of t have been removed since")
		assert.Equal(t, "not_resumable", f.Resume(failed, jobs.Resumption{}).FailureType())
	}
}

func TestAFileWhoseWorkTableStartsAfreshIsSimplyLoadedAgain(t *testing.T) {
	merge := sql("merge", "INSERT INTO t SELECT id FROM work")
	const links = "read>load load.success>merge read.files>archive"
	for _, night := range []string{
		document(links, read, loadWith(`"work", "mode": "replace"`), moveRows, merge),
		document("clear.success>read "+links, sql("clear", "DELETE FROM work"), read, loadWith(`"work"`), moveRows, merge),
		document("read>load load.success>archive load.success>merge", read, loadWith(`"work", "mode": "replace"`), movePath, merge),
	} {
		f := inbox(t, files{"in/a.csv": "id\n1\n"})
		f.Exec("CREATE TABLE work (id integer)")
		requireFailure(t, f.Record(night), "no such table")
		require.FileExists(t, f.Path("in/a.csv"), "the archive waits for the merge, though no link says so")

		f.Exec("CREATE TABLE t (id integer)")
		put(t, f.Dir, files{"in/b.csv": "id\n2\n"})
		succeeds(t, f.Record(night))
		assert.Equal(t, "1 2", ids(f))
	}
}

func TestNewFilesDoNotSilentlyTakeThePlaceOfALoadedOne(t *testing.T) {
	for _, target := range []string{
		loadWith(`"t", "mode": "replace"`), loadWith(`"t", "mode": "sync", "key": ["id"]`),
		loadWith(`"t", "pre_sql": "DELETE FROM t WHERE id > 0"`), `{"id": "load", "type": "file.write", "properties": {"path": "out.csv"}}`,
	} {
		f := inbox(t, files{"in/a.csv": "id\n1\n"})
		night := document("read>load"+gatedArchive, read, target, gate, moveRows)
		requireFailure(t, f.Record(night), "no file has come")

		put(t, f.Dir, files{"open": "", "in/b.csv": "id\n2\n"})
		requireFailure(t, f.Record(night), "would put the rows of newer files in its place")
		assert.EqualValues(t, 2, succeeds(t, f.Record(withAnswer(night, "read_again"))).Read)
	}
}

func TestATableForOneRunsRowsTakesOnlyTheNewFiles(t *testing.T) {
	f := inbox(t, files{"in/a.csv": "id\n1\n"})
	f.Exec("CREATE TABLE t (id integer)")
	night := document("read>load load.success>merge"+gatedArchive, read, loadWith(`"work", "mode": "replace", "only_new_rows": true`),
		sql("merge", "INSERT INTO t SELECT id FROM work"), gate, moveRows)
	requireFailure(t, f.Record(night), "no file has come")
	put(t, f.Dir, files{"open": "", "in/b.csv": "id\n2\n"})
	succeeds(t, f.Record(night))
	assert.Equal(t, "1 2", ids(f))
}

func TestAFileStaysIfNoTargetHasTakenItsRows(t *testing.T) {
	const never = `{"id": "never", "type": "if", "properties": {"condition": "false"}}`
	disabled := strings.Replace(load, `"type"`, `"execution": "disabled", "type"`, 1)
	for _, night := range []string{
		document("read=>load never.true>load read.files>archive", read, never, load, moveRows),
		document("read=>load never.true>load read.success>archive", read, never, load, movePath),
		document("read>load read.files>archive", read, disabled, moveRows),
		document("read>load load.always>archive", read, strings.Replace(load, "true", "false", 1), movePath),
	} {
		f := inbox(t, files{"in/a.csv": "id\n1\n"})
		assert.NotEqual(t, "invalid_script", f.Record(night).FailureType())
		assert.FileExists(t, f.Path("in/a.csv"), night)
	}
}

func TestAFileStaysIfItsLoadStopsEarly(t *testing.T) {
	const target = `{"id": "load", "type": "parallel.load", "properties": {"connection": "db", "table": "t"}}`
	for _, night := range []string{
		document("read>load read.files>archive", read, target, moveRows),
		document("read>load load.success>archive", read, target, movePath),
	} {
		f := inbox(t, files{"in/a.csv": "id\n" + strings.Repeat("x\n", 100) + strings.Repeat("1\n", 20_000)})
		f.Connections["db"] = testpg.URL(t)
		f.Exec("CREATE TABLE t (id integer)")
		require.Equal(t, runreport.Incomplete, f.Record(night).Status)
		assert.FileExists(t, f.Path("in/a.csv"))
	}
}

func TestAnArchiveWaitsForEveryReaderOfItsFiles(t *testing.T) {
	f := inbox(t, files{"in/a.zip": testzip.Of(t, "heads.csv", "id\n1\n", "lines.csv", "id\n2\n")})
	member := func(id, name string) string {
		return strings.NewReplacer(`"read"`, `"`+id+`"`, `*.csv"`, `*.zip", "members": "`+name+`"`).Replace(read)
	}
	succeeds(t, f.Record(document("read>load read.files>archive lines>more",
		member("read", "heads.csv"), load, moveRows, member("lines", "lines.csv"), strings.Replace(load, `"load"`, `"more"`, 1))))
	assert.Equal(t, "1 2", ids(f))
	assert.FileExists(t, f.Path("done/a.zip"))
}

func TestEverySpellingOfAFolderOnAServerIsTheSameFolder(t *testing.T) {
	for _, spellings := range [][2]string{{"plain", "port"}, {"plain", "slashes"}, {"plain", "home"}, {"home", "plain"}} {
		f := inbox(t, files{"in/a.csv": "id\n1\n"})
		server := testssh.Start(t, "Subsystem sftp internal-sftp -d "+f.Dir)
		f.Connections["ftp"] = server.URL()
		host, _, _ := net.SplitHostPort(server.Address)
		folders := map[string]string{
			"plain": host + f.Dir, "port": server.Address + f.Dir, "slashes": host + "/" + f.Dir + "/.", "home": host + "/~",
		}
		in := func(node, spelling string) string {
			return strings.Replace(node, `"in/`, `"sftp://`+folders[spelling]+"/in/", 1)
		}
		night := document("read>load load.success>gate gate.success>archive",
			in(read, spellings[0]), load, gate, in(movePath, spellings[1]))

		requireFailure(t, f.Record(night), "no file has come")
		put(t, f.Dir, files{"open": ""})
		succeeds(t, recordWith(f, night, func() { put(t, f.Dir, files{"in/late.csv": "id\n2\n"}) }))
		assert.Equal(t, "1", ids(f), spellings)
		assert.Equal(t, files{"late.csv": "id\n2\n"}, tree(t, f.Path("in")), spellings)
	}
}

func TestADeletionLeavesWhatCameTooLateForACopyOrIsStillComing(t *testing.T) {
	f := inbox(t, files{"open": "", "in/a.csv": "1", "in/b.csv.part": "2"})
	night := document("copy.success>gate gate.success>clear", gate,
		`{"id": "copy", "type": "files.copy", "properties": {"path": "in/*", "to": "work/"}}`,
		`{"id": "clear", "type": "files.delete", "properties": {"path": "in/"}}`)
	succeeds(t, recordWith(f, night, func() { put(t, f.Dir, files{"in/c.csv": "3"}) }))
	assert.Equal(t, files{"open": "", "work/a.csv": "1", "in/b.csv.part": "2", "in/c.csv": "3"}, tree(t, f.Dir))
}

func TestAnArchiveMayNotLieWhereItsSourceReads(t *testing.T) {
	f := inbox(t, files{"in/a.csv": "id\n1\n"})
	night := document("read>load read.files>archive", strings.Replace(read, "in/*", "in/**/*", 1), load, moveRows)
	requireFailure(t, f.Record(strings.Replace(night, "done/", "in/done/", 1)), "the next run would read")
	succeeds(t, f.Record(night))
	assert.Equal(t, "1", ids(f))
}

func TestALoadedFileThatStaysIsNotLoadedAgain(t *testing.T) {
	f := inbox(t, files{"in/a.csv": "id\n1\n", "done/a.csv": "other"})
	night := document("read>load read.files>archive", read, load, strings.Replace(moveRows, `"to"`, `"when_exists": "skip", "to"`, 1))
	for _, name := range []string{"Night", "Night", "Renamed"} {
		succeeds(t, f.Record(strings.Replace(night, "Night", name, 1)))
		assert.Equal(t, "1", ids(f), name)
	}
}

func TestAFailureLinkLeavesAFileThatWasLoadedBefore(t *testing.T) {
	f := inbox(t, files{"in/a.csv": "id\n1\n"})
	night := document("read>load load.failure>aside"+gatedArchive, read, load, gate, moveRows,
		strings.NewReplacer("archive", "aside", "done/", "failed/").Replace(movePath))
	requireFailure(t, f.Record(night), "no file has come")
	put(t, f.Dir, files{"in/b.csv": "id\nmany\n"})
	require.Equal(t, "too_many_errors", f.Record(night).FailureType())
	assert.Equal(t, files{"b.csv": "id\nmany\n"}, tree(t, f.Path("failed")))
}
