package scheduler

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"stevedore/internal/engine"
	"stevedore/internal/testkit/fakes3"
	"stevedore/internal/testkit/testssh"
	"stevedore/internal/workspace/jobs"
	"stevedore/projectstore"
)

const inboxOfLoad = `"script": "Load", "files": "in/*.csv"`

func newLoadingSite(t *testing.T) *site {
	s := newSite(t)
	s.Exec("CREATE TABLE t (id INTEGER)")
	s.saveScript("Load", loading())
	return s
}

func (s *site) loaded() string {
	return s.Rows("SELECT group_concat(id, ' ') FROM (SELECT id FROM t ORDER BY id)")
}

func TestEachCompleteFileRunsOnce(t *testing.T) {
	s := newLoadingSite(t)
	s.Write("in/a*.csv", "id\n1\n")
	s.add(inboxOfLoad)
	s.Write("in/ab.csv", "id\n2\n")
	s.Write("in/${today}?.csv", "id\n3\n")
	s.Write("in/upload.csv.part", "id\n9\n")
	first, second := s.start(), s.start()

	growing := "id\n"
	for i := range 6 {
		growing += fmt.Sprintln(10 + i)
		s.Write("in/growing.csv", growing)
		second.settle()
		s.serveFor(first, 10*time.Second)
	}
	require.Equal(t, "1 2 3", s.loaded())

	s.serveFor(first, 30*time.Second)
	s.serveFor(s.start(), time.Minute)
	require.Equal(t, "1 2 3 10 11 12 13 14 15", s.loaded())

	s.Write("in/ab.csv", "id\n22\n")
	require.NoError(t, s.Rename("s", "renamed"))
	s.serveFor(second, time.Minute)
	require.Equal(t, "1 2 3 10 11 12 13 14 15 22", s.loaded())
}

func TestAMarkerSaysThatAFileIsComplete(t *testing.T) {
	s := newLoadingSite(t)
	s.add(`"script": "Load", "files": "in", "marker": "{name}.ready"`)
	s.Write("in/a.csv", "id\n1\n")
	s.Write("in/README.md", "Put files here.")
	server := s.start()
	s.serveFor(server, time.Minute)
	require.Empty(t, s.record())

	s.Write("in/a.csv.ready", "")
	s.serveFor(server, 10*time.Second)
	require.Equal(t, "in/a.csv succeeded", s.record())
}

func TestExistingFilesCanBeSkippedAndBackfilled(t *testing.T) {
	s := newLoadingSite(t)
	s.Write("in/old.csv", "id\n1\n")
	require.NoError(t, os.Chtimes(s.Path("in/old.csv"), s.Now(), s.Now().Add(-time.Hour)))
	s.add(inboxOfLoad + `, "existing": "skip"`)
	s.Write("in/new.csv", "id\n2\n")
	server := s.start()
	s.serveFor(server, time.Minute)
	require.Equal(t, "in/old.csv skipped, in/new.csv succeeded", s.record())

	_, err := s.Backfill("s", Backfill{To: s.Now()})
	require.NoError(t, err)
	server.settle()
	require.Equal(t, "1 2", s.loaded())
}

func TestAFileThatChangesBeforeItsTurnRunsOnlyWhenCompleteAgain(t *testing.T) {
	s := newLoadingSite(t)
	s.add(inboxOfLoad)
	s.Write("in/a.csv", "id\n1\n")
	s.Write("in/b.csv", "id\n2\n")
	server := s.start()
	server.step()
	s.pass(time.Minute)
	server.running.Store(DefaultJobs) // so it has no room for a run
	server.step()
	server.running.Store(0)

	s.Write("in/a.csv", "id\n1\n11\n")
	require.NoError(t, os.Rename(s.Path("in/b.csv"), s.Path("b.csv")))
	server.settle()
	require.Equal(t, "in/a.csv gone, in/b.csv gone", s.record())

	require.NoError(t, os.Rename(s.Path("b.csv"), s.Path("in/b.csv")))
	s.serveFor(server, time.Minute)
	require.Equal(t, "1 2 11", s.loaded())
}

func TestFilesInS3(t *testing.T) {
	s := newLoadingSite(t)
	bucket := fakes3.Start(t)
	s.connect("store", bucket.URL(""))
	s.saveScript("Load", strings.Replace(loading(), `"path"`, `"connection": "store", "path"`, 1))
	s.add(`"script": "Load", "files": "s3://loads/in/*.csv", "connection": "store"`)

	bucket.Put("in/a*.csv", []byte("id\n1\n"))
	bucket.Put("in/ab.csv", []byte("id\n2\n"))
	bucket.Put("in/what?.csv", []byte("id\n3\n"))
	s.serveFor(s.start(), time.Minute)
	require.Equal(t, "2 3", s.loaded())
	require.Contains(t, s.record(), "s3://loads/in/a*.csv failed")
}

func TestFilesOverSFTP(t *testing.T) {
	s := newLoadingSite(t)
	s.connect("store", testssh.Start(t).URL())
	s.saveScript("Load", strings.Replace(loading(), `"path"`, `"connection": "store", "path"`, 1))
	s.add(`"script": "Load", "connection": "store", "marker": "_SUCCESS", "files": "` + testssh.Path(s.Path("in")) + `/"`)

	s.Write("in/a #1.csv", "id\n1\n")
	s.Write("in/_SUCCESS", "")
	s.serveFor(s.start(), 10*time.Second)
	require.Equal(t, "1", s.loaded())
}

func TestManyFilesAreQueuedOnceAndThenForgotten(t *testing.T) {
	const count = 2500
	s := newSite(t)
	s.add(`"files": "in/"`)
	for i := range count {
		s.Write(fmt.Sprintf("in/%d.csv", i), "")
	}

	server := s.start()
	server.running.Store(DefaultJobs) // so it has no room for a run
	s.serveFor(server, 40*time.Second)
	queued, err := s.project.Occurrences.Count("s", projectstore.Queued)
	require.NoError(t, err)
	require.Equal(t, count, queued)
	require.Empty(t, server.watchers["s"].firstSeen)
}

func TestAFileThatIsCorrectedInItsPlaceIsLoadedOnceByResumeAndServerTogether(t *testing.T) {
	s := newLoadingSite(t)
	s.add(inboxOfLoad)
	server := s.start()
	s.Write("in/a.csv", "id\n1\nbad\n")
	s.serveFor(server, time.Minute)

	s.Write("in/a.csv", "id\n1\n2\n")
	job, err := jobs.Of(s.Workspace).Resume(t.Context(), 1, s.setupIn(""), jobs.Resumption{}, engine.RunOptions{})
	require.NoError(t, err)
	_, err = job.Execute(t.Context())
	require.NoError(t, err)
	s.serveFor(server, time.Minute)
	require.Equal(t, "1 2", s.loaded())
	require.Equal(t, "in/a.csv succeeded, in/a.csv skipped", s.record())

	s.Write("in/a.csv", "id\n3\n")
	s.serveFor(server, time.Minute)
	require.Equal(t, "1 2 3", s.loaded())
}
