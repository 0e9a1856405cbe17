package project

import (
	"cmp"
	"slices"

	"stevedore/internal/script"
	"stevedore/internal/workspace"
	"stevedore/internal/workspace/connurl"
	"stevedore/projectstore"
)

// Settings are the parts of a project that are written as soon as they change.
type Settings struct {
	Connections  []Connection
	Environments []projectstore.Environment
	Sources      []script.Source
}

// Connection is a stored connection, with its URL in parts.
type Connection struct {
	projectstore.Connection
	connurl.Address
	// Title names its kind. For one that this program lacks, the Address is empty.
	Title string
}

func readSettings(w *workspace.Workspace) (s Settings, err error) {
	stored, err := w.Project.Connections.All()
	if err != nil {
		return s, err
	}

	for _, c := range stored {
		connection := Connection{Connection: c, Title: "Unknown"}
		connection.Address, err = w.ParseAddress(c.URL)
		if err == nil {
			connection.Title = w.Driver(connection.Kind).Title
		}
		s.Connections = append(s.Connections, connection)
	}

	s.Sources, err = w.DataSources().All()
	if err != nil {
		return s, err
	}

	s.Environments, err = w.Project.Environments.All()
	return s, err
}

// FindConnection returns the connection of that name.
func (s Settings) FindConnection(name string) (Connection, bool) {
	if i := slices.IndexFunc(s.Connections, func(c Connection) bool { return c.Name == name }); i >= 0 {
		return s.Connections[i], true
	}
	return Connection{}, false
}

// HasEnvironment reports whether there is an environment of that name.
func (s Settings) HasEnvironment(name string) bool {
	return slices.ContainsFunc(s.Environments, func(e projectstore.Environment) bool { return e.Name == name })
}

// ChangeSettings writes connections or environments off the UI thread, and then reads them all again.
func (p *Project) ChangeSettings(write func(*workspace.Workspace) error, done func(error)) {
	w := p.Workspace
	settings := p.Settings
	p.change(func() error {
		writeErr := write(w)
		if writeErr == nil {
			writeErr = w.Project.Checkpoint()
		}
		read, err := readSettings(w)
		if err == nil {
			settings = read
		}
		return cmp.Or(writeErr, err)
	}, func(err error) {
		p.Settings = settings
		if !p.HasEnvironment(p.Environment) {
			p.Environment = ""
		}
		if p.OnSettings != nil {
			p.OnSettings()
		}
		done(err)
	})
}
