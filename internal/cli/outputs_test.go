package cli

import (
	"context"
	"database/sql"
	"fmt"
	"html"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/engine/runreport"
	"stevedore/internal/testkit/scripttest"
	"stevedore/internal/testkit/testbinary"
	"stevedore/internal/testkit/testpg"
)

// query runs SQL through a script, and returns the first value of its last statement.
func (s *shell) query(url, statements string) string {
	s.t.Helper()
	s.write("query.json", fmt.Sprintf(`{"format": 1, "nodes": [
		{"id": "q", "type": "sql", "properties": {"connection": "db", "sql": %q}}]}`, statements))
	return s.report(0, "run query.json --connection db="+url).Nodes["q"].Variables["result"].Text
}

// everyFourthBad returns rows of id and v.
func everyFourthBad(rows int) string {
	var text strings.Builder
	text.WriteString("id,v\n")
	for id := range rows {
		fmt.Fprintf(&text, "%d,%c\n", id, "x123"[id%4])
	}
	return text.String()
}

func parallelLoad(members string) string {
	return `{"format": 1, "nodes": [{"id": "read", "type": "file.read", "properties": {"path": "in.csv"}},
		{"id": "load", "type": "parallel.load", "properties": {"connection": "db", "table": "t", "threads": 1, ` + members + `}},
		{"id": "after", "type": "log", "properties": {"message": "the link fired"}}],
		"links": [{"from": "read", "to": "load"}, {"from": "load.success", "to": "after"}]}`
}

func TestALoadThatStopsEarlyIsIncompleteEverywhere(t *testing.T) {
	s, url := newShell(t), testpg.URL(t)
	s.query(url, "create table t (id int, v int)")
	s.write("in.csv", everyFourthBad(2000))
	s.write("load.json", parallelLoad(`"max_errors": 2`))
	s.write("outer.json", `{"format": 1, "nodes": [{"id": "call", "type": "script.run", "properties": {"script": "load.json"}}]}`)
	flags := " --project p.stv --connection db=" + url
	const shortfall = "1,991 rows were never attempted, because node \"load\" passed its max_errors and stopped early."

	report := s.report(5, "run load.json"+flags)
	require.Equal(t, runreport.Incomplete, report.Status)
	require.Equal(t, runreport.Succeeded, report.Nodes["load"].Status)
	require.Equal(t, runreport.Counts{Read: 2000, Loaded: 6, Rejected: 3, Unattempted: 1991}, report.Counts)
	require.Contains(t, s.log, "the link fired")
	require.Contains(t, s.run(5, "run load.json"+flags), "Run 2 ended incomplete in ")
	require.Contains(t, s.out, shortfall)
	require.Regexp(t, `incomplete .*1,991 not attempted`, s.run(0, "runs --project p.stv"))
	require.Contains(t, s.run(0, "receipt 1 --project p.stv"), shortfall)
	s.run(0, "receipt 1 --project p.stv -o receipt.html")
	require.Contains(t, s.read("receipt.html"), html.EscapeString(shortfall))
	require.Contains(t, s.run(5, "run outer.json"+flags), "because node \"call/load\" passed")
	require.Contains(t, s.run(5, "run load.json --rehearse"+flags), "A run would have ended incomplete")
	require.Contains(t, s.out, "In a run, node \"load\" would pass its max_errors")
	require.Contains(t, s.run(0, "--help"), "5 incomplete")
}

func TestALoadDoesNotCommitIfItsRejectsFileCannotBeWritten(t *testing.T) {
	program := testbinary.Build(t, "headless")
	s, url := newShell(t), testpg.URL(t)
	s.query(url, "create table t (id int, v int)")
	s.write("in.csv", everyFourthBad(8000))
	s.write("load.json", parallelLoad(`"max_errors": -1`))
	for _, name := range []string{"bad.csv", "bad.jsonl", "bad.xlsx"} {
		s.write(name, "yesterday")
		for _, command := range []string{"load in.csv --table t --max-errors -1 --to " + url, "run load.json --connection db=" + url} {
			// A limit on the size of files stands in for a full disk.
			args := append([]string{"-c", `ulimit -f 32 && exec "$@"`, "sh", program, "--json", "--rejects", name},
				strings.Fields(command)...)
			outcome := testbinary.Run(t, ".", "sh", args...)
			require.Equal(t, 1, outcome.ExitCode, outcome.Stderr)
			require.Contains(t, outcome.Stdout, `"type":"file_unwritable"`)
		}
		require.Equal(t, "0", s.query(url, "select count(*) from t"))
		require.Equal(t, "yesterday", s.read(name))
	}
}

// onRead is standard input that does something when a breakpoint reads it.
type onRead func()

func (do onRead) Read(buffer []byte) (int, error) {
	do()
	return copy(buffer, "\n"), nil
}

func TestALoadDoesNotCommitIfItsRejectsFileCannotBeMovedIntoPlace(t *testing.T) {
	s := newShell(t)
	s.query("sqlite:t.db", "create table t (id int, v int)")
	s.write("in.csv", everyFourthBad(8))
	s.write("load.json", `{"format": 1, "nodes": [{"id": "read", "type": "file.read", "properties": {"path": "in.csv"}},
		{"id": "load", "type": "table.write", "properties": {"connection": "db", "table": "t", "max_errors": -1}}],
		"links": [{"from": "read", "to": "load"}]}`)
	var log strings.Builder
	p := newInvocation(scripttest.Toolbox(t), Window{},
		console{out: &log, log: &log, in: onRead(func() { _ = os.Mkdir("bad.csv", 0o700) })})
	require.Equal(t, 1, p.main(t.Context(),
		strings.Fields("run load.json --break load --rejects bad.csv --connection db=sqlite:t.db")), log.String())
	require.Equal(t, "0", s.query("sqlite:t.db", "select count(*) from t"))
}

func TestALoadDoesNotCommitIfTheProjectCannotKeepItsRejects(t *testing.T) {
	s, url := newShell(t), testpg.URL(t)
	s.query(url, "create table t (id int, v int)")
	s.write("in.csv", everyFourthBad(100))
	s.write("load.json", parallelLoad(`"max_errors": -1`))
	s.run(0, "import load.json --project p.stv")
	project, err := sql.Open("sqlite3", "p.stv")
	require.NoError(t, err)
	_, err = project.Exec("CREATE TRIGGER full BEFORE INSERT ON rejects BEGIN SELECT raise(ABORT, 'database or disk is full'); END")
	require.NoError(t, err)
	require.NoError(t, project.Close())

	require.Equal(t, "project_unwritable", s.report(1, "load in.csv --table t --max-errors -1 --project p.stv --to "+url).Error.Type)
	require.Equal(t, "project_unwritable", s.report(1, "run load.json --project p.stv --connection db="+url).Error.Type)
	require.Equal(t, "0", s.query(url, "select count(*) from t"))
}

func TestNoCommandReplacesTheProjectADatabaseOrAnInput(t *testing.T) {
	s := newShell(t)
	require.NoError(t, os.Mkdir("in", 0o700))
	const input = "id\n1\n"
	s.write("in/a.csv", input)
	const load = "load in/*.csv --to sqlite:t.db --table t --project p.stv"
	s.run(0, load)
	s.write("s.json", `{"format": 1, "name": "S", "nodes": []}`)
	require.NoError(t, os.Symlink("p.stv", "project.csv"))
	require.NoError(t, os.Link("t.db", "database.csv"))
	for _, command := range []string{
		"receipt 1 --project p.stv -o ", "rejects 1 --project p.stv -o ", "export s.json --project p.stv -o ",
		"backup --project p.stv -o ", load + " --rejects ",
	} {
		for _, path := range []string{"p.stv", "in/../p.stv-wal", "project.csv", "database.csv", "t.db-journal"} {
			require.Equal(t, "output_conflict", s.report(2, command+path).Error.Type)
		}
	}

	for _, command := range []string{"receipt 1 --project p.stv -o ", "rejects 1 --project p.stv -o ", load + " --rejects "} {
		s.run(2, command+"in/a.csv")
		s.run(2, command+"in/bad.csv")
		require.NoFileExists(t, "in/bad.csv")
	}

	s.run(2, "load in/a.csv --to sqlite:new.csv --table t --rejects new.csv")
	s.run(2, "run s.json --rejects s.json")
	require.Equal(t, input, s.read("in/a.csv"))
	require.Equal(t, "1", s.query("sqlite:t.db", "select count(*) from t"))
	require.Contains(t, s.run(0, "runs --project p.stv"), "succeeded")
}

func TestTheRejectsFileSparesAnInputThatOnlyTheRunNames(t *testing.T) {
	s := newShell(t)
	s.write("list.csv", "name\nin.csv\n")
	s.write("in.csv", "id\n1\n")
	s.write("read.json", `{"format": 1, "nodes": [{"id": "r", "type": "file.read"}]}`)
	s.write("each.json", `{"format": 1, "nodes": [{"id": "list", "type": "file.read", "properties": {"path": "list.csv"}},
		{"id": "each", "type": "script.run", "properties": {"script": "read.json",
			"inject": [{"node": "r", "property": "path", "value": "name"}]}}],
		"links": [{"from": "list", "to": "each"}]}`)
	require.Contains(t, s.report(2, "run each.json --rejects in.csv").Error.Message,
		"--rejects would replace in.csv, which node \"each/r\" reads")
	require.Equal(t, "id\n1\n", s.read("in.csv"))
}

func TestValidateRefusesAMissingCalleeAndTwoWritersOfOneFile(t *testing.T) {
	s := newShell(t)
	s.write("in.csv", "id\n1\n")
	s.write("call.json", `{"format": 1, "nodes": [{"id": "call", "type": "script.run", "properties": {"script": "missing.json"}}]}`)
	s.write("twice.json", `{"format": 1, "nodes": [{"id": "a", "type": "file.read", "properties": {"path": "in.csv"}},
		{"id": "x", "type": "file.write", "properties": {"path": "out.csv"}},
		{"id": "y", "type": "file.write", "properties": {"path": "out.csv"}}],
		"links": [{"from": "a", "to": "x"}, {"from": "a", "to": "y", "held": true}]}`)
	require.Contains(t, s.run(2, "validate call.json"), "missing.json")
	require.Contains(t, s.run(2, "validate twice.json"), "node \"x\" also writes out.csv")
}

func TestBackupCopiesAProjectForItsOwnerOnly(t *testing.T) {
	s := newShell(t)
	s.write("in.csv", "id\n1\n")
	s.run(0, "load in.csv --to sqlite:t.db --table t --project p.stv")
	s.run(2, "backup --project p.stv")
	for range 2 {
		require.JSONEq(t, `{"file": "old/p.stv"}`, s.run(0, "backup --project p.stv -o old/p.stv --json"))
	}

	require.Equal(t, s.run(0, "runs --project p.stv"), s.run(0, "runs --project old/p.stv"))
	for _, path := range []string{"p.stv", "old/p.stv"} {
		info, err := os.Stat(path)
		require.NoError(t, err)
		require.EqualValues(t, 0o600, info.Mode().Perm())
	}
}

func TestTimeoutCancelsAndSaysWhy(t *testing.T) {
	s := newShell(t)
	silent, writer, err := os.Pipe()
	require.NoError(t, err)
	defer writer.Close()
	defer func(usual *os.File) { os.Stdin = usual }(os.Stdin)
	os.Stdin = silent

	report := s.report(1, "load - --to sqlite:t.db --table t --project p.stv --timeout 50ms")
	require.Equal(t, runreport.Cancelled, report.Status)
	require.Contains(t, report.Error.Message, "--timeout 50ms")
	require.Contains(t, s.report(1, "resume 1 --project p.stv --timeout 0.05").Error.Message, "--timeout 50ms")
	require.Contains(t, s.report(1, "preview - --timeout 50ms").Error.Message, "--timeout 50ms")
	s.write("in.csv", "id\n1\n")
	s.run(0, "load in.csv --to sqlite:t.db --table t --timeout 1h")
	s.run(2, "load in.csv --to sqlite:t.db --table t --timeout soon")
}

func TestACancelledValidationIsNoVerdict(t *testing.T) {
	s := newShell(t)
	s.write("s.json", `{"format": 1, "nodes": [{"id": "r", "type": "file.read", "properties": {"path": "in.csv"}}]}`)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	var out strings.Builder
	p := newInvocation(scripttest.Toolbox(t), Window{}, console{out: &out, log: &out})
	require.Equal(t, 1, p.main(ctx, []string{"validate", "s.json"}))
	require.Equal(t, "stevedore: it was cancelled\n", out.String())
}
