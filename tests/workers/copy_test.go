package workers_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"stevedore/internal/engine/runreport"
	"stevedore/internal/testkit/testmysql"
	"stevedore/internal/testkit/testpg"
	"stevedore/internal/workspace/receipt"
)

func copyOnWorkers(more ...string) string {
	return scriptOf("", []string{node("copy", "database.copy", append(more, `"from": "source", "to": "db", "workers": "pool"`)...)})
}

// onSource runs SQL on the connection "source".
func (s site) onSource(statements string) {
	s.MustRun(scriptOf("", []string{node("sql", "sql", fmt.Sprintf(`"connection": "source", "sql": %q`, statements))}))
}

func TestWorkersCopyRelatedTablesWithTheirKeys(t *testing.T) {
	targets := map[string]func(testing.TB) string{"postgres": testpg.URL, "mysql": testmysql.URL}
	for name, target := range targets {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.Connections["source"] = s.Connections["db"]
			s.Connections["db"] = target(t)
			s.onSource(`create table parents (id integer primary key, name varchar(20) unique);
				create table children (id integer primary key, parent integer references parents);
				insert into parents values (1, 'a'); insert into children values (1, 1)`)
			s.startWorker(nil)

			created := s.Record(copyOnWorkers(`"verify": true`))
			require.Nil(t, created.Error)
			require.EqualValues(t, 2, created.Nodes["copy"].Workers[0].Succeeded)
			orphan := s.Run(scriptOf("", []string{sql("add", "insert into children values (9, 9)")}))
			require.NotNil(t, orphan.Error)

			s.onSource("insert into parents values (2, 'b'); insert into children values (2, 2); delete from children where id = 1")
			require.Nil(t, s.Record(copyOnWorkers(`"verify": true, "mode": "sync"`)).Error)
			require.Equal(t, "2,2", s.Rows("select * from children"))
		})
	}
}

func TestASnapshotThatCannotLeaveTheRunIsRefused(t *testing.T) {
	s := newSite(t)
	s.Connections["source"] = testmysql.URL(t)
	s.onSource("create table t (n integer primary key); insert into t values (1)")
	s.startWorker(nil)

	require.Contains(t, s.Record(copyOnWorkers()).Error.Message, "cannot share a snapshot with other machines")
	require.Nil(t, s.Record(copyOnWorkers(`"snapshot": false, "verify": true`)).Error)
	require.Equal(t, "1", s.Rows("select n from t"))
}

const (
	tableCount, rowsInEach = 400, 20
	// The target has every tenth table already, with a check that rejects one row.
	checkedEvery = 10
)

// `make soak` tries more seeds.
func TestThreeWorkersCopyFourHundredTablesWhileProcessesAreKilledAndPaused(t *testing.T) {
	seeds := uint64(1)
	if os.Getenv("STEVEDORE_SOAK") != "" {
		seeds = 8
	}
	for seed := range seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { copyAmidFaults(newSite(t), seed) })
	}
}

func copyAmidFaults(s site, seed uint64) {
	t := s.t
	s.Connections["source"] = testpg.URL(t)
	var source, checked, unchecked strings.Builder
	for i := range tableCount { // with no keys, a doubled row would stay
		fmt.Fprintf(&source, "create table t%d as select n, 'row %[1]d' note from generate_series(1, %d) n;", i, rowsInEach)
		if i%checkedEvery == 0 {
			fmt.Fprintf(&checked, "create table t%d (n integer constraint odd check (n <> 7), note text);", i)
			fmt.Fprintf(&unchecked, "alter table t%d drop constraint odd;", i)
		}
	}
	s.onSource(source.String())
	s.Exec(checked.String())

	workers := &faultyWorkers{site: s}
	for i := range uint64(3) {
		workers.keepOne(rand.New(rand.NewPCG(seed, i+1)))
	}

	random := rand.New(rand.NewPCG(seed, 0))
	reaches := func(run *process, tables int) {
		waitFor(t, fmt.Sprint(tables, " tables"), func() bool {
			count, _ := strconv.Atoi(s.Exec("select count(*) from pg_tables where schemaname = 'public'"))
			time.Sleep(100 * time.Millisecond)
			return count >= tables || run.hasEnded()
		})
		require.False(t, run.hasEnded(), "it was to be interrupted")
	}

	run := s.inProject("copy", "--from", "source", "--to", "db", "--mode", "append", "--max-errors", "1", "--workers", "pool")
	reaches(run, 60+random.IntN(40))
	pause(run)
	reaches(run, 200+random.IntN(40))
	run.kill()

	run = s.inProject("resume", "1")
	reaches(run, 300+random.IntN(40))
	require.Contains(t, run.String(), "joining the workflow")
	run.kill()

	run = s.inProject("resume", "1")
	require.Equal(t, 3, run.wait(t))
	workers.stop()
	require.NotZero(t, workers.kills.Load())
	require.NotZero(t, workers.pauses.Load())
	t.Logf("workers were killed %d times, and paused %d times", workers.kills.Load(), workers.pauses.Load())

	const rejects = tableCount / checkedEvery
	nodes := map[string]bool{}
	for _, reject := range s.rejectsOf(1) {
		require.False(t, nodes[reject.Node], "a reject of %s is there twice", reject.Node)
		nodes[reject.Node] = true
	}
	require.Len(t, nodes, rejects)

	recorded, err := s.Workspace.Project.Runs.Get(1)
	require.NoError(t, err)
	report, err := receipt.ReportOf(recorded)
	require.NoError(t, err)
	const rows = tableCount * rowsInEach
	require.Equal(t, runreport.Counts{Read: rows, Loaded: rows - rejects, Rejected: rejects}, report.Counts)

	s.Exec(unchecked.String())
	require.Equal(t, 0, s.inProject("replay", "1").wait(t))
	require.Equal(t, 0, s.inProject("compare", "--from", "source", "--to", "db").wait(t))
}

// pause is long enough for Temporal to give a worker up.
func pause(p *process) {
	p.signal(syscall.SIGSTOP)
	time.Sleep(4 * time.Second)
	p.signal(syscall.SIGCONT)
}

// faultyWorkers are each killed or paused at a seeded point, and then replaced.
type faultyWorkers struct {
	site
	kills, pauses atomic.Int64
	isStopping    atomic.Bool
	running       sync.WaitGroup
}

func (w *faultyWorkers) keepOne(random *rand.Rand) {
	w.t.Cleanup(w.stop)
	w.running.Go(func() {
		for pauses := random.IntN(2) == 0; !w.isStopping.Load(); pauses = !pauses {
			struck := make(chan struct{})
			worker := w.startWorkerThat(points[random.IntN(len(points))], 5+random.Int64N(30), func(p *process) {
				defer close(struck)
				if pauses {
					w.pauses.Add(1)
					pause(p)
					return
				}
				w.kills.Add(1)
				p.kill()
			})

			for !isClosed(struck)() && !w.isStopping.Load() {
				time.Sleep(20 * time.Millisecond)
			}
			worker.signal(syscall.SIGTERM) // one that was paused first ends its calls, beside those who took them over
			<-worker.ended
		}
	})
}

func (w *faultyWorkers) stop() {
	w.isStopping.Store(true)
	w.running.Wait()
}
