// Package workspace is what the window and the command line share: a project,
// its connections and environments, and runs that are recorded in it.
package workspace

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/internal/engine"
	"stevedore/internal/script"
	"stevedore/internal/script/template"
	"stevedore/internal/secret"
	"stevedore/projectstore"
)

// Toolbox is the components and connectors that a program offers.
type Toolbox struct {
	Components *components.Registry
	Drivers    []connectors.Driver
}

// Workspace is a toolbox at work on a project. Its methods may touch files and servers, so keep them off the UI thread.
type Workspace struct {
	Toolbox
	Project *projectstore.Store // nil if there is none, and then runs leave no history
	// AskPassword, if set, asks the user for a connection's password. It may be called from any goroutine.
	AskPassword func(ctx context.Context, connection string) (password string, given bool)

	Secrets   secret.Redactor
	passwords secret.Passwords
}

// Setup is what can differ from one run to the next.
type Setup struct {
	Environment string            // one of the project's, or empty
	Variables   map[string]string // win over the environment's
	Connections map[string]string // URLs by name, which win over the project's
	Dir         string            // where relative paths start; the project's folder if empty
	// Unsaved are versions of the project's scripts that Run script should prefer to the saved ones.
	Unsaved map[string]*script.Script
	// OneOff says that the script was made for this run, so a project's script of the same name is not a version of it.
	OneOff bool

	recalled []projectstore.Connection // those that were given to an earlier attempt at the run
}

func (s Setup) recalls(connection string) bool {
	return slices.ContainsFunc(s.recalled, func(c projectstore.Connection) bool { return c.Name == connection })
}

// Dir returns the project's folder, or "." without a project.
func (w *Workspace) Dir() string {
	if w.Project == nil {
		return "."
	}
	return filepath.Dir(w.Project.Path())
}

// Engine returns an engine that sees the project's connections as they are now.
func (w *Workspace) Engine(setup Setup) (*engine.Engine, error) {
	h, err := w.newHost(setup)
	if err != nil {
		return nil, err
	}
	variables := map[string]string{}
	for name, text := range h.environment.Variables {
		variables[name], err = template.Expand(text, w.lookupEnv)
		if err != nil {
			return nil, errcode.InvalidVariable.Errorf("environment %s, variable %s: %w", setup.Environment, name, err)
		}
	}
	maps.Copy(variables, setup.Variables)
	// A script's secrets end with its engine. The window checks every keystroke, and would otherwise mask each half-typed one for good.
	e := &engine.Engine{Components: w.Components, Host: h, Secrets: w.Secrets.Child(), Dir: setup.Dir, Variables: variables}
	if e.Dir == "" {
		e.Dir = w.Dir()
	}
	return e, nil
}

func (w *Workspace) environment(name string) (projectstore.Environment, error) {
	if name == "" {
		return projectstore.Environment{}, nil
	}
	if w.Project == nil {
		return projectstore.Environment{}, errcode.InvalidVariable.Errorf("environments belong to a project; name it with --project")
	}
	all, err := w.Project.Environments()
	if err != nil {
		return projectstore.Environment{}, err
	}
	if i := slices.IndexFunc(all, func(e projectstore.Environment) bool { return e.Name == name }); i >= 0 {
		return all[i], nil
	}
	names := make([]string, len(all))
	for i, e := range all {
		names[i] = e.Name
	}
	return projectstore.Environment{}, errcode.InvalidVariable.Errorf("the project has no environment %q; it has [%s]", name, strings.Join(names, ", "))
}

// Script returns the newest revision of one of the project's scripts.
func (w *Workspace) Script(name string) (*script.Script, error) {
	revision, err := w.Project.Script(name)
	if err != nil {
		return nil, err
	}
	s, err := script.Parse(revision.Document)
	if err == nil {
		s.Name = name // it may have been renamed since it was saved
	}
	return s, err
}

// SaveScript stores a script in the project under its name. Data sources that it carries become the project's.
func (w *Workspace) SaveScript(s *script.Script) (revision int, err error) {
	if strings.TrimSpace(s.Name) == "" {
		return 0, errcode.InvalidScript.Errorf("a script needs a name")
	}
	if err := s.CheckStorable(); err != nil {
		return 0, err
	}
	for _, source := range s.Sources {
		if err := w.checkUnshared(source, s.Name); err != nil {
			return 0, err
		}
	}
	for _, source := range s.Sources {
		if err := w.SaveSource(source); err != nil {
			return 0, err
		}
	}
	bare := *s
	bare.Sources = nil
	return w.Project.SaveScript(s.Name, bare.JSON())
}

// FindScript finds a script by its name in the project, or else by its file's
// path from dir. It also returns the folder where the script's own paths start.
func (w *Workspace) FindScript(name, dir string) (*script.Script, string, error) {
	path := name
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, name)
	}
	if w.Project != nil {
		s, err := w.Script(name)
		if _, statErr := os.Stat(path); !errcode.ScriptNotFound.Is(err) || statErr != nil && filepath.Ext(name) != ".json" {
			return s, w.Dir(), err
		}
	}
	s, err := script.ReadFile(path)
	if err == nil && s.Name == "" {
		s.Name = strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	}
	return s, filepath.Dir(path), err
}
