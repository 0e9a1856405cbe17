// Package projectview is what a run can read of a project. A script can also run from a project's text form, or with
// no project. The choice is made once, by [Of] or [OfFolder].
package projectview

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	"stevedore/connectors/errcode"
	"stevedore/internal/base/fileid"
	"stevedore/internal/script"
	"stevedore/internal/script/scriptfile"
	"stevedore/internal/workspace/definition"
	"stevedore/internal/workspace/projectdir"
	"stevedore/internal/workspace/schedule"
	"stevedore/projectstore"
)

// View is a project, or the absence of one.
type View interface {
	// Folder is where relative paths start.
	Folder() Folder
	Connections() ([]projectstore.Connection, error)
	Environments() ([]projectstore.Environment, error)
	Environment(name string) (projectstore.Environment, error)
	// Sources returns the data sources, by name.
	Sources() ([]script.Source, error)
	// Schedules returns the schedules, by name.
	Schedules() ([]schedule.Schedule, error)
	ScriptNames() ([]string, error)
	// Script returns the newest revision of one of the project's scripts.
	Script(name string) (*script.Script, error)
	// FindScript finds a script by its name in the project, or else by its file's path from dir.
	// It also returns the folder where the script's own paths start.
	FindScript(name, dir string) (found *script.Script, itsDir string, err error)

	// IsProjectFile tells whether a path leads to the project itself.
	IsProjectFile(path string) bool
	// IsRunFile tells whether it is that of a run's lock or commit marker.
	IsRunFile(path string) bool
	// FileAddress returns the name by which a watermark knows a file. It is the same by whichever link the file is reached,
	// and for a file in the project's folder it survives a move of that folder.
	FileAddress(path string) string
}

// Of takes nil for no project.
func Of(store *projectstore.Store) View {
	if store == nil {
		return noProject{}
	}
	return openProject{store}
}

type noProject struct{}

func (noProject) Folder() Folder                                    { return "." }
func (noProject) Connections() ([]projectstore.Connection, error)   { return nil, nil }
func (noProject) Sources() ([]script.Source, error)                 { return nil, nil }
func (noProject) Environments() ([]projectstore.Environment, error) { return nil, nil }
func (noProject) Schedules() ([]schedule.Schedule, error)           { return nil, nil }
func (noProject) ScriptNames() ([]string, error)                    { return nil, nil }
func (noProject) IsProjectFile(string) bool                         { return false }
func (noProject) IsRunFile(string) bool                             { return false }
func (noProject) FileAddress(path string) string                    { return fileid.Resolve(path) }

func (noProject) Environment(string) (projectstore.Environment, error) {
	return projectstore.Environment{}, errcode.InvalidVariable.Errorf("environments belong to a project; name it with --project")
}

func (noProject) Script(name string) (*script.Script, error) {
	return nil, errcode.ScriptNotFound.Errorf("there is no project to hold the script %q", name)
}

func (noProject) FindScript(name, dir string) (*script.Script, string, error) {
	return readScriptFile(Folder(dir).Expand(name))
}

type openProject struct{ store *projectstore.Store }

func (p openProject) Folder() Folder { return Folder(filepath.Dir(p.store.Path())) }

func (p openProject) Connections() ([]projectstore.Connection, error) {
	return p.store.Connections.All()
}

func (p openProject) ScriptNames() ([]string, error) { return p.store.Scripts.Names() }

func (p openProject) Environments() ([]projectstore.Environment, error) {
	return p.store.Environments.All()
}

func (p openProject) Environment(name string) (projectstore.Environment, error) {
	all, err := p.store.Environments.All()
	if err != nil {
		return projectstore.Environment{}, err
	}

	return findEnvironment(all, name)
}

func findEnvironment(all []projectstore.Environment, name string) (projectstore.Environment, error) {
	var names []string
	for _, environment := range all {
		if environment.Name == name {
			return environment, nil
		}
		names = append(names, environment.Name)
	}

	err := errcode.InvalidVariable.Errorf("the project has no environment %q; it has [%s]", name, strings.Join(names, ", "))
	return projectstore.Environment{}, err
}

func (p openProject) Sources() ([]script.Source, error) {
	documents, err := p.store.Sources.All()
	if err != nil {
		return nil, err
	}
	sources := make([]script.Source, len(documents))
	for i, document := range documents {
		if err := json.Unmarshal(document, &sources[i]); err != nil {
			return nil, errcode.ProjectFailed.Errorf("a data source in the project is damaged: %w", err)
		}
	}
	return sources, nil
}

func (p openProject) Schedules() ([]schedule.Schedule, error) { return definition.SchedulesOf(p.store) }

func (p openProject) Script(name string) (*script.Script, error) {
	revision, err := p.store.Scripts.Latest(name)
	if err != nil {
		return nil, err
	}
	s, err := script.Parse(revision.Document)
	if err != nil {
		return nil, err
	}
	s.Name = name // it may have been renamed since it was saved
	return s, nil
}

func (p openProject) FindScript(name, dir string) (*script.Script, string, error) {
	return findScript(p, name, dir)
}

func findScript(p View, name, dir string) (*script.Script, string, error) {
	s, err := p.Script(name)
	if !errcode.ScriptNotFound.Is(err) {
		return s, string(p.Folder()), err
	}

	// Whether the error speaks of the project or of a file depends on which the user seems to have meant.
	path := Folder(dir).Expand(name)
	if _, statErr := os.Stat(path); statErr != nil && filepath.Ext(name) != ".json" {
		return nil, string(p.Folder()), err
	}
	return readScriptFile(path)
}

func (p openProject) IsProjectFile(path string) bool {
	return fileid.Of(path).Same(fileid.Of(p.store.Path()))
}

func (p openProject) IsRunFile(path string) bool { return p.store.IsRunFile(path) }

func (p openProject) FileAddress(path string) string { return p.Folder().FileAddress(path) }

func readScriptFile(path string) (*script.Script, string, error) {
	s, err := scriptfile.Read(path)
	if err == nil && s.Name == "" {
		s.Name = strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	}
	if root, isInFolder := projectdir.RootOf(path); isInFolder {
		return s, root, err
	}
	return s, filepath.Dir(path), err
}
