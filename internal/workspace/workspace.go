// Package workspace is what the window and the command line share. It joins a toolbox, a project and its secrets,
// and makes engines that see them.
//
// It is built from these packages:
//
//   - connurl reads and writes the URLs of connections.
//   - definition is all that defines a project, and projectdir reads and writes that as a folder of text files.
//   - projectview answers the same questions with a project and without one.
//   - connections saves and tests connections, and finds the one that a name stands for in a run.
//   - library reads and saves scripts and data sources.
//   - verify proves a connector on a server.
//
// These packages are built on it:
//
//   - jobs starts, records, resumes and replays runs.
//   - dispatch hands a run's calls to workers, worker makes them, and exchange is the files between the two.
//   - errordata fixes and exports rejects.
//   - loadstate shows and resets ledgers and watermarks.
//   - receipt accounts for one run.
//   - foldersync exports a project to a folder and imports one, and changes says how two versions differ.
//   - testcase runs the tests of scripts.
package workspace

import (
	"cmp"
	"context"
	"maps"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/internal/builtinapi"
	"stevedore/internal/engine"
	"stevedore/internal/expr/template"
	"stevedore/internal/script"
	"stevedore/internal/secret"
	"stevedore/internal/workspace/connections"
	"stevedore/internal/workspace/connurl"
	"stevedore/internal/workspace/definition"
	"stevedore/internal/workspace/library"
	"stevedore/internal/workspace/projectdir"
	"stevedore/internal/workspace/projectview"
	"stevedore/projectstore"
)

// Toolbox is the components and connectors that a program offers.
type Toolbox struct {
	Components *components.Registry
	Drivers    []connectors.Driver
}

// Driver returns the driver that takes a URL scheme, or nil.
func (t Toolbox) Driver(scheme string) *connectors.Driver {
	return connurl.Drivers(t.Drivers).Find(scheme)
}

// ParseAddress reads a URL, or a JDBC URL, of one of the drivers.
func (t Toolbox) ParseAddress(text string) (connurl.Address, error) {
	return connurl.Drivers(t.Drivers).Parse(text)
}

// Workspace is a toolbox with a project. Its methods may touch files and servers, so keep them off the UI thread.
type Workspace struct {
	Toolbox
	// Project is nil if there is none. Then scripts can still be run, but leave no history, and nothing can be saved.
	Project *projectstore.Store
	// Folder, if set, stands in for a missing Project: its scripts, connections and the rest can be used, and not changed.
	Folder *projectdir.Folder
	// AskPassword, if set, asks the user for a connection's password. It may be called from any goroutine.
	AskPassword func(ctx context.Context, connection string) (password string, given bool)
	// TrustHost, if set, asks the user about an SSH server that is met for the first time. It may be called from any goroutine.
	TrustHost func(ctx context.Context, key connectors.HostKey) bool

	Secrets   secret.Redactor
	passwords secret.Passwords
	samples   builtinapi.Samples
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
	// Recalled are the connections that were given to an earlier attempt at the run, and are not given again,
	// and the project's own that are given under another name.
	Recalled []projectstore.Connection
	// Substitutes take the place of an Environment's, on a worker.
	Substitutes map[string]string
}

// View returns what can be read of the project, or of the folder that stands in for it.
func (w *Workspace) View() projectview.View {
	if w.Project == nil && w.Folder != nil {
		return projectview.OfFolder(w.Folder)
	}
	return projectview.Of(w.Project)
}

// Definitions returns the reader of all that defines the project. There must be one.
func (w *Workspace) Definitions() definition.Reader {
	return definition.Reader{Components: w.Components, Drivers: w.Drivers, Project: w.Project}
}

// Dir returns the project's folder, or "." without a project.
func (w *Workspace) Dir() string { return string(w.View().Folder()) }

// Scripts returns the project's scripts.
func (w *Workspace) Scripts() library.Scripts { return library.ScriptsOf(w.Project).In(w.View()) }

// DataSources returns the project's data sources.
func (w *Workspace) DataSources() library.Sources { return library.SourcesOf(w.Project).In(w.View()) }

// Connections returns the project's connections.
func (w *Workspace) Connections() *connections.Manager {
	return connections.NewManager(connections.Config{
		Drivers:     w.Drivers,
		Project:     w.Project,
		View:        w.View(),
		Secrets:     &w.Secrets,
		Passwords:   &w.passwords,
		AskPassword: w.AskPassword,
		TrustHost:   w.TrustHost,
	})
}

// Engine returns an engine that sees the project's connections as they are now.
func (w *Workspace) Engine(setup Setup) (*engine.Engine, error) {
	h, err := w.newHost(setup)
	if err != nil {
		return nil, err
	}

	variables := map[string]string{}
	for name, text := range h.environment.Variables {
		variables[name], err = template.Expand(text, connections.EnvLookup(&w.Secrets))
		if err != nil {
			return nil, errcode.InvalidVariable.Errorf("environment %s, variable %s: %w", setup.Environment, name, err)
		}
	}

	maps.Copy(variables, setup.Variables)

	// A script's secrets end with its engine. The window checks after every keystroke,
	// and would otherwise mask each half-typed secret for good.
	secrets := w.Secrets.Child()
	dir := cmp.Or(setup.Dir, w.Dir())
	return &engine.Engine{Components: w.Components, Host: h, Secrets: secrets, Dir: dir, Variables: variables, Samples: &w.samples}, nil
}
