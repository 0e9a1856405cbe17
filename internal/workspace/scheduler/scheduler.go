// Package scheduler stores a project's schedules, and runs them.
//
// A [Manager] lists, saves and pauses schedules, says what runs next and what has run, and queues backfills. It runs nothing.
// A [Server] does. Each second, it takes these steps:
//
//  1. slots.go records the slots that have come due, and watcher.go the files that are complete. Each is an occurrence, which is
//     queued or left out. The project itself queues one when a script that is followed succeeds.
//  2. review.go decides whom to tell of the runs that have ended or are late, and send.go tells them.
//  3. launch.go runs the head of each schedule's queue.
//
// All that must last is in the project, and each change to it is one transaction. So a server may be killed at any point,
// and several may serve one project.
package scheduler

import (
	"slices"
	"time"

	"stevedore/connectors/errcode"
	"stevedore/internal/workspace"
	"stevedore/internal/workspace/schedule"
	"stevedore/projectstore"
)

// Manager is the schedules of a workspace, which must have a project. Its methods do I/O, so keep them off the UI thread.
type Manager struct {
	// Now is the clock, which a test may replace.
	Now func() time.Time
	// Given has the Connections and the Recalled ones that win over the project's, wherever a server connects.
	Given workspace.Setup

	workspace *workspace.Workspace
	project   *projectstore.Store
}

// Of returns a workspace's Manager.
func Of(w *workspace.Workspace) Manager {
	return Manager{Now: time.Now, workspace: w, project: w.Project}
}

// entry is a schedule with how it stood in the project when it was read.
type entry struct {
	schedule.Schedule
	state projectstore.Schedule
}

func (e entry) queue() projectstore.Queue {
	return projectstore.Queue{Schedule: e.Name, Script: e.Script, Environment: e.Environment}
}

func (m Manager) entries() ([]entry, error) {
	stored, err := m.project.Schedules.All()
	if err != nil {
		return nil, err
	}

	entries := make([]entry, len(stored))
	for i, state := range stored {
		s, err := schedule.Parse(state.Document)
		if err != nil {
			return nil, errcode.ProjectFailed.Errorf("the schedule %q is damaged: %w", state.Name, err)
		}
		entries[i] = entry{s, state}
	}
	return entries, nil
}

func (m Manager) entry(name string) (entry, error) {
	entries, err := m.entries()
	if err != nil {
		return entry{}, err
	}

	at := slices.IndexFunc(entries, func(e entry) bool { return e.Name == name })
	if at < 0 {
		return entry{}, errcode.ScheduleNotFound.Errorf("the project has no schedule %q; `stevedore schedules` lists them", name)
	}
	return entries[at], nil
}

// All returns the schedules, by name.
func (m Manager) All() ([]schedule.Schedule, error) { return m.workspace.View().Schedules() }

// Get returns one schedule, or fails with errcode.ScheduleNotFound.
func (m Manager) Get(name string) (schedule.Schedule, error) {
	e, err := m.entry(name)
	return e.Schedule, err
}

// Save checks a schedule and adds it, or replaces the one of that name. With no time zone, it is given its script's.
// It has no slot from before it was added, or from before its times were changed, except as retimed.go says.
func (m Manager) Save(s schedule.Schedule) error {
	if err := Check(m.workspace, s); err != nil {
		return err
	}

	if s.TimeZone == "" && s.AfterScript == "" {
		s.TimeZone = m.DefaultZone(s.Script)
	}
	if err := m.RecordDue(s.Name); err != nil {
		return err
	}
	return m.project.Schedules.Save(projectstore.Document{Name: s.Name, JSON: s.JSON()}, m.Now())
}

// DefaultZone returns the zone that Save gives a schedule of a script: the script's own, or else UTC.
func (m Manager) DefaultZone(scriptName string) string {
	s, err := m.workspace.Scripts().Get(scriptName)
	if err != nil || s.TimeZone == "" {
		return "UTC"
	}
	return s.TimeZone
}

// Rename gives a schedule another name. Its record goes with it, so nothing runs again.
func (m Manager) Rename(from, to string) error {
	s, err := m.Get(from)
	if err != nil {
		return err
	}
	if _, err := m.Get(to); err == nil {
		return errcode.InvalidSchedule.Errorf("the project already has a schedule %q", to)
	}

	s.Name = to
	if err := s.Check(); err != nil {
		return err
	}
	return m.project.Schedules.Rename(from, to)
}

// Delete removes a schedule. A run that it has started goes on, and its record stays for the next schedule of that name.
func (m Manager) Delete(name string) error {
	if _, err := m.entry(name); err != nil {
		return err
	}
	return m.project.Schedules.Delete(name)
}

// SetPaused pauses a schedule in this project, or ends its pause.
// The slots of a pause are skipped. Files, successes and whatever is queued wait for its end.
func (m Manager) SetPaused(name string, paused bool) error {
	if _, err := m.entry(name); err != nil {
		return err
	}
	if err := m.RecordDue(name); err != nil {
		return err
	}
	return m.project.Schedules.SetPaused(name, paused)
}

// SkipQueued takes all that a schedule has queued out of its queue, and returns how many there were.
func (m Manager) SkipQueued(name string) (int, error) {
	e, err := m.entry(name)
	if err != nil {
		return 0, err
	}
	if err := m.recordSlots(e); err != nil {
		return 0, err
	}
	return m.project.Occurrences.SkipQueued(e.queue(), "it was taken out of the queue")
}
