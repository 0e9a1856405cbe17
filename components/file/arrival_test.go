package file_test

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"stevedore/internal/engine"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/testkit/scripttest"
	"stevedore/internal/testkit/testssh"
	"stevedore/internal/testkit/testzip"
)

const noWait, setsAside = `"wait_seconds": 0, `, `"on_unreadable": "set_aside"`

// deliver writes a file that last changed some time ago.
func (f folder) deliver(name, contents string, age time.Duration) {
	require.NoError(f.t, os.MkdirAll(filepath.Dir(f.Path(name)), 0o700))
	f.Write(name, contents)
	require.NoError(f.t, os.Chtimes(f.Path(name), time.Time{}, time.Now().Add(-age)))
}

func filesRead(result scripttest.Result) string {
	var names []string
	for _, file := range result.Files {
		names = append(names, strings.TrimPrefix(strings.TrimPrefix(file.Name, inBucket), "in/"))
	}
	return strings.Join(names, " ")
}

func TestOnlyReadyFilesAreRead(t *testing.T) {
	for name, e := range map[string]struct{ files, pattern, members, read, logged string }{
		"temporary names":     {"a.csv b.csv.part c.TMP d.filepart", "*", "", "a.csv", "b.csv.part is left out"},
		"in a folder":         {"a.csv b.csv.part a.csv.md5 README.md", "", "", "a.csv", "README.md is left out"},
		"named outright":      {"a.tmp", "a.tmp", "", "a.tmp", ""},
		"asked for":           {"a.tmp b.part", "*.tmp", "", "a.tmp", ""},
		"a marker for each":   {"a.csv a.csv.go b.csv", "*", `"marker": "{name}.go"`, "a.csv", "b.csv is left for the next run"},
		"by the stem":         {"a.csv a.ctl b.csv", "", `"marker": "{stem}.ctl"`, "a.csv", "its marker b.ctl is not there"},
		"one for a folder":    {"x/a.csv x/READY y/b.csv", "**", `"marker": "READY"`, "x/a.csv", "y/b.csv is left for"},
		"one for all below":   {"x/a.csv y/b.csv _SUCCESS", "**", `"marker": "_SUCCESS"`, "x/a.csv y/b.csv", ""},
		"beside a named file": {"a.csv a.csv.done", "a.csv", `"marker": "{name}.done"`, "a.csv", ""},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFolder(t)
			store := f.withBucket()
			for _, file := range strings.Fields(e.files) {
				f.deliver("in/"+file, firstRows, 0)
				store.Put("in/"+file, []byte(firstRows))
			}

			for _, folder := range []string{"in/", inBucket} {
				result := f.MustRun(copying(folder+e.pattern, strings.TrimSuffix(noWait+fromLake+", "+e.members, ", "), "out.csv"))
				require.Equal(t, e.read, filesRead(result))
				require.Contains(t, result.Log, e.logged)
			}
		})
	}
}

func TestArchivesAndMarkersOnAnSFTPServer(t *testing.T) {
	const members = noWait + setsAside + `, "connection": "supplier", "marker": "{stem}.go", "when_no_files": "skip"`
	f := newFolder(t)
	f.Connections["supplier"] = testssh.Start(t).URL()
	f.deliver("in/1.zip", testzip.Of(t, "a.csv", firstRows, "b.xml", `<os><o a="2" b="y"/></os>`), 0)
	for _, name := range []string{"1.go", "2.zip", "2.go", "3.zip", "4.zip.filepart"} {
		f.Write("in/"+name, "half")
	}

	remote := testssh.Path(f.Path("in")) + "/"
	result := f.MustRun(copying(remote, members, "out.csv"))
	require.Equal(t, "a,b\n1,x\n2,y\n", f.Read("out.csv"))
	require.Equal(t, remote+"1.zip", filesRead(result))
	require.Equal(t, "file_set_aside", result.RejectCodes())

	require.Equal(t, runreport.Skipped, f.MustRun(copying(remote+"3.zip", members, "out.csv")).Nodes["write"].Status)
	require.Equal(t, "file_not_found", f.Run(copying(remote+"gone/*.zip", members, "out.csv")).FailureType())
}

func TestAgeAndStaleMarkers(t *testing.T) {
	f := newFolder(t)
	f.deliver("in/a.csv", firstRows, 3*time.Hour)
	f.deliver("in/_SUCCESS", "", 2*time.Hour)
	f.deliver("in/b.csv", secondRows, time.Minute)

	result := f.MustRun(copying("in", `"min_age": 3600`, "out.csv"))
	require.Equal(t, "a.csv", filesRead(result))
	require.NotContains(t, result.Log, "waiting", "it could not be old enough in time")

	result = f.MustRun(copying("in", noWait+`"marker": "_SUCCESS"`, "out.csv"))
	require.Equal(t, "a.csv", filesRead(result))
	require.Contains(t, result.Log, "changed after its marker")

	require.Equal(t, "file_never_came", f.Run(copying("in/b.csv", `"min_age": 3600`, "out.csv")).FailureType())
	require.Equal(t, "invalid_property", f.Run(copying("in", `"marker": "{name}"`, "out.csv")).FailureType())

	preview, err := f.Engine().Preview(t.Context(), f.Parse(reading("in/b.csv", `"min_age": 3600`)), "read", engine.PreviewOptions{})
	require.NoError(t, err)
	require.Equal(t, 1, preview.Rows.Len(), "a script can be designed with a file that is not ready")
}

func TestAWaitEndsWithTheMarkerOrACancel(t *testing.T) {
	f := newFolder(t)
	f.deliver("in/a.csv", "a,b\n1,", 0)
	run := func(ctx context.Context, whenWaiting func()) runreport.Report {
		script := f.Parse(copying("in/*.csv", `"marker": "_SUCCESS", "wait_seconds": 3600`, "out.csv"))
		return f.Engine().NewRun(script, engine.RunOptions{OnLog: func(entry runreport.LogEntry) {
			if strings.Contains(entry.Message, "for in/a.csv, since its marker _SUCCESS is not there") {
				whenWaiting()
			}
		}}).Execute(ctx)
	}

	ctx, cancel := context.WithCancel(t.Context())
	require.Equal(t, runreport.Cancelled, run(ctx, cancel).Status)

	require.Nil(t, run(t.Context(), func() {
		f.Write("in/a.csv", firstRows)
		f.Write("in/b.csv", secondRows)
		f.Write("in/_SUCCESS", "")
	}).Error)
	require.Equal(t, "a,b\n1,x\n2,y\n", f.Read("out.csv"))
}

func TestHavingNoFile(t *testing.T) {
	const skips = noWait + fromLake + `, "when_no_files": "skip", "marker": "GO"`
	f := newFolder(t)
	f.withBucket()
	f.deliver("in/a.csv", firstRows, 0)
	for _, path := range []string{"in", "in/*.xml", "in/b.csv", inBucket, inBucket + "b.csv"} {
		require.Equal(t, runreport.Skipped, f.MustRun(copying(path, skips, "out.csv")).Nodes["write"].Status, path)
	}

	for _, path := range []string{"gone/*.csv", "gone/", "gone/a.csv"} {
		require.Equal(t, "file_not_found", f.Run(copying(path, skips, "out.csv")).FailureType(), path)
	}

	f.deliver("in/GO", "", 0)
	require.Equal(t, "a.csv", filesRead(f.MustRun(copying("in/*.xml", skips+`, "more_paths": ["in/*.csv"]`, "out.csv"))))
}

func loading(members, target string) string {
	return fmt.Sprintf(`{"nodes": [%s, {"id": "load", "type": "table.write", "properties": {"connection": "db", "table": "t", %s}}], `+
		`"links": [{"from": "read", "to": "load"}]}`, readNode("in/*", members), target)
}

func TestUnreadableFilesAreSetAside(t *testing.T) {
	long := "a,b\n" + strings.Repeat("9,z\n", 100_000)
	f := newFolder(t)
	f.deliver("in/0-other.csv", "c,d\n9,z\n", 0)
	f.Write("in/1.csv", firstRows)
	f.Write("in/2.csv", secondRows)
	f.Write("in/cut.xml", `<os><o a="9" b="z"/>`)
	f.Write("in/empty.csv", "")
	f.Write("in/late.zip", strings.Replace(testzip.Of(t, "a.csv", firstRows, "b.csv", long+"8,z\n"), "8,z", "7,z", 1))
	f.Write("in/page.csv", "<html><body>")
	f.Write("in/sheet.xlsx", "PK")

	require.Equal(t, "file_layout", f.Run(copying("in/*", "", "out.csv")).FailureType())
	result := f.MustRun(copying("in/*", setsAside, "out.csv"))
	require.Equal(t, "a,b\n1,x\n2,y\n", f.Read("out.csv"))
	require.Equal(t, "1.csv 2.csv", filesRead(result))

	var setAside []string
	for _, reject := range result.Rejects {
		require.Equal(t, "file_set_aside", reject.Code)
		setAside = append(setAside, strings.TrimPrefix(reject.File, "in/"))
	}
	require.Equal(t, "0-other.csv cut.xml empty.csv late.zip page.csv sheet.xlsx", strings.Join(setAside, " "))
	require.Contains(t, f.Run(copying("in/*.xml", setsAside, "out.csv")).Error.Message, "no file can be read: in/cut.xml")
}

func TestTheTableSaysWhichColumnsAreRight(t *testing.T) {
	f := newFolder(t)
	f.deliver("in/1.csv", "a,b,c\n9,z,z\n", 0)
	f.Write("in/2.csv", firstRows)
	require.Contains(t, f.Run(copying("in/*", setsAside, "out.csv")).Error.Message, "has the columns", "either could be right")

	f.Exec("create table t (a integer, b text)")
	f.Write("in/3.csv", "a,b,c\n8,z,z\n")
	require.Equal(t, "2.csv", filesRead(f.MustRun(loading(setsAside, `"max_errors": 0`))))
}

func TestABrokenDownloadIsNotSetAside(t *testing.T) {
	f := newFolder(t)
	store := f.withBucket()
	store.Put("in/1.csv", []byte(firstRows))
	store.Put("in/2.csv", []byte(secondRows))
	store.Intercept(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if !isDownload(r) || !strings.HasSuffix(r.URL.Path, "2.csv") {
			server.ServeHTTP(w, r)
			return
		}
		answer := httptest.NewRecorder()
		server.ServeHTTP(answer, r)
		maps.Copy(w.Header(), answer.Header())
		w.WriteHeader(answer.Code) // and no byte follows
	})

	result := f.Run(copying(inBucket, setsAside+", "+fromLake, "out.csv"))
	require.Equal(t, "file_unreadable", result.FailureType())
	require.Empty(t, result.Rejects)
}

func TestSyncDeletesNothingForAFileThatIsNotRead(t *testing.T) {
	const sync = `"mode": "sync"`
	f := folder{scripttest.New(t).WithProject(), t}
	f.Exec("create table t (a integer primary key, b text); insert into t values (2, 'y')")
	f.deliver("in/1.csv", firstRows, time.Hour)
	f.deliver("in/2.csv.gz", "damaged", 0)
	require.Equal(t, "partial_input", f.Run(loading(`"min_age": 600`, sync)).FailureType())

	run := f.Record(loading(setsAside, sync))
	require.Nil(t, run.Error)
	require.Equal(t, "1,x 2,y", f.Rows("select * from t order by 1"))
	require.Equal(t, "file_set_aside", f.Replay(run).RejectCodes())
}

func TestReplaceStopsAtAFileThatIsNotRead(t *testing.T) {
	const replace = `"mode": "replace", "max_errors": -1`
	f := newFolder(t)
	f.Exec("create table t (a integer, b text); insert into t values (2, 'y')")
	f.deliver("in/1.csv", firstRows, time.Hour)
	f.deliver("in/2.csv.gz", "damaged", 0)
	for _, members := range []string{setsAside, `"min_age": 600`} {
		require.Equal(t, "partial_input", f.Run(loading(members, replace)).FailureType())
		require.Equal(t, "2,y", f.Rows("select * from t"))
	}

	f.MustRun(loading(setsAside, replace+`, "only_new_rows": true`))
	require.Equal(t, "1,x", f.Rows("select * from t"))
}

func TestAFileThatIsSetAsideAllowsNoBadRow(t *testing.T) {
	f := newFolder(t)
	f.Exec("create table t (a integer, b text)")
	f.deliver("in/1.csv.gz", "damaged", 0)
	f.Write("in/2.csv", firstRows+"many,y\n")
	require.Equal(t, "too_many_errors", f.Run(loading(setsAside, `"max_errors": 0`)).FailureType())
	require.EqualValues(t, 2, f.MustRun(loading(setsAside, `"max_errors": 1`)).Rejected)
}
