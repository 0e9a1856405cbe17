package connections

import (
	"cmp"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"

	"stevedore/connectors"
	"stevedore/internal/expr/template"
	"stevedore/internal/incremental/watermark"
	"stevedore/internal/workspace/connurl"
)

// Location returns where a connection leads, as far as its URL tells. It connects to nothing.
func (r *Resolver) Location(name string) watermark.Location {
	if cached, isCached := r.locations.Load(name); isCached {
		return cached.(watermark.Location)
	}
	location := r.locate(name)
	r.locations.Store(name, location)
	return location
}

// locate ignores errors, which whoever connects will report.
func (r *Resolver) locate(name string) (location watermark.Location) {
	c, err := r.resolve(name)
	if err != nil {
		return location
	}
	if r.OverrideURL(name) == "" {
		location.Connection = name
	}

	m := r.manager
	address := m.expanded(c.address)
	if driver := m.config.Drivers.Find(address.Kind); driver.File {
		location.Address = address.Kind + ":" + m.project.FileAddress(m.Portable(address, c.dir).Path)
	} else {
		location.Address = serverAddress(address, driver)
	}

	if tunnel := r.tunnelAddress(address); tunnel != "" { // localhost is another machine behind each
		location.Address += " via " + tunnel
	}

	return location
}

// expanded fills in an address's ${env:NAME} parts as far as they are set, and leaves out its password.
func (m *Manager) expanded(address connurl.Address) connurl.Address {
	address.Password = ""
	return address.Map(func(part string) string {
		expanded, _ := template.Expand(part, EnvLookup(m.config.Secrets))
		return expanded
	})
}

// serverAddress gives all the URLs of one database the same form. libpq's URLs may name its parts among the options.
func serverAddress(a connurl.Address, driver *connectors.Driver) string {
	switch {
	case driver.OpenStore != nil && driver.DefaultPort == 0: // a store's paths name the rest
		return a.Kind + "://" + a.Options["endpoint"]
	case driver.OpenStore != nil:
		return a.Kind + "://" + hostAndPort(a, driver)
	}
	return a.Kind + "://" + hostAndPort(a, driver) + "/" + cmp.Or(a.Options["dbname"], a.Database, a.User)
}

func hostAndPort(a connurl.Address, driver *connectors.Driver) string {
	host := strings.ToLower(cmp.Or(a.Options["host"], a.Host))
	ip := net.ParseIP(host)
	if host == "" || ip.Equal(net.IPv4(127, 0, 0, 1)) || ip.Equal(net.IPv6loopback) {
		host = "localhost"
	}
	port := cmp.Or(a.Options["port"], a.Port, strconv.Itoa(driver.DefaultPort))
	return net.JoinHostPort(host, port)
}

// ConnectionsFor returns the connections that are to the server which a path names, as sftp://host/file does.
func (r *Resolver) ConnectionsFor(path string) []string {
	scheme, rest, _ := strings.Cut(path, "://")
	driver := r.manager.config.Drivers.Find(scheme)
	if driver == nil || driver.DefaultPort == 0 {
		return nil
	}

	server, _, _ := strings.Cut(rest, "/")
	wanted, err := r.manager.config.Drivers.Parse(scheme + "://" + server)
	if err != nil {
		return nil
	}

	urls := map[string]string{}
	for name, stored := range r.stored { // as the project has it, so that an environment can then put another in its place
		urls[name] = stored.URL
	}
	maps.Copy(urls, r.overrides.Given)

	var found []string
	for name, url := range urls {
		address, err := r.manager.config.Drivers.Parse(url)
		if err == nil && isOnServer(r.manager.expanded(address), wanted, driver) {
			found = append(found, name)
		}
	}
	slices.Sort(found)
	return found
}

// isOnServer compares the port and the user only if they are wanted.
func isOnServer(address, wanted connurl.Address, driver *connectors.Driver) bool {
	hasPort := wanted.Port == "" || wanted.Port == cmp.Or(address.Port, strconv.Itoa(driver.DefaultPort))
	hasUser := wanted.User == "" || wanted.User == address.User
	return address.Kind == wanted.Kind && strings.EqualFold(address.Host, wanted.Host) && hasPort && hasUser
}

// IsProject tells whether a connection is the open project's own file.
func (r *Resolver) IsProject(name string) bool {
	project := r.manager.project
	_, path, _ := strings.Cut(r.Location(name).Address, ":")
	return project.IsProjectFile(project.Folder().Expand(path))
}
