package foldersync

import (
	"cmp"

	"stevedore/internal/workspace"
	"stevedore/internal/workspace/definition"
	"stevedore/internal/workspace/scheduler"
)

// checkStorable finds the first thing that holds a secret, or that is not whole.
// A project's own connections hold no secret, and may be of a kind that this program lacks.
func checkStorable(w *workspace.Workspace, d definition.Definition, withConnections bool) (definition.Key, error) {
	isSecret := workspace.SecretAmong(d.Scripts())
	for _, key := range d.Keys() {
		var err error
		switch document := d[key]; {
		case key.Kind == definition.Script:
			err = definition.ScriptIn(document).CheckStorable()
		case key.Kind == definition.Source:
			source := definition.SourceIn(document)
			err = cmp.Or(source.Check(), source.CheckStorable())
		case key.Kind == definition.Environment:
			err = workspace.CheckEnvironment(definition.EnvironmentIn(document), isSecret)
		case key.Kind == definition.Schedule:
			s := definition.ScheduleIn(document)
			err = cmp.Or(scheduler.CheckNoSecret(s, isSecret), s.Check(), s.CheckNoCycle(d.Schedules()))
		case withConnections:
			err = w.Connections().CheckWritten(definition.ConnectionIn(document))
		}
		if err != nil {
			return key, err
		}
	}
	return definition.Key{}, nil
}
