package runlist_test

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"stevedore/connectors/record"
	"stevedore/internal/workspace/runlist"
	"stevedore/projectstore"
)

func TestAPeriodIsReadInTheLocalZone(t *testing.T) {
	zone := time.FixedZone("east", 2*60*60)
	now := time.Date(2026, 3, 10, 8, 30, 0, 0, zone)
	for _, c := range []struct{ from, until, since, before string }{
		{"2026-03-01", "2026-03-01", "03-01 00:00", "03-02 00:00"},
		{"yesterday", "today", "03-09 00:00", "03-11 00:00"},
		{"7d", "90m", "03-03 08:30", "03-10 07:00"},
		{"2026-03-01 18:00", "2026-03-02T06:00:00Z", "03-01 18:00", "03-02 08:00"},
	} {
		since, before, err := runlist.ParsePeriod(c.from, c.until, now)
		require.NoError(t, err)
		require.Equal(t, c.since, since.In(zone).Format("01-02 15:04"))
		require.Equal(t, c.before, before.In(zone).Format("01-02 15:04"))
	}

	santiago, err := time.LoadLocation("America/Santiago") // it has no midnight on that day
	require.NoError(t, err)
	since, _, err := runlist.ParsePeriod("2026-09-06", "", now.In(santiago))
	require.NoError(t, err)
	require.Equal(t, "09-06 01:00", since.Format("01-02 15:04"))

	for _, ends := range [][2]string{{"7", ""}, {"", "2026-02-30"}, {"-2h", ""}, {"today", "yesterday"}} {
		_, _, err := runlist.ParsePeriod(ends[0], ends[1], now)
		require.Error(t, err, ends)
	}
}

func TestWhichRunsNeedAttention(t *testing.T) {
	project, err := projectstore.OpenOrCreate(filepath.Join(t.TempDir(), "p.stv"))
	require.NoError(t, err)
	defer project.Close()
	start := func(script, kind string) *projectstore.Recording {
		recording, err := project.Runs.Start(projectstore.Run{Script: script, Kind: kind})
		require.NoError(t, err)
		return recording
	}
	finish := func(recording *projectstore.Recording, status string) int64 {
		require.NoError(t, recording.Finish(status, []byte(`{"loaded": 1, "rejected": 1}`)))
		return recording.ID
	}

	running := start("slow", "")
	defer finish(running, "succeeded")
	waiting := finish(start("asks", ""), "waiting")
	stillFailing := finish(start("broken", ""), "failed")
	mended := finish(start("mended", ""), "failed")
	finish(start("mended", ""), "succeeded")
	finish(start("mended", projectstore.Rehearsal), "failed")
	dirty := start("dirty", "")
	require.NoError(t, dirty.SaveReject(record.Reject{Line: 2}, 1))
	finish(dirty, "succeeded")

	listed := func(script string, now time.Time) (ids []int64) {
		runs, err := runlist.NeedingAttention(project, script, now)
		require.NoError(t, err)
		for _, run := range runs {
			ids = append(ids, run.ID)
		}
		return ids
	}
	require.Equal(t, []int64{running.ID, waiting, mended, stillFailing, dirty.ID}, listed("", time.Now()))
	require.Equal(t, []int64{running.ID, waiting, stillFailing, dirty.ID}, listed("", time.Now().Add(2*runlist.RecentFor)))
	require.Equal(t, []int64{mended}, listed("mended", time.Now()))
}
