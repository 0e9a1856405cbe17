package fileaction

import (
	"context"
	"path/filepath"
	"strings"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/internal/builtinapi"
	"stevedore/internal/stores/localstore"
)

// place is a path, with the connection by which it is reached.
type place struct {
	path       string // absolute, or a URL
	connection string
}

// newPlace takes a path as a script has it. It keeps the slash that marks a folder.
func newPlace(node components.Node, written, connection string) place {
	if inStore(written) {
		return place{written, connection}
	}

	absolute, _ := filepath.Abs(node.Path(written)) // it fails only without a working directory
	absolute = filepath.ToSlash(absolute)
	if strings.HasSuffix(filepath.ToSlash(written), "/") {
		absolute = strings.TrimSuffix(absolute, "/") + "/"
	}
	return place{path: absolute}
}

// server is the scheme and the host or bucket. It is empty on this machine.
func (p place) server() string {
	scheme, rest, isURL := strings.Cut(p.path, "://")
	if !isURL {
		return ""
	}
	host, _, _ := strings.Cut(rest, "/")
	return scheme + "://" + host
}

func (p place) folder() string { return p.path[:strings.LastIndex(p.path, "/")+1] }
func (p place) name() string   { return p.path[len(p.folder()):] }

func (p place) withName(name string) place { return place{p.folder() + name, p.connection} }

func (p place) file() builtinapi.File { return builtinapi.File{Path: p.path, Connection: p.connection} }

// sharesStore tells whether one store serves both places.
func (p place) sharesStore(other place) bool {
	return p.connection == other.connection && p.server() == other.server()
}

// stores opens each store once. The engine closes them.
type stores struct {
	node   components.Node
	opened map[place]connectors.Store // by server
}

func newStores(node components.Node) *stores {
	return &stores{node: node, opened: map[place]connectors.Store{}}
}

func (s *stores) of(ctx context.Context, at place) (connectors.Store, error) {
	if !inStore(at.path) {
		return localstore.Store{}, nil
	}

	key := place{at.server(), at.connection}
	if store, isOpen := s.opened[key]; isOpen {
		return store, nil
	}

	store, err := s.node.OpenStore(ctx, at.connection, at.path)
	if err != nil {
		return nil, err
	}
	s.opened[key] = store
	return store, nil
}

// stat returns nil for a file that does not exist.
func (s *stores) stat(ctx context.Context, at place) (*connectors.Object, error) {
	store, err := s.of(ctx, at)
	if err != nil {
		return nil, err
	}

	object, err := store.Stat(ctx, at.path)
	if errcode.FileNotFound.Is(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return &object, nil
}
