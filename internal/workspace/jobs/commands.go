package jobs

import (
	"maps"

	"stevedore/internal/engine"
	"stevedore/internal/script"
	"stevedore/internal/workspace"
	"stevedore/internal/workspace/commands"
)

// Commands returns the finder of the commands that New would run.
func (m Manager) Commands(s *script.Script, setup workspace.Setup) (commands.Finder, error) {
	e, err := m.workspace.Engine(setup)
	if err != nil {
		return commands.Finder{}, err
	}
	return m.commandFinder(e, s, setup)
}

// CommandsOfRun does the same for another attempt at a run, by Resume or by the answer to its task.
// What the run recorded counts as the project's, since another person may have started it.
func (m Manager) CommandsOfRun(id int64, given workspace.Setup, latest bool) (commands.Finder, error) {
	run, err := m.project.Runs.Get(id)
	if err != nil {
		return commands.Finder{}, err
	}

	setup, s, err := m.recallScript(run, given, latest)
	if err != nil {
		return commands.Finder{}, err
	}

	e, err := m.workspace.Engine(setup)
	if err != nil {
		return commands.Finder{}, err
	}
	if !latest {
		e.Host = recordedHost{Host: e.Host, folder: m.folder, runs: m.project.Runs, run: id}
	}

	finder, err := m.commandFinder(e, s, setup)
	if err != nil {
		return finder, err
	}

	finder.ProjectDirs = []string{m.workspace.Dir(), given.Dir}
	for name, text := range setup.Variables {
		if _, isGivenNow := given.Variables[name]; !isGivenNow {
			finder.Given[name] = text
		}
	}
	return finder, nil
}

// commandFinder takes the environment's values as they are written, so that no fingerprint is made from a secret.
func (m Manager) commandFinder(e *engine.Engine, s *script.Script, setup workspace.Setup) (commands.Finder, error) {
	finder := commands.Finder{
		Components:  e.Components,
		Script:      s,
		Dir:         e.Dir,
		Given:       map[string]string{},
		Called:      e.Host.Script,
		ProjectDirs: []string{m.workspace.Dir(), e.Dir},
	}
	if setup.Environment == "" {
		return finder, nil
	}

	environments, err := m.project.Environments.All()
	for _, environment := range environments {
		if environment.Name == setup.Environment {
			maps.Copy(finder.Given, environment.Variables)
		}
	}
	return finder, err
}
