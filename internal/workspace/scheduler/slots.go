package scheduler

import (
	"strconv"
	"time"

	"stevedore/connectors/errcode"
	"stevedore/internal/workspace/schedule"
	"stevedore/projectstore"
)

const (
	// onTimeWithin is how long after its time a slot is not yet missed. A restart of the server takes less.
	onTimeWithin = 5 * time.Minute
	// clockSlack is how far the clock may go back before that counts as a jump.
	clockSlack = time.Minute
	// slotsAtOnce bounds the memory and the transaction that a long outage takes.
	slotsAtOnce = 1000
)

// RecordDue records the slots of a schedule that have come due, as a server does. Call it before the schedule is changed,
// or the slots that its old times had would leave no trace. A schedule that does not exist has none.
func (m Manager) RecordDue(name string) error {
	e, err := m.entry(name)
	if errcode.ScheduleNotFound.Is(err) {
		return nil
	}
	if err != nil {
		return err
	}
	return m.recordSlots(e)
}

func (m Manager) recordSlots(e entry) error {
	cron, notCron := schedule.ParseCron(e.Cron, e.TimeZone)
	if notCron != nil {
		return nil
	}

	now := m.Now()
	if hasJumpedBack(e, now) {
		_, err := m.project.Schedules.Advance(e.state, projectstore.Progress{Planned: e.notBeforeItsStart(now)})
		return err
	}

	slot, err := m.firstUnrecorded(e, cron)
	if err != nil || slot.Time.After(now) {
		return err
	}

	isBusy, err := m.project.Occurrences.IsBusy(e.queue())
	if err != nil {
		return err
	}

	for !slot.Time.After(now) {
		var progress projectstore.Progress
		for !slot.Time.After(now) && len(progress.Occurrences) < slotsAtOnce {
			next := cron.Next(slot.Time)
			due := dueSlot{Slot: slot, age: now.Sub(slot.Time), isNewest: next.Time.After(now), isBusy: isBusy}
			otherKey, err := m.keyAtOtherTime(e, cron, slot)
			if err != nil {
				return err
			}

			due.dayHasRun = otherKey != ""
			progress.Occurrences = append(progress.Occurrences, due.occurrenceOf(e))
			progress.Planned = e.notBeforeItsStart(slot.Time)
			slot = next
		}

		stored, err := m.project.Schedules.Advance(e.state, progress)
		if !stored {
			return err
		}
		e.state.Planned = progress.Planned
	}
	return nil
}

// hasJumpedBack tells whether the clock was ahead. The schedule then follows it back, or it would be silent until the clock
// has caught up. The slots that come a second time are on record, and do not run again.
func hasJumpedBack(e entry, now time.Time) bool {
	return e.state.Planned.Sub(e.notBeforeItsStart(now)) > clockSlack
}

// notBeforeItsStart keeps a clock that wakes up in 1970 from giving the schedule decades to catch up on.
func (e entry) notBeforeItsStart(t time.Time) time.Time {
	if t.Before(e.state.Since) {
		return e.state.Since
	}
	return t
}

// dueSlot is a slot whose time has come, with what the policies ask about it.
type dueSlot struct {
	schedule.Slot
	age       time.Duration
	isNewest  bool // of those that are due
	isBusy    bool // its script is running, or an earlier slot was queued already
	dayHasRun bool // at the time that the schedule had before
}

func (d dueSlot) occurrenceOf(e entry) projectstore.Occurrence {
	o := queuedSlot(e.Name, d.Slot)
	isOnTime := d.isNewest && d.age <= onTimeWithin
	switch {
	case e.state.Paused:
		o.Outcome = projectstore.Skipped
		o.Reason = "the schedule was paused"
	case d.dayHasRun:
		o.Outcome = projectstore.Skipped
		o.Reason = "its day has had a run, at the schedule's earlier time; backfill it with --again to have another"
	case !isOnTime && e.Missed == schedule.SkipMissed:
		o.Outcome = projectstore.Missed
		o.Reason = "no server ran at its time, and missed slots are skipped"
	case !d.isNewest && e.Missed == schedule.RunOnce:
		o.Outcome = projectstore.Missed
		o.Reason = "no server ran at its time, and only the newest slot is run"
	case isOnTime && d.isBusy && e.Overlap == schedule.SkipOverlap:
		o.Outcome = projectstore.Skipped
		o.Reason = "an earlier run had not ended, and overlaps are skipped"
	default:
		return o
	}

	o.Late = e.state.Paused || d.dayHasRun || e.Notify.LateAfter == 0
	return o
}

func queuedSlot(name string, slot schedule.Slot) projectstore.Occurrence {
	return projectstore.Occurrence{
		Schedule:  name,
		Key:       projectstore.SlotKeyStart + strconv.FormatInt(slot.Time.Unix(), 10),
		Due:       slot.Time,
		Day:       slot.Day,
		Outcome:   projectstore.Queued,
		NotBefore: slot.Time, // in case the clock goes back
	}
}
