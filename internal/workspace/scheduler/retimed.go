package scheduler

import (
	"time"

	"stevedore/internal/workspace/schedule"
)

// A script that loads ${today} must run once a day, also on the day when its schedule is given another time.

// firstUnrecorded returns the slot to record next. That is today's, although it is past,
// if the schedule's time has just been moved from later in the day to earlier.
func (m Manager) firstUnrecorded(e entry, cron schedule.Cron) (schedule.Slot, error) {
	next := cron.Next(e.state.Planned)
	if !cron.IsDaily() || !e.state.Planned.Equal(e.state.Since) {
		return next, nil
	}

	last, err := m.project.Occurrences.LastSlot(e.Name)
	if last == nil {
		return next, err
	}

	following := cron.Next(last.Due)
	if following.Day == last.Day {
		following = cron.Next(following.Time)
	}
	if following.Day == e.state.Since.In(e.Zone()).Format(time.DateOnly) && following.Time.Before(next.Time) {
		return following, nil
	}
	return next, nil
}

// keyAtOtherTime returns the key under which a daily slot's day is on record, if that day had one slot and at another time.
func (m Manager) keyAtOtherTime(e entry, cron schedule.Cron, slot schedule.Slot) (string, error) {
	if !cron.IsDaily() {
		return "", nil
	}

	keys, err := m.project.Occurrences.SlotsRunOn(e.Name, slot.Day, slot.Time)
	if len(keys) != 1 || keys[0] == queuedSlot(e.Name, slot).Key {
		return "", err
	}
	return keys[0], err
}
