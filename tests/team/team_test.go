// Package team_test follows a project through real git: two clones, a merge, CI and production.
package team_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/script"
	"stevedore/internal/testkit/testbinary"
)

const orders = `{"format": 1, "name": "Orders: à la/nuit",
	"sources": [{"name": "shop", "location": "incoming", "schemas": [
		{"name": "visits", "files": "*.csv", "strategy": "file_list", "fields": [{"name": "page", "type": "text"}]}]}],
	"nodes": [
		{"id": "read", "type": "table.read", "properties": {"connection": "shop", "table": "orders", "watermark": "id"}},
		{"id": "map", "type": "mapper",
			"properties": {"columns": [{"name": "id", "expr": "id"}, {"name": "total", "expr": "qty * price"}]}},
		{"id": "load", "type": "table.write", "properties": {
			"connection": "dw", "create": true, "max_errors": 0, "batch_size": 100, "table": "totals"}},
		{"id": "stage", "type": "staging", "properties": {
			"source": "shop", "connection": "dw", "schemas": [{"schema": "visits", "target_table": "visits"}]}}],
	"links": [{"from": "read", "to": "map"}, {"from": "map", "to": "load"}, {"from": "load.success", "to": "stage"}],
	"layout": {"read": [40, 40], "map": [280, 40], "load": [520, 40], "stage": [760, 40]}}`

const scriptName, scriptFile = "Orders: à la/nuit", "scripts/orders-à-la-nuit.json"

// office is a folder with a repository, and a clone of it for each desk.
type office struct {
	t            *testing.T
	dir, program string
}

func (o office) path(name string) string { return filepath.Join(o.dir, name) }

func (o office) write(name, contents string) {
	require.NoError(o.t, os.MkdirAll(filepath.Dir(o.path(name)), 0o700))
	require.NoError(o.t, os.WriteFile(o.path(name), []byte(contents), 0o600))
}

func (o office) read(name string) string {
	contents, err := os.ReadFile(o.path(name))
	require.NoError(o.t, err)
	return string(contents)
}

// run runs a program in one of the folders, and returns its standard output.
func (o office) run(folder string, exitCode int, program string, args ...string) string {
	o.t.Helper()
	command := exec.CommandContext(o.t.Context(), program, args...)
	command.Dir = o.path(folder)
	command.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=a", "GIT_AUTHOR_EMAIL=a@example.com", "GIT_COMMITTER_NAME=a", "GIT_COMMITTER_EMAIL=a@example.com")
	outcome := testbinary.Start(o.t, command)()
	require.Equal(o.t, exitCode, outcome.ExitCode, "%s %v\n%s%s", program, args, outcome.Stdout, outcome.Stderr)
	return outcome.Stdout
}

func (o office) git(folder, words string) string {
	return o.run(folder, 0, "git", strings.Fields(words)...)
}

func (o office) stevedore(folder, words string, more ...string) string {
	o.t.Helper()
	return o.run(folder, 0, o.program, append(strings.Fields(words), more...)...)
}

func (o office) clone(desk string) {
	o.git("", "clone -q origin "+desk)
	o.stevedore(desk, "import . --project own.stv")
}

// edit changes the script in a desk's own project, exports that, and commits.
func (o office) edit(desk string, change func(*script.Script)) {
	s, err := script.Parse([]byte(o.stevedore(desk, "export --project own.stv", scriptName)))
	require.NoError(o.t, err)
	change(s)
	o.write("edited.json", string(s.JSON()))
	o.stevedore(desk, "import ../edited.json --project own.stv")
	o.stevedore(desk, "export --dir . --project own.stv")
	o.git(desk, "commit -q -a -m edit")
}

func newOffice(t *testing.T, program string) office {
	o := office{t: t, dir: t.TempDir(), program: program}
	o.write("first/orders.json", orders)
	o.stevedore("first", "import orders.json --project first.stv --connection shop=sqlite:shop.db --connection dw=sqlite:dw.db")
	o.stevedore("first", "export --dir ../origin --project first.stv")
	o.write("origin/tests/totals.test.json",
		`{"script": "../`+scriptFile+`", "given": {"read": "in.csv"}, "expect": {"load": "want.csv"}, "rejects": 0}`)
	o.write("origin/tests/in.csv", "id,qty,price\n1,3,2.50\n")
	o.write("origin/tests/want.csv", "id,total\n1,7.50\n")
	o.git("origin", "init -q -b main")
	o.git("origin", "add .")
	o.git("origin", "commit -q -m first")
	o.clone("ann")
	o.clone("bob")
	return o
}

func TestTeamwork(t *testing.T) {
	program := testbinary.Build(t, "headless")
	t.Run("two edits reach production", func(t *testing.T) { twoEditsReachProduction(newOffice(t, program)) })
	t.Run("the driver merges two new nodes", func(t *testing.T) { driverMergesTwoNewNodes(newOffice(t, program)) })
	t.Run("the driver keeps a conflict", func(t *testing.T) { driverKeepsAConflict(newOffice(t, program)) })
}

func twoEditsReachProduction(o office) {
	t := o.t
	o.clone("production")
	o.write("production/incoming/monday.csv", "page\nhome\n")
	o.run("production", 0, "sqlite3", "shop.db", "create table orders (id integer primary key, qty integer, price integer);"+
		"insert into orders values (1, 2, 3), (2, 4, 5)")
	o.stevedore("production", "run --project own.stv", scriptName)
	state := func() (all string) {
		for _, command := range []string{"watermarks", "ledger", "runs"} {
			all += o.stevedore("production", command+" --json --project own.stv")
		}
		return all
	}
	before := state()
	require.Contains(t, before, "monday.csv")

	// The two properties are neighbours in the file.
	o.edit("ann", func(s *script.Script) { s.Node("load").Set("max_errors", json.RawMessage("5")) })
	o.edit("bob", func(s *script.Script) {
		s.Node("load").Set("create", json.RawMessage("false"))
		for id, at := range s.Layout {
			s.Layout[id] = [2]float64{at[0] + 16, at[1] + 200}
		}
	})
	o.git("ann", "pull -q --no-rebase --no-edit ../bob")
	require.Empty(t, o.git("ann", "status --porcelain"), "the project file is ignored")

	o.git("", "clone -q ann ci")
	require.Contains(t, o.stevedore("ci", "validate ."), "1 script is valid.")
	require.Contains(t, o.stevedore("ci", "test ."), "1 passed, 0 failed")
	require.Empty(t, o.git("ci", "status --porcelain --ignored"), "neither has made a database, or any other file")
	o.write("ci/"+scriptFile, strings.Replace(o.read("ci/"+scriptFile), "qty * price", "qty + price", 1))
	require.Contains(t, o.run("ci", 1, o.program, "test", "."), "5.50 (expected 7.50)")

	o.git("production", "pull -q ../ann")
	require.Equal(t, "changed script \""+scriptName+"\"\n  changed node load: create: true => false\n"+
		"  changed node load: max_errors: 0 => 5\n1 thing would change. Nothing was written.\n",
		o.stevedore("production", "import . --dry-run --project own.stv"))
	o.stevedore("production", "import . --project own.stv")
	require.Equal(t, before, state())
	require.Contains(t, o.stevedore("production", "export --project own.stv", scriptName), `"read": [56, 240]`)

	o.run("production", 0, "sqlite3", "shop.db", "insert into orders values (3, 1, 1)")
	o.stevedore("production", "run --project own.stv", scriptName)
	require.Equal(t, "1|6\n2|20\n3|1\n1\n", o.run("production", 0, "sqlite3", "dw.db", "select * from totals; select count(*) from visits"))
}

func driverMergesTwoNewNodes(o office) {
	for _, desk := range []string{"ann", "bob"} {
		o.edit(desk, func(s *script.Script) {
			s.Nodes = append(s.Nodes, script.Node{ID: desk, Type: "log"})
			s.Links = append(s.Links, script.Link{From: "stage.success", To: desk})
		})
	}

	o.run("ann", 1, "git", "pull", "--no-rebase", "--no-edit", "../bob")
	require.Contains(o.t, o.run("ann", 2, o.program, "import", ".", "--project", "own.stv", "--json"),
		scriptFile+" has git's conflict markers at line")
	o.git("ann", "merge --abort")

	o.run("ann", 0, "git", "config", "merge.stevedore.driver", "'"+o.program+"' merge %O %A %B")
	o.git("ann", "pull -q --no-rebase --no-edit ../bob")
	require.Equal(o.t, "changed script \""+scriptName+"\"\n  added node bob: type: log\n  added link stage.success -> bob\n",
		o.run("ann", 1, o.program, "diff", ".", "--project", "own.stv"))

	merged := o.read("ann/" + scriptFile)
	o.stevedore("ann", "import . --project own.stv")
	o.stevedore("ann", "export --dir ../fresh --project own.stv")
	require.Equal(o.t, o.read("fresh/"+scriptFile), merged, "the driver lays a script out as an export does")
}

// Line by line, the two would merge into one node with two modes.
func driverKeepsAConflict(o office) {
	o.write("ann/"+scriptFile, strings.Replace(o.read("ann/"+scriptFile), `"batch_size"`, `"mode": "replace",`+"\n"+`"batch_size"`, 1))
	o.write("bob/"+scriptFile, strings.Replace(o.read("bob/"+scriptFile), `"totals"`, `"totals",`+"\n"+`"mode": "append"`, 1))
	o.git("ann", "commit -q -a -m replace")
	o.git("bob", "commit -q -a -m append")
	o.git("ann", "pull -q --no-rebase --no-edit ../bob")
	require.Contains(o.t, o.run("ann", 2, o.program, "validate", ".", "--json"), `\"mode\" is there twice`)

	o.git("ann", "reset -q --hard HEAD~")
	o.run("ann", 0, "git", "config", "merge.stevedore.driver", "'"+o.program+"' merge %O %A %B")
	o.run("ann", 1, "git", "pull", "--no-rebase", "--no-edit", "../bob")
	require.Regexp(o.t, `<<<<<<< ours\n +"mode": "replace",\n=======\n +"mode": "append",\n>>>>>>> theirs`, o.read("ann/"+scriptFile))
}
