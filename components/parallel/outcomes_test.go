package parallel_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"stevedore/connectors/record"
	"stevedore/internal/engine"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/testkit/testpg"
	_ "stevedore/internal/testkit/testvalues"
)

const fourThreads = `"threads": 4, "batch_size": 100`

func TestEveryRecordInserts(t *testing.T) {
	onEach(t, func(t *testing.T, s *site) {
		s.create()
		result := s.load(orders(2550, nil), fourThreads)
		require.Equal(t, runreport.Succeeded, result.Status)
		require.EqualValues(t, 2550, result.Loaded)
		require.Empty(t, result.Rejects)
		require.Equal(t, "false", result.Variable("load.stopped_early"))
	})
}

func TestSomeFailWithinTheMaximum(t *testing.T) {
	onEach(t, func(t *testing.T, s *site) {
		s.create()
		result := s.load(orders(2550, map[int]string{1: "0", 100: "many", 101: "123456", 2550: "-1"}), fourThreads, `"max_errors": 4`)
		require.Equal(t, runreport.Succeeded, result.Status)
		require.EqualValues(t, 2546, result.Loaded)
		require.Equal(t, []int64{2, 101, 102, 2551}, result.RejectLines())
		require.Equal(t, "false", result.Variable("load.stopped_early"))
	})
}

func TestPastTheMaximumItEndsEarly(t *testing.T) {
	onEach(t, func(t *testing.T, s *site) {
		s.create()
		for _, quantity := range []string{"0", "many"} { // which the server refuses, and which the reader does
			result := s.load(orders(20_000, every(50, 400, quantity)), fourThreads, `"max_errors": 10, "truncate": true`)
			require.Equal(t, runreport.Incomplete, result.Status)
			require.Equal(t, runreport.Succeeded, result.Nodes["load"].Status)
			require.Equal(t, "true", result.Variable("load.stopped_early"))
			require.Contains(t, result.Log, "stopped early")
			require.GreaterOrEqual(t, len(result.Rejects), 11)
			require.LessOrEqual(t, len(result.Rejects), 10+4*2, "only the batches in flight add more")
			require.GreaterOrEqual(t, result.Loaded, int64(500))
			require.Equal(t, 20_000-result.Loaded-result.Rejected, result.Unattempted)
		}
	})
}

func TestTheLoadGoesOnUpToTheRecordThatIsOneTooMany(t *testing.T) {
	s, _ := onStandIn(t)
	s.create()
	result := s.load(orders(5000, every(300, 16, "many")), fourThreads, `"max_errors": 10`)
	require.EqualValues(t, 11*300-11, result.Loaded)
	require.Equal(t, "3299", s.sql("SELECT max(id) FROM @"))
	require.Len(t, result.Rejects, 11)
}

func TestAnErrorBeyondOneRecordFails(t *testing.T) {
	onEach(t, func(t *testing.T, s *site) {
		s.create()
		failure := s.breakAt(1050)
		csv := orders(20_000, map[int]string{7: "0", 1010: "0"})
		result := s.load(csv, `"threads": 1, "batch_size": 100`)
		require.Equal(t, failure, result.FailureType())
		require.Contains(t, result.Error.Message, "lines 1002 to 1101")
		require.Equal(t, []int64{8}, result.RejectLines())
		require.Equal(t, []int64{999, 100}, []int64{result.Loaded, result.RolledBack})

		result = s.load(csv, fourThreads, `"truncate": true`)
		require.Equal(t, runreport.Failed, result.Status)
		require.Equal(t, failure, result.FailureType())
		require.Positive(t, result.Loaded)
		require.Equal(t, "0", s.sql("SELECT count(*) FROM @ WHERE id > 1000 AND id <= 1100"))
	})
}

func TestDuplicateKeysAcrossWorkers(t *testing.T) {
	onEach(t, func(t *testing.T, s *site) {
		s.create()
		// Each batch shares half of its keys with the one before it.
		csv := "id,qty\n"
		for row := range 2000 {
			csv += fmt.Sprintf("%d,1\n", row/100*50+row%100)
		}
		result := s.load(csv, fourThreads, `"max_errors": -1`)
		require.Nil(t, result.Error)
		require.EqualValues(t, 1050, result.Loaded)
		require.Equal(t, strings.TrimSpace(strings.Repeat("duplicate_key ", 950)), result.RejectCodes())
	})
}

func TestADeadlockedBatchIsSentAgain(t *testing.T) {
	onEach(t, func(t *testing.T, s *site) {
		s.create()
		s.meetAt(101, 102)
		result := s.load("id,qty\n1,1\n9,0\n101,1\n2,1\n"+"2,1\n8,0\n102,1\n1,1\n", `"threads": 2, "batch_size": 4`)
		require.Nil(t, result.Error)
		require.Contains(t, result.Log, "met a deadlock")
		require.EqualValues(t, 4, result.Loaded)
		require.ElementsMatch(t, strings.Fields("check_violation check_violation duplicate_key duplicate_key"),
			strings.Fields(result.RejectCodes()))
	})
}

func TestEndlessDeadlocksFail(t *testing.T) {
	s, server := onStandIn(t)
	s.create()
	server.Trigger = func(row []string) int { return map[string]int{"2": 60}[row[0]] }
	result := s.load(orders(3, nil))
	require.Equal(t, "deadlock", result.FailureType())
	require.EqualValues(t, 3, result.RolledBack)
}

func TestALostReplyToCommitIsUnknown(t *testing.T) {
	check := func(t *testing.T, s *site) {
		s.Write("in.csv", orders(1000, map[int]string{250: "0"}))
		result := s.Run(s.script(`"threads": 1, "batch_size": 100`))
		require.Equal(t, runreport.Unknown, result.Status)
		require.Equal(t, []int64{200, 99, 1}, []int64{result.Loaded, result.InDoubt, result.Rejected})
		require.Equal(t, "200", result.Variable("load.insert_count"))
		require.Contains(t, result.Error.Message, "lines 202 to 301")
		require.Equal(t, "299", s.sql("SELECT count(*) FROM @"), "it is never sent again")
	}
	t.Run("postgres", func(t *testing.T) {
		s := onPostgres(t)
		s.create()
		s.Connections["db"] = testpg.Relay(t, s.Connections["db"], testpg.AtCommit(3, false))
		check(t, s)
	})
	t.Run("oracle stand-in", func(t *testing.T) {
		s, server := onStandIn(t)
		s.create()
		var commits atomic.Int32
		server.Intercept = func(call string) int {
			if call == "COMMITTED" && commits.Add(1) == 3 {
				return 3113
			}
			return 0
		}
		check(t, s)
	})
}

func TestOnError(t *testing.T) {
	onEach(t, func(t *testing.T, s *site) {
		s.create()
		csv := orders(1000, map[int]string{250: "0", 260: "0"})
		result := s.load(csv, `"on_error": "stop", "threads": 1, "batch_size": 100`)
		require.Equal(t, "too_many_errors", result.FailureType())
		require.Equal(t, []int64{251, 261}, result.RejectLines())
		require.EqualValues(t, 298, result.Loaded)

		result = s.load(csv, `"on_error": "discard", "truncate": true`)
		require.Nil(t, result.Error)
		require.Empty(t, result.Rejects)
		require.Equal(t, []int64{998, 2}, []int64{result.Loaded, result.Rejected})
	})
}

func TestACancelKeepsTheCountExact(t *testing.T) {
	onEach(t, func(t *testing.T, s *site) {
		s.create()
		s.Write("in.csv", orders(50_000, map[int]string{1000: "0"}))
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		report := s.Engine().NewRun(s.Parse(s.script(fourThreads)),
			engine.RunOptions{OnReject: func(record.Reject) error { cancel(); return nil }}).Execute(ctx)
		require.Equal(t, runreport.Cancelled, report.Status)
		require.Equal(t, s.sql("SELECT count(*) FROM @"), fmt.Sprint(report.Loaded))
		require.Less(t, report.Loaded, int64(49_999))
	})
}

func TestACancelEndsAWaitOnAnotherProgramsLock(t *testing.T) {
	s := onPostgres(t)
	s.create()
	_, err := testpg.Connect(t, s.Connections["db"]).Exec(t.Context(), "BEGIN; INSERT INTO "+s.table+" VALUES (1, 1)")
	require.NoError(t, err)
	s.Write("in.csv", orders(200, map[int]string{200: "0"}))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	report := s.Engine().NewRun(s.Parse(s.script(fourThreads)),
		engine.RunOptions{OnReject: func(record.Reject) error { cancel(); return nil }}).Execute(ctx)
	require.Equal(t, runreport.Cancelled, report.Status)
	require.EqualValues(t, 99, report.Loaded)
}

func TestEveryRowIsAccountedFor(t *testing.T) {
	s, _ := onStandIn(t)
	rapid.Check(t, func(r *rapid.T) {
		s.create()
		defer s.sql("DROP TABLE @")
		count := rapid.IntRange(0, 200).Draw(r, "rows")
		maximum := rapid.IntRange(-1, 60).Draw(r, "max_errors")
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(r, "seed"), 0))
		csv := "id,qty\n"
		distinct := map[int]bool{}
		for range count {
			id := random.IntN(3 * count)
			quantity := []string{"0", "many", "999999", "1"}[min(3, random.IntN(20))]
			csv += fmt.Sprintf("%d,%s\n", id, quantity)
			if quantity == "1" {
				distinct[id] = true
			}
		}

		result := s.load(csv, fmt.Sprintf(`"threads": %d, "batch_size": %d, "max_errors": %d`,
			rapid.IntRange(1, 8).Draw(r, "threads"), rapid.IntRange(1, 40).Draw(r, "batch_size"), maximum))
		require.Nil(r, result.Error)
		require.EqualValues(r, count, result.Loaded+result.Rejected+result.Unattempted)
		tooMany := maximum >= 0 && count-len(distinct) > maximum
		require.Equal(r, fmt.Sprint(tooMany), result.Variable("load.stopped_early"))
		if !tooMany {
			require.EqualValues(r, len(distinct), result.Loaded)
		}
	})
}
