package fileaction_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"stevedore/internal/engine"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/script"
	"stevedore/internal/testkit/scripttest"
	"stevedore/internal/testkit/testssh"
	"stevedore/internal/workspace/jobs"
	"stevedore/internal/workspace/loadstate"
)

const (
	read     = `{"id": "read", "type": "file.read", "properties": {"path": "in/*.csv", "when_no_files": "skip"}}`
	load     = `{"id": "load", "type": "table.write", "properties": {"connection": "db", "table": "t", "create": true}}`
	moveRows = `{"id": "archive", "type": "files.move", "properties": {"to": "done/"}}`
	movePath = `{"id": "archive", "type": "files.move", "properties": {"path": "in/*.csv", "to": "done/"}}`
	// gate fails while the file "open" is missing.
	gate = `{"id": "gate", "type": "files.wait", "properties": {"path": "open", "timeout": 0}}`
)

// document takes links such as "read>load", in which => is a held link.
func document(links string, nodes ...string) string {
	var written []string
	for link := range strings.FieldsSeq(links) {
		from, to, _ := strings.Cut(link, ">")
		from, isHeld := strings.CutSuffix(from, "=")
		written = append(written, fmt.Sprintf(`{"from": %q, "to": %q, "held": %t}`, from, to, isHeld))
	}
	return `{"name": "Night", "nodes": [` + strings.Join(nodes, ", ") + `], "links": [` + strings.Join(written, ", ") + `]}`
}

func sql(id, statement string) string {
	return fmt.Sprintf(`{"id": %q, "type": "sql", "properties": {"connection": "db", "sql": %q}}`, id, statement)
}

// nights are ways to load an inbox and archive it. Each fails between the two until the file "open" is there.
var nights = map[string]string{
	"files outlet": document("read>load load.success>gate gate.success>archive read.files>archive", read, load, gate, moveRows),
	"wildcard":     document("read>load load.success>gate gate.success>archive", read, load, gate, movePath),
	"held rows":    document("read=>load load.success>gate gate.success>archive read.files>archive", moveRows, read, load, gate),
	"list": document("read>load load.success>gate gate.success>list list>archive", read, load, gate, moveRows,
		`{"id": "list", "type": "files.list", "properties": {"path": "in/"}}`),
}

func inbox(t *testing.T, contents files) *scripttest.Folder {
	f := scripttest.New(t).WithProject()
	put(t, f.Dir, contents)
	return f
}

func succeeds(t *testing.T, result scripttest.Result) scripttest.Result {
	t.Helper()
	require.Nil(t, result.Error, result.Log)
	return result
}

func ids(f *scripttest.Folder) string { return f.Rows("SELECT id FROM t ORDER BY 1") }

// recordWith calls meanwhile just before the stage of the gate.
func recordWith(f *scripttest.Folder, document string, meanwhile func()) scripttest.Result {
	return f.Job(func(options engine.RunOptions) (*jobs.Job, error) {
		options.BeforeStage = func(_ context.Context, nodes []string) {
			if nodes[0] == "gate" {
				meanwhile()
			}
		}
		return jobs.Of(f.Workspace).New(f.Parse(document), f.Setup, options)
	})
}

func TestAFileThatArrivesOrChangesMeanwhileStaysForTheNextRun(t *testing.T) {
	for name, night := range nights {
		t.Run(name, func(t *testing.T) {
			f := inbox(t, files{"open": "", "in/a.csv": "id\n1\n", "in/b.csv": "id\n2\n"})
			late := files{"in/b.csv": "id\n30\n", "in/c.csv": "id\n4\n"}
			first := succeeds(t, recordWith(f, night, func() { put(t, f.Dir, late) }))
			assert.Equal(t, files{"a.csv": "id\n1\n"}, tree(t, f.Path("done")))
			assert.Equal(t, runreport.Counts{Read: first.Read, Loaded: 2, Consumed: first.Read - 2}, first.Counts)

			succeeds(t, f.Record(night))
			assert.Equal(t, "1 2 4 30", ids(f))
			assert.Empty(t, tree(t, f.Path("in")))
			assert.Contains(t, succeeds(t, f.Record(night)).Log, "there is no file to read")
		})
	}
}

func TestAFileThatWasLoadedAndNotArchivedIsOnlyArchived(t *testing.T) {
	for name, night := range nights {
		for _, withNewFile := range []bool{false, true} {
			t.Run(fmt.Sprint(name, withNewFile), func(t *testing.T) {
				f := inbox(t, files{"in/a.csv": "id\n1\n"})
				require.NotNil(t, f.Record(night).Error)
				require.NotNil(t, f.Record(night).Error)
				marks, err := loadstate.Of(f.Workspace).Watermarks()
				require.NoError(t, err)
				assert.Empty(t, marks)

				want := "1"
				if withNewFile {
					put(t, f.Dir, files{"in/b.csv": "id\n2\n"})
					want = "1 2"
				}

				put(t, f.Dir, files{"open": ""})
				succeeds(t, f.Rehearse(night))
				assert.Contains(t, succeeds(t, f.Record(night)).Log, "a.csv is not read again: run 1 loaded it")
				assert.Equal(t, want, ids(f))
				assert.Empty(t, tree(t, f.Path("in")))

				require.NoError(t, os.Rename(f.Path("done/a.csv"), f.Path("in/a.csv")))
				succeeds(t, f.Record(night))
				assert.Equal(t, "1 "+want, ids(f), "a file that is put back is loaded again")
			})
		}
	}
}

func TestAReplacedTableIsNotEmptiedForAFileThatWasLoaded(t *testing.T) {
	f := inbox(t, files{"in/a.csv": "id\n1\n"})
	night := strings.Replace(nights["files outlet"], `"create": true`, `"create": true, "mode": "replace"`, 1)
	require.NotNil(t, f.Record(night).Error)
	put(t, f.Dir, files{"open": ""})
	succeeds(t, f.Record(night))
	succeeds(t, f.Record(night))
	assert.Equal(t, "1", ids(f))
}

func TestAFileIsNotArchivedUnlessEveryLoadOfItsRowsSucceeds(t *testing.T) {
	f := inbox(t, files{"in/a.csv": "id\n1\n"})
	night := document("read=>load read.files>archive load.failure>tell", moveRows, read, strings.Replace(load, "true", "false", 1),
		`{"id": "tell", "type": "log", "properties": {"message": "no table"}}`)
	succeeds(t, f.Record(strings.Replace(night, `"to": "tell"`, `"to": "tell", "recover": true`, 1)))
	assert.FileExists(t, f.Path("in/a.csv"))
}

func TestAFailureLinkCanSetAsideTheFilesThatWereFound(t *testing.T) {
	f := inbox(t, files{"in/a.csv": "id\n1\n"})
	night := document("read>load load.failure>archive", read, strings.Replace(load, "true", "false", 1), movePath)
	require.NotNil(t, f.Record(night).Error)
	assert.FileExists(t, f.Path("done/a.csv"))
}

// viaWorkTable fails at its merge while t is missing. Its work table keeps its rows.
var viaWorkTable = document("read>load load.success>merge merge.success>gate gate.success>archive read.files>archive",
	read, strings.Replace(load, `"t"`, `"work"`, 1), sql("merge", "INSERT INTO t SELECT id FROM work"), gate, moveRows)

func TestAFileWhoseRowsAreHalfWayStopsTheNextRun(t *testing.T) {
	for answer, want := range map[string]string{"resume": "1", "read_again": "1 1", "go_on": ""} {
		f := inbox(t, files{"open": "", "in/a.csv": "id\n1\n"})
		failed := f.Record(viaWorkTable)
		f.Exec("CREATE TABLE t (id integer)")
		requireFailure(t, f.Record(viaWorkTable), `run 1 began to load a.csv, and node "merge" has not finished with it`)

		if answer == "resume" {
			succeeds(t, f.Resume(failed, jobs.Resumption{}))
		} else {
			succeeds(t, f.Record(strings.Replace(viaWorkTable, `"skip"`, `"skip", "after_failure": "`+answer+`"`, 1)))
		}
		assert.Equal(t, want, ids(f), answer)
		assert.Empty(t, tree(t, f.Path("in")), answer)
	}
}

func TestAMergeThatHasCommittedIsNotRepeated(t *testing.T) {
	f := inbox(t, files{"in/a.csv": "id\n1\n"})
	f.Exec("CREATE TABLE t (id integer)")
	require.NotNil(t, f.Record(viaWorkTable).Error)
	put(t, f.Dir, files{"open": ""})
	succeeds(t, f.Record(viaWorkTable))
	assert.Equal(t, "1", ids(f))
	assert.Empty(t, tree(t, f.Path("in")))
}

func TestAFileThatIsSetAsideOrNotReadyIsNotArchived(t *testing.T) {
	for name, night := range nights {
		f := inbox(t, files{"open": "", "in/a.csv": "id\n1\n", "in/a.go": "", "in/b.csv": "<html>", "in/b.go": "", "in/c.csv": "id\n3\n"})
		now := time.Now()
		for _, file := range []string{"a.csv", "b.csv", "a.go", "b.go"} {
			require.NoError(t, os.Chtimes(f.Path("in/"+file), now, now))
		}

		const options = `"skip", "marker": "{stem}.go", "wait_seconds": 0, "on_unreadable": "set_aside"`
		succeeds(t, f.Record(strings.Replace(night, `"skip"`, options, 1)))
		assert.FileExists(t, f.Path("done/a.csv"), name)
		assert.FileExists(t, f.Path("in/b.csv"), name)
		assert.FileExists(t, f.Path("in/c.csv"), name)
	}
}

func TestResumeDoesNotReplaceATableThatLacksAFile(t *testing.T) {
	f := inbox(t, files{"in/a.csv": "id\n1\n", "in/b.csv": "<html>"})
	failed := f.Record(document("read=>load", strings.Replace(read, `"skip"`, `"skip", "on_unreadable": "set_aside"`, 1),
		strings.Replace(load, "true", `true, "mode": "replace"`, 1)))
	require.Equal(t, "partial_input", failed.FailureType())
	assert.Equal(t, "partial_input", f.Resume(failed, jobs.Resumption{}).FailureType())
}

func TestARecordHoldsOnlyForTheTableThatWasLoaded(t *testing.T) {
	f := inbox(t, files{"in/a.csv": "id\n1\n"})
	night := nights["files outlet"]
	require.NotNil(t, f.Record(night).Error)
	put(t, f.Dir, files{"open": ""})
	assert.Equal(t, "file_loaded_in_part", f.Record(strings.Replace(night, `"t"`, `"other"`, 1)).FailureType())

	f.Exec("DROP TABLE t")
	succeeds(t, f.Record(strings.ReplaceAll(night, `"load`, `"renamed`)))
	assert.Equal(t, "1", ids(f))
}

func TestALoopLoadsEachFileOnceThoughItsCallerArchives(t *testing.T) {
	f := inbox(t, files{"in/a.csv": "id\n1\n", "in/b.csv": "id\n2\n"})
	one := document("read>load", strings.Replace(read, "in/*.csv", "${file}", 1), load)
	one = `{"variables": [{"name": "file"}], ` + strings.Replace(one[1:], "Night", "One", 1)
	f.Unsaved = map[string]*script.Script{"One": f.Parse(one)}
	night := document("list>each each.success>gate gate.success>archive", gate, movePath,
		`{"id": "list", "type": "files.list", "properties": {"path": "in/*.csv"}}`,
		`{"id": "each", "type": "script.run", "properties": {"script": "One", "variables": [{"name": "file", "value": "path"}]}}`)

	requireFailure(t, f.Record(night), "no file has come")
	put(t, f.Dir, files{"open": "", "in/c.csv": "id\n3\n"})
	succeeds(t, recordWith(f, night, func() { put(t, f.Dir, files{"in/d.csv": "id\n4\n"}) }))
	assert.Equal(t, "1 2 3", ids(f))
	assert.Equal(t, files{"d.csv": "id\n4\n"}, tree(t, f.Path("in")))
}

func TestAReferenceThatIsNotArchivedIsReadEachTime(t *testing.T) {
	f := inbox(t, files{"in/a.csv": "id\n1\n", "names.csv": "id,name\n1,one\n2,two\n"})
	night := document("read>find names>find.reference find>load load.success>gate gate.success>archive", read, load, gate, movePath,
		`{"id": "names", "type": "file.read", "properties": {"path": "names.csv"}}`,
		`{"id": "find", "type": "lookup", "properties": {"keys": [{"column": "id"}], "columns": [{"column": "name"}]}}`)
	require.NotNil(t, f.Record(night).Error)
	put(t, f.Dir, files{"open": "", "in/b.csv": "id\n2\n"})
	succeeds(t, f.Record(night))
	assert.Equal(t, "1,one 2,two", f.Rows("SELECT id, name FROM t ORDER BY 1"))
}

func TestAnEmptyInboxDoesNotSkipTheRowsOfAnother(t *testing.T) {
	f := inbox(t, files{"in/.keep": "", "other.csv": "id\n1\n"})
	requireFailure(t, f.Record(document("read>both other>both both>load", read, load, `{"id": "both", "type": "union"}`,
		`{"id": "other", "type": "file.read", "properties": {"path": "other.csv"}}`)), `would leave out the rows of node "other"`)
}

func TestAnEmptyInboxLeavesAScriptWideTransactionOpen(t *testing.T) {
	f := inbox(t, files{"in/.keep": ""})
	night := document("read>load", sql("before", "CREATE TABLE t AS SELECT 1 AS id"), read, load, sql("after", "INSERT INTO t VALUES (2)"))
	succeeds(t, f.Record(`{"transaction": "script", `+night[1:]))
	assert.Equal(t, "1 2", ids(f))
}

func TestStagingOffersTheFilesThatItHasLoadedNowOrBefore(t *testing.T) {
	f := inbox(t, files{"in/a.csv": "id\n1\n"})
	f.Connections["ftp"] = testssh.Start(t).URL()
	night := `{"sources": [{"name": "s", "location": "` + testssh.Path(f.Path("in")) + `", "connection": "ftp", "schemas": [
		{"name": "t", "files": "*.csv", "strategy": "file_list", "fields": [{"name": "id", "type": "integer"}]}]}], ` +
		document("stage.success>gate gate.success>archive stage.files>archive", gate, moveRows, `{"id": "stage", "type": "staging",
			"properties": {"source": "s", "connection": "db", "schemas": [{"schema": "t", "target_table": "t"}]}}`)[1:]

	requireFailure(t, f.Record(night), "no file has come")
	put(t, f.Dir, files{"open": "", "in/b.csv": "id\n2\n"})
	succeeds(t, recordWith(f, night, func() { put(t, f.Dir, files{"in/c.csv": "id\n3\n"}) }))
	assert.Equal(t, "1 2", ids(f))
	assert.Equal(t, files{"a.csv": "id\n1\n", "b.csv": "id\n2\n"}, tree(t, f.Path("done")))

	failsAfterArchive := strings.Replace(night, `"nodes": [`, `"nodes": [`+sql("last", "SELECT * FROM nowhere")+", ", 1)
	failsAfterArchive = strings.Replace(failsAfterArchive, `"links": [`, `"links": [{"from": "archive.success", "to": "last"}, `, 1)
	requireFailure(t, f.Record(failsAfterArchive), "nowhere")
	require.Empty(t, tree(t, f.Path("in")))
	succeeds(t, f.Record(night))
	assert.Equal(t, "1 2 3", ids(f))
}

func TestEachFileIsLoadedAndArchivedOnceOverAnyNights(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		f := inbox(t, files{"in/.keep": ""})
		f.Exec("CREATE TABLE t (id integer)")
		night := nights[rapid.SampledFrom([]string{"files outlet", "wildcard", "held rows", "list"}).Draw(rt, "script")]
		var want []string
		deliver := func() {
			want = append(want, fmt.Sprint(len(want)))
			put(rt, f.Dir, files{"in/" + want[len(want)-1] + ".csv": "id\n" + want[len(want)-1] + "\n"})
		}

		var last scripttest.Result
		events := rapid.SliceOfN(rapid.SampledFrom(strings.Fields("deliver fail late succeed resume")), 0, 5)
		for _, event := range events.Draw(rt, "events") {
			put(rt, f.Dir, files{"open": ""})
			switch {
			case event == "deliver":
				deliver()
			case event == "fail":
				deliver()
				require.NoError(rt, os.Remove(f.Path("open")))
				last = f.Record(night)
			case event == "late":
				last = recordWith(f, night, deliver)
			case event == "resume" && last.Run != nil:
				f.Resume(last, jobs.Resumption{})
			default:
				f.Record(night)
			}
		}

		put(rt, f.Dir, files{"open": "", "done/.keep": ""})
		require.Nil(rt, f.Record(night).Error)
		require.Equal(rt, strings.Join(want, " "), ids(f))
		require.Len(rt, tree(rt, f.Path("done")), len(want)+1)
	})
}
