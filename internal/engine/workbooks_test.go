package engine_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"

	"stevedore/internal/engine/runreport"
	"stevedore/internal/formats"
	"stevedore/internal/testkit/fakes3"
	"stevedore/internal/testkit/scripttest"
	"stevedore/internal/workspace/jobs"
)

// outputFolder is a script's folder, whose outputs go to this machine or to S3.
type outputFolder struct {
	*scripttest.Folder
	t     *testing.T
	store *fakes3.Server // nil for this machine
}

func newOutputFolder(t *testing.T, inStore bool) outputFolder {
	f := outputFolder{Folder: scripttest.New(t).WithProject(), t: t}
	f.Write("a.csv", "n,day\n1,2026-01-31\n")
	f.Write("b.csv", "word\nx\ny\n")
	if inStore {
		f.store = fakes3.Start(t)
		f.Connections["lake"] = f.store.URL("")
	}
	return f
}

func onDiskAndInS3(t *testing.T, test func(t *testing.T, f outputFolder)) {
	t.Run("disk", func(t *testing.T) { test(t, newOutputFolder(t, false)) })
	t.Run("s3", func(t *testing.T) { test(t, newOutputFolder(t, true)) })
}

// writer returns a Write file node for a path in the folder out.
func (f outputFolder) writer(id, path, more string) string {
	if f.store == nil {
		return node(id, "file.write", fmt.Sprintf(`"path": "out/%s", %s`, path, more))
	}
	return node(id, "file.write", fmt.Sprintf(`"connection": "lake", "path": "s3://%s/out/%s", %s`, fakes3.Bucket, path, more))
}

func (f outputFolder) sheet(id, name string) string {
	return f.writer(id, "book.xlsx", fmt.Sprintf(`"sheet": %q`, name))
}

// outputs returns all that is in the folder out, temporary files included.
func (f outputFolder) outputs() map[string]string {
	files := map[string]string{}
	if f.store != nil {
		for _, key := range f.store.Keys("out/") {
			contents, _ := f.store.Get(key)
			files[strings.TrimPrefix(key, "out/")] = string(contents)
		}
		return files
	}

	_ = filepath.WalkDir(f.Path("out"), func(path string, entry os.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			name := strings.TrimPrefix(path, f.Path("out")+"/")
			files[name] = f.Read("out/" + name)
		}
		return nil
	})
	return files
}

// sheetsOf returns each sheet of a workbook as its name and its rows.
func (f outputFolder) sheetsOf(name string) (sheets []string) {
	contents, err := formats.Decompress(strings.NewReader(f.outputs()[name]), formats.NamingOf(name).Compression)
	require.NoError(f.t, err)
	book, err := excelize.OpenReader(contents)
	require.NoError(f.t, err)
	defer book.Close()

	for _, sheet := range book.GetSheetList() {
		rows, err := book.GetRows(sheet)
		require.NoError(f.t, err)
		sheets = append(sheets, fmt.Sprint(sheet, " ", rows))
	}
	return sheets
}

const sheetA, sheetB = "A [[n day] [1 2026-01-31]]", "B [[word] [x] [y]]"

// evenAfterFailure is a link that has the second stage of twoStages run whether or not the first succeeds.
const evenAfterFailure = "toA.always > b"

func (f outputFolder) twoStages(settings string, links ...string) string {
	nodes := []string{read("a", "a.csv"), f.sheet("toA", "A"), read("b", "b.csv"), f.sheet("toB", "B")}
	return scriptOf(settings, nodes, append(links, "a > toA", "b > toB")...)
}

func TestStagesShareAWorkbookAndTheNextRunReplacesIt(t *testing.T) {
	onDiskAndInS3(t, func(t *testing.T, f outputFolder) {
		for _, settings := range []string{"", `"transaction": "script"`} {
			before := f.outputs()
			require.Nil(t, f.Rehearse(f.twoStages(settings)).Error)
			require.Equal(t, before, f.outputs())

			require.Equal(t, runreport.Counts{Read: 3, Loaded: 3}, f.MustRun(f.twoStages(settings)).Counts)
			require.Equal(t, []string{sheetA, sheetB}, f.sheetsOf("book.xlsx"))
			require.Len(t, f.outputs(), 1)

			f.MustRun(scriptOf("", []string{read("b", "b.csv"), f.sheet("toB", "B")}, "b > toB"))
			require.Equal(t, []string{sheetB}, f.sheetsOf("book.xlsx"))
		}
	})
}

func TestTheSheetsOfOneStageAreInTheOrderOfTheirNodes(t *testing.T) {
	onDiskAndInS3(t, func(t *testing.T, f outputFolder) {
		nodes, links := []string{read("b", "b.csv")}, []string{}
		var want []string
		for i, name := range []string{"Sheet3", "Z", "Sheet1", "A"} {
			nodes = append(nodes, f.writer(fmt.Sprint("to", i), "book.xlsx.gz", fmt.Sprintf(`"sheet": %q`, name)))
			links = append(links, fmt.Sprint("b > to", i))
			want = append(want, name+sheetB[1:])
		}

		require.EqualValues(t, 8, f.MustRun(scriptOf("", nodes, links...)).Loaded)
		require.Equal(t, want, f.sheetsOf("book.xlsx.gz"))
		require.Len(t, f.outputs(), 1)
	})
}

func TestResumeKeepsTheSheetsThatHadCommitted(t *testing.T) {
	for missing, kept := range map[string]string{"a.csv": sheetB, "b.csv": sheetA} {
		onDiskAndInS3(t, func(t *testing.T, f outputFolder) {
			require.NoError(t, os.Rename(f.Path(missing), f.Path("away")))
			failed := f.Record(f.twoStages("", evenAfterFailure))
			require.Equal(t, runreport.Failed, failed.Status)
			require.Equal(t, []string{kept}, f.sheetsOf("book.xlsx"))

			require.NoError(t, os.Rename(f.Path("away"), f.Path(missing)))
			require.Nil(t, f.Resume(failed, jobs.Resumption{}).Error)
			require.Equal(t, []string{sheetA, sheetB}, f.sheetsOf("book.xlsx"))
		})
	}
}

func TestResumeStopsIfTheWorkbookHasChanged(t *testing.T) {
	onDiskAndInS3(t, func(t *testing.T, f outputFolder) {
		require.NoError(t, os.Remove(f.Path("b.csv")))
		failed := f.Record(f.twoStages(""))
		f.Write("b.csv", "word\nx\n")
		f.MustRun(scriptOf("", []string{read("b", "b.csv"), f.sheet("other", "A")}, "b > other"))

		before := f.outputs()
		require.Contains(t, f.Resume(failed, jobs.Resumption{}).Error.Message, "has changed since this run wrote its other sheets")
		require.Equal(t, before, f.outputs())
	})
}

func TestAScriptWideTransactionKeepsTheOldWorkbookAfterAFailure(t *testing.T) {
	onDiskAndInS3(t, func(t *testing.T, f outputFolder) {
		f.MustRun(f.twoStages(""))
		before := f.outputs()
		f.Write("a.csv", "n\n2\n")
		require.NoError(t, os.Remove(f.Path("b.csv")))
		require.NotNil(t, f.Run(f.twoStages(`"transaction": "script"`)).Error)
		require.Equal(t, before, f.outputs())
	})
}

// dropRequests has the store hang up on the requests that fit, after acting on them.
func (f outputFolder) dropRequests(fits func(r *http.Request) bool) {
	f.store.Intercept(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if !fits(r) {
			server.ServeHTTP(w, r)
			return
		}
		server.ServeHTTP(httptest.NewRecorder(), r)
		panic(http.ErrAbortHandler)
	})
}

func TestARetriedStageAddsItsSheetOnce(t *testing.T) {
	f := newOutputFolder(t, true)
	var downloads atomic.Int32
	f.dropRequests(func(r *http.Request) bool {
		if r.Method == http.MethodGet {
			downloads.Add(1)
		}
		return r.URL.Query().Has("uploads") && downloads.Load() == 1 // the second stage's first try
	})

	require.Contains(t, f.MustRun(f.twoStages(`"retries": 1`)).Log, "trying again")
	require.Equal(t, []string{sheetA, sheetB}, f.sheetsOf("book.xlsx"))
}

func TestNoSheetIsAddedWhileAnEarlierCommitIsInDoubt(t *testing.T) {
	f := newOutputFolder(t, true)
	f.dropRequests(func(r *http.Request) bool { return r.Method == http.MethodPost && r.URL.Query().Has("uploadId") })
	failed := f.Record(f.twoStages("", evenAfterFailure))
	require.Contains(t, failed.Log, "it is not known which sheets")

	f.dropRequests(func(*http.Request) bool { return false })
	require.Nil(t, f.Resume(failed, jobs.Resumption{}).Error)
	require.Equal(t, []string{sheetA, sheetB}, f.sheetsOf("book.xlsx"))
}

func TestALoopAddsASheetWithEachCall(t *testing.T) {
	f := newOutputFolder(t, false)
	called(f.Folder, "one.json",
		scriptOf(`"variables": [{"name": "name"}]`, []string{read("a", "a.csv"), f.sheet("out", "${name}")}, "a > out"))
	loop := scriptOf("", []string{
		read("b", "b.csv"), node("each", "script.run", `"script": "one.json", "variables": [{"name": "name", "value": "word"}]`),
	}, "b > each")

	require.NotContains(t, f.MustRun(loop).Log, "each call would write")
	require.Equal(t, []string{"x" + sheetA[1:], "y" + sheetA[1:]}, f.sheetsOf("book.xlsx"))

	f.Write("b.csv", "word\nx\nX\n")
	require.Contains(t, f.Run(loop).Error.Message, `an earlier call has written the sheet "x"`)
}

func TestSheetsThatCannotShareAFileAreRefused(t *testing.T) {
	f := newOutputFolder(t, false)
	for second, want := range map[string]string{
		f.sheet("second", "ORDERS"):                          `also writes the sheet "Orders"`,
		f.writer("second", "book.xlsx", `"format": "csv"`):   "also writes out/book.xlsx",
		f.sheet("second", "a:b"):                             "Excel does not allow",
		f.writer("second", "other.csv", `"sheet": "Orders"`): "only a workbook has sheets",
	} {
		result := f.Run(scriptOf("", []string{read("a", "a.csv"), f.sheet("first", "Orders"), second}, "a > first", "a > second"))
		require.Contains(t, result.Error.Message, want)
		require.Empty(t, f.outputs())
	}
}
