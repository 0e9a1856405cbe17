package engine_test

import (
	"context"
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/testkit/fakes3"
	"stevedore/internal/testkit/scripttest"
	"stevedore/internal/workspace/jobs"
)

// problemsOf returns the errors and the warnings of validation, a line for each.
func problemsOf(f *scripttest.Folder, document string) (faults, warnings string) {
	for _, problem := range f.Engine().Validate(f.Parse(document)) {
		if problem.Warning {
			warnings += problem.String() + "\n"
		} else {
			faults += problem.String() + "\n"
		}
	}
	return faults, warnings
}

// requireRefused checks that validation and a run agree, and that the run does nothing.
func requireRefused(t *testing.T, f *scripttest.Folder, document, want string) {
	t.Helper()
	faults, _ := problemsOf(f, document)
	require.Contains(t, faults, want)
	result := f.Run(document)
	require.Equal(t, "invalid_script", result.FailureType())
	require.Contains(t, result.Error.Message, want)
	require.Zero(t, result.Read)
}

func requireValid(t *testing.T, f *scripttest.Folder, document string) {
	t.Helper()
	faults, warnings := problemsOf(f, document)
	require.Empty(t, faults+warnings)
}

func copying(from, to string) string {
	return scriptOf("", []string{read("r", from), write("w", to)}, "r > w")
}

func withInputs(t *testing.T) *scripttest.Folder {
	f := scripttest.New(t).WithProject()
	require.NoError(t, os.Mkdir(f.Path("in"), 0o700))
	f.Write("in.csv", "id\n1\n2\n")
	f.Write("in/a.csv", "id\n1\n")
	return f
}

func TestTwoStagesCannotWriteOneFile(t *testing.T) {
	f := withInputs(t)
	require.NoError(t, os.Symlink(".", f.Path("here")))
	require.NoError(t, os.Symlink("out.csv", f.Path("dangling.csv")))
	for _, spelling := range []string{"out.csv", "./in/../out.csv", f.Path("out.csv"), "here/out.csv", "dangling.csv", "${name}.csv"} {
		requireRefused(t, f, scriptOf(`"variables": [{"name": "name", "default": "out"}]`,
			[]string{read("a", "in.csv"), write("x", "out.csv"), read("b", "in.csv"), write("y", spelling)}, "a > x", "b > y"),
			"y: path: node \"x\" also writes ")
		require.NoFileExists(t, f.Path("out.csv"))
	}
	requireRefused(t, f, scriptOf("", []string{read("a", "in.csv"), write("x", "${run_id}.csv"), write("y", "${run_id}.csv")}, "a > x",
		"a > y"), "node \"x\" also writes")
}

func TestStagesThatNeverBothCommitMayShareAPath(t *testing.T) {
	f := withInputs(t)
	writers := []string{read("a", "in.csv"), write("x", "out.csv"), read("b", "in/a.csv"), write("y", "out.csv")}
	branches := scriptOf("", append(writers, node("if", "if", `"condition": "false"`)), "a > x", "b > y", "if.true > a", "if.false > b")
	requireValid(t, f, branches)
	f.MustRun(branches)
	require.Equal(t, "id\n1\n", f.Read("out.csv"))

	require.NoError(t, os.Remove(f.Path("out.csv")))
	f.Write("in.csv", "id\n1\n2,3\n")
	fallback := scriptOf("", writers, "a > x", "b > y", "x.failure ~> b")
	requireValid(t, f, fallback)
	f.MustRun(fallback)
	require.Equal(t, "id\n1\n", f.Read("out.csv"))
}

func TestWritersBehindTwoConditionsStopOnlyIfBothRun(t *testing.T) {
	f := withInputs(t)
	document := scriptOf(`"variables": [{"name": "both", "type": "boolean", "default": "false"}]`, []string{
		node("one", "if", `"condition": "true"`), read("a", "in.csv"), write("x", "out.csv"),
		node("two", "if", `"condition": "${both}"`), read("b", "in/a.csv"), write("y", "out.csv"),
	}, "a > x", "b > y", "one.true > a", "two.true > b")
	faults, warnings := problemsOf(f, document)
	require.Empty(t, faults)
	require.Contains(t, warnings, "a run stops if it comes to both")
	f.MustRun(document)
	f.Variables["both"] = "true"
	require.Equal(t, "output_conflict", f.Run(document).FailureType())
	require.Equal(t, "id\n1\n2\n", f.Read("out.csv"))
}

func TestNoOutputReplacesTheProjectOrADatabase(t *testing.T) {
	f := withInputs(t)
	f.Exec("create table t (id integer); attach '" + f.Path("attached.db") + "' as other; create table other.t (id integer)")
	f.Connections["later"] = "sqlite:" + f.Path("unmade.db")
	require.NoError(t, os.Symlink(scripttest.ProjectName, f.Path("soft")))
	require.NoError(t, os.Link(f.Path("db.sqlite"), f.Path("hard")))
	for path, want := range map[string]string{
		"project.stv": "is the open project", "soft": "is the open project", "project.stv-wal": "a file of the open project",
		"project.stv-shm": "a file of the open project", "project.stv-run7": "a file of the open project",
		"db.sqlite":         "the database of the connection db",
		"hard":              "the database of the connection db",
		"db.sqlite-journal": "a file of the database",
		"unmade.db":         "the connection later", "attached.db": "a SQLite database", "attached.db-wal": "a file of a SQLite database",
	} {
		output := node("w", "file.write", fmt.Sprintf(`"path": %q, "format": "csv"`, path))
		requireRefused(t, f, scriptOf("", []string{read("r", "in.csv"), output}, "r > w"), want)
	}

	late := f.Run(scriptOf(`"variables": [{"name": "to"}]`, []string{
		node("set", "variables.set", `"variables": [{"name": "to", "value": "'db.sqlite'"}]`),
		read("r", "in.csv"), node("w", "file.write", `"path": "${to}", "format": "csv"`),
	}, "r > w"))
	require.Equal(t, "output_conflict", late.FailureType())
	require.Equal(t, "0", f.Exec("select count(*) from t"))
}

func TestNoOutputIsReadBackAsAnInput(t *testing.T) {
	f := withInputs(t)
	require.NoError(t, os.Mkdir(f.Path("out"), 0o700))
	require.NoError(t, os.Symlink("../out", f.Path("in/linked")))
	require.NoError(t, os.Symlink("../far.csv", f.Path("in/near.csv")))
	require.NoError(t, os.Link(f.Path("in.csv"), f.Path("twin.csv")))
	for _, c := range [][3]string{
		{"in.csv", "in.csv", "node \"w\" would replace in.csv, which node \"r\" reads"},
		{"in.csv", "twin.csv", "node \"w\" would replace twin.csv"},
		{"in/*.csv", "in/sum.csv", "node \"r\" would then find in in/*.csv"}, {"in", "in/sum.csv", "read as input"},
		{"in/**.csv", "in/new/sum.csv", "read as input"},
		{"in/*/*.csv", "out/sum.csv", "read as input"}, {"in/*.csv", "far.csv", "read as input"},
		{"in/*.csv", "in/${run_id}.csv", "read as input"},
	} {
		requireRefused(t, f, copying(c[0], c[1]), c[2])
	}

	requireRefused(t, f, scriptOf("", []string{read("r", "in/a*"), load("l", "t", `"create": true`), write("w", "in/a-bad.csv")},
		"r > l", "l.errors > w"), "read as input")
	requireRefused(t, f, scriptOf("", []string{read("r", "in.csv"), write("w", "in.csv")}, "r >> w"), "node \"w\" would replace in.csv")
	requireRefused(t, f, scriptOf("", []string{node("r", "file.read", `"path": "in.csv", "more_paths": ["in/a.csv"]`),
		write("w", "in/a.csv")}, "r > w"), "node \"w\" would replace")
	require.Equal(t, "id\n1\n2\n", f.Read("in.csv"))

	for _, c := range [][2]string{{"in/a*.csv", "in/sum.csv"}, {"in/a*.csv", "in/a.jsonl"}, {"in/a*.csv", "in/done/a.csv"}} {
		requireValid(t, f, copying(c[0], c[1]))
	}
}

func TestNoOutputLandsInAStagingSource(t *testing.T) {
	f := withInputs(t)
	document := func(path string) string {
		return scriptOf(`"sources": [{"name": "drop", "location": "in", "schemas": [{"name": "ids", "files": "*.csv",
			"fields": [{"name": "id", "type": "integer"}]}]}]`,
			[]string{node("stage", "staging", `"source": "drop", "connection": "db", "schemas": [{"schema": "ids"}]`),
				write("w", path)}, "stage.errors > w")
	}
	requireRefused(t, f, document("in/bad.csv"), "node \"stage\" would then find in in/*.csv")
	require.EqualValues(t, 1, f.MustRun(document("bad.csv")).Loaded)
}

func TestALaterStageReadsAnEarlierOutputOnPurpose(t *testing.T) {
	f := withInputs(t)
	require.NoError(t, os.Symlink(".", f.Path("here")))
	document := func(settings, path string) string {
		return scriptOf(settings, []string{read("a", "in.csv"), write("x", "mid/1.csv"), read("b", path), write("y", "out.csv")},
			"a > x", "b > y")
	}
	const shared = `"transaction": "script"`
	for i, c := range [][2]string{{"", "mid/1.csv"}, {"", "mid/*.csv"}, {"", "mid"}, {shared, "mid/1.csv"}, {shared, "here/mid/1.csv"}} {
		tonight := fmt.Sprintf("id\n%d\n", i)
		f.Write("in.csv", tonight)
		requireValid(t, f, document(c[0], c[1]))
		f.MustRun(document(c[0], c[1]))
		require.Equal(t, tonight, f.Read("out.csv"), c)
	}

	requireRefused(t, f, document(shared, "mid/*.csv"), "until the script's transaction commits")
}

func TestAWildcardNeverFindsAFileThatIsStillBeingWritten(t *testing.T) {
	f := withInputs(t)
	f.Write("in/.tmp-ABCDEFGH-a.csv", "id\n99\n")
	for _, path := range []string{"in", "in/*", "in/**"} {
		require.EqualValues(t, 1, f.MustRun(copying(path, "out.csv")).Read)
	}
}

func TestALoopThatWritesOnePathStopsAndStaysStoppedOnResume(t *testing.T) {
	f := withInputs(t)
	loop := scriptOf("", []string{read("ids", "in.csv"),
		node("each", "script.run", `"script": "part.json", "variables": [{"name": "n", "value": "id"}]`)}, "ids > each")
	part := func(path string) {
		called(f, "part.json", scriptOf(`"variables": [{"name": "n", "type": "integer"}]`,
			[]string{read("r", "in/a.csv"), node("m", "mapper", `"columns": [{"name": "n", "expr": "${n}"}]`), write("w", path)},
			"r > m", "m > w"))
	}
	part("out.csv")
	faults, warnings := problemsOf(f, loop)
	require.Empty(t, faults, "one row would make one call")
	require.Contains(t, warnings, "each call would write out.csv")
	stopped := f.Record(loop)
	require.Contains(t, stopped.Error.Message, "an earlier call has written out.csv")
	require.Equal(t, "output_conflict", f.Resume(stopped, jobs.Resumption{}).FailureType())
	require.Equal(t, "n\n1\n", f.Read("out.csv"))

	part("out-${n}.csv")
	requireValid(t, f, loop)
	require.Nil(t, f.Record(loop).Error)
	require.Equal(t, "n\n2\n", f.Read("out-2.csv"))
}

func TestAResumedRunWritesItsOwnFileAgain(t *testing.T) {
	f := withInputs(t)
	f.Write("in/a.csv", "id\n1\n2,3\n")
	failed := f.Record(scriptOf("", []string{read("a", "in.csv"), write("x", "first.csv"), read("b", "in/a.csv"),
		write("y", "second.csv"), write("bad", "bad.csv")},
		"a > x", "b > y", "y.errors > bad"))
	require.Equal(t, "too_many_errors", failed.FailureType())
	f.Write("in/a.csv", "id\n7\n")
	require.Nil(t, f.Resume(failed, jobs.Resumption{}).Error)
	require.Equal(t, "id\n7\n", f.Read("second.csv"))
	require.NotContains(t, f.Read("bad.csv"), "2,3")
}

func TestARetriedStageWritesItsOwnFileAgain(t *testing.T) {
	f := withInputs(t)
	driver, tries := f.Workspace.Driver("sqlite"), 0
	open := driver.Open
	driver.Open = func(ctx context.Context, endpoint connectors.Endpoint) (connectors.Session, error) {
		tries++
		if tries == 1 {
			return nil, errcode.ConnectionLost.Errorf("the connection broke")
		}
		return open(ctx, endpoint)
	}
	result := f.Run(scriptOf(`"retries": 1`, []string{read("r", "in.csv"), write("w", "out.csv"), load("l", "t", `"create": true`)},
		"r > w", "r > l"))
	require.Nil(t, result.Error)
	require.Contains(t, result.Log, "trying again")
	require.Equal(t, "id\n1\n2\n", f.Read("out.csv"))
}

func TestAReplaysOutputIsNotLeftForAWildcard(t *testing.T) {
	f := withInputs(t)
	f.Write("rows-1.csv", "id\n1\n2,3\n")
	first := f.Record(
		scriptOf("", []string{read("r", "rows-*.csv"), node("w", "file.write", `"path": "rows.csv", "max_errors": 1`)}, "r > w"))
	require.Nil(t, first.Error)
	replayed := f.Replay(first)
	require.Equal(t, "output_conflict", replayed.FailureType())
	require.NoFileExists(t, f.Path("rows-replay-2.csv"))
}

func TestObjectsInAStoreAreKeptApartToo(t *testing.T) {
	f := withInputs(t)
	server, other := fakes3.Start(t), fakes3.Start(t)
	server.Put("in/a.csv", []byte("id\n1\n"))
	f.Connections["one"] = server.URL("")
	f.Connections["same"] = server.URL("staging")
	f.Connections["other"] = other.URL("")
	object := func(id, componentType, connection, key string) string {
		return node(id, componentType, fmt.Sprintf(`"connection": %q, "path": "s3://%s/%s"`, connection, fakes3.Bucket, key))
	}
	for _, key := range []string{"in/a.csv", "in/*.csv", "in/"} {
		requireRefused(t, f, scriptOf("", []string{object("r", "file.read", "one", key), object("w", "file.write", "same", "in/a.csv")},
			"r > w"), "w: path: node \"w\" ")
	}

	requireRefused(t, f, scriptOf("", []string{read("a", "in.csv"), object("x", "file.write", "one", "o.csv"), read("b", "in.csv"),
		object("y", "file.write", "same", "o.csv")},
		"a > x", "b > y"), "node \"x\" also writes s3://")

	f.MustRun(scriptOf("", []string{object("r", "file.read", "one", "in/*.csv"), object("w", "file.write", "other", "in/a.csv")}, "r > w"))
	require.Equal(t, []string{"in/a.csv"}, other.Keys(""))
}

func TestAnErrorsFileThatCannotBeMadeStopsTheRunBeforeTheLoad(t *testing.T) {
	f := withInputs(t)
	f.Exec("create table t (id integer)")
	result := f.Run(scriptOf("", []string{read("r", "in.csv"), load("l", "t", ""), write("w", "in.csv/bad.csv")}, "r > l", "l.errors > w"))
	require.Equal(t, "file_unwritable", result.FailureType())
	require.Equal(t, "0", f.Exec("select count(*) from t"))
}

// Whether the paths are known at the start or only once a node has set them, a run succeeds exactly when no file is
// written twice, or after it was read.
func TestValidationAndTheRunAgreeOnPaths(t *testing.T) {
	f := scripttest.New(t)
	names := []string{"a.csv", "b.csv", "c.csv", "d.csv", "e.csv"}
	rapid.Check(t, func(t *rapid.T) {
		for _, name := range names {
			f.Write(name, "id\n1\n")
		}

		nodes := []string{}
		links := []string{}
		used := []string{}
		clashes := false
		for i := range rapid.IntRange(1, 3).Draw(t, "stages") {
			from := rapid.SampledFrom(names).Draw(t, "from")
			to := rapid.SampledFrom(names).Draw(t, "to")
			used = append(used, from)
			clashes = clashes || slices.Contains(used, to)
			used = append(used, to)
			r, w := fmt.Sprint("r", i), fmt.Sprint("w", i)
			nodes = append(nodes, read(r, "${dir}/"+from), write(w, "${dir}/"+to))
			links = append(links, r+" > "+w)
		}

		const settings = `"variables": [{"name": "dir", "default": "."}]`
		faults, _ := problemsOf(f, scriptOf(settings, nodes, slices.Clone(links)...))
		require.Equal(t, clashes, faults != "", faults)

		late := scriptOf(settings,
			append([]string{node("set", "variables.set", `"variables": [{"name": "dir", "value": "'.'"}]`)}, nodes...), links...)
		faults, _ = problemsOf(f, late)
		require.Empty(t, faults)
		result := f.Run(late)
		require.Equal(t, clashes, result.Status == runreport.Failed)
		require.Equal(t, clashes, result.FailureType() == "output_conflict")
	})
}
