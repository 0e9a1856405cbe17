package faults

import (
	"database/sql"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/engine/runreport"
)

// A limit on the size of files fails a write as a full disk does, and needs no privilege.
func TestAFullDiskCommitsNothingAndCanBeResumed(t *testing.T) {
	const rows = 60_000
	read := `{"id": "read", "type": "file.read", "properties": {"path": "in.csv"}},
		{"id": "load", "type": "table.write", "properties": {"connection": "db", "table": "t", "max_errors": -1}}`
	for name, c := range map[string]struct{ document, badRow, failure string }{
		"the spool": {`{"memory_mb": 1, "nodes": [` + read + `, {"id": "sort", "type": "sort", "properties": {"by": [{"column": "note"}]}}],
			"links": [{"from": "read", "to": "sort"}, {"from": "sort", "to": "load"}]}`, "", "spill_failed"},
		"an output file": {`{"nodes": [` + read + `, {"id": "out", "type": "file.write", "properties": {"path": "out.csv"}}],
			"links": [{"from": "read", "to": "load"}, {"from": "read", "to": "out"}]}`, "", "file_unwritable"},
		"the project": {`{"nodes": [` + read + `], "links": [{"from": "read", "to": "load"}]}`, "bad,row\n", "project_unwritable"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, "postgres")
			s.Exec("create table t (n integer, note text)")
			s.script("s.json", c.document)
			s.Write("in.csv", "n,note\n"+strings.Repeat("1,some words to take up room\n"+c.badRow, rows))
			starved := s.start(s.command("sh", "-c", `ulimit -f 2000; exec "$0" "$@"`, program, "run", "s.json"))()
			require.Equal(t, 1, starved.ExitCode)
			require.Equal(t, c.failure, starved.Error.Type, starved.Stderr)
			require.Equal(t, "0", s.Exec("select count(*) from t"))
			require.NoFileExists(t, s.Path("out.csv"))
			s.requireSoundProject()
			s.succeeds("resume", "1")
			require.Equal(t, fmt.Sprint(rows), s.Exec("select count(*) from t"))
		})
	}
}

func TestALockedSQLiteFileIsNamed(t *testing.T) {
	t.Parallel() // it spends its time waiting
	s := newSite(t, "sqlite")
	check := s.setUpNightlyScript(100)
	other, err := sql.Open("sqlite3", s.Path("db.sqlite")+"?_txlock=exclusive")
	require.NoError(t, err)
	defer other.Close()
	lock, err := other.BeginTx(t.Context(), nil)
	require.NoError(t, err)
	log := s.run("run", "night.json").Stderr
	require.Contains(t, log, "waiting for the lock on")
	require.Contains(t, log, "another program has locked")
	require.NoError(t, lock.Rollback())
	s.succeeds("resume", "1")
	check()
}

func TestSeveralRunsUseOneProjectAtOnce(t *testing.T) {
	const runs = 6
	s := newSite(t, "postgres")
	s.Exec("create table t (n integer)")
	s.Write("in.csv", "n\n"+strings.Repeat("1\nx\n", 5000))
	var waits []func() result
	for range runs {
		waits = append(waits, s.start(s.command(program, "load", "in.csv", "--to", s.url, "--table", "t", "--max-errors", "-1")))
	}

	for _, wait := range waits {
		require.NotContains(t, s.statuses(), runreport.Interrupted, "a live run is never taken for a dead one")
		r := wait()
		require.Equal(t, 3, r.ExitCode, r.Stderr)
		require.Equal(t, 5000, strings.Count(s.run("rejects", fmt.Sprint(*r.Report.Run)).Stdout, `"line"`))
	}

	require.Len(t, s.statuses(), runs)
	s.requireSoundProject()
}
