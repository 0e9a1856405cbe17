package workspace

import (
	"cmp"
	"errors"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"stevedore/connectors"
	"stevedore/internal/base/fileid"
	"stevedore/internal/incremental/watermark"
	"stevedore/internal/script/template"
)

func (h *host) Location(name string) watermark.Location {
	if known, isKnown := h.places.Load(name); isKnown {
		return known.(watermark.Location)
	}
	place := h.locate(name)
	h.places.Store(name, place)
	return place
}

func (h *host) locate(name string) (place watermark.Location) {
	w := h.workspace
	_, address, dir, err := h.find(name)
	if err != nil {
		return place // whoever connects reports it
	}
	if h.OverrideURL(name) == "" {
		place.Connection = name
	}
	address.Password = ""
	address = address.mapped(func(part string) string {
		expanded, _ := template.Expand(part, w.lookupEnv) // the same
		return expanded
	})
	if driver := w.Driver(address.Kind); driver.File {
		place.Address = address.Kind + ":" + h.FileAddress(w.portable(address, dir).Path)
	} else {
		place.Address = serverAddress(address, driver)
	}
	return place
}

// serverAddress spells the same database in the same way. libpq's URLs may name its parts among the options.
func serverAddress(a Address, driver *connectors.Driver) string {
	if driver.Open == nil { // a store's paths name the rest
		return a.Kind + "://" + a.Options["endpoint"]
	}
	host := strings.ToLower(cmp.Or(a.Options["host"], a.Host))
	if ip := net.ParseIP(host); host == "" || ip.Equal(net.IPv4(127, 0, 0, 1)) || ip.Equal(net.IPv6loopback) {
		host = "localhost"
	}
	port := cmp.Or(a.Options["port"], a.Port, strconv.Itoa(driver.DefaultPort))
	return a.Kind + "://" + net.JoinHostPort(host, port) + "/" + cmp.Or(a.Options["dbname"], a.Database, a.User)
}

func (h *host) FileAddress(path string) string {
	path = fileid.Resolve(path)
	if inside, err := filepath.Rel(fileid.Resolve(h.workspace.Dir()), path); err == nil && filepath.IsLocal(inside) && h.workspace.Project != nil {
		return filepath.ToSlash(inside)
	}
	return path
}

func (h *host) IsMissingFile(address string) bool {
	_, err := os.Stat(h.workspace.located(address))
	return errors.Is(err, fs.ErrNotExist)
}

func (h *host) IsProject(name string) bool {
	project := h.workspace.Project
	if project == nil {
		return false
	}
	_, path, _ := strings.Cut(h.Location(name).Address, ":")
	database, databaseErr := os.Stat(h.workspace.located(path))
	own, err := os.Stat(project.Path())
	return databaseErr == nil && err == nil && os.SameFile(database, own)
}
