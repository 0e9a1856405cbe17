package schedules

import (
	"context"
	"errors"
	"strings"
	"time"

	"stevedore/app/internal/background"
	"stevedore/internal/workspace/runlist"
	"stevedore/internal/workspace/schedule"
	"stevedore/internal/workspace/scheduler"
	"stevedore/projectstore"
)

// Backfill is a period of a schedule that is being chosen, to be run again or for the first time.
type Backfill struct {
	Schedule schedule.Schedule
	// From and Until are as they were typed, in the schedule's zone. An empty Until is now.
	From, Until string
	Repeat      scheduler.Repeat

	model      *Model
	previewing background.Job
}

// NewBackfill returns one of the last seven days.
func (m *Model) NewBackfill(s schedule.Schedule) *Backfill {
	const usualDays = 7
	return &Backfill{Schedule: s, From: time.Now().In(s.Zone()).AddDate(0, 0, -usualDays).Format(time.DateOnly), model: m}
}

// Preview says what Queue would queue, and changes nothing. Only the last call is answered.
func (b *Backfill) Preview(done func([]projectstore.Occurrence, error)) {
	b.run(&b.previewing, true, done)
}

// Queue hands the period's slots to whichever server runs the schedules.
func (b *Backfill) Queue(done func([]projectstore.Occurrence, error)) {
	b.previewing.Cancel()
	b.run(new(background.Job), false, func(queued []projectstore.Occurrence, err error) {
		b.model.Refresh()
		done(queued, err)
	})
}

func (b *Backfill) run(job *background.Job, isDryRun bool, done func([]projectstore.Occurrence, error)) {
	manager := scheduler.Of(b.model.documents.Project.Workspace)
	name := b.Schedule.Name
	request, err := b.request()
	request.DryRun = isDryRun
	background.Run(job, func(context.Context) ([]projectstore.Occurrence, error) {
		if err != nil {
			return nil, err
		}
		return manager.Backfill(name, request)
	}, done)
}

func (b *Backfill) request() (scheduler.Backfill, error) {
	if strings.TrimSpace(b.From) == "" {
		return scheduler.Backfill{}, errors.New("type the first day, such as 2026-01-31")
	}

	now := time.Now().In(b.Schedule.Zone())
	from, before, err := runlist.ParsePeriod(b.From, b.Until, now)
	if before.IsZero() {
		before = now
	}
	return scheduler.Backfill{From: from, To: before.Add(-time.Nanosecond), Repeat: b.Repeat}, err
}
