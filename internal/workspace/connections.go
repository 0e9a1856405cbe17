package workspace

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
	"stevedore/projectstore"
)

func isReference(text string) bool { return text != "" && envReference.FindString(text) == text }

func isSecret(driver *connectors.Driver, option string) bool {
	return strings.Contains(strings.ToLower(option), "password") ||
		slices.ContainsFunc(driver.Options, func(o connectors.Option) bool { return o.Secret && o.Name == option })
}

// portable returns an address with no secret in it, which leads to the same place from any folder.
func (w *Workspace) portable(address Address, dir string) Address {
	if !isReference(address.Password) {
		address.Password = ""
	}
	address.Options = maps.Clone(address.Options)
	maps.DeleteFunc(address.Options, func(option, value string) bool {
		return isSecret(w.Driver(address.Kind), option) && !isReference(value)
	})
	if address.Path != "" && !filepath.IsAbs(address.Path) && !strings.HasPrefix(address.Path, "$") {
		address.Path = absolute(filepath.Join(dir, address.Path))
	}
	return address
}

// SaveConnection stores a connection. A password that is not ${env:NAME} goes
// to the keyring instead, under the URL, so that it is only ever sent to the
// server it was typed for. With no keyring it is kept until the program ends,
// and saved is false. An empty password keeps the one that the connection had.
func (w *Workspace) SaveConnection(name string, address Address) (saved bool, err error) {
	if strings.TrimSpace(name) == "" || strings.Contains(name, "=") {
		return false, errcode.InvalidURL.Errorf("a connection needs a name, with no = in it")
	}
	driver := w.Driver(address.Kind)
	if driver == nil || driver.File && address.Path == "" {
		return false, errcode.InvalidURL.Errorf("a connection needs a known kind, and a file database needs a path")
	}
	for option, value := range address.Options {
		if isSecret(driver, option) && value != "" && !isReference(value) {
			return false, errcode.InvalidURL.Errorf("the option %s is a secret, which a project never holds; write ${env:NAME}", option)
		}
	}
	password := ""
	if !isReference(address.Password) {
		password, address.Password = address.Password, ""
	}
	connection := projectstore.Connection{Name: name, URL: address.URL(), HasPassword: password != ""}
	if _, err := w.ParseAddress(connection.URL); err != nil {
		return false, err
	}
	existing, err := w.Project.Connections()
	if err != nil {
		return false, err
	}
	for _, other := range existing {
		if address.Password == "" && other.HasPassword && (other.Name == name || other.URL == connection.URL) {
			connection.HasPassword = true
		}
	}
	w.Secrets.Add(password)
	return password == "" || w.passwords.Save(connection.URL, password), w.Project.SaveConnection(connection)
}

// DeleteConnection removes a connection, and its password if no other connection of the project uses it.
func (w *Workspace) DeleteConnection(name string) error {
	all, err := w.Project.Connections()
	if err != nil {
		return err
	}
	for _, c := range all {
		shared := slices.ContainsFunc(all, func(other projectstore.Connection) bool { return other.Name != name && other.URL == c.URL })
		if c.Name == name && c.HasPassword && !shared {
			w.passwords.Delete(c.URL)
		}
	}
	return w.Project.DeleteConnection(name)
}

// TestConnection connects to an address, saved or not, and returns the server's version.
func (w *Workspace) TestConnection(ctx context.Context, address Address) (version string, err error) {
	if address.Password == "" && address.Path == "" {
		address.Password, _ = w.passwords.Get(address.URL())
	}
	driver, url, err := w.endpoint(address, w.Dir())
	if err == nil {
		version, err = greet(ctx, driver, url)
	}
	return version, w.Secrets.Error(err)
}

// TestNamedConnection does the same for a connection as a run would find it.
func (w *Workspace) TestNamedConnection(ctx context.Context, setup Setup, name string) (version string, err error) {
	h, err := w.newHost(setup)
	if err != nil {
		return "", err
	}
	driver, url, err := h.Connection(ctx, name)
	if err == nil {
		version, err = greet(ctx, driver, url)
	}
	return version, w.Secrets.Error(err)
}

func greet(ctx context.Context, driver *connectors.Driver, url string) (version string, err error) {
	if driver.OpenStore == nil {
		err = browse(ctx, driver, url, func(b connectors.Browser) (err error) {
			version, err = b.Version(ctx)
			return err
		})
		return version, err
	}
	store, err := driver.OpenStore(ctx, connectors.Endpoint{URL: url, ReadOnly: true})
	if err != nil {
		return "", err
	}
	return store.Check(ctx)
}

// Browse lends a read-only session of a named connection, for lists of schemas and tables.
func (w *Workspace) Browse(ctx context.Context, setup Setup, connection string, use func(connectors.Browser) error) error {
	h, err := w.newHost(setup)
	if err != nil {
		return err
	}
	driver, url, err := h.Connection(ctx, connection)
	if err == nil {
		err = browse(ctx, driver, url, use)
	}
	return w.Secrets.Error(err)
}

func browse(ctx context.Context, driver *connectors.Driver, url string, use func(connectors.Browser) error) error {
	if driver.Open == nil {
		return nil
	}
	session, err := driver.Open(ctx, connectors.Endpoint{URL: url, ReadOnly: true})
	if err != nil {
		return err
	}
	defer session.Close()
	if browser, ok := session.(connectors.Browser); ok {
		return use(browser)
	}
	return nil
}

// endpoint fills in an address's ${env:NAME} parts, and returns the URL that its driver takes.
func (w *Workspace) endpoint(address Address, dir string) (driver *connectors.Driver, url string, err error) {
	address = address.mapped(func(part string) string {
		return envReference.ReplaceAllStringFunc(part, func(reference string) string {
			value, lookupErr := w.lookupEnv(reference[len("${") : len(reference)-1])
			err = cmp.Or(err, lookupErr)
			return value.Text
		})
	})
	w.Secrets.Add(address.Password)
	driver = w.Driver(address.Kind)
	if driver == nil || driver.File && address.Path == "" {
		return nil, "", cmp.Or(err, errcode.InvalidURL.Errorf("the URL must look like %s", w.urlForms()))
	}
	for option, value := range address.Options {
		if isSecret(driver, option) {
			w.Secrets.Add(value)
		}
	}
	if driver.File && err == nil && !filepath.IsAbs(address.Path) {
		address.Path, err = filepath.Abs(filepath.Join(dir, address.Path))
	}
	return driver, address.URL(), err
}

func (w *Workspace) lookupEnv(name string) (record.Value, error) {
	envName, isEnv := strings.CutPrefix(name, "env:")
	if !isEnv {
		return record.Value{}, errcode.InvalidVariable.Errorf("only ${env:NAME} can be used here, not ${%s}", name)
	}
	value, set := w.Secrets.Getenv(envName)
	if !set {
		return record.Value{}, errcode.InvalidVariable.Errorf("the environment variable %s is not set", envName)
	}
	return record.TextValue(value), nil
}
