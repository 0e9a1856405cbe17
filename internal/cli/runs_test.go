package cli

import (
	"encoding/json"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"stevedore/internal/testkit/scripttest"
)

func (s *shell) listRuns(flags string) (runs []briefRunJSON) {
	s.t.Helper()
	require.NoError(s.t, json.Unmarshal([]byte(s.run(0, "runs --json --project p.stv "+flags)), &runs))
	return runs
}

func TestRunsAreFilteredAndSayWhy(t *testing.T) {
	s := newShell(t)
	s.write("clean.csv", "id,qty\n1,10\n")
	s.write("dirty.csv", "id,qty\n2,20\n3,x\n")
	const target = " --to sqlite:shop.db --table stock --project p.stv"
	s.run(exitSucceeded, "load clean.csv"+target)
	s.run(exitFailed, "load dirty.csv"+target)
	s.run(exitWithRejects, "load dirty.csv --max-errors 1"+target)
	s.run(0, "dismiss 2 --project p.stv")

	for flags, want := range map[string][]int64{
		"--limit 2":                  {3, 2},
		"--status unsuccessful":      {2},
		"--status waiting,succeeded": {3, 1},
		"--open-rejects --brief":     {3},
		"--since 1h --until 0s":      {3, 2, 1},
		"--until 1h":                 nil,
	} {
		var ids []int64
		for _, run := range s.listRuns(flags) {
			ids = append(ids, run.Run)
		}
		require.Equal(t, want, ids, flags)
	}

	script := s.listRuns("")[0].Script
	require.Regexp(t, `(?s)TOOK .* REASON\n.*failed +\d+\.\d\d s .*max_errors`, s.run(0, "runs --project p.stv --script", script))
	require.Contains(t, s.run(0, "runs --json --project p.stv"), `"insert_count"`)
	require.NotContains(t, s.run(0, "runs --json --brief --project p.stv"), `"nodes"`)
	for _, flags := range []string{"--status faild", "--since monday", "--limit -1", "1 --status failed", "--script nothing"} {
		s.run(exitUsage, "runs --project p.stv "+flags)
	}
}

func TestAnotherProgramSeesARunsCountsAndCancelsIt(t *testing.T) {
	s := newShell(t)
	s.write("one.csv", "n\n1\n")
	s.run(0, "load one.csv --to sqlite:t.db --table t --project p.stv")
	s.write("endless.json", `{"format": 1, "links": [{"from": "count", "to": "load"}], "nodes": [
		{"id": "count", "type": "series", "properties": {"from": "1", "to": "9000000000", "as": "n"}},
		{"id": "load", "type": "table.write", "properties": {"connection": "db", "table": "t"}}]}`)

	for _, words := range []string{"run endless.json --connection db=sqlite:t.db", "resume 2"} {
		exitCode := make(chan int, 1)
		other := newInvocation(scripttest.Toolbox(t), Window{}, console{in: strings.NewReader(""), out: io.Discard, log: io.Discard})
		go func() { exitCode <- other.main(t.Context(), strings.Fields(words+" --project p.stv")) }()
		for running := []briefRunJSON(nil); len(running) == 0 || running[0].Read == 0; running = s.listRuns("--status running") {
			require.Empty(t, exitCode, "it has ended by itself")
			time.Sleep(50 * time.Millisecond)
		}

		require.Regexp(t, `cancelled .* rolled back.*cancelled from the command line`, s.run(0, "cancel 2 --project p.stv"))
		require.Equal(t, exitFailed, <-exitCode)
	}

	s.run(0, "unload --from sqlite:t.db --table t -o after.csv")
	require.Equal(t, "n\n1\n", s.read("after.csv"))
	s.run(exitUsage, "cancel 2 --project p.stv")
	s.run(exitFailed, "cancel 9 --project p.stv")
}
