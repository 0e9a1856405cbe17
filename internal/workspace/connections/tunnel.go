package connections

import (
	"context"
	"fmt"
	"maps"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/internal/workspace/connurl"
)

// tunnelOf returns the name of the connection through which an address is reached, or nothing.
func tunnelOf(address connurl.Address) string { return address.Options[connectors.TunnelOption] }

func withoutTunnel(address connurl.Address) connurl.Address {
	address.Options = maps.Clone(address.Options)
	delete(address.Options, connectors.TunnelOption)
	return address
}

// tunnelAddress returns the host and port of an address's tunnel, or nothing. Whoever connects reports an error.
func (r *Resolver) tunnelAddress(address connurl.Address) string {
	if tunnelOf(address) == "" {
		return ""
	}
	c, err := r.resolve(tunnelOf(address))
	if err != nil {
		return ""
	}
	return hostAndPort(r.manager.expanded(c.address), r.manager.config.Drivers.Find(c.address.Kind))
}

// leadThroughTunnel has a database's driver connect through the named connection.
func (r *Resolver) leadThroughTunnel(ctx context.Context, driver *connectors.Driver, name string) error {
	if !driver.Offers(connectors.Tunnelling) {
		return errcode.InvalidURL.Errorf("%s cannot be reached through a tunnel; leave out the option %s",
			driver.Title, connectors.TunnelOption)
	}

	tunnel, err := r.tunnel(ctx, name)
	if err != nil {
		return fmt.Errorf("its tunnel: %w", err)
	}

	open := driver.Open
	driver.Open = func(ctx context.Context, endpoint connectors.Endpoint) (connectors.Session, error) {
		release, err := tunnel.Hold(ctx)
		if errcode.LoginFailed.Is(err) {
			r.forgetTunnel(name)
		}
		if err != nil {
			return nil, fmt.Errorf("its tunnel %s: %w", name, err)
		}
		defer release()

		endpoint.Tunnel = tunnel
		return open(ctx, endpoint)
	}
	return nil
}

// tunnel returns the same Tunnel for all the sessions that use a connection.
func (r *Resolver) tunnel(ctx context.Context, name string) (connectors.Tunnel, error) {
	if known, isKnown := r.tunnels.Load(name); isKnown {
		return known.(connectors.Tunnel), nil
	}

	kind, err := r.ConnectionKind(name)
	if err != nil {
		return nil, err
	}
	if driver := r.manager.config.Drivers.Find(kind); driver.NewTunnel == nil {
		return nil, errcode.InvalidURL.Errorf("the connection %s is to %s; name one to an SSH server", name, driver.Title)
	}

	driver, target, err := r.Connection(ctx, name)
	if err != nil {
		return nil, err
	}
	tunnel, err := driver.NewTunnel(connectors.Endpoint{URL: target, TrustHost: r.manager.config.TrustHost})
	if err != nil {
		return nil, err
	}

	known, _ := r.tunnels.LoadOrStore(name, tunnel)
	return known.(connectors.Tunnel), nil
}

// forgetTunnel has the user asked again for a password that was refused.
func (r *Resolver) forgetTunnel(name string) {
	r.tunnels.Delete(name)
	if c, err := r.resolve(name); err == nil {
		r.manager.config.Passwords.Forget(c.URL)
	}
}

// RenameTunnel has the connections that go through one use its new name, with their passwords. It must be saved under both names.
func (m *Manager) RenameTunnel(from, to string) error {
	all, err := m.project.Connections()
	if err != nil {
		return err
	}

	for _, c := range all {
		address, err := m.config.Drivers.Parse(c.URL)
		if err != nil || tunnelOf(address) != from {
			continue
		}
		address = m.WithSavedPassword(address)
		address.Options[connectors.TunnelOption] = to
		if _, err := m.Save(c.Name, address); err != nil {
			return err
		}
	}

	return nil
}

// passwordKey is what the keyring knows a connection's URL by. Behind a tunnel, the same URL can lead to any server,
// so the key has the tunnel's address too. A tunnel that the user has given for one run does not change the key.
func (m *Manager) passwordKey(url string, substitutes map[string]string) string {
	address, err := m.config.Drivers.Parse(url)
	if err != nil || tunnelOf(address) == "" {
		return url
	}

	resolver, err := m.Resolver(Overrides{Substitutes: substitutes})
	if err != nil {
		return url + " via"
	}
	return url + " via " + resolver.tunnelAddress(address)
}
