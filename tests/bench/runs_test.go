package bench

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"stevedore/internal/testkit/scripttest"
	"stevedore/internal/testkit/testorders"
	"stevedore/internal/workspace/runlist"
	"stevedore/projectstore"
)

// BenchmarkManyRuns sets a project of 100,000 runs beside one of 2,000. Both have 50 scripts, and a run every five minutes.
func BenchmarkManyRuns(b *testing.B) {
	program := build(b, "headless")
	few := projectWithRuns(b, program, 2_000)
	many := projectWithRuns(b, program, 100_000)

	metrics := map[string]float64{}
	for name, words := range map[string]string{
		"newest":   "runs --limit 50",
		"filtered": "runs --script s7 --status unsuccessful --since 7d",
		"load":     "load orders.csv --to sqlite:t.db --table t",
	} {
		args := strings.Fields(words + " --project p.stv")
		times := interleave(5, running(b, many, 0, program, args...), running(b, few, 0, program, args...))
		metrics[name+"-ms"] = 1000 * times[0].wall
		metrics[name+"-x-few"] = times[0].wall / times[1].wall
	}

	all := running(b, many, 0, program, "runs", "--project", "p.stv")()
	require.Greater(b, strings.Count(all.Stdout, "\n"), 100_000)
	metrics["all-s"] = all.Wall.Seconds()
	metrics["all-MB"] = all.PeakMB

	overview := secondsForOverview(b, many)
	metrics["overview-ms"] = 1000 * overview
	metrics["overview-x-few"] = overview / secondsForOverview(b, few)
	report(b, metrics)
}

// projectWithRuns returns a folder whose p.stv has copies of one real run. One in 37 has failed, and one in 11 has an open reject.
func projectWithRuns(b *testing.B, program string, count int) string {
	f := scripttest.New(b)
	testorders.Write(b, f.Path("orders.csv"), 10, 0)
	running(b, f.Dir, 0, program, "load", "orders.csv", "--to", "sqlite:t.db", "--table", "t", "--project", "p.stv")()

	f.Connections["db"] = "sqlite:" + f.Path("p.stv")
	f.Exec(fmt.Sprintf(`with recursive n(i) as (select 2 union all select i + 1 from n where i < %[1]d)
		insert into runs select i, kind, parent, 's' || (i %% 50), revision, document, environment, setup,
			datetime('now', ((i - %[1]d) * 5) || ' minutes') || '+00:00', iif(i %% 37, status, 'failed'), '' from n, runs where id = 1;
		update runs set report = json_set((select report from runs where id = 1), '$.rejected', id %% 11 = 0) where id > 1;
		insert into rejects (run, scene, node, file, line, field, value, code, reason, raw, row, as_written, layout, mark_start, mark_end)
			select id, 0, 'read', 'orders.csv', 2, 'qty', 'x', '', '', '', '[]', '', '', 0, 0 from runs where id %% 11 = 0;
		insert into writes (run, stage, target, as_of, document)
			select runs.id, stage, target || (runs.id %% 50), as_of, writes.document from runs, writes where writes.id = 1 and runs.id > 1`,
		count))
	return f.Dir
}

// secondsForOverview times what the Operations view reads for its overview.
func secondsForOverview(b *testing.B, dir string) float64 {
	project, err := projectstore.Open(filepath.Join(dir, "p.stv"))
	require.NoError(b, err)
	defer project.Close()

	var times []float64
	for range 9 {
		began := time.Now()
		_, err := runlist.NeedingAttention(project, "", began)
		require.NoError(b, err)
		_, err = runlist.Histories(project, projectstore.RunQuery{}, 40)
		require.NoError(b, err)
		times = append(times, time.Since(began).Seconds())
	}
	return median(times)
}
