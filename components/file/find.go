package file

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path"
	"path/filepath"
	"strings"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/internal/base/wildcard"
	"stevedore/internal/formats"
)

// findSources returns the files that a path names, in order.
func (r *reader) findSources(ctx context.Context, node components.Node, pattern string) ([]*source, error) {
	if r.listing != nil && r.listing.Contents != nil {
		return []*source{givenSource(pattern, r.listing.Contents)}, nil
	}
	if pattern == standardStream {
		found, err := standardInput(ctx, node)
		return []*source{found}, err
	}
	if !inStore(pattern) {
		return findFiles(ctx, node, pattern, &r.readOptions)
	}
	store, err := r.openStore(ctx, node, pattern)
	if err != nil {
		return nil, err
	}
	return findObjects(ctx, store, pattern)
}

func findFiles(ctx context.Context, node components.Node, pattern string, options *readOptions) ([]*source, error) {
	info, err := os.Stat(node.Path(pattern))
	switch {
	case err == nil && info.IsDir():
		return findInFolder(ctx, node, pattern, options)
	case err == nil, !wildcard.Has(pattern):
		found, err := newSource(pattern, node.Path(pattern))
		return []*source{found}, err
	}

	parsed := wildcard.Parse(filepath.ToSlash(pattern))
	files, err := parsed.Find(ctx, node.Path(parsed.Root))
	if err != nil {
		return nil, errcode.FileUnreadable.Errorf("cannot list the files of %s: %w", pattern, err)
	}
	if len(files) == 0 {
		return nil, errcode.FileNotFound.Errorf("no file matches %s; check the path", node.Path(pattern))
	}

	return newSources(ctx, node, parsed.Root, files)
}

func newSources(ctx context.Context, node components.Node, root string, files []wildcard.File) (sources []*source, err error) {
	sources = make([]*source, len(files))
	folder := node.Path(root)
	for i, file := range files {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		sources[i], err = newSource(filepath.Join(root, file.Path), filepath.Join(folder, file.Path))
		if err != nil {
			return nil, err
		}
		sources[i].partitions = file.Partitions
	}

	return sources, nil
}

// findInFolder stops at a file that may be data and would be left out.
func findInFolder(ctx context.Context, node components.Node, folder string, options *readOptions) ([]*source, error) {
	all, err := wildcard.Parse("**").Find(ctx, node.Path(folder))
	if err != nil {
		return nil, errcode.FileUnreadable.Errorf("cannot list the files of %s: %w", folder, err)
	}

	var files []wildcard.File
	for _, file := range all {
		name := filepath.Join(folder, file.Path)
		isData := options.Format != auto || options.Widths != "" || formats.NamingOf(name).Format != ""
		switch inSubfolder := strings.Contains(file.Path, "/"); {
		case wildcard.IsSidecar(path.Base(file.Path)):
			node.Log(slog.LevelInfo, name+" is left out, since its name is not that of data")
		case inSubfolder:
			return nil, errSubfolder(filepath.ToSlash(filepath.Clean(folder))+"/", name)
		case !isData:
			return nil, errcode.FileLayout.Errorf(
				"%s may be data, but its ending names no format; set format to read it too, or name the files with a wildcard, such as %s",
				name, filepath.Join(folder, "*.csv"))
		default:
			files = append(files, file)
		}
	}

	if len(files) == 0 {
		return nil, errcode.FileNotFound.Errorf("the folder %s has no file to read; check the path, or set format", node.Path(folder))
	}

	return newSources(ctx, node, folder, files)
}

// errSubfolder takes a folder that ends in a slash.
func errSubfolder(folder, file string) error {
	stop := errcode.FileLayout.Errorf(
		"the folder has subfolders with files, such as %s; write %s** to read those too, or %[2]s* to leave them out", file, folder)
	return errcode.WithAnswers(stop,
		errcode.PropertyAnswer("Read the subfolders too", "path", folder+"**"),
		errcode.PropertyAnswer("Leave the subfolders out", "path", folder+"*"))
}

func newSource(name, path string) (*source, error) {
	s := &source{name: name}
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, errcode.FileNotFound.Errorf("the file %s does not exist; check the path", path)
	case err != nil:
		return nil, s.explain(err)
	case !info.Mode().IsRegular():
		return nil, errcode.FileUnreadable.Errorf(
			"%s is a pipe or a device, and the input may be read more than once; pipe it to standard input, and read -", name)
	}

	s.local = &localFile{path: path, found: versionOf(info)}
	s.size = info.Size()
	s.open = s.local.open
	return s, nil
}
