package scheduler

import (
	"cmp"
	"context"
	"slices"
	"time"

	"stevedore/connectors/errcode"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/workspace/schedule"
	"stevedore/projectstore"
)

// Repeat says which of the slots that have had a run a backfill runs again.
type Repeat uint8

// The choices. A slot whose run is going on, or waits for a decision, is never run again.
const (
	RepeatNone   Repeat = iota
	RepeatFailed        // those that have had no run that succeeded
	RepeatAll
)

// Backfill is a range of past slots to run. For a schedule with no cron expression, they are the files or successes on its record.
type Backfill struct {
	From, To time.Time // both are included
	Repeat   Repeat
	DryRun   bool // only says what would be queued
}

// mostBackfilled keeps a mistyped year from filling the queue.
const mostBackfilled = 50_000

// Backfill queues the slots of a range, and returns them oldest first. Any server runs them, even while the schedule is paused.
func (m Manager) Backfill(name string, b Backfill) ([]projectstore.Occurrence, error) {
	e, err := m.entry(name)
	if err != nil {
		return nil, err
	}
	if err := checkRunnable(m.workspace, e.Schedule); err != nil {
		return nil, err
	}

	now := m.Now()
	switch {
	case b.From.After(now):
		return nil, errcode.WrongUsage.Errorf("%s is yet to come, and a backfill runs only past slots", shown(b.From, e.Zone()))
	case b.From.After(b.To):
		return nil, errcode.WrongUsage.Errorf("the range ends before it starts")
	case b.To.After(now):
		b.To = now
	}

	candidates, err := m.candidates(e, b)
	if err != nil {
		return nil, err
	}
	if len(candidates) > mostBackfilled {
		return nil, errcode.WrongUsage.Errorf("the range has more than %d slots; backfill it in parts", mostBackfilled)
	}

	for i := range candidates {
		candidates[i].Backfill = true
		candidates[i].Late = true
	}
	return m.project.Occurrences.Backfill(candidates, b.Repeat.wants, b.DryRun)
}

func (m Manager) candidates(e entry, b Backfill) (candidates []projectstore.Occurrence, err error) {
	if e.Cron == "" {
		return m.recordedCandidates(e, b)
	}

	cron, err := schedule.ParseCron(e.Cron, e.TimeZone)
	if err != nil {
		return nil, err
	}

	slot := cron.Next(b.From.Add(-time.Nanosecond))
	for !slot.Time.After(b.To) && len(candidates) <= mostBackfilled {
		otherKey, err := m.keyAtOtherTime(e, cron, slot)
		if err != nil {
			return nil, err
		}

		o := queuedSlot(e.Name, slot)
		o.Key = cmp.Or(otherKey, o.Key)
		candidates = append(candidates, o)
		slot = cron.Next(slot.Time)
	}
	return candidates, nil
}

func (m Manager) recordedCandidates(e entry, b Backfill) (candidates []projectstore.Occurrence, err error) {
	recorded, err := m.project.Occurrences.Between(e.Name, b.From, b.To, mostBackfilled+1)
	if len(recorded) > mostBackfilled {
		return recorded, nil
	}

	seen := map[string]bool{}
	for _, o := range recorded {
		if seen[o.Key] || o.Outcome == projectstore.NoFile || o.Outcome == projectstore.Gone {
			continue
		}
		seen[o.Key] = true
		candidates = append(candidates, projectstore.Occurrence{
			Schedule: e.Name, Key: o.Key, Due: o.Due.In(e.Zone()), Day: o.Day, File: o.File, AfterRun: o.AfterRun,
			Outcome: projectstore.Queued,
		})
	}
	return candidates, err
}

// wants tells whether a slot with these earlier occurrences is to be queued.
func (r Repeat) wants(earlier []projectstore.Occurrence) bool {
	return !slices.ContainsFunc(earlier, func(o projectstore.Occurrence) bool {
		switch {
		case isOpen(o), o.Outcome == outcomeOf(runreport.Waiting):
			return true
		case o.Run == 0, r == RepeatAll:
			return false
		}
		return r == RepeatNone || o.Outcome == outcomeOf(runreport.Succeeded)
	})
}

// isOpen tells whether a server has yet to run an occurrence to its end.
func isOpen(o projectstore.Occurrence) bool {
	return o.Outcome == projectstore.Queued || o.Outcome == projectstore.Starting || o.Outcome == outcomeOf(runreport.Running)
}

// RunBackfill runs what Backfill has queued for a schedule, and nothing else, and returns those occurrences as they ended.
// Another server may run some of them. If it is cut short, or a run cannot start, the rest leave the queue.
func (s *Server) RunBackfill(ctx context.Context, name string, queued []projectstore.Occurrence) ([]projectstore.Occurrence, error) {
	s.onlyBackfillOf = name
	var failure error
	open := queued
	err := s.serve(ctx, func() bool {
		open, failure = s.withoutEnded(open)
		return len(open) == 0 || failure != nil
	})
	if len(open) > 0 {
		_, skipErr := s.project.Occurrences.SkipQueued(projectstore.Queue{Schedule: name, OnlyBackfill: true}, "the backfill was stopped")
		err = cmp.Or(err, failure, skipErr, ctx.Err())
	}

	ended := make([]projectstore.Occurrence, len(queued))
	for i, o := range queued {
		now, getErr := s.project.Occurrences.Get(o.ID)
		if now == nil {
			return nil, getErr
		}
		ended[i] = *now
		ended[i].Due = o.Due
	}
	return ended, err
}

// withoutEnded drops the occurrences at the front that have ended. It fails if the next cannot start.
func (s *Server) withoutEnded(open []projectstore.Occurrence) ([]projectstore.Occurrence, error) {
	for len(open) > 0 {
		o, err := s.project.Occurrences.Get(open[0].ID)
		switch {
		case o == nil:
			return open, err
		case o.Outcome == projectstore.Queued && o.NotBefore.After(s.Now()):
			return open, errcode.InvalidSchedule.Errorf("%s", o.Reason)
		case isOpen(*o):
			return open, nil
		}
		open = open[1:]
	}
	return nil, nil
}
