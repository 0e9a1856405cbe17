package engine_test

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/engine"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/testkit/fakes3"
	"stevedore/internal/workspace/jobs"
)

const byKey = `"split_by": ["k"], "header": false`

func splitScript(writer string) string {
	return scriptOf("", []string{read("read", "in.csv"), writer}, "read > split")
}

func TestEachValueGetsAFileOfItsOwn(t *testing.T) {
	onDiskAndInS3(t, func(t *testing.T, f outputFolder) {
		f.Write("in.csv", "k,n\neast,1\n../x,2\nEast,3\n,4\n\"\",5\n"+strings.Repeat("x", 300)+",6\neast,7\n")
		script := splitScript(f.writer("split", "{k}.csv", byKey+`, "max_errors": 1`))
		require.Equal(t, "5", f.Rehearse(script).Variable("split.file_count"))
		require.Empty(t, f.outputs())

		result := f.MustRun(script)
		require.Equal(t, runreport.Counts{Read: 7, Loaded: 6, Rejected: 1}, result.Counts)
		require.Equal(t, []int64{7}, result.RejectLines())
		require.Equal(t, "5", result.Variable("split.file_count"))
		want := map[string]string{
			"east.csv": "east,1\neast,7\n", "%2E.%2Fx.csv": "../x,2\n", "%45ast.csv": "East,3\n",
			"__NULL__.csv": ",4\n", "__EMPTY__.csv": "\"\",5\n",
		}
		require.Equal(t, want, f.outputs())

		f.Write("in.csv", "k,n\n")
		require.Equal(t, "0", f.MustRun(script).Variable("split.file_count"))
		require.Equal(t, want, f.outputs())
	})
}

func TestSplitFilesOfEveryFormatReadBack(t *testing.T) {
	for _, ending := range []string{".csv.gz", ".tsv", ".jsonl.zst", ".json", ".xlsx", ".parquet"} {
		f := newOutputFolder(t, false)
		f.Write("in.csv", "k,n\na,1\nb,2\na,3\n")
		f.MustRun(splitScript(f.writer("split", "x"+ending, `"split_by": ["k"]`)))
		require.ElementsMatch(t, []string{"x_a" + ending, "x_b" + ending}, slices.Collect(maps.Keys(f.outputs())))

		f.MustRun(scriptOf("", []string{read("read", "out/x_a"+ending), write("write", "back.csv")}, "read > write"))
		require.Equal(t, "k,n\na,1\na,3\n", f.Read("back.csv"), ending)
	}
}

func TestALaterStageReadsSplitFilesWithAWildcard(t *testing.T) {
	f := newOutputFolder(t, false)
	f.Write("in.csv", "k\nb\na\n")
	f.MustRun(scriptOf("", []string{
		read("read", "in.csv"), f.writer("split", "{k}.csv", `"split_by": ["k"]`), read("later", "out/*.csv"), write("all", "all.csv"),
	}, "read > split", "later > all"))
	require.Equal(t, "k\na\nb\n", f.Read("all.csv"))
}

func TestAReplayLeavesTheSplitFilesOfItsRunAlone(t *testing.T) {
	f := newOutputFolder(t, false)
	long := strings.Repeat("x", 195)
	f.Write("in.csv", "k\na\n"+long+"\n")
	first := f.Record(splitScript(f.writer("split", "sales.csv", byKey+`, "max_errors": 1`)))
	require.EqualValues(t, 1, first.Rejected)

	require.EqualValues(t, 1, f.Replay(first).Rejected)
	require.Equal(t, map[string]string{"sales_a.csv": "a\n"}, f.outputs())
}

func TestSplitWorkbooksShareTheirSheets(t *testing.T) {
	onDiskAndInS3(t, func(t *testing.T, f outputFolder) {
		f.Write("in.csv", "k\na\nb\n")
		f.Write("more.csv", "k,n\nb,1\n")
		f.MustRun(scriptOf("", []string{
			read("read", "in.csv"), f.writer("one", "{k}.xlsx", byKey+`, "sheet": "One"`),
			read("more", "more.csv"), f.writer("two", "{k}.xlsx", byKey+`, "sheet": "Two"`),
		}, "read > one", "more > two"))
		require.Equal(t, []string{"One [[k] [a]]"}, f.sheetsOf("a.xlsx"))
		require.Equal(t, []string{"One [[k] [b]]", "Two [[k n] [b 1]]"}, f.sheetsOf("b.xlsx"))
	})
}

func keyedRows(rows, keys int) (csv string, byFile map[string]string) {
	var all strings.Builder
	byFile = map[string]string{}
	for n := range rows {
		line := fmt.Sprintf("%d,%d\n", n%keys, n)
		all.WriteString(line)
		byFile[fmt.Sprint(n%keys, ".csv")] += line
	}
	return "k,n\n" + all.String(), byFile
}

func TestManyFilesNeedFewDescriptorsAndLittleMemory(t *testing.T) {
	openFiles := func() int64 {
		entries, err := os.ReadDir("/proc/self/fd")
		if err != nil {
			t.Skip("this system does not list a process's descriptors")
		}
		return int64(len(entries))
	}

	onDiskAndInS3(t, func(t *testing.T, f outputFolder) {
		csv, want := keyedRows(30_000, 300)
		f.Write("in.csv", csv)
		e := f.Engine()
		e.MemoryBytes = 256 << 10

		before := openFiles()
		var atCommit atomic.Int64
		report := e.NewRun(f.Parse(splitScript(f.writer("split", "{k}.csv", byKey))), engine.RunOptions{BeforeCommit: func() error {
			atCommit.Store(openFiles())
			return nil
		}}).Execute(t.Context())

		require.Nil(t, report.Error)
		require.Equal(t, want, f.outputs())
		require.InDelta(t, before, atCommit.Load(), 50)
	})
}

func TestTooManyFilesAreRefusedBeforeAnyIsWritten(t *testing.T) {
	f := newOutputFolder(t, false)
	csv, _ := keyedRows(10_001, 10_001)
	f.Write("in.csv", csv)
	require.Contains(t, f.Run(splitScript(f.writer("split", "{k}.csv", byKey))).Error.Message, "more than 10,000 files")
	require.NoDirExists(t, f.Path("out"))
}

func TestASplitFileReplacesNoOtherFileOfTheRun(t *testing.T) {
	split := node("split", "file.write", `"path": "{k}.csv", `+byKey)
	for _, c := range []struct{ value, want string }{
		{"in", `would replace in.csv, which node "read" reads`},
		{"b", `would replace b.csv, which node "later" reads`},
		{"copy", `node "copy" also writes copy.csv`},
		{"link", "first.csv and link.csv are one file"},
	} {
		f := newOutputFolder(t, false)
		f.Write("in.csv", "k\nfirst\n"+c.value+"\n")
		require.NoError(t, os.Symlink("first.csv", f.Path("link.csv")))
		result := f.Run(scriptOf("", []string{
			read("read", "in.csv"), split, write("copy", "copy.csv"), read("later", "b.csv"), write("end", "end.csv"),
		}, "read > split", "read > copy", "later > end"))

		require.Contains(t, result.Error.Message, c.want)
		require.NoFileExists(t, f.Path("first.csv"))
		require.Equal(t, "word\nx\ny\n", f.Read("b.csv"))
	}

	f := newOutputFolder(t, false)
	result := f.Run(scriptOf("", []string{read("read", "*.csv"), split}, "read > split"))
	require.Contains(t, result.Error.Message, "would then find in *.csv")
}

func TestAResumedSplitKeepsOffALaterStagesOutput(t *testing.T) {
	f := newOutputFolder(t, false)
	failed := f.Record(scriptOf("", []string{
		read("read", "in.csv"), f.writer("split", "{k}.csv", byKey), read("b", "b.csv"), write("later", "out/b.csv"),
	}, "read > split", "b > later", "split.always > b"))

	f.Write("in.csv", "k\nb\n")
	require.Equal(t, "output_conflict", f.Resume(failed, jobs.Resumption{}).FailureType())
	require.Equal(t, map[string]string{"b.csv": "word\nx\ny\n"}, f.outputs())
}

func TestResumeFinishesACommitThatStoppedBetweenSplitFiles(t *testing.T) {
	f := newOutputFolder(t, true)
	f.Write("in.csv", "k\na\nb\n")
	f.store.Intercept(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.Method == http.MethodPost && r.URL.Query().Has("uploadId") && strings.HasSuffix(r.URL.Path, "b.csv") {
			fakes3.Refuse(w, r, http.StatusForbidden, "AccessDenied", "Access Denied")
			return
		}
		server.ServeHTTP(w, r)
	})
	failed := f.Record(splitScript(f.writer("split", "{k}.csv", byKey)))
	require.Equal(t, runreport.Partial, failed.Status)
	require.Equal(t, runreport.Counts{Read: 2, InDoubt: 2}, failed.Counts)

	f.dropRequests(func(*http.Request) bool { return false })
	require.Nil(t, f.Resume(failed, jobs.Resumption{}).Error)
	require.Equal(t, map[string]string{"a.csv": "a\n", "b.csv": "b\n"}, f.outputs())
}
