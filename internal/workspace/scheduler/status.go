package scheduler

import (
	"fmt"
	"slices"
	"time"

	"stevedore/internal/engine/runreport"
	"stevedore/internal/workspace/schedule"
	"stevedore/projectstore"
)

// Status is a schedule with how it stands.
type Status struct {
	schedule.Schedule
	Paused bool `json:"paused"`
	// Next is the next slot. It is nil for a schedule that is paused, or has no cron expression.
	Next   *time.Time `json:"next"`
	Queued int        `json:"queued"`
	// Last is the newest occurrence that has a run, or nil.
	Last *projectstore.Occurrence `json:"last"`
	// Problem is why it cannot run, list its files, or notify.
	Problem string `json:"problem,omitempty"`
}

// runOutcomes are those of an occurrence that has a run.
var runOutcomes = []projectstore.Outcome{
	outcomeOf(runreport.Running), outcomeOf(runreport.Succeeded), outcomeOf(runreport.Incomplete), outcomeOf(runreport.Failed),
	outcomeOf(runreport.Cancelled), outcomeOf(runreport.Waiting), outcomeOf(runreport.Interrupted), outcomeOf(runreport.Partial),
	outcomeOf(runreport.Unknown),
}

func outcomeOf(status runreport.Status) projectstore.Outcome { return projectstore.Outcome(status) }

// Statuses returns how each schedule stands, by name.
func (m Manager) Statuses() ([]Status, error) {
	entries, err := m.entries()
	if err != nil {
		return nil, err
	}

	statuses := make([]Status, len(entries))
	for i, e := range entries {
		statuses[i], err = m.statusOf(e)
		if err != nil {
			return nil, err
		}
	}
	return statuses, nil
}

func (m Manager) statusOf(e entry) (status Status, err error) {
	status = Status{Schedule: e.Schedule, Paused: e.state.Paused}
	if cron, err := schedule.ParseCron(e.Cron, e.TimeZone); err == nil && !e.state.Paused {
		status.Next = new(cron.Next(e.notBeforeItsStart(m.Now())).Time)
	}

	status.Queued, err = m.project.Occurrences.Count(e.Name, projectstore.Queued)
	if err != nil {
		return status, err
	}

	status.Last, err = m.project.Occurrences.LatestWith(e.Name, runOutcomes...)
	if err != nil {
		return status, err
	}
	if status.Last != nil {
		status.Last.Due = status.Last.Due.In(e.Zone())
	}

	status.Problem, err = m.problemOf(e)
	return status, err
}

func (m Manager) problemOf(e entry) (string, error) {
	if problem := Check(m.workspace, e.Schedule); problem != nil {
		return problem.Error(), nil
	}
	if e.state.Problem != "" {
		return e.state.Problem, nil
	}

	head, err := m.project.Occurrences.Head(e.queue())
	if err != nil {
		return "", err
	}
	if head != nil && head.Reason != "" && !head.Resumed {
		return head.Reason, nil
	}

	blocker, err := m.project.Occurrences.Blocker(e.queue())
	if err != nil {
		return "", err
	}
	if blocker != nil && blocker.IsWaiting {
		return describeBlocker(*blocker), nil
	}

	unsent, err := m.project.Notifications.Unsent(e.Name)
	if unsent > 0 {
		return fmt.Sprintf("%d of its notifications could not be sent; the server's log says why", unsent), err
	}
	return "", err
}

func describeBlocker(b projectstore.Blocker) string {
	if b.IsWaiting {
		return fmt.Sprintf("its queue waits for the answer to the task of run %d; see `stevedore tasks`", b.Run)
	}
	return fmt.Sprintf("its queue waits for the end of run %d", b.Run)
}

// Upcoming is a slot that is yet to come.
type Upcoming struct {
	Time     time.Time `json:"time"` // in the schedule's zone
	Schedule string    `json:"schedule"`
	Script   string    `json:"script"`
}

// Upcoming returns the next so many slots of all the schedules that are not paused, soonest first.
func (m Manager) Upcoming(after time.Time, count int) ([]Upcoming, error) {
	entries, err := m.entries()
	upcoming := []Upcoming{}
	for _, e := range entries {
		cron, notCron := schedule.ParseCron(e.Cron, e.TimeZone)
		if notCron != nil || e.state.Paused {
			continue
		}
		for _, slot := range cron.Upcoming(after, count) {
			upcoming = append(upcoming, Upcoming{Time: slot, Schedule: e.Name, Script: e.Script})
		}
	}

	slices.SortStableFunc(upcoming, func(a, b Upcoming) int { return a.Time.Compare(b.Time) })
	return upcoming[:min(count, len(upcoming))], err
}

// History returns up to limit occurrences of a schedule, or of all if name is empty, newest first. Each is due in its schedule's zone.
func (m Manager) History(name string, limit int) ([]projectstore.Occurrence, error) {
	all, err := m.All()
	if err != nil {
		return nil, err
	}
	zones := map[string]*time.Location{}
	for _, s := range all {
		zones[s.Name] = s.Zone()
	}

	history, err := m.project.Occurrences.Latest(name, limit)
	if err == nil && name != "" && len(history) == 0 {
		_, err = m.entry(name)
	}
	for i, o := range history {
		if zone := zones[o.Schedule]; zone != nil {
			history[i].Due = o.Due.In(zone)
		}
	}
	return history, err
}

// Servers returns the programs that are serving the project now. With none, no schedule runs.
func (m Manager) Servers() ([]projectstore.Server, error) {
	alive, err := m.project.Servers.Alive()
	return slices.DeleteFunc(alive, func(s projectstore.Server) bool { return !s.Serving }), err
}

// Subject says in a few words what an occurrence is for: its slot, its file, or the run that it follows.
func Subject(o projectstore.Occurrence, zone *time.Location) string {
	switch {
	case o.File != "":
		return "the file " + o.File
	case o.AfterRun != 0:
		return fmt.Sprintf("the success of run %d", o.AfterRun)
	}
	return "the slot of " + shown(o.Due, zone)
}

func shown(t time.Time, zone *time.Location) string { return t.In(zone).Format("2006-01-02 15:04 MST") }
