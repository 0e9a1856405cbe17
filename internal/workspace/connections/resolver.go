package connections

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/internal/base/fileid"
	"stevedore/internal/secret"
	"stevedore/internal/workspace/connurl"
	"stevedore/projectstore"
)

// Overrides are how a run's connections differ from the project's. Each kind wins over those below it.
type Overrides struct {
	// Given are URLs by name, such as those of --connection.
	Given map[string]string
	// Recalled are those that were given to an earlier attempt at the run.
	Recalled []projectstore.Connection
	// Substitutes are an environment's: the name of the connection to use in place of each.
	Substitutes map[string]string
}

func (o Overrides) gives(name string) bool {
	isRecalled := slices.ContainsFunc(o.Recalled, func(c projectstore.Connection) bool { return c.Name == name })
	return isRecalled || o.Given[name] != ""
}

// Resolver finds the connection that a name stands for in one run. It is safe for concurrent use.
type Resolver struct {
	manager   *Manager
	overrides Overrides
	stored    map[string]projectstore.Connection // with the recalled ones
	locations sync.Map                           // a cache by name, since a loop asks in every pass
	tunnels   sync.Map                           // by name
}

// Resolver reads the project's connections as they are now.
func (m *Manager) Resolver(overrides Overrides) (*Resolver, error) {
	stored, err := m.project.Connections()
	if err != nil {
		return nil, err
	}
	r := &Resolver{manager: m, overrides: overrides, stored: map[string]projectstore.Connection{}}
	for _, connection := range slices.Concat(stored, overrides.Recalled) {
		r.stored[connection.Name] = connection
	}
	return r, nil
}

// resolved is the connection that a name stands for.
type resolved struct {
	projectstore.Connection
	address connurl.Address
	dir     string // where a relative path in the address starts
}

func (r *Resolver) resolve(name string) (c resolved, err error) {
	if substitute := r.overrides.Substitutes[name]; substitute != "" && !r.overrides.gives(name) {
		name = substitute
	}

	if given, isGiven := r.overrides.Given[name]; isGiven {
		c = resolved{Connection: projectstore.Connection{Name: name, URL: given}, dir: "."}
	} else if stored, isStored := r.stored[name]; isStored {
		c = resolved{Connection: stored, dir: string(r.manager.project.Folder())}
	} else {
		const text = "there is no connection %q; add it to the project, or pass --connection %[1]s=URL"
		return resolved{}, errcode.UnknownConnection.Errorf(text, name)
	}

	c.address, err = r.manager.config.Drivers.Parse(c.URL)
	if err != nil {
		return resolved{}, fmt.Errorf("connection %s: %w", name, err)
	}

	return c, nil
}

// ConnectionKind returns the kind of a connection's driver. It does no I/O.
func (r *Resolver) ConnectionKind(name string) (string, error) {
	c, err := r.resolve(name)
	return c.address.Kind, err
}

// Connection returns a connection's driver and its URL, with the password. It may ask the user for that.
func (r *Resolver) Connection(ctx context.Context, name string) (*connectors.Driver, string, error) {
	c, err := r.resolve(name)
	if err != nil {
		return nil, "", err
	}

	if c.HasPassword {
		c.address.Password, err = r.manager.password(ctx, c.Name, r.passwordKey(c))
		if err != nil {
			return nil, "", err
		}
	}

	driver, target, err := r.driverOf(ctx, c)
	if err != nil {
		return nil, "", fmt.Errorf("connection %s: %w", name, err)
	}
	return driver, target, nil
}

// ConnectionSecrets returns the passwords and keys that the URLs of all connections hold or take from the environment.
// It opens no keyring.
func (r *Resolver) ConnectionSecrets() (secrets []string) {
	urls := slices.Collect(maps.Values(r.overrides.Given))
	for _, stored := range r.stored {
		urls = append(urls, stored.URL)
	}

	drivers := r.manager.config.Drivers
	for _, url := range urls {
		address, err := drivers.Parse(url)
		if err != nil { // it is reported where it is used
			continue
		}

		address, _ = address.ExpandEnv(EnvLookup(&secret.Redactor{})) // a variable that is not set holds no secret
		secrets = append(secrets, address.Password)
		for option, value := range address.Options {
			if isSecret(drivers.Find(address.Kind), option) {
				secrets = append(secrets, value)
			}
		}
	}
	return secrets
}

func (r *Resolver) passwordKey(c resolved) string {
	return r.manager.passwordKey(c.URL, r.overrides.Substitutes)
}

// driverOf returns a copy of a connection's driver that knows its tunnel and whom to ask, and the URL to give it.
func (r *Resolver) driverOf(ctx context.Context, c resolved) (*connectors.Driver, string, error) {
	driver, target, err := r.manager.endpoint(c.address, c.dir)
	if err != nil {
		return nil, "", err
	}

	// A password that the server refuses is forgotten, so that the user is asked again.
	forgetPassword := func() { r.manager.config.Passwords.Forget(r.passwordKey(c)) }
	wrapped := *driver
	wrapped.Open = onLoginFailure(driver.Open, forgetPassword)
	wrapped.OpenStore = onLoginFailure(askingAboutHosts(driver.OpenStore, r.manager.config.TrustHost), forgetPassword)
	wrapped.OpenService = onLoginFailure(driver.OpenService, forgetPassword)

	if tunnel := tunnelOf(r.manager.expanded(c.address)); tunnel != "" {
		err = r.leadThroughTunnel(ctx, &wrapped, tunnel)
	}
	return &wrapped, target, err
}

func askingAboutHosts(open opener[connectors.Store], trust func(context.Context, connectors.HostKey) bool) opener[connectors.Store] {
	if open == nil {
		return nil
	}
	return func(ctx context.Context, endpoint connectors.Endpoint) (connectors.Store, error) {
		endpoint.TrustHost = trust
		return open(ctx, endpoint)
	}
}

type opener[T any] = func(context.Context, connectors.Endpoint) (T, error)

// onLoginFailure wraps one of a driver's Open functions. A nil one stays nil.
func onLoginFailure[T any](open opener[T], handle func()) opener[T] {
	if open == nil {
		return nil
	}
	return func(ctx context.Context, endpoint connectors.Endpoint) (T, error) {
		opened, err := open(ctx, endpoint)
		if errcode.LoginFailed.Is(err) {
			handle()
		}
		return opened, err
	}
}

// OverrideURL returns where a connection leads if that was given for this run, and is not where the project has it.
// Otherwise it returns nothing. The URL holds no secret.
func (r *Resolver) OverrideURL(name string) string {
	if !r.overrides.gives(name) {
		return ""
	}
	address, err := r.portableAddress(name)
	if err != nil || address.URL() == r.usualURL(name) {
		return ""
	}
	if address.Path != "" {
		address.Path = r.manager.project.Folder().Shorten(address.Path)
	}
	return address.URL()
}

// usualURL returns where a name would lead if no connection were given, or nothing.
func (r *Resolver) usualURL(name string) string {
	usual, err := r.manager.Resolver(Overrides{Substitutes: r.overrides.Substitutes})
	if err != nil {
		return ""
	}
	address, err := usual.portableAddress(name)
	if err != nil {
		return ""
	}
	return address.URL()
}

func (r *Resolver) portableAddress(name string) (connurl.Address, error) {
	c, err := r.resolve(name)
	if err != nil {
		return connurl.Address{}, err
	}
	return r.manager.Portable(c.address, c.dir), nil
}

// Store returns a text that is the same for all the connections that lead to one store.
// It leaves out the keys and the bucket, since a path names its own bucket.
func (r *Resolver) Store(name string) string {
	c, _ := r.resolve(name) // validation reports one that is missing
	if driver := r.manager.config.Drivers.Find(c.address.Kind); driver != nil && driver.DefaultPort != 0 {
		return hostAndPort(r.manager.expanded(c.address), driver)
	}
	return strings.TrimSuffix(c.address.Options["endpoint"], "/")
}

// NameOfFile returns the connection whose database is this file, whether or not that exists yet; or nothing.
func (r *Resolver) NameOfFile(path string) string {
	file := fileid.Of(path)
	given := slices.Sorted(maps.Keys(r.overrides.Given))
	stored := slices.Sorted(maps.Keys(r.stored))
	for _, name := range slices.Concat(given, stored) {
		c, err := r.resolve(name)
		if err != nil || c.address.Path == "" {
			continue
		}
		_, target, err := r.manager.endpoint(c.address, c.dir)
		if err != nil {
			continue
		}
		_, database, _ := strings.Cut(target, ":")
		if file.Same(fileid.Of(database)) {
			return name
		}
	}

	return ""
}
