package scheduler

import (
	"errors"

	"stevedore/internal/workspace/definition"
	"stevedore/internal/workspace/schedule"
	"stevedore/projectstore"
)

// references returns the fields in which a schedule can name things of a kind.
func references(s *schedule.Schedule, kind definition.Kind) []*string {
	switch kind {
	case definition.Script:
		return []*string{&s.Script, &s.AfterScript}
	case definition.Environment:
		return []*string{&s.Environment}
	case definition.Connection:
		return []*string{&s.Connection, &s.Notify.Connection}
	}
	return nil
}

// renameIn tells whether the schedule named the thing.
func renameIn(s *schedule.Schedule, thing definition.Key, to string) (named bool) {
	for _, field := range references(s, thing.Kind) {
		if *field != "" && *field == thing.Name {
			*field = to
			named = true
		}
	}
	return named
}

// Using returns the names of the schedules that need a script, an environment or a connection. Ask before deleting one.
func (m Manager) Using(thing definition.Key) (names []string, err error) {
	all, err := m.All()
	for _, s := range all {
		if renameIn(&s, thing, thing.Name) {
			names = append(names, s.Name)
		}
	}
	return names, err
}

// FollowRename has the schedules use the new name of an environment or a connection. A script's rename does that by itself.
func (m Manager) FollowRename(thing definition.Key, to string) error {
	all, err := m.All()
	for _, s := range all {
		if renameIn(&s, thing, to) {
			err = errors.Join(err, m.project.Schedules.Save(projectstore.Document{Name: s.Name, JSON: s.JSON()}, m.Now()))
		}
	}
	return err
}
