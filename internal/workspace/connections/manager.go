// Package connections saves and tests a project's connections, keeps their passwords out of the project,
// and finds the connection that a name stands for in a run.
package connections

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/expr/template"
	"stevedore/internal/secret"
	"stevedore/internal/workspace/connurl"
	"stevedore/internal/workspace/projectview"
	"stevedore/projectstore"
)

// Config is what a Manager works with.
type Config struct {
	Drivers   connurl.Drivers
	Project   *projectstore.Store // nil if there is none, and then nothing can be saved
	View      projectview.View    // where the connections are read, if not in the Project
	Secrets   *secret.Redactor    // is told of every password that is used
	Passwords *secret.Passwords   // by URL
	// AskPassword, if set, asks the user for a password that is not in the keyring.
	AskPassword func(ctx context.Context, connection string) (password string, given bool)
	// TrustHost, if set, asks the user about an SSH server that is met for the first time.
	TrustHost func(ctx context.Context, key connectors.HostKey) bool
}

// Manager is a project's connections.
type Manager struct {
	config  Config
	project projectview.View
}

// NewManager does no I/O.
func NewManager(config Config) *Manager {
	return &Manager{config: config, project: cmp.Or(config.View, projectview.Of(config.Project))}
}

// Save stores a connection. A password that is not ${env:NAME} goes to the keyring instead, under the URL,
// so that it is only ever sent to the server it was typed for. With no keyring it is kept until the program ends,
// and passwordSaved is false. An empty password keeps the one that the connection had.
func (m *Manager) Save(name string, address connurl.Address) (passwordSaved bool, err error) {
	if err := m.CheckStorable(name, address); err != nil {
		return false, err
	}

	password := ""
	if !connurl.IsEnvReference(address.Password) {
		password = address.Password
		address.Password = ""
	}

	connection := projectstore.Connection{Name: name, URL: address.URL(), HasPassword: password != ""}
	if _, err := m.config.Drivers.Parse(connection.URL); err != nil {
		return false, err
	}

	existing, err := m.project.Connections()
	if err != nil {
		return false, err
	}

	for _, other := range existing {
		isSame := other.Name == name || other.URL == connection.URL
		if isSame && other.HasPassword && address.Password == "" {
			connection.HasPassword = true
		}
	}

	passwordSaved = true
	if password != "" {
		m.config.Secrets.Add(password)
		passwordSaved = m.config.Passwords.Save(m.passwordKey(connection.URL, nil), password)
	}

	return passwordSaved, m.config.Project.Connections.Save(connection)
}

// CheckWritten says why a connection that was read from a text file cannot be stored as it is.
func (m *Manager) CheckWritten(c projectstore.Connection) error {
	address, err := m.config.Drivers.Parse(c.URL)
	if err != nil {
		return err
	}
	if address.Password != "" && !connurl.IsEnvReference(address.Password) {
		return errcode.InvalidURL.Errorf("the URL holds a password, which a project never does; write ${env:NAME} in its place")
	}
	return m.CheckStorable(c.Name, address)
}

// CheckStorable says why Save would refuse a connection.
func (m *Manager) CheckStorable(name string, address connurl.Address) error {
	if strings.TrimSpace(name) == "" || strings.Contains(name, "=") {
		return errcode.InvalidURL.Errorf("a connection needs a name, with no = in it")
	}

	driver := m.driverFor(address)
	if driver == nil {
		return errcode.InvalidURL.Errorf("a connection needs a known kind, and a file database needs a path")
	}

	for option, value := range address.Options {
		if isSecret(driver, option) && value != "" && !connurl.IsEnvReference(value) {
			return errcode.InvalidURL.Errorf("the option %s is a secret, which a project never holds; write ${env:NAME}", option)
		}
	}

	return nil
}

// Delete removes a connection, and its password if no other connection of the project uses it.
func (m *Manager) Delete(name string) error {
	all, err := m.project.Connections()
	if err != nil {
		return err
	}
	for _, c := range all {
		shared := slices.ContainsFunc(all, func(other projectstore.Connection) bool { return other.Name != name && other.URL == c.URL })
		if c.Name == name && c.HasPassword && !shared {
			m.config.Passwords.Delete(m.passwordKey(c.URL, nil))
		}
	}
	return m.config.Project.Connections.Delete(name)
}

// Test connects to an address, saved or not, and returns the server's version.
func (m *Manager) Test(ctx context.Context, address connurl.Address) (version string, err error) {
	resolver, err := m.Resolver(Overrides{})
	if err != nil {
		return "", err
	}

	driver, target, err := resolver.driverOf(ctx, resolved{address: m.WithSavedPassword(address), dir: string(m.project.Folder())})
	if err != nil {
		return "", m.config.Secrets.Error(err)
	}
	version, err = check(ctx, driver, target)
	return version, m.config.Secrets.Error(err)
}

// WithSavedPassword gives an address that has no password the one in the keyring, if there is one.
func (m *Manager) WithSavedPassword(address connurl.Address) connurl.Address {
	if address.Password == "" && address.Path == "" {
		address.Password, _ = m.config.Passwords.Get(m.passwordKey(address.URL(), nil))
	}
	return address
}

// Portable returns an address with no secret in it, which leads to the same place from any folder.
// A relative path in it starts from dir.
func (m *Manager) Portable(address connurl.Address, dir string) connurl.Address {
	if !connurl.IsEnvReference(address.Password) {
		address.Password = ""
	}
	address.Options = maps.Clone(address.Options)
	maps.DeleteFunc(address.Options, func(option, value string) bool {
		return isSecret(m.config.Drivers.Find(address.Kind), option) && !connurl.IsEnvReference(value)
	})
	if address.Path != "" && !filepath.IsAbs(address.Path) && !strings.HasPrefix(address.Path, "$") {
		address.Path = projectview.Absolute(filepath.Join(dir, address.Path))
	}
	return m.withAbsoluteOptions(address, dir)
}

// endpoint fills in an address's ${env:NAME} parts, and returns the URL that its driver takes.
func (m *Manager) endpoint(address connurl.Address, dir string) (driver *connectors.Driver, target string, err error) {
	address, envErr := address.ExpandEnv(EnvLookup(m.config.Secrets))
	m.config.Secrets.Add(address.Password)
	driver = m.driverFor(address)
	if driver == nil {
		return nil, "", cmp.Or(envErr, m.config.Drivers.UnknownFormError())
	}

	for option, value := range address.Options {
		if isSecret(driver, option) {
			m.config.Secrets.Add(value)
		}
	}

	if envErr != nil {
		return nil, "", envErr
	}

	if driver.File && !filepath.IsAbs(address.Path) {
		address.Path, err = filepath.Abs(filepath.Join(dir, address.Path))
	}

	return driver, withoutTunnel(m.withAbsoluteOptions(address, dir)).URL(), err
}

// withAbsoluteOptions has the options that are FromProject start from dir. It changes the address's map.
func (m *Manager) withAbsoluteOptions(address connurl.Address, dir string) connurl.Address {
	for _, option := range m.config.Drivers.Find(address.Kind).Options {
		path := address.Options[option.Name]
		if option.FromProject && path != "" && !filepath.IsAbs(path) && !strings.ContainsAny(path[:1], "~$") {
			address.Options[option.Name] = projectview.Absolute(filepath.Join(dir, path))
		}
	}
	return address
}

// driverFor returns nil for an unknown kind, and for a file database with no path.
func (m *Manager) driverFor(address connurl.Address) *connectors.Driver {
	driver := m.config.Drivers.Find(address.Kind)
	if driver != nil && driver.File && address.Path == "" {
		return nil
	}
	return driver
}

// password looks in the keyring, and then asks the user.
func (m *Manager) password(ctx context.Context, connection, key string) (string, error) {
	if password, known := m.config.Passwords.Get(key); known {
		return password, nil
	}
	if m.config.AskPassword != nil {
		if password, given := m.config.AskPassword(ctx, connection); given {
			m.config.Passwords.Remember(key, password)
			return password, nil
		}
	}
	return "", errcode.PasswordNeeded.Errorf("the password of connection %s is not in a keyring; "+
		"make it ${env:NAME}, or pass --connection %[1]s=URL", connection)
}

func isSecret(driver *connectors.Driver, option string) bool {
	if strings.Contains(strings.ToLower(option), "password") {
		return true
	}
	return slices.ContainsFunc(driver.Options, func(o connectors.Option) bool { return o.Secret && o.Name == option })
}

// EnvLookup is for text in which only ${env:NAME} may stand. It tells a Redactor of the secrets that it reads.
func EnvLookup(secrets *secret.Redactor) template.Lookup {
	return func(name string) (record.Value, error) {
		envName, isEnv := strings.CutPrefix(name, "env:")
		if !isEnv {
			return record.Value{}, errcode.InvalidVariable.Errorf("only ${env:NAME} can be used here, not ${%s}", name)
		}
		value, set := secrets.Getenv(envName)
		if !set {
			return record.Value{}, errcode.InvalidVariable.Errorf("the environment variable %s is not set", envName)
		}
		return record.TextValue(value), nil
	}
}
