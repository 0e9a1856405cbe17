package workers_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"stevedore/internal/testkit/scripttest"
	"stevedore/internal/testkit/testtemporal"
	"stevedore/internal/workspace/worker"
)

// movesAWatermark has the one call copy a table's new rows into t, with a reject, and then count itself in a second stage.
func (s site) movesAWatermark() {
	s.Exec(`create table a as select generate_series(1, 3) n; create table t (n integer check (n <> 2)); create table calls (n integer)`)
	s.Write("names.csv", "name\na\n")
	s.calls([]string{
		node("read", "table.read", `"connection": "db", "table": "${name}", "watermark": "n", "pushdown": false`),
		load(`"max_errors": 1`), sql("count", "insert into calls values (1)"),
	}, "read > load", "load.success > count")
}

func (s site) requireTheWatermarkMovedOnce() {
	s.t.Helper()
	require.Equal(s.t, "1 3", s.Rows("select n from t order by n"))
	require.Equal(s.t, "1", s.Exec("select count(*) from calls"))
	require.Len(s.t, s.rejectsOf(1), 1)

	s.Exec("insert into a values (4)")
	require.Nil(s.t, s.Record(loop()).Error)
	require.Equal(s.t, "1 3 4", s.Rows("select n from t order by n"))
}

func named(name string) func(*worker.Worker) { return func(w *worker.Worker) { w.Name = name } }

func TestAWorkerThatDiesAroundItsCommitDoublesAndLosesNothing(t *testing.T) {
	for _, at := range points {
		t.Run(at.name, func(t *testing.T) {
			s := newSite(t)
			s.movesAWatermark()
			first := s.startWorkerThat(at, 1, (*process).kill)
			run := s.startScript(loop())
			first.wait(t)

			s.startWorker(named("second"))
			require.Equal(t, 3, run.wait(t))
			require.Contains(t, run.String(), "[a] the worker second takes over")
			s.requireTheWatermarkMovedOnce()
		})
	}
}

func TestAWorkerThatRunsOnBesideItsReplacementDoublesNothing(t *testing.T) {
	for _, at := range points {
		t.Run(at.name, func(t *testing.T) {
			s := newSite(t)
			s.movesAWatermark()
			paused, woken := make(chan struct{}), make(chan struct{})
			first := s.startWorkerThat(at, 1, func(p *process) {
				p.signal(syscall.SIGSTOP)
				close(paused)
				<-woken
			})
			run := s.startScript(loop())
			waitFor(t, at.name, isClosed(paused))

			s.startWorker(named("second"))
			const waiting = "select count(*) from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'"
			waitFor(t, "the second worker", func() bool { return run.hasEnded() || s.Exec(waiting) != "0" })

			close(woken)
			first.signal(syscall.SIGCONT)
			require.Equal(t, 3, run.wait(t))
			first.signal(syscall.SIGTERM)
			require.Equal(t, 0, first.wait(t))
			s.requireTheWatermarkMovedOnce()
		})
	}
}

func isClosed(channel chan struct{}) func() bool {
	return func() bool {
		select {
		case <-channel:
			return true
		default:
			return false
		}
	}
}

func TestAfterTheRunsProcessDiesOnlyResumeMayTouchTheWatermarksThatWorkersMoved(t *testing.T) {
	s := newSite(t)
	s.movesAWatermark()
	run := s.startScript(loop())
	waitFor(t, "the word that no worker is there", func() bool { return strings.Contains(run.String(), "none is on the queue") })
	run.kill()

	s.startWorker(nil)
	waitFor(t, "the call", func() bool { return s.Exec("select count(*) from calls") == "1" })
	for _, document := range []string{loop(), strings.Replace(loop(), `"workers": "pool", `, "", 1)} {
		next := s.startScript(document)
		require.Equal(t, 1, next.wait(t))
		require.Contains(t, next.String(), "go on with `stevedore resume 1`")
	}

	resumed := s.inProject("resume", "1")
	require.Equal(t, 3, resumed.wait(t))
	require.Contains(t, resumed.String(), "joining the workflow")
	require.NotContains(t, resumed.String(), "calls for the workers")
	s.requireTheWatermarkMovedOnce()
}

func TestACommandThatAWorkerDiedInIsRepeatedOnlyIfAPersonSaysSo(t *testing.T) {
	s := newSite(t)
	s.Write("names.csv", "name\na\n")
	s.calls([]string{node("send", "command", `"program": "sh", "arguments": ["-c", "echo >> sent; test -e safe || kill -9 $PPID"]`)})
	first := s.start(s.Connections, "worker", "pool", "--folder", ".", "--allow-commands")
	run := s.startScript(loop())
	first.wait(t)

	s.Write("safe", "")
	s.startWorker(func(w *worker.Worker) { w.Limits.Commands = true })
	require.Equal(t, 1, run.wait(t))
	require.Contains(t, run.String(), `a worker stopped while node "each/send" was doing what no rollback undoes`)
	require.Equal(t, 1, s.inProject("resume", "1").wait(t))
	require.Equal(t, "\n", s.Read("sent"))

	require.Equal(t, 0, s.inProject("resume", "1", "--assume", "rolled-back").wait(t))
	require.Equal(t, "\n\n", s.Read("sent"))
}

func TestAWorkerThatIsStoppedHandsItsCallOver(t *testing.T) {
	s := newSite(t)
	s.Exec("create table t (n integer); create sequence tries")
	s.Write("names.csv", "name\na\n")
	s.calls([]string{sql("slow", "insert into t values (1); select pg_sleep(case nextval('tries') when 1 then 600 else 0 end)")})
	first := s.start(s.Connections, "worker", "pool", "--folder", ".", "--grace", "100ms")
	run := s.startScript(loop())
	waitFor(t, "the call", func() bool { return s.Exec("select is_called from tries") == "true" })

	first.signal(syscall.SIGTERM)
	require.Equal(t, 0, first.wait(t))
	s.startWorker(nil)
	require.Equal(t, 0, run.wait(t))
	require.Equal(t, "1", s.Exec("select count(*) from t"))
}

func TestARunThatIsCancelledAfterItsWorkerDiedCollectsWhatThatHadCommitted(t *testing.T) {
	s := newSite(t)
	s.movesAWatermark()
	first := s.startWorkerThat(points[3], 1, (*process).kill)
	run := s.startScript(loop())
	first.wait(t)

	run.signal(syscall.SIGINT)
	run.wait(t)
	require.Len(t, s.rejectsOf(1), 1)

	s.startWorker(nil)
	require.Equal(t, 3, s.inProject("resume", "1").wait(t))
	s.requireTheWatermarkMovedOnce()
}

// `make soak` has it make 10,000.
func TestMoreCallsThanOneHistoryTakes(t *testing.T) {
	count := 1050
	if os.Getenv("STEVEDORE_SOAK") != "" {
		count = 10_000
	}

	s := newSite(t)
	names := "name\n"
	for i := range count {
		names += fmt.Sprintln(i)
	}
	s.Write("names.csv", names)
	s.Exec("create table t (n text)")
	s.calls([]string{sql("add", "insert into t values (${name})")})
	s.startWorker(func(w *worker.Worker) { w.Slots = 8 })

	result := s.Record(loop())
	require.Nil(t, result.Error)
	require.Equal(t, fmt.Sprint(count, count), s.Exec("select count(*) || ' ' || count(distinct n) from t"))

	id := workflowID(result.Log)
	last := testtemporal.Command(t, "workflow", "describe", "--workflow-id", id, "--output", "json")
	events, err := strconv.Atoi(regexp.MustCompile(`"historyLength": "(\d+)"`).FindStringSubmatch(last)[1])
	require.NoError(t, err)
	require.Less(t, events, 10_240, "Temporal warns from here on")
	require.Contains(t, testtemporal.Command(t, "workflow", "show", "--workflow-id", id, "--detailed"), "continuedExecutionRunId")
}

func workflowID(log string) string { return regexp.MustCompile(`stevedore-run-[\w-]+`).FindString(log) }

func TestWhatWorkersHaveCommittedIsCollectedWhileTemporalIsDown(t *testing.T) {
	s := newSite(t)
	s.movesAWatermark()
	run := s.startScript(loop())
	waitFor(t, "the batch", func() bool { return strings.Contains(run.String(), "waiting for a worker") })
	run.kill()

	s.startWorker(nil)
	waitFor(t, "the call's end", func() bool {
		announced, _ := filepath.Glob(s.Path(".stevedore-work/*/done/0-*"))
		return announced != nil
	})

	unreachable := maps.Clone(s.Connections)
	unreachable["pool"] = "temporal://127.0.0.1:1"
	require.Equal(t, 3, s.start(unreachable, "resume", "1", "--project", scripttest.ProjectName).wait(t))
	s.requireTheWatermarkMovedOnce()
}

func TestTheCallsOfADeadRunHoldUpItsScriptUntilTheyAreWithdrawn(t *testing.T) {
	s := newSite(t)
	s.loadsParts(2)
	run := s.startScript(loop())
	waitFor(t, "the batch", func() bool { return strings.Contains(run.String(), "waiting for a worker") })
	run.kill()

	next := s.startScript(loop())
	require.Equal(t, 1, next.wait(t))
	require.Contains(t, next.String(), "withdraw its calls with `stevedore cancel 1`")
	require.Equal(t, 0, s.inProject("cancel", "1").wait(t))

	s.startWorker(nil)
	require.Equal(t, 3, s.startScript(loop()).wait(t))
	s.requireEachPartOnce(2, 2)
}
