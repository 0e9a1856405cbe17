package fileaction_test

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"stevedore/internal/engine"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/testkit/fakes3"
	"stevedore/internal/testkit/scripttest"
	_ "stevedore/internal/testkit/testseed"
	"stevedore/internal/testkit/testssh"
	"stevedore/internal/workspace/jobs"
)

// files are contents by path.
type files map[string]string

func put(t require.TestingT, dir string, contents files) {
	for name, text := range contents {
		path := filepath.Join(dir, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	}
}

// tree returns the files below a folder, hidden ones too, but for databases and projects.
func tree(t require.TestingT, dir string) files {
	found := files{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || strings.Contains(name, ".sqlite") || strings.Contains(name, ".stv") {
			return err
		}
		contents, err := os.ReadFile(filepath.Join(dir, name))
		found[name] = string(contents)
		return err
	})
	require.NoError(t, err)
	return found
}

func folderWith(t *testing.T, contents files) *scripttest.Folder {
	f := scripttest.New(t)
	put(t, f.Dir, contents)
	return f
}

func action(kind, properties string, values ...any) string {
	return `{"nodes": [{"id": "act", "type": "files.` + kind + `", "properties": {` + fmt.Sprintf(properties, values...) + `}}]}`
}

func requireFailure(t *testing.T, result scripttest.Result, text string) {
	t.Helper()
	require.NotNil(t, result.Error, result.Log)
	require.Contains(t, result.Error.Message, text)
}

func TestFilesMoveBetweenAnyTwoStores(t *testing.T) {
	server := testssh.Start(t)
	bucket := fakes3.Start(t)
	contents := files{"a.csv": "1", "empty.csv": "", "day=2/50% #b.csv": strings.Repeat("2", 100_000)}
	for _, from := range []string{"", "ftp", "s3"} {
		for _, to := range []string{"", "ftp", "s3"} {
			t.Run(from+" to "+to, func(t *testing.T) {
				f := scripttest.New(t)
				f.Connections["ftp"] = server.URL()
				f.Connections["s3"] = bucket.URL("")
				roots := map[string]string{"": f.Dir, "ftp": testssh.Path(f.Dir), "s3": "s3://" + fakes3.Bucket + "/" + from + "-" + to}
				transfer := func(kind, fromStore, fromFolder, toStore, toFolder string) string {
					return f.MustRun(action(kind, `"connection": %q, "path": "%s/%s/**", "to_connection": %q, "to": "%s/%s/"`,
						fromStore, roots[fromStore], fromFolder, toStore, roots[toStore], toFolder)).Variable("act.file_count")
				}

				put(t, f.Path("start"), contents)
				assert.Equal(t, "3", transfer("copy", "", "start", from, "in"))
				assert.Equal(t, "3", transfer("move", from, "in", to, "done"))
				assert.Equal(t, "0", transfer("move", from, "in", to, "done"))
				assert.Equal(t, "3", transfer("copy", to, "done", "", "end"))
				assert.Equal(t, contents, tree(t, f.Path("end")))

				deleted := f.MustRun(action("delete", `"connection": %q, "path": "%s/done/"`, to, roots[to]))
				assert.Equal(t, "2", deleted.Variable("act.file_count"), "a folder stands for its own files")
				assert.Equal(t, "1", transfer("copy", to, "done", "", "rest"))
			})
		}
	}
}

func TestOneConnectionServesWhicheverEndIsRemote(t *testing.T) {
	f := folderWith(t, files{"a.csv": "1"})
	f.Connections["ftp"] = testssh.Start(t).URL()
	f.Connections["other"] = "sftp://nobody@127.0.0.1:1"
	remote := testssh.Path(f.Dir)
	f.MustRun(action("move", `"connection": "ftp", "path": "a.csv", "to": "%s/up/"`, remote))
	f.MustRun(action("move", `"connection": "ftp", "path": "%s/up/a.csv", "to": "%[1]s/b.csv"`, remote))
	f.MustRun(action("move", `"connection": "ftp", "path": "%s/b.csv", "to": "down/"`, remote))
	assert.Equal(t, files{"down/b.csv": "1"}, tree(t, f.Dir))
}

func TestAMoveOverwritesOnlyIfItIsToldTo(t *testing.T) {
	before := files{"in/a.csv.gz": "new", "in/b.csv": "same", "done/a.csv.gz": "old", "done/a-2.csv.gz": "older", "done/b.csv": "same"}
	for whenExists, want := range map[string]files{
		"fail":      before,
		"skip":      {"in/a.csv.gz": "new", "done/a.csv.gz": "old", "done/a-2.csv.gz": "older", "done/b.csv": "same"},
		"overwrite": {"done/a.csv.gz": "new", "done/a-2.csv.gz": "older", "done/b.csv": "same"},
		"keep_both": {"done/a.csv.gz": "old", "done/a-2.csv.gz": "older", "done/a-3.csv.gz": "new", "done/b.csv": "same"},
	} {
		f := folderWith(t, before)
		result := f.Run(action("move", `"path": "in/*", "to": "done/", "when_exists": %q`, whenExists))
		assert.Equal(t, whenExists == "fail", result.FailureType() == "file_exists", whenExists)
		assert.Equal(t, want, tree(t, f.Dir), whenExists)
	}
}

func TestAMoveNeverDeletesTheOnlyCopy(t *testing.T) {
	f := folderWith(t, files{"in/a.csv": "1"})
	f.Connections["ftp"] = testssh.Start(t).URL()
	require.NoError(t, os.Symlink("in", f.Path("alias")))
	require.NoError(t, os.Symlink("in/a.csv", f.Path("link.csv")))

	for _, to := range []string{"in/", "alias/", "link.csv", testssh.Path(f.Path("in")) + "/", testssh.Path(f.Path("alias")) + "/"} {
		for _, whenExists := range []string{"fail", "overwrite"} {
			requireFailure(t, f.Run(action("move", `"path": "in/a.csv", "to": %q, "when_exists": %q`, to, whenExists)), "are the same file")
			require.Equal(t, files{"in/a.csv": "1"}, tree(t, f.Dir))
		}
	}
}

func TestAMistakeInTheDestinationChangesNothing(t *testing.T) {
	before := files{"in/a.csv": "1", "in/b.csv": "2"}
	for properties, message := range map[string]string{
		`"path": "in/*", "to": "all.csv"`:                                "would become",
		`"path": "in/a.csv", "to": "done"`:                               "end to in a slash",
		`"path": "in/*", "to": "done/*.csv"`:                             "cannot hold a wildcard",
		`"path": "in/*"`:                                                 "name a folder",
		`"path": "nowhere/*", "to": "done/"`:                             "does not exist",
		`"path": "in/c.csv", "to": "done/"`:                              "does not exist",
		`"path": "**", "to": "done/"`:                                    "is a part of a project",
		`"path": "in/a.csv", "to": "project.stv", "when_exists": "skip"`: "project",
	} {
		f := folderWith(t, before).WithProject()
		requireFailure(t, f.Record(action("move", "%s", properties)), message)
		assert.Equal(t, before, tree(t, f.Dir), properties)
	}
}

func TestAnArchiveBelowItsInboxIsLeftAlone(t *testing.T) {
	f := folderWith(t, files{"in/x/a.csv": "1", "in/done/old.csv": "2"})
	f.MustRun(action("move", `"path": "in/**", "to": "in/done"`))
	assert.Equal(t, files{"in/done/x/a.csv": "1", "in/done/old.csv": "2"}, tree(t, f.Dir))
}

func TestAMoveThatIsCutKeepsItsSourceUntilTheCopyIsWhole(t *testing.T) {
	server := testssh.Start(t)
	contents := strings.Repeat("x", 4<<20)
	for _, upwards := range []bool{true, false} {
		f := folderWith(t, files{"in/a.csv": contents})
		f.Connections["ftp"] = server.URL()
		from, to := testssh.Path(f.Dir)+"/in/*", "done/"
		if upwards {
			from, to = "in/*", testssh.Path(f.Dir)+"/done/"
		}
		script := action("move", `"path": %q, "to": %q`, from, to)

		server.CutNextAfter(1 << 20)
		assert.Equal(t, "connection_lost", f.Run(script).FailureType())
		assert.True(t, maps.Equal(files{"in/a.csv": contents}, tree(t, f.Dir)))

		server.CutNextAfter(1 << 20)
		assert.Contains(t, f.MustRun(`{"retries": 1, `+script[1:]).Log, "trying again")
		assert.True(t, maps.Equal(files{"done/a.csv": contents}, tree(t, f.Dir)))
	}
}

func TestRowsNameFilesWhateverCharactersTheyHave(t *testing.T) {
	f := folderWith(t, files{"*.csv": "1", "b.csv": "2", "c.csv": "3"})
	script := `{"nodes": [
		{"id": "rows", "type": "rows", "properties": {"columns": [{"name": "old"}, {"name": "new"}], "rows": [["*.csv", "a"], %s]}},
		{"id": "act", "type": "files.move", "properties": {"path_column": "old", "to_column": "new"}}],
		"links": [{"from": "rows", "to": "act"}]}`

	requireFailure(t, f.Run(fmt.Sprintf(script, `[null, "done/"]`)), "line 2 names no file")
	f.MustRun(fmt.Sprintf(script, `["b.csv", "done/"]`))
	assert.Equal(t, files{"a": "1", "done/b.csv": "2", "c.csv": "3"}, tree(t, f.Dir))
}

const deleteLargeFiles = `{"nodes": [
	{"id": "list", "type": "files.list", "properties": {"path": %q}},
	{"id": "large", "type": "filter", "properties": {"condition": "size > 1 and modified > timestamptz '2020-01-01 00:00:00Z'"}},
	{"id": "act", "type": "files.delete"}],
	"links": [{"from": "list", "to": "large"}, {"from": "large", "to": "act"}]}`

func TestListedFilesCanBeFilteredAndBringTheirConnection(t *testing.T) {
	f := folderWith(t, files{"in/a": "1", "in/x/b": "22", "in/.hidden": "333"})
	f.Connections["ftp"] = testssh.Start(t).URL()
	f.MustRun(fmt.Sprintf(deleteLargeFiles, testssh.Path(f.Dir)+"/in/**"))
	assert.Equal(t, files{"in/a": "1", "in/.hidden": "333"}, tree(t, f.Dir))
}

func TestListTakesAPathFromEachRow(t *testing.T) {
	f := folderWith(t, files{"a/1.csv": "1", "a/x/2.csv": "22", "b/3.csv": "333"})
	f.MustRun(`{"nodes": [
		{"id": "rows", "type": "rows", "properties": {"columns": [{"name": "path"}], "rows": [["a/**"], ["b"], ["missing.csv"]]}},
		{"id": "list", "type": "files.list"},
		{"id": "load", "type": "table.write", "properties": {"connection": "db", "table": "t", "create": true}}],
		"links": [{"from": "rows", "to": "list"}, {"from": "list", "to": "load"}]}`)
	assert.Equal(t, "1.csv,1 x/2.csv,2 3.csv,3", f.Rows("SELECT subfolder || name, size FROM t"))
}

func TestARehearsalOnlyListsTheFiles(t *testing.T) {
	before := files{"in/a.csv": "1"}
	for script, line := range map[string]string{
		action("move", `"path": "in/*", "to": "done/"`): "would move ",
		action("copy", `"path": "in/*", "to": "done/"`): "would copy ",
		action("delete", `"path": "in/*"`):              "would delete ",
		action("wait", `"path": "in/b.csv"`):            "would wait for ",
	} {
		f := folderWith(t, before).WithProject()
		result := f.Rehearse(script)
		require.Nil(t, result.Error)
		assert.Contains(t, result.Log, line+f.Path("in"))
		assert.Equal(t, before, tree(t, f.Dir))
	}
}

func TestResumeGoesOnWithAMoveAndRepeatsNone(t *testing.T) {
	f := folderWith(t, files{"in/a.csv": "1", "in/b.csv": "2", "done/b.csv": "in the way"}).WithProject()
	failed := f.Record(`{"nodes": [
		{"id": "copy", "type": "files.copy", "properties": {"path": "in/a.csv", "to": "taken/"}},
		{"id": "list", "type": "files.list", "properties": {"path": "in/"}},
		{"id": "move", "type": "files.move", "properties": {"to": "done/"}}],
		"links": [{"from": "copy.success", "to": "list"}, {"from": "list", "to": "move", "held": true}]}`)
	require.Equal(t, "file_exists", failed.FailureType())

	require.NoError(t, os.Remove(f.Path("taken/a.csv")))
	require.NoError(t, os.Remove(f.Path("done/b.csv")))
	require.Nil(t, f.Resume(failed, jobs.Resumption{}).Error)
	assert.Equal(t, files{"done/a.csv": "1", "done/b.csv": "2"}, tree(t, f.Dir))
}

func TestNoFileIsTouchedBeforeAScriptWideTransactionHasCommitted(t *testing.T) {
	f := folderWith(t, files{"a.csv": "1"})
	requireFailure(t, f.Run(`{"transaction": "script", `+action("delete", `"path": "a.csv"`)[1:]), "a rollback cannot undo")
	assert.FileExists(t, f.Path("a.csv"))
}

func TestWaitEndsWhenAFileComesOrItsTimeOrTheRunDoes(t *testing.T) {
	f := scripttest.New(t)
	assert.Equal(t, "file_never_came", f.Run(action("wait", `"path": "in/*.csv", "timeout": 0`)).FailureType())

	whileWaiting := func(do func(cancel func())) runreport.Report {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		onLog := func(entry runreport.LogEntry) {
			if strings.HasPrefix(entry.Message, "waiting up to 3600 s for ") {
				do(cancel)
			}
		}
		wait := f.Parse(action("wait", `"path": "in/*.csv", "quiet_seconds": 0`))
		return f.Engine().NewRun(wait, engine.RunOptions{OnLog: onLog}).Execute(ctx)
	}

	assert.Equal(t, runreport.Cancelled, whileWaiting(func(cancel func()) { cancel() }).Status)
	report := whileWaiting(func(func()) { put(t, f.Dir, files{"in/a.csv": "1"}) })
	assert.Equal(t, f.Path("in/a.csv"), report.Nodes["act"].Variables["path"].Text)
}

func TestAMoveLosesNoContents(t *testing.T) {
	f := scripttest.New(t)
	name := rapid.SampledFrom([]string{"a.csv", "a-2.csv", "a", "b.csv.gz", "x/a.csv"})
	folder := rapid.MapOf(name, rapid.SampledFrom([]string{"", "1", "2", "33"}))
	rapid.Check(t, func(rt *rapid.T) {
		dir := t.TempDir()
		require.NoError(rt, os.Mkdir(dir+"/in", 0o700))
		inbox, archive := files(folder.Draw(rt, "inbox")), files(folder.Draw(rt, "archive"))
		put(rt, dir+"/in", inbox)
		put(rt, dir+"/done", archive)

		whenExists := rapid.SampledFrom([]string{"fail", "skip", "keep_both"}).Draw(rt, "when_exists")
		f.Run(action("move", `"path": "%s/in/**", "to": "%[1]s/done/", "when_exists": %q`, dir, whenExists))

		after := tree(rt, dir)
		for name, contents := range archive {
			require.Equal(rt, contents, after["done/"+name])
		}
		require.Subset(rt, slices.Collect(maps.Values(after)), slices.Collect(maps.Values(inbox)))
		if whenExists == "keep_both" {
			require.Empty(rt, tree(rt, dir+"/in"))
		}
	})
}
