package file

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"stevedore/components"
	"stevedore/connectors"
	"stevedore/internal/formats"
	"stevedore/internal/message"
)

// findSources returns the files that a path names, in order.
func findSources(ctx context.Context, node components.Node, pattern string, options *readOptions) ([]*source, error) {
	if pattern == standardStream {
		found, err := standardInput(ctx, node)
		return []*source{found}, err
	}
	if !inStore(pattern) {
		return findFiles(node, pattern, options)
	}
	store, err := node.OpenStore(ctx, options.Connection, pattern)
	if err != nil {
		return nil, err
	}
	return findObjects(ctx, store, pattern)
}

// asGlob leaves only * and ? as wildcards: brackets are common in real names.
func asGlob(pattern string) string { return strings.ReplaceAll(pattern, "[", "[[]") }

func findFiles(node components.Node, pattern string, options *readOptions) ([]*source, error) {
	path := node.Path(pattern)
	info, err := os.Stat(path)
	isFolder := err == nil && info.IsDir()
	if !isFolder && (err == nil || !strings.ContainsAny(pattern, "*?")) {
		found, err := newSource(pattern, path)
		return []*source{found}, err
	}
	var matches []string
	if isFolder {
		entries, err := os.ReadDir(path)
		if err != nil {
			return nil, (&source{name: pattern}).explain(err)
		}
		for _, entry := range entries {
			matches = append(matches, filepath.Join(path, entry.Name()))
		}
	} else {
		matches, _ = filepath.Glob(asGlob(path))
	}
	var sources []*source
	for _, match := range matches {
		name := match
		if relative, err := filepath.Rel(node.Path("."), match); err == nil && !filepath.IsAbs(pattern) {
			name = relative
		}
		if info, err := os.Stat(match); err == nil && info.IsDir() {
			if isFolder && !isByProduct(match) {
				node.Log(slog.LevelWarn, name+" is a folder, and is left out; a wildcard such as */* reaches its files")
			}
			continue
		}
		if isByProduct(match) || isFolder && !options.takesFromFolder(node, name) {
			continue
		}
		found, err := newSource(name, match)
		if err != nil {
			return nil, err
		}
		sources = append(sources, found)
	}
	if len(sources) == 0 && isFolder {
		return nil, message.FileNotFound.Errorf("the folder %s has no file to read; check the path, or set format", path)
	} else if len(sources) == 0 {
		return nil, message.FileNotFound.Errorf("no file matches %s; check the path", path)
	}
	return sources, nil
}

// isByProduct tells hidden files, Excel's lock files and the markers that Spark leaves.
func isByProduct(path string) bool {
	name := filepath.Base(path)
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "~$") || name == "_SUCCESS"
}

func (o *readOptions) takesFromFolder(node components.Node, name string) bool {
	if o.Format != auto || o.Widths != "" || formats.NamingOf(name).Format != "" {
		return true
	}
	node.Log(slog.LevelWarn, name+" is left out, since its ending names no format; set format to read it")
	return false
}

func newSource(name, path string) (*source, error) {
	s := &source{name: name}
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, message.FileNotFound.Errorf("the file %s does not exist; check the path", path)
	case err != nil:
		return nil, s.explain(err)
	case !info.Mode().IsRegular():
		return nil, message.FileUnreadable.Errorf("%s is a pipe or a device, and the input may be read more than once; pipe it to standard input, and read -", name)
	}
	s.local = &localFile{path: path, found: info}
	s.size, s.open = info.Size(), s.local.open
	return s, nil
}

func findObjects(ctx context.Context, store connectors.Store, pattern string) ([]*source, error) {
	if strings.HasSuffix(pattern, "/") {
		pattern += "*"
	}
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
		return !matches || strings.HasSuffix(o.Path, "/") || o.Path != pattern && isByProduct(o.Path)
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
