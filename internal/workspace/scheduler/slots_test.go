package scheduler

import (
	"context"
	"database/sql"
	"errors"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"stevedore/internal/engine"
	"stevedore/internal/testkit/scripttest"
	"stevedore/internal/workspace"
	"stevedore/internal/workspace/definition"
	"stevedore/internal/workspace/jobs"
	"stevedore/projectstore"
)

const hourly = `"cron": "@hourly"`

func TestMissedSlots(t *testing.T) {
	for policy, want := range map[string]string{
		"":     "13:00 succeeded, 14:00 succeeded, 15:00 succeeded",
		"once": "13:00 missed, 14:00 succeeded, 15:00 succeeded",
		"skip": "13:00 missed, 14:00 missed, 15:00 succeeded",
	} {
		s := newSite(t)
		s.add(hourly + `, "overlap": "skip", "missed": "` + policy + `"`)
		s.pass(150 * time.Minute)
		server := s.start()
		server.settle()
		s.pass(32 * time.Minute)
		server.settle()
		require.Equal(t, want, s.record())
	}
}

func TestOverlaps(t *testing.T) {
	for policy, want := range map[string][2]string{"": {"13:00 queued", "13:00 succeeded"}, "skip": {"13:00 skipped", "13:00 skipped"}} {
		s := newSite(t)
		s.add(hourly + `, "overlap": "` + policy + `"`)
		finish := s.byHand("Log", workspace.Setup{}, engine.RunOptions{})
		server := s.start()
		s.pass(time.Hour)
		server.settle()
		require.Equal(t, want[0], s.record())

		finish()
		server.settle()
		require.Equal(t, want[1], s.record())
	}
}

func TestNewTimesCountFromTheEditAndTheOldOnesAreNotLost(t *testing.T) {
	s := newSite(t)
	s.add(hourly)
	s.pass(100 * time.Minute)
	s.add(`"cron": "30 * * * *"`)
	s.pass(time.Hour)
	s.start().settle()
	require.Equal(t, "13:00 succeeded, 14:30 succeeded", s.record())
}

func TestTheSlotsOfAPauseAreSkipped(t *testing.T) {
	s := newSite(t)
	s.add(hourly)
	s.pass(time.Hour)
	require.NoError(t, s.SetPaused("s", true))
	s.pass(time.Hour)
	s.start().settle()
	require.Equal(t, "13:00 queued, 14:00 skipped", s.record())
	require.Nil(t, s.status().Next)

	s.pass(time.Hour)
	require.NoError(t, s.SetPaused("s", false))
	s.pass(time.Hour)
	s.start().settle()
	require.Equal(t, "13:00 succeeded, 14:00 skipped, 15:00 skipped, 16:00 succeeded", s.record())
}

func TestAClockThatWasAheadLeavesNoSilence(t *testing.T) {
	s := newSite(t)
	s.add(`"cron": "0 13 * * *", "missed": "skip"`)
	server := s.start()
	s.pass(100 * 24 * time.Hour)
	server.settle()
	s.pass(-100 * 24 * time.Hour)
	server.settle()
	s.pass(time.Hour)
	server.settle()
	require.Equal(t, "2020-06-01", s.days())
}

func TestAClockThatWasBehindLeavesNothingToCatchUpOn(t *testing.T) {
	s := newSite(t)
	s.add(hourly)
	server := s.start()
	for _, jump := range []time.Duration{time.Hour, -48 * time.Hour, 49 * time.Hour} {
		s.pass(jump)
		server.settle()
	}
	require.Equal(t, "13:00 succeeded, 14:00 succeeded", s.record())
}

func TestTodayIsTheSlotsAlsoOnResume(t *testing.T) {
	s := newSite(t)
	s.saveScript("Log", failing)
	s.add(`"cron": "30 0 * * *", "time_zone": "Asia/Tokyo"`)
	s.pass(4 * time.Hour)
	s.start().settle()
	require.Equal(t, "00:30 failed", s.record())

	s.saveScript("Log", logging)
	job, err := jobs.Of(s.Workspace).Resume(t.Context(), 1, workspace.Setup{}, jobs.Resumption{Latest: true}, engine.RunOptions{})
	require.NoError(t, err)
	report, err := job.Execute(t.Context())
	require.NoError(t, err)
	require.Equal(t, "2020-06-02", report.Variables["today"].Text)
	require.Equal(t, "20200601", report.Variables["bizdate"].Text)
	require.Equal(t, "00:30 succeeded", s.record())
}

func TestBackfill(t *testing.T) {
	s := newSite(t)
	s.add(`"cron": "@daily"`)
	backfill := func(firstDay, lastDay int, repeat Repeat) int {
		day := func(n int) time.Time { return time.Date(2020, 5, n, 0, 0, 0, 0, time.UTC) }
		queued, err := s.Backfill("s", Backfill{From: day(firstDay), To: day(lastDay), Repeat: repeat})
		require.NoError(t, err)
		ended, err := s.NewServer(ServerOptions{}).RunBackfill(t.Context(), "s", queued)
		require.NoError(t, err)
		return len(ended)
	}

	s.saveScript("Log", failing)
	require.Equal(t, 1, backfill(30, 30, RepeatNone))
	s.saveScript("Log", logging)
	require.Equal(t, 3, backfill(29, 99, RepeatNone))
	require.Equal(t, "2020-05-30 2020-05-29 2020-05-31 2020-06-01", s.days())
	require.Equal(t, 1, backfill(29, 31, RepeatFailed))
	require.Equal(t, 0, backfill(29, 31, RepeatFailed))
	require.Equal(t, 3, backfill(29, 31, RepeatAll))

	t.Run("a slot that was backfilled before a server saw it runs once", func(t *testing.T) {
		s.pass(24 * time.Hour)
		require.Equal(t, 1, backfill(33, 33, RepeatNone))
		server := s.start()
		server.settle()
		require.Zero(t, server.ended.Load())
	})

	t.Run("the record outlasts its runs and its schedule", func(t *testing.T) {
		ageRuns(t, s.project.Path())
		require.NoError(t, s.project.Runs.SetKeepDays(1))
		require.Empty(t, s.days())
		require.NoError(t, s.Delete("s"))
		s.add(`"cron": "@daily"`)
		require.Equal(t, 0, backfill(29, 33, RepeatFailed))
	})
}

func TestARunThatCannotStartWaitsAndLosesNothing(t *testing.T) {
	s := newSite(t)
	s.saveScript("Log", scripttest.Script(`"variables": [{"name": "password"}]`, []string{scripttest.Node("l", "log", `"message": "hi"`)}))
	require.ErrorContains(t, s.save(hourly+`, "variables": {"password": "hunter2hunter2"}`), "never holds its value")
	s.add(hourly + `, "variables": {"password": "${env:SCHEDULER_TEST}"}, "notify": {"connection": "hook"}`)

	server := s.start()
	s.pass(time.Hour)
	s.serveFor(server, 3*time.Minute)
	require.Equal(t, "13:00 queued", s.record())
	require.Contains(t, s.status().Problem, "SCHEDULER_TEST is not set")
	s.requireTold("cannot start a run")

	t.Setenv("SCHEDULER_TEST", "hunter2hunter2")
	s.serveFor(server, time.Minute)
	require.Equal(t, "13:00 succeeded", s.record())
	require.NoError(t, s.project.Checkpoint())
	require.NotContains(t, s.Read(filepath.Base(s.project.Path())), "hunter2")
}

func TestPrepareCanAmendOrHoldARun(t *testing.T) {
	s := newSite(t)
	s.add(hourly)
	refusal := errors.New("it is not approved")
	server := s.startWith(ServerOptions{Prepare: func(_ context.Context, l *Launch) error {
		l.Setup.Variables["today"] = "1999-12-31"
		return refusal
	}})

	s.pass(time.Hour)
	server.settle()
	require.Contains(t, s.status().Problem, "it is not approved")

	refusal = nil
	s.serveFor(server, time.Minute)
	require.Equal(t, "1999-12-31", s.days())
}

func TestFollowers(t *testing.T) {
	s := newSite(t)
	s.saveScript("First", logging)
	require.NoError(t, s.project.Environments.Save(projectstore.Environment{Name: "trial"}))
	runFirst := func(day string, setup workspace.Setup, options engine.RunOptions) {
		setup.Variables = map[string]string{"today": day}
		s.byHand("First", setup, options)()
	}

	runFirst("2020-01-01", workspace.Setup{}, engine.RunOptions{})
	s.add(`"after_script": "First"`)
	runFirst("2020-01-02", workspace.Setup{}, engine.RunOptions{})
	runFirst("2020-01-03", workspace.Setup{Environment: "trial"}, engine.RunOptions{})
	runFirst("2020-01-04", workspace.Setup{}, engine.RunOptions{Rehearse: true})
	runFirst("2020-01-05", workspace.Setup{OneOff: true}, engine.RunOptions{})
	runFirst("2020-01-06", workspace.Setup{}, engine.RunOptions{})
	s.saveScript("First", failing)
	runFirst("2020-01-07", workspace.Setup{}, engine.RunOptions{})
	s.start().settle()
	require.Equal(t, "2020-01-02 2020-01-06", s.days())

	require.ErrorContains(t, s.save(`"name": "back", "script": "First", "after_script": "Log"`), "for ever: First, then Log, then First")
	require.ErrorContains(t, s.save(`"after_script": "Log"`), "for ever")
}

func TestSchedulesFollowRenames(t *testing.T) {
	s := newSite(t)
	s.saveScript("First", logging)
	require.NoError(t, s.project.Environments.Save(projectstore.Environment{Name: "trial"}))
	s.add(`"after_script": "First", "environment": "trial", "notify": {"connection": "hook"}`)

	require.NoError(t, s.project.Scripts.Rename("Log", "Second"))
	require.NoError(t, s.project.Scripts.Rename("First", "One"))
	require.NoError(t, s.FollowRename(definition.Key{Kind: definition.Environment, Name: "trial"}, "test"))
	require.NoError(t, s.FollowRename(definition.Key{Kind: definition.Connection, Name: "hook"}, "chat"))
	require.NoError(t, s.Rename("s", "next"))

	want := `{"name": "next", "script": "Second", "after_script": "One", "environment": "test", "notify": {"connection": "chat"}}`
	require.JSONEq(t, want, string(s.status().JSON()))
}

func ageRuns(t *testing.T, project string) {
	db, err := sql.Open("sqlite3", project)
	require.NoError(t, err)
	defer db.Close()
	_, err = db.Exec("UPDATE runs SET started = '2020-01-01 00:00:00+00:00'")
	require.NoError(t, err)
}
