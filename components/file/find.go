package file

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/internal/message"
)

// findSources returns the files that a path names, in order.
func findSources(ctx context.Context, node components.Node, connection, pattern string) ([]*source, error) {
	if !inStore(pattern) {
		return findFiles(node, pattern)
	}
	store, err := node.OpenStore(ctx, connection, pattern)
	if err != nil {
		return nil, err
	}
	return findObjects(ctx, store, pattern)
}

// asGlob leaves only * and ? as wildcards: brackets are common in real names.
func asGlob(pattern string) string { return strings.ReplaceAll(pattern, "[", "[[]") }

func findFiles(node components.Node, pattern string) ([]*source, error) {
	path := node.Path(pattern)
	if _, err := os.Stat(path); err == nil || !strings.ContainsAny(pattern, "*?") {
		found, err := newSource(pattern, path)
		return []*source{found}, err
	}
	matches, _ := filepath.Glob(asGlob(path))
	var sources []*source
	for _, match := range matches {
		if info, err := os.Stat(match); err == nil && info.IsDir() || strings.HasPrefix(filepath.Base(match), ".") {
			continue
		}
		name := match
		if relative, err := filepath.Rel(node.Path("."), match); err == nil && !filepath.IsAbs(pattern) {
			name = relative
		}
		found, err := newSource(name, match)
		if err != nil {
			return nil, err
		}
		sources = append(sources, found)
	}
	if len(sources) == 0 {
		return nil, message.FileNotFound.Errorf("no file matches %s; check the path", path)
	}
	return sources, nil
}

func newSource(name, path string) (*source, error) {
	s := &source{name: name, open: func() (io.ReadCloser, error) { return os.Open(path) }}
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, message.FileNotFound.Errorf("the file %s does not exist; check the path", path)
	case err != nil:
		return nil, s.explain(err)
	case info.IsDir():
		return nil, message.FileUnreadable.Errorf("%s is a folder; write %s to read its files", name, filepath.Join(name, "*.csv"))
	case !info.Mode().IsRegular():
		return nil, message.FileUnreadable.Errorf("%s is a pipe or a device, and the input may be read more than once; save it to a file first", name)
	}
	s.size = info.Size()
	return s, nil
}

func findObjects(ctx context.Context, store connectors.Store, pattern string) ([]*source, error) {
	prefix := pattern
	if wildcard := strings.IndexAny(pattern, "*?"); wildcard >= 0 {
		prefix = pattern[:wildcard]
	}
	objects, err := store.List(ctx, prefix)
	if err != nil {
		return nil, err
	}
	objects = slices.DeleteFunc(objects, func(o connectors.Object) bool {
		matches, _ := path.Match(asGlob(strings.ReplaceAll(pattern, `\`, `\\`)), o.Path)
		return !matches || strings.HasSuffix(o.Path, "/")
	})
	if len(objects) == 0 {
		return nil, message.FileNotFound.Errorf("no object matches %s; check the bucket and the key", pattern)
	}
	sources := make([]*source, len(objects))
	for i, object := range objects {
		sources[i] = &source{name: object.Path, size: object.Size, open: func() (io.ReadCloser, error) { return store.Open(ctx, object.Path) }}
	}
	return sources, nil
}
