package workers_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"stevedore/internal/engine"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/testkit/fakeapi"
	"stevedore/internal/testkit/fakes3"
	"stevedore/internal/testkit/testmysql"
	"stevedore/internal/testkit/testssh"
	"stevedore/internal/testkit/testtemporal"
	"stevedore/internal/workspace/jobs"
	"stevedore/internal/workspace/receipt"
	"stevedore/internal/workspace/worker"
)

func TestTheCallsOfWorkersAreOneRunThatCanBeResumedAndReplayed(t *testing.T) {
	databases := map[string]func(site) string{
		"postgres": func(s site) string { return s.Connections["db"] },
		"sqlite":   func(s site) string { return "sqlite:" + s.Path("db.sqlite") },
		"mysql":    func(s site) string { return testmysql.URL(s.t) },
	}

	for name, database := range databases {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.Connections["db"] = database(s)
			s.loadsParts(8)
			s.Write("in/part3.csv", "n\n6\nworse\nbad3\n")
			s.startWorker(nil)

			first := s.Record(loop(`"keep_going": true`))
			require.Equal(t, "too_many_errors", first.FailureType(), "%+v", first.Error)
			require.Contains(t, first.Error.Message, "1 of 8 calls failed (part3); for names.csv line 5: one.json: ")
			require.Contains(t, first.Log, "each/load: [part7] wrote 2 rows, with 1 rejected")
			require.Equal(t, []runreport.Worker{{Name: "w1", CallCounts: runreport.CallCounts{Succeeded: 7, Failed: 1}, Loaded: 14}},
				first.Nodes["each"].Workers)
			require.Len(t, first.Rejects, 9)

			s.writeParts(8)
			second := s.Resume(first, jobs.Resumption{})
			require.Nil(t, second.Error)
			require.Contains(t, second.Log, "calls for the workers: 1,")
			require.EqualValues(t, 16, second.Loaded)
			require.EqualValues(t, 8, second.Rejected)
			s.requireEachPartOnce(*first.Run, 8)

			calls, err := receipt.Calls(s.Workspace.Project, *first.Run, false, -1)
			require.NoError(t, err)
			require.Len(t, calls, 8)
			require.Equal(t, "w1", calls[0].Worker)

			left, _ := filepath.Glob(s.Path(".stevedore-work/*"))
			require.Empty(t, left)

			s.Fix(second, "bad5", "n", "100")
			require.EqualValues(t, 1, s.Replay(second).Loaded)
			require.Equal(t, "100", s.Exec("select max(n) from t"))
		})
	}
}

func TestACallOnAWorkerGoesOnFromTheStageThatFailed(t *testing.T) {
	s := newSite(t)
	s.loadsParts(3)
	s.calls([]string{
		read("read", "in/${name}.csv"), load(`"max_errors": 1`),
		node("again", "table.write", `"connection": "db", "table": "late", "max_errors": 1`),
	}, "read > load", "read >> again")
	s.startWorker(nil)

	first := s.Record(loop(`"keep_going": true`))
	require.Equal(t, "table_not_found", first.FailureType())

	s.Exec("create table late (n integer)")
	require.NoError(t, os.RemoveAll(s.Path("in")))
	require.Nil(t, s.Resume(first, jobs.Resumption{}).Error)
	s.requireEachPartOnce(*first.Run, 3)
	require.Equal(t, "6", s.Exec("select count(*) from late"))
}

func TestTheStoreMayBeOnS3OrSFTP(t *testing.T) {
	stores := map[string]func(site) (connection, path string){
		"s3":   func(s site) (string, string) { return fakes3.Start(s.t).URL(""), "s3://" + fakes3.Bucket + "/work" },
		"sftp": func(s site) (string, string) { return testssh.Start(s.t).URL(), testssh.Path(s.t.TempDir()) },
	}

	for name, store := range stores {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			connection, path := store(s)
			s.Connections["shared"] = connection
			s.Connections["pool"] += "&store_connection=shared&store=" + path
			s.loadsParts(3)
			s.startWorker(nil)

			result := s.Record(loop())
			require.Nil(t, result.Error)
			s.requireEachPartOnce(*result.Run, 3)
			require.NoDirExists(t, s.Path(".stevedore-work"))
		})
	}
}

func TestWatermarksAreTheSameOnWorkersAsInTheRunItself(t *testing.T) {
	s := newSite(t)
	s.Exec("create table a (n integer); create table b (n integer); create table t (n integer)")
	s.Write("names.csv", "name\na\nb\n")
	s.calls([]string{node("read", "table.read", `"connection": "db", "table": "${name}", "watermark": "n"`), load()}, "read > load")
	s.startWorker(nil)

	here := strings.Replace(loop(), `"workers": "pool", `, "", 1)
	for night, document := range []string{loop(), loop(), here, loop()} {
		s.Exec(fmt.Sprintf("insert into a values (%d); insert into b values (%d)", night, 10+night))
		result := s.Record(document)
		require.Nil(t, result.Error)
		require.EqualValues(t, 2, result.Loaded)
	}
	require.Equal(t, "0 1 2 3 10 11 12 13", s.Rows("select n from t order by n"))

	marks, err := s.Workspace.Project.Marks.All()
	require.NoError(t, err)
	require.Len(t, marks, 2)

	s.Exec("insert into a values (4)")
	s.Write("names.csv", "name\na\na\n")
	require.Equal(t, "calls_collide", s.Record(loop()).FailureType())
	require.Equal(t, "1", s.Exec("select count(*) from t where n = 4"))
}

func TestStagingOnWorkersLoadsEachFileOnce(t *testing.T) {
	s := newSite(t)
	s.Write("names.csv", "name\nx\n")
	require.NoError(t, os.Mkdir(s.Path("in"), 0o700))
	source := `"sources": [{"name": "shop", "location": "in", "schemas": [
		{"name": "visits", "files": "*.csv", "strategy": "file_list", "fields": [{"name": "n", "type": "integer"}]}]}], ` + nameVariable
	staging := node("stage", "staging", `"source": "shop", "connection": "db", "schemas": [{"schema": "visits", "target_table": "t"}]`)
	s.Write("one.json", string(s.Parse(scriptOf(source, []string{staging})).JSON()))
	s.startWorker(nil)

	here := strings.Replace(loop(), `"workers": "pool", `, "", 1)
	for night, document := range []string{loop(), here, loop(), loop()} {
		s.Write(fmt.Sprintf("in/%d.csv", night), fmt.Sprintf("n\n%d\n", night))
		old := time.Now().Add(-time.Hour)
		require.NoError(t, os.Chtimes(s.Path(fmt.Sprintf("in/%d.csv", night)), old, old))
		result := s.Record(document)
		require.Nil(t, result.Error)
		require.EqualValues(t, 1, result.Loaded)
	}
	require.Equal(t, "0 1 2 3", s.Rows("select n from t order by n"))
}

func TestFilesThatWorkersLoadedAreNotLoadedAgainIfTheirArchivingFails(t *testing.T) {
	s := newSite(t)
	s.loadsParts(3)
	s.startWorker(nil)
	document := scriptOf("", []string{
		read("names", "names.csv"), each(), sql("check", "select * from gate"),
		node("archive", "files.move", `"path": "in/*.csv", "to": "done/"`),
	}, "names > each", "each.success > check", "check.success > archive")

	first := s.Record(document)
	require.Equal(t, "check", first.Error.Node)

	s.Exec("create table gate (n integer)")
	require.Nil(t, s.Record(document).Error)
	s.requireEachPartOnce(*first.Run, 3)
	archived, _ := filepath.Glob(s.Path("done/*"))
	require.Len(t, archived, 3)
}

func TestAWorkerReadsAnAPIAndWritesFilesUnderItsOwnFolder(t *testing.T) {
	s := newSite(t)
	s.Connections["api"] = fakeapi.Start(t, fakeapi.List(fakeapi.Record{"id": "1"}, fakeapi.Record{"id": "2"})).URL
	s.Connections["pool"] += "&store=" + t.TempDir()
	s.Write("names.csv", "name\na\nb\n")
	reading := node("read", "http.read", `"connection": "api", "path": "plain"`)
	s.calls([]string{reading, node("write", "file.write", `"path": "out/${name}.csv"`)}, "read > write")
	folder := t.TempDir()
	s.startWorker(func(w *worker.Worker) { w.Limits.Folder = folder })

	require.Nil(t, s.Record(loop()).Error)
	require.FileExists(t, filepath.Join(folder, "out", "b.csv"))

	s.calls([]string{reading, node("write", "file.write", `"path": "out/all.csv"`)}, "read > write")
	require.Contains(t, s.Record(loop()).Error.Message, "another call also writes out/all.csv")
}

func TestCancelReachesTheWorkers(t *testing.T) {
	s := newSite(t)
	s.loadsParts(4)
	s.calls([]string{sql("slow", "insert into t values (1); select pg_sleep(600)")})
	s.startWorker(nil)

	job, err := jobs.Of(s.Workspace).New(s.Parse(loop()), s.Setup, engine.RunOptions{})
	require.NoError(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan runreport.Report)
	go func() {
		report, _ := job.Execute(ctx)
		ended <- report
	}()

	const sleeping = "select count(*) from pg_stat_activity where datname = current_database() and wait_event = 'PgSleep'"
	waitFor(t, "two calls on the canvas", func() bool {
		workers := job.Snapshot().Nodes["each"].Workers
		return len(workers) == 1 && workers[0].Running == 2 && s.Exec(sleeping) == "2"
	})

	cancel()
	require.Equal(t, runreport.Cancelled, (<-ended).Status)
	waitFor(t, "the end of their statements", func() bool { return s.Exec(sleeping) == "0" })
	require.Equal(t, "0", s.Exec("select count(*) from t"))
}

func TestTemporalsHistoryHasNoRowItemScriptOrSecret(t *testing.T) {
	s := newSite(t)
	s.loadsParts(2)
	s.Write("in/part1.csv", "n\nworse\nbad1\n")
	s.startWorker(nil)

	result := s.Record(loop(`"keep_going": true`))
	require.Contains(t, result.Error.Message, "bad1")
	id := workflowID(result.Log)
	history := testtemporal.Command(t, "workflow", "show", "--workflow-id", id, "--detailed")
	require.Contains(t, history, `input[0].number: 1`, "the payloads are shown")

	for _, private := range []string{"part0", "part1", "bad1", "worse", "one.json", "table.write", s.password()} {
		require.NotContains(t, history, private)
	}
}

func TestAResumedCallOnAWorkerKnowsWhatTheCallersLaterStagesHaveDone(t *testing.T) {
	s := newSite(t)
	s.Exec("create table work as select 1 n; create table t (n integer constraint big check (n > 1))")
	s.Write("names.csv", "name\na\n")
	s.calls([]string{sql("use", "insert into t select * from work")})
	s.startWorker(nil)

	first := s.Record(scriptOf("", []string{read("names", "names.csv"), each(), sql("clear", "truncate work")},
		"names > each", "each.always > clear"))
	s.Exec("alter table t drop constraint big")
	require.Contains(t, s.Resume(first, jobs.Resumption{}).Error.Message, "emptied work after the failure")
}
