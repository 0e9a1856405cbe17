package cli

import (
	"database/sql"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"stevedore/internal/script"
	"stevedore/internal/testkit/scripttest"
	_ "stevedore/internal/testkit/testseed"
)

// put writes a file, and the folders above it.
func (s *shell) put(name, contents string) {
	require.NoError(s.t, os.MkdirAll(filepath.Dir(name), 0o700))
	s.write(name, contents)
}

func (s *shell) replaceIn(name, old, replacement string) {
	s.t.Helper()
	require.Contains(s.t, s.read(name), old)
	s.write(name, strings.Replace(s.read(name), old, replacement, 1))
}

func (s *shell) tree(dir string) map[string]string {
	files := map[string]string{}
	require.NoError(s.t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name] = s.read(filepath.Join(dir, name))
		}
		return err
	}))
	return files
}

// loader is a script that loads in.csv into a table.
func loader(name, table, mode string) string {
	return fmt.Sprintf(`{"format": 1, "name": %s, "nodes": [
		{"id": "read", "type": "file.read", "properties": {"path": "in.csv"}},
		{"id": "load", "type": "table.write", "properties": {"connection": "dw", "create": true, "table": %q, "mode": %q}}],
		"links": [{"from": "read", "to": "load"}]}`, script.Text(name), table, mode)
}

func (s *shell) save(project, document string) {
	s.t.Helper()
	s.write("saved.json", document)
	s.run(0, "import saved.json --project "+project)
}

// newFolderShell has the project p.stv, with the script Orders and the connection dw, exported to the folder dir.
func newFolderShell(t *testing.T) *shell {
	s := newShell(t)
	s.write("in.csv", "id\n1\n")
	s.save("p.stv", loader("Orders", "orders", "append"))
	s.run(0, "connections add dw=sqlite:dw.db --project p.stv")
	s.run(0, "export --dir dir --project p.stv")
	return s
}

const ordersInFolder = "dir/scripts/orders.json"

func TestTheRoundTripIsStableWhateverThingsAreNamed(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"a", "A", " ", "/", `\`, "..", ".test", ".json", "con", "é", "e\u0301", "訂", ":", "*", "\n", "-",
		strings.Repeat("long", 90)})
	name := rapid.Map(rapid.SliceOfN(pieces, 1, 3), func(parts []string) string { return strings.Join(parts, "") }).
		Filter(func(name string) bool { return strings.TrimSpace(name) == name })

	s := newShell(t)
	round := 0
	rapid.Check(t, func(rt *rapid.T) {
		round++
		dir := func(stem string) string { return fmt.Sprint(stem, round) }
		names := rapid.SliceOfNDistinct(name, 1, 3, rapid.ID).Draw(rt, "names")
		for _, name := range names {
			s.save(dir("first")+".stv", loader(name, "t", "append"))
		}
		s.run(0, "environments set --project "+dir("first")+".stv --var v=1 --", names[0])

		s.run(0, "export --dir "+dir("a")+" --project "+dir("first")+".stv")
		s.run(0, "import "+dir("a")+" --project "+dir("second")+".stv")
		s.run(0, "export --dir "+dir("b")+" --project "+dir("second")+".stv")
		require.Equal(rt, s.tree(dir("a")), s.tree(dir("b")))

		files := map[string]bool{}
		for path := range s.tree(dir("a") + "/scripts") {
			require.Regexp(rt, `^[\pL\d_-]{1,60}\.json$`, path)
			files[strings.ToLower(path)] = true
		}
		require.Len(rt, files, len(names))
	})
}

func TestAnExportHoldsNoSecretNoHistoryAndNoPathOfThisMachine(t *testing.T) {
	s := newFolderShell(t)
	here, err := os.Getwd()
	require.NoError(t, err)
	s.write("in.csv", "id\n1\nconfidential\n")
	s.save("p.stv", strings.Replace(loader("Orders", "orders", "append"), "in.csv", here+"/in.csv", 1))
	s.run(0, "connections add pg=postgres://ann:hush-hush@db/shop file=sqlite:"+here+"/data/file.db --project p.stv")
	s.run(0, "run Orders --project p.stv")
	s.run(0, "export --dir dir --project p.stv")

	all := fmt.Sprint(s.tree("dir"))
	for _, private := range []string{"hush", "confidential", here} {
		require.NotContains(t, all, private)
	}
	require.Contains(t, s.read("dir/connections/pg.json"), `"has_password": true`)
	require.Contains(t, s.read("dir/connections/file.json"), `"sqlite:data/file.db"`)
	require.Equal(t, "Nothing has changed.\n", s.run(0, "import dir --project p.stv"))

	s.replaceIn("dir/connections/pg.json", "ann@", "ann:hush-hush@")
	for _, command := range []string{"import dir --project p.stv", "validate dir", "diff dir p.stv"} {
		s.run(2, command)
		require.Contains(t, s.log, "pg.json: the URL holds a password")
		require.NotContains(t, s.log+s.out, "hush")
	}
}

func TestAnImportIsOneTransaction(t *testing.T) {
	s := newFolderShell(t)
	s.replaceIn(ordersInFolder, "append", "replace")
	s.put("dir/environments/last.json", `{"name": "last"}`)
	db, err := sql.Open("sqlite3", "p.stv")
	require.NoError(t, err)
	defer db.Close()
	_, err = db.Exec("create trigger full before insert on environments begin select raise(abort, 'the disk is full'); end")
	require.NoError(t, err)

	s.run(1, "import dir --project p.stv")
	require.Contains(t, s.log, "the disk is full")
	require.Contains(t, s.run(0, "export Orders --project p.stv"), "append")
}

func TestEveryUnreadableFileIsNamedAndNothingIsTakenForDeleted(t *testing.T) {
	s := newFolderShell(t)
	s.replaceIn(ordersInFolder, `        "mode"`, "<<<<<<< HEAD\n        \"mode\"")
	s.put("dir/environments/x.json", `{"variabels": {}}`)
	s.run(2, "import dir --project p.stv")
	require.Regexp(t, `orders.json has git's conflict markers at line \d+.*\n  dir/environments/x.json: line 1: unknown field`, s.log)
	s.run(2, "export --dir dir --overwrite --project p.stv")
	require.Contains(t, s.run(0, "scripts --project p.stv"), "Orders")
}

func TestExportNeverUndoesWhatTheFolderHasChanged(t *testing.T) {
	s := newFolderShell(t)
	s.replaceIn(ordersInFolder, "append", "replace")
	s.put("dir/scripts/team/theirs.json", loader("Theirs", "theirs", "append"))
	s.save("p.stv", loader("Mine", "mine", "append"))
	require.Contains(t, s.run(0, "export --dir dir --project p.stv"), `left script "Orders", which only the folder has changed`)
	require.Contains(t, s.read(ordersInFolder), "replace")
	require.FileExists(t, "dir/scripts/mine.json")

	s.save("p.stv", loader("Orders", "renamed", "append"))
	before := s.tree("dir")
	s.run(2, "export --dir dir --project p.stv")
	require.Contains(t, s.log, "import dir --merge")
	require.Equal(t, before, s.tree("dir"))

	s.run(0, "import dir --merge --project p.stv")
	s.run(0, "export --dir dir --project p.stv")
	require.Regexp(t, `(?s)"replace".*"renamed"`, s.read(ordersInFolder))
	require.Equal(t, before["scripts/team/theirs.json"], s.read("dir/scripts/team/theirs.json"), "a file keeps its place and its layout")
}

func TestAConflictNeedsASideAndBothVersionsStay(t *testing.T) {
	s := newFolderShell(t)
	s.replaceIn(ordersInFolder, `"table": "orders"`, `"table": "theirs"`)
	s.save("p.stv", loader("Orders", "mine", "append"))
	s.run(2, "import dir --merge --project p.stv")
	require.Contains(t, s.log, `script "Orders": load.table`)

	s.run(0, "import dir --merge --prefer project --project p.stv")
	require.Contains(t, s.run(1, "diff Orders --project p.stv"), "table: theirs => mine")
	s.run(0, "export --dir dir --project p.stv")
	require.Contains(t, s.read(ordersInFolder), `"mine"`)
}

func TestAnImportKeepsWhatIsTheProjectsOwn(t *testing.T) {
	s := newFolderShell(t)
	s.save("live.stv", loader("Local", "local", "sync"))
	s.run(0, "connections add dw=sqlite:live.db --project live.stv")
	for range 2 {
		require.Regexp(t, `kept script "Local".*\nkept connection "dw"`, s.run(0, "import dir --project live.stv"))
	}
	s.run(0, "run Orders --project live.stv")
	require.FileExists(t, "live.db")

	require.NoError(t, os.Remove(ordersInFolder))
	require.Contains(t, s.run(0, "import dir --project live.stv"), `removed script "Orders"`)
	require.Contains(t, s.run(0, "runs --project live.stv"), "Orders")
	s.run(0, "import dir --prune --replace-connections --project live.stv")
	require.Equal(t, "No differences.\n", s.run(0, "diff live.stv dir"))
}

func TestARenamedScriptTakesItsHistoryAlong(t *testing.T) {
	s := newFolderShell(t)
	s.run(0, "import dir --project live.stv")
	s.run(0, "run Orders --project live.stv")
	s.save("p.stv", `{"format": 1, "name": "All", "nodes": [{"id": "call", "type": "script.run", "properties": {"script": "Orders"}}]}`)
	s.put("tests/a.test.json", `{"script": "Orders"}`)

	s.run(2, "scripts delete Orders --project p.stv")
	require.Contains(t, s.log, "called by All")
	s.run(0, "scripts rename Orders Sales --project p.stv")
	require.Contains(t, s.run(0, "export All --project p.stv"), `"script": "Sales"`)
	s.run(0, "test --project p.stv")

	s.run(0, "export --dir dir --project p.stv")
	require.NoFileExists(t, ordersInFolder)
	require.Contains(t, s.run(0, "import dir --project live.stv"), `renamed script "Orders" to "Sales"`)
	require.Contains(t, s.run(0, "runs --project live.stv"), "Sales")
}

func TestALinkOutOfTheFolderIsNeitherReadNorWritten(t *testing.T) {
	s := newFolderShell(t)
	s.write("private.sql", "select 1")
	s.put("dir/scripts/sql.json", scriptOf(`"name": "SQL"`, []string{scripttest.Node("a", "sql", `"file": "../private.sql"`)}))
	s.run(2, "import dir --project p.stv")
	require.Contains(t, s.log, "leads out of the folder")

	require.NoError(t, os.Remove("dir/scripts/sql.json"))
	require.NoError(t, os.Remove("dir/script.schema.json"))
	require.NoError(t, os.Symlink("../private.sql", "dir/script.schema.json"))
	s.run(2, "export --dir dir --project p.stv")
	require.Equal(t, "select 1", s.read("private.sql"))
}

const sqlInFiles = `{"format": 2, "$schema": "any.json", "name": "SQL", "variables": [{"name": "n", "type": "integer", "default": 7}],
	"nodes": [
		{"id": "make", "type": "sql", "properties": {"connection": "dw", "file": "sql/make.sql"}},
		{"id": "read", "type": "table.read", "properties": {"connection": "dw", "query_file": "sql/read.sql"}},
		{"id": "out", "type": "file.write", "properties": {"path": "out.csv"}}],
	"links": [{"from": "make.success", "to": "read"}, {"from": "read", "to": "out"}]}`

func TestSQLFilesTravelWithTheirScript(t *testing.T) {
	s := newFolderShell(t)
	s.put("dir/scripts/sql.json", sqlInFiles)
	s.put("dir/sql/make.sql", "drop table if exists t;\ncreate table t as select ${n} as n;\n")
	s.put("dir/sql/read.sql", "select n\nfrom t\n")
	s.run(0, "run dir/scripts/sql.json")
	require.Equal(t, "n\n7\n", s.read("dir/out.csv"))

	s.run(0, "import dir --project p.stv")
	s.replaceIn("dir/sql/read.sql", "select n", "select n + 1 as n")
	s.run(0, "run SQL --project p.stv")
	require.Equal(t, "n\n7\n", s.read("out.csv"), "the project changes only by an import")
	require.Equal(t, "changed script \"SQL\"\n  changed node read: query:\n    - select n\n    + select n + 1 as n\n      from t\n",
		s.run(1, "diff dir --project p.stv"))

	s.run(0, "import dir --project p.stv")
	s.run(0, "export --dir fresh --project p.stv")
	require.Equal(t, s.tree("dir/sql"), s.tree("fresh/sql"))
	require.Contains(t, s.read("fresh/scripts/sql.json"), `"file": "sql/make.sql"`)
	require.Contains(t, s.run(0, "export SQL --project p.stv"), `"select n + 1 as n",`)
}

func TestSQLInAFileIsCheckedAndResumedLikeAnyOther(t *testing.T) {
	s := newFolderShell(t)
	s.write("s.json", sqlInFiles)
	require.Contains(t, s.run(2, "validate s.json --project p.stv"), "make: file: there is no file sql/make.sql")
	s.put("sql/make.sql", "select ${typo}")
	s.put("sql/read.sql", "select n from later")
	require.Contains(t, s.run(2, "validate s.json --project p.stv"), "${typo} is not declared")

	s.write("sql/make.sql", "select 1")
	s.run(1, "run s.json --project p.stv")
	s.write("sql/read.sql", "select 0 as n")
	s.query("sqlite:dw.db", "create table later as select 5 as n")
	s.run(0, "resume 1 --project p.stv")
	require.Equal(t, "n\n5\n", s.read("out.csv"))

	s.replaceIn("s.json", `"path": "out.csv"`, `"path": "sql/read.sql", "format": "csv"`)
	s.run(2, "run s.json --project p.stv")
	require.Equal(t, "select 0 as n", s.read("sql/read.sql"))
}

func TestAnImportedScriptFindsThoseThatItCalls(t *testing.T) {
	s := newShell(t)
	call := func(id, path string) string { return scripttest.Node(id, "script.run", `"script": "`+path+`"`) }
	s.put("jobs/main.json", scriptOf(`"name": "Main"`, []string{call("a", "say.json"), call("b", "lib/load.json")}))
	s.put("jobs/say.json", scriptOf(`"name": "Say"`, []string{scripttest.Node("a", "log", `"message": "said"`)}))
	s.put("jobs/lib/load.json", loader("Load", "t", "append"))
	s.put("jobs/lib/in.csv", "id\n1\n2\n")
	s.write("in.csv", "id\n9\n")

	require.Equal(t, "Imported Main as revision 1.\nImported Say as revision 1.\n",
		s.run(0, "import jobs/main.json --project p.stv --connection dw=sqlite:dw.db"))
	require.NoError(t, os.Remove("jobs/say.json"))
	require.EqualValues(t, 2, s.report(0, "run Main --project p.stv").Loaded, "a script in another folder still reads the file beside it")
	require.Contains(t, s.log, "said")
}

func TestDiffIgnoresWhatMakesNoDifference(t *testing.T) {
	s := newShell(t)
	s.write("a.json", loader("Orders", "orders", "append"))
	s.write("b.json", `{"format": 2, "name": "Orders", "layout": {"read": [1, 2]},
		"links": [{"from": "read.out", "to": "load.in"}], "nodes": [
		{"id": "load", "type": "table.write", "properties": {"mode": "append", "table": "orders", "create": "true", "connection": "dw"}},
		{"id": "read", "type": "file.read", "properties": {"path": "in.csv"}}]}`)
	require.Equal(t, "No differences.\n", s.run(0, "diff a.json b.json"))

	first, second := scripttest.Node("a", "sql", `"sql": "drop table t"`), scripttest.Node("b", "sql", `"sql": "create table t ()"`)
	s.write("a.json", scriptOf(`"name": "S"`, []string{first, second}))
	s.write("b.json", scriptOf(`"name": "S"`, []string{second, first}))
	require.Contains(t, s.run(1, "diff a.json b.json"), "reordered stages: a, b => b, a")

	s.replaceIn("b.json", "drop table t", "create user u password 'hush-hush'")
	require.NotContains(t, s.run(1, "diff a.json b.json --json"), "hush")
}

func TestAWholeProjectIsValidatedWithNoConnection(t *testing.T) {
	s := newShell(t)
	s.write("in.csv", "id\n1\n")
	s.save("p.stv", strings.Replace(loader("Template", "", "append"), `"table": "", `, "", 1))
	require.Contains(t, s.run(2, "validate --project p.stv"), "error: Template: load: table: Table is required")

	s.save("p.stv", scriptOf(`"name": "Each"`, []string{scripttest.Node("call", "script.run",
		`"script": "Template", "inject": [{"node": "load", "property": "table", "value": "'t'"}]`)}))
	require.Regexp(t, `warning: Each: .*no connection "dw"(?s:.*)2 scripts are valid`, s.run(0, "validate --project p.stv"))
	s.run(2, "validate --project p.stv --offline=false")

	s.put("tests/a.test.json", `{"script": "Each", "given": {"raed": "in.csv"}}`)
	require.Contains(t, s.run(2, "validate --project p.stv"), `error: test a: given: Each has no node "raed"`)
}

func TestEnvironmentsAreEditedValueByValue(t *testing.T) {
	s := newFolderShell(t)
	s.run(0, "connections add other=sqlite:other.db --project p.stv")
	s.run(0, "environments set live --var a=1 --var b=2 --project p.stv")
	require.JSONEq(t, `[{"name": "live", "variables": {"b": "2"}, "connections": {"dw": "other"}}]`,
		s.run(0, "environments set live --use dw=other --unset a --project p.stv --json"))
	s.run(0, "run Orders --env live --project p.stv")
	require.FileExists(t, "other.db")

	for _, flags := range []string{"--var password=hush-hush", "--use dw=postgres://ann:hush-hush@db/shop"} {
		s.run(2, "environments set live --project p.stv "+flags)
		require.NotContains(t, s.log, "hush")
	}
	require.Equal(t, "[]\n", s.run(0, "environments delete live --project p.stv --json"))
}

func TestAMistypedProjectIsNotCreated(t *testing.T) {
	s := newFolderShell(t)
	for command, exitCode := range map[string]int{
		"run Orders": 1, "run saved.json": 2, "run saved.json --env live --connection dw=sqlite:dw.db": 1, "validate": 1, "scripts": 1,
		"environments": 1, "environments set live --var password=x": 2, "export --dir other": 1, "import dir --dry-run": 0,
		"import missing.json": 2, "connections add dw=nonsense": 2, "test": 1, "load in.csv --to dw --table t": 2,
		"unload --from dw --table t -o t.csv": 2, "copy --from dw --to dw2": 2, "compare --from dw --to dw2": 2,
	} {
		s.run(exitCode, command+" --project typo.stv")
		require.NoFileExists(t, "typo.stv", command)
	}

	s.run(0, "run saved.json --connection dw=sqlite:dw.db --project new.stv")
	require.Contains(t, s.run(0, "runs --project new.stv"), "succeeded")
}

func TestOnlyAConnectionThatWasImportedFollowsTheFolder(t *testing.T) {
	s := newFolderShell(t)
	s.run(0, "import dir --project follower.stv")
	s.replaceIn("dir/connections/dw.json", "dw.db", "dev.db")
	require.Contains(t, s.run(0, "import dir --project follower.stv"), "sqlite:dw.db => sqlite:dev.db")
	require.Contains(t, s.run(0, "import dir --project p.stv"), `kept connection "dw"`)

	s.run(0, "connections add dw=sqlite:live.db --project p.stv")
	s.run(0, "import dir --project p.stv")
	s.run(2, "export --dir dir --project p.stv")
	require.Contains(t, s.read("dir/connections/dw.json"), "dev.db")
}

func TestAnImportNeverDropsAnEnvironmentsOwnValues(t *testing.T) {
	s := newFolderShell(t)
	s.run(0, "environments set live --var a=1 --var b=1 --project p.stv")
	s.run(0, "export --dir dir --project p.stv")
	s.run(0, "environments set live --var a=mine --project p.stv")
	require.Contains(t, s.run(0, "import dir --project p.stv"), `kept environment "live"`)

	s.replaceIn("dir/environments/live.json", `"b": "1"`, `"b": "2"`)
	s.run(0, "import dir --project p.stv")
	require.Contains(t, s.run(0, "environments --project p.stv"), "a=mine, b=2")

	s.replaceIn("dir/environments/live.json", `"a": "1"`, `"a": "theirs"`)
	s.run(2, "import dir --project p.stv")
	s.run(0, "import dir --prefer folder --project p.stv")
	require.Contains(t, s.run(0, "environments --project p.stv"), "a=theirs, b=2")
}

func TestAScriptThatComesBackHasItsRevisions(t *testing.T) {
	s := newFolderShell(t)
	s.save("p.stv", loader("Orders", "never_exported", "append"))
	s.run(0, "import dir --project p.stv")
	require.NoError(t, os.Rename(ordersInFolder, "aside.json"))
	s.run(0, "import dir --project p.stv")
	require.NoError(t, os.Rename("aside.json", ordersInFolder))
	s.run(0, "import dir --project p.stv")
	require.Contains(t, s.run(1, "diff Orders@2 --project p.stv"), "never_exported => orders")
}

func TestACalledScriptDoesNotReplaceAnotherOfItsName(t *testing.T) {
	s := newShell(t)
	for _, job := range []string{"a", "b"} {
		s.put(job+"/main.json", scriptOf(`"name": "`+job+`"`, []string{node("call", "script.run", `"script": "say.json"`)}))
		s.put(job+"/say.json", scriptOf("", []string{node("say", "log", `"message": "`+job+`"`)}))
	}
	s.run(0, "import a/main.json --project p.stv")
	s.run(2, "import b/main.json --project p.stv")
	require.Contains(t, s.log, `the project has another script named "say"`)

	s.replaceIn("a/say.json", `"a"`, `"newer"`)
	require.Contains(t, s.run(0, "import a/main.json --project p.stv"), "say as revision 2")
}
