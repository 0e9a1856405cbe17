package projectstore

import (
	"database/sql"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
)

func startRun(t *testing.T, s *Store, run Run) *Recording {
	recording, err := s.Runs.Start(run)
	require.NoError(t, err)
	return recording
}

func summaryOf(t *testing.T, s *Store, id int64) RunSummary {
	summary, err := s.Runs.Summary(id)
	require.NoError(t, err)
	return summary
}

func TestTheRunsOfAnOlderFormatGetTheirFigures(t *testing.T) {
	path := filepath.Join(t.TempDir(), "old.stv")
	file, err := sql.Open("sqlite3", path)
	require.NoError(t, err)
	old := &database{DB: file, path: path}
	require.NoError(t, old.migrate(migrations[:3]))
	for _, report := range []string{
		`{"seconds": 1.5, "read": 9, "loaded": 7, "rolled_back": 2, "error": {"message": "no"}, "called": {"a/b": {"status": "failed"}}}`,
		`{"read": 9, "damag`,
		``,
	} {
		require.NoError(t, old.exec("INSERT INTO runs VALUES (NULL, 'run', NULL, 'a', 0, '', '', '', ?, 'failed', ?)", time.Now(), report))
	}
	require.NoError(t, file.Close())

	s, err := Open(path)
	require.NoError(t, err)
	defer s.Close()

	whole := summaryOf(t, s, 1)
	require.Equal(t, RunProgress{Counts: RowCounts{Read: 9, Loaded: 7, RolledBack: 2}, Seconds: 1.5}, whole.RunProgress)
	require.Equal(t, []string{"no", "a/b"}, []string{whole.Error, whole.FailedNode})
	require.Zero(t, summaryOf(t, s, 2).RunProgress)
	require.False(t, summaryOf(t, s, 3).HasReport)
}

func TestAQueryPicksRuns(t *testing.T) {
	s := newStore(t)
	_, err := s.Scripts.Save("old name", []byte("{}"))
	require.NoError(t, err)
	withReject := func(run Run) {
		recording := startRun(t, s, run)
		require.NoError(t, recording.SaveReject(record.Reject{Line: 1}, 1))
		require.NoError(t, recording.Finish(succeeded, []byte(`{"rejected": 1}`)))
	}
	withReject(Run{Script: "old name"})
	withReject(Run{Script: "b"})
	between := time.Now().In(time.FixedZone("east", 5*60*60))
	withReject(Run{Script: "b", Kind: Rehearsal})
	require.NoError(t, startRun(t, s, Run{Script: "old name"}).Finish(waiting, []byte("{}")))
	require.NoError(t, s.Scripts.Rename("old name", "a"))
	_, err = s.Rejects.SetState(RejectQuery{Run: 2}, StateDismissed)
	require.NoError(t, err)

	for _, c := range []struct {
		query RunQuery
		want  []int64
	}{
		{RunQuery{}, []int64{4, 3, 2, 1}},
		{RunQuery{Script: "a"}, []int64{4, 1}},
		{RunQuery{Script: "b", Kind: Ordinary}, []int64{2}},
		{RunQuery{Statuses: []string{waiting, interrupted}}, []int64{4}},
		{RunQuery{Since: between}, []int64{4, 3}},
		{RunQuery{Before: between}, []int64{2, 1}},
		{RunQuery{HasOpenRejects: true}, []int64{1}},
		{RunQuery{IsUnfinished: true}, []int64{4}},
	} {
		found, err := s.Runs.Summaries(c.query, 0, 0)
		require.NoError(t, err)
		var ids []int64
		for _, run := range found {
			ids = append(ids, run.ID)
		}
		require.Equal(t, c.want, ids, "%+v", c.query)
	}

	latest, err := s.Runs.Latest()
	require.NoError(t, err)
	require.Len(t, latest, 2)
	require.ElementsMatch(t, []int64{2, 4}, []int64{latest[0].ID, latest[1].ID})
}

func TestARequestToCancelNeverReachesALaterAttempt(t *testing.T) {
	s := newStore(t)
	first := startRun(t, s, Run{Script: "a"})
	require.NoError(t, first.SaveProgress(RunProgress{Counts: RowCounts{Read: 5}}))
	require.NoError(t, s.Runs.RequestCancel(first.ID, 1, "here"))
	from, err := first.CancelledFrom()
	require.NoError(t, err)
	require.Equal(t, "here", from)

	require.NoError(t, first.lock.Unlock()) // its process dies before it has seen the request
	require.True(t, errcode.WrongUsage.Is(s.Runs.RequestCancel(first.ID, 1, "here")))
	require.EqualValues(t, 5, summaryOf(t, s, first.ID).Counts.Read)
	run, err := s.Runs.Get(first.ID)
	require.NoError(t, err)
	second, err := s.Runs.Reopen(run, "")
	require.NoError(t, err)

	require.True(t, errcode.Busy.Is(s.Runs.RequestCancel(first.ID, 1, "here")))
	from, err = second.CancelledFrom()
	require.NoError(t, err)
	require.Empty(t, from)
	require.Zero(t, summaryOf(t, s, first.ID).Counts)
	require.NoError(t, s.Runs.RequestCancel(first.ID, 2, "here"))
}
