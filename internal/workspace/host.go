package workspace

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/internal/script"
	"stevedore/projectstore"
)

// host answers the engine's questions about connections and scripts, for one Setup.
type host struct {
	workspace   *Workspace
	setup       Setup
	environment projectstore.Environment
	stored      map[string]projectstore.Connection
	job         *Job     // if it serves one
	places      sync.Map // by connection; a loop asks in every pass
}

func (w *Workspace) newHost(setup Setup) (*host, error) {
	environment, err := w.environment(setup.Environment)
	if err != nil {
		return nil, err
	}
	h := &host{workspace: w, setup: setup, environment: environment, stored: map[string]projectstore.Connection{}}
	if w.Project == nil {
		return h, nil
	}
	stored, err := w.Project.Connections()
	for _, connection := range append(stored, setup.recalled...) {
		h.stored[connection.Name] = connection
	}
	return h, err
}

// find returns a connection's address, and the folder where a relative path in it starts.
func (h *host) find(name string) (connection projectstore.Connection, address Address, dir string, err error) {
	w := h.workspace
	if other := h.environment.Connections[name]; other != "" && h.setup.Connections[name] == "" && !h.setup.recalls(name) {
		name = other
	}
	connection, found := h.stored[name]
	dir = w.Dir()
	if url, given := h.setup.Connections[name]; given {
		connection = projectstore.Connection{Name: name, URL: url}
		found = true
		dir = "."
	}
	if !found {
		return connection, address, dir, errcode.UnknownConnection.Errorf("there is no connection %q; add it to the project, or pass --connection %[1]s=URL", name)
	}
	address, err = w.ParseAddress(connection.URL)
	if err != nil {
		err = fmt.Errorf("connection %s: %w", name, err)
	}
	return connection, address, dir, err
}

func (h *host) ConnectionKind(name string) (string, error) {
	_, address, _, err := h.find(name)
	return address.Kind, err
}

func (h *host) Address(name string) string {
	_, address, dir, err := h.find(name)
	if err != nil {
		return ""
	}
	return h.workspace.portable(address, dir).URL()
}

func (h *host) OverrideURL(name string) string {
	_, address, dir, err := h.find(name)
	if err != nil || h.setup.Connections[name] == "" && !h.setup.recalls(name) {
		return ""
	}
	w := h.workspace
	if usual, err := w.newHost(Setup{Environment: h.setup.Environment}); err == nil && usual.Address(name) == h.Address(name) {
		return ""
	}
	address = w.portable(address, dir)
	if address.Path != "" {
		address.Path = w.stored(address.Path)
	}
	return address.URL()
}

// Store leaves out the keys and the bucket, since a path names its own bucket.
func (h *host) Store(connection string) string {
	_, address, _, _ := h.find(connection) // validation reports one that is missing
	return strings.TrimSuffix(address.Options["endpoint"], "/")
}

func (h *host) DataSource(name string) (script.Source, error) { return h.workspace.Source(name) }

func (*host) Lock(key string) (release func(), err error) { return lockOnThisMachine(key) }

func (h *host) Driver(scheme string) *connectors.Driver { return h.workspace.Driver(scheme) }

func (h *host) Connection(ctx context.Context, name string) (*connectors.Driver, string, error) {
	w := h.workspace
	connection, address, dir, err := h.find(name)
	if err != nil {
		return nil, "", err
	}
	if connection.HasPassword {
		address.Password, err = w.password(ctx, connection)
		if err != nil {
			return nil, "", err
		}
	}
	driver, url, err := w.endpoint(address, dir)
	if err != nil {
		return nil, "", fmt.Errorf("connection %s: %w", name, err)
	}
	if driver.Open == nil {
		return driver, url, nil
	}
	// A password that the server refuses is forgotten, so that the user is asked again.
	forgetful := *driver
	forgetful.Open = func(ctx context.Context, endpoint connectors.Endpoint) (connectors.Session, error) {
		session, err := driver.Open(ctx, endpoint)
		if errcode.LoginFailed.Is(err) {
			w.passwords.Forget(connection.URL)
		}
		return session, err
	}
	return &forgetful, url, nil
}

func (w *Workspace) password(ctx context.Context, connection projectstore.Connection) (string, error) {
	password, known := w.passwords.Get(connection.URL)
	if !known && w.AskPassword != nil {
		password, known = w.AskPassword(ctx, connection.Name)
		if known {
			w.passwords.Remember(connection.URL, password)
		}
	}
	if !known {
		return "", errcode.PasswordNeeded.Errorf("the password of connection %s is not in a keyring; make it ${env:NAME}, or pass --connection %[1]s=URL", connection.Name)
	}
	return password, nil
}

func (h *host) Script(name, dir string) (*script.Script, string, error) {
	if h.job != nil {
		return h.job.calledScript(name, dir, h.presentScript)
	}
	return h.presentScript(name, dir)
}

func (h *host) PeekScript(name, dir string) (*script.Script, string, error) {
	if h.job != nil && h.job.asBefore {
		recorded, err := h.job.recording.CalledScript(h.workspace.stored(dir) + "\n" + name)
		if recorded != nil || err != nil {
			return h.Script(name, dir)
		}
	}
	return h.presentScript(name, dir)
}

func (h *host) presentScript(name, dir string) (*script.Script, string, error) {
	if unsaved := h.setup.Unsaved[name]; unsaved != nil {
		return unsaved, h.workspace.Dir(), nil
	}
	return h.workspace.FindScript(name, dir)
}

func (h *host) Drivers() []connectors.Driver { return h.workspace.Drivers }
