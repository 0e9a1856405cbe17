package schedules

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"stevedore/internal/workspace/schedule"
)

// Trigger is what starts a schedule's runs.
type Trigger int

// The triggers.
const (
	AtTimes Trigger = iota
	OnFiles
	AfterScript
)

// Draft is a schedule while it is being edited. It keeps what was typed for every trigger, and Build takes that of the chosen one.
type Draft struct {
	// Fields has those that are edited as they are stored.
	Fields schedule.Schedule
	// ScriptZone is the script's own time zone, which a schedule with none is given.
	ScriptZone string
	Trigger    Trigger
	Timing     Timing
	Events     map[schedule.Event]bool
	// These are as they were typed. To has commas between its addresses.
	Quiet, Poll, LateAfter, To string
}

// NewDraft starts from a schedule, which it does not change.
func NewDraft(s schedule.Schedule) *Draft {
	d := &Draft{
		Fields: s, Timing: NewTiming(s.Cron), Events: map[schedule.Event]bool{},
		Quiet: s.Quiet.String(), Poll: s.Poll.String(), LateAfter: s.Notify.LateAfter.String(), To: strings.Join(s.Notify.To, ", "),
	}
	d.Fields.Variables = map[string]string{}
	maps.Copy(d.Fields.Variables, s.Variables)
	for _, event := range schedule.Events {
		d.Events[event] = len(s.Notify.On) == 0 || slices.Contains(s.Notify.On, event)
	}

	switch {
	case s.Files != "":
		d.Trigger = OnFiles
	case s.AfterScript != "":
		d.Trigger = AfterScript
	}
	return d
}

// Build returns the schedule, or what is wrong with it as it is written.
func (d *Draft) Build() (schedule.Schedule, error) {
	s, err := d.When()
	if err != nil {
		return s, err
	}

	s.Name = strings.TrimSpace(d.Fields.Name)
	s.Comment = d.Fields.Comment
	s.Script = d.Fields.Script
	s.ResumeInterrupted = d.Fields.ResumeInterrupted
	if len(d.Fields.Variables) > 0 {
		s.Variables = maps.Clone(d.Fields.Variables)
	}

	s.Notify, err = d.notify()
	if err != nil {
		return s, err
	}
	return s, s.Check()
}

// When returns a schedule with only the fields that say when it runs, so that a form can show that before the rest is filled in.
func (d *Draft) When() (s schedule.Schedule, err error) {
	s.Environment = d.Fields.Environment
	s.TimeZone = strings.TrimSpace(d.Fields.TimeZone)
	if d.Trigger != AfterScript {
		s.TimeZone = cmp.Or(s.TimeZone, d.ScriptZone)
	}

	switch d.Trigger {
	case AtTimes:
		s.Missed = d.Fields.Missed
		s.Overlap = d.Fields.Overlap
		s.Cron, err = d.Timing.Cron()
	case OnFiles:
		err = d.addFiles(&s)
	case AfterScript:
		s.AfterScript = d.Fields.AfterScript
		if s.AfterScript == "" {
			err = errors.New("choose the script whose success starts this one")
		}
	}
	return s, err
}

func (d *Draft) addFiles(s *schedule.Schedule) error {
	s.Files = strings.TrimSpace(d.Fields.Files)
	s.Connection = d.Fields.Connection
	s.Marker = strings.TrimSpace(d.Fields.Marker)
	s.Existing = d.Fields.Existing
	if s.Files == "" {
		return errors.New("type the files to watch for, such as incoming/orders-*.csv")
	}
	return cmp.Or(parseDuration("Unchanged for", d.Quiet, &s.Quiet), parseDuration("Look every", d.Poll, &s.Poll))
}

func parseDuration(label, text string, into *schedule.Duration) (err error) {
	*into, err = schedule.ParseDuration(strings.TrimSpace(text))
	if err != nil {
		return fmt.Errorf("“%s”: %w", label, err)
	}
	return nil
}

func (d *Draft) notify() (n schedule.Notify, err error) {
	n.Connection = d.Fields.Notify.Connection
	if n.Connection == "" {
		return n, nil
	}

	for address := range strings.SplitSeq(d.To, ",") {
		if address = strings.TrimSpace(address); address != "" {
			n.To = append(n.To, address)
		}
	}
	if d.Trigger == OnFiles {
		n.FileBy = strings.TrimSpace(d.Fields.Notify.FileBy)
	}

	// An empty list stands for all the events.
	n.On = slices.DeleteFunc(slices.Clone(schedule.Events), func(event schedule.Event) bool { return !d.Events[event] })
	switch len(n.On) {
	case 0:
		return n, errors.New("tick at least one thing to notify of, or choose Nobody")
	case len(schedule.Events):
		n.On = nil
	}

	err = parseDuration("Late after", d.LateAfter, &n.LateAfter)
	return n, err
}

// Preview says in words what starts a run and, if that is the clock, gives its next times in the schedule's zone.
func (d *Draft) Preview(now time.Time, count int) (words string, times []time.Time, err error) {
	s, err := d.When()
	if err != nil {
		return "", nil, err
	}
	if d.Trigger != AtTimes {
		_, err = schedule.LoadZone(s.TimeZone)
		return s.When(), nil, err
	}

	cron, err := schedule.ParseCron(s.Cron, s.TimeZone)
	if err != nil {
		return "", nil, err
	}
	return s.When(), cron.Upcoming(now, count), nil
}
