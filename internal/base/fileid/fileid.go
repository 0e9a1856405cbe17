// Package fileid tells whether two paths name one file, which need not exist yet.
package fileid

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// ID identifies a file on this machine, as it was when Of looked.
type ID struct {
	// Path is absolute, and has no symbolic link in it.
	Path string
	info fs.FileInfo // nil if the file is missing
}

// Of looks at a path.
func Of(path string) ID {
	id := ID{Path: Resolve(path)}
	if info, err := os.Stat(id.Path); err == nil {
		id.info = info
	}
	return id
}

// Same also knows hard links, and names that differ only in case where the file system ignores that.
func (id ID) Same(other ID) bool {
	return id.Path == other.Path || id.info != nil && other.info != nil && os.SameFile(id.info, other.info)
}

// Key is a map key for finding the IDs that may be the Same as another.
type Key struct {
	path           string
	size, modified int64
}

// Keys returns keys of which two IDs that are the Same share at least one.
func (id ID) Keys() []Key {
	if id.info == nil {
		return []Key{{path: id.Path}}
	}
	return []Key{{path: id.Path}, {size: id.info.Size(), modified: id.info.ModTime().UnixNano()}}
}

// Resolve makes a path absolute and follows its symbolic links, even those whose targets are missing.
func Resolve(path string) string {
	if !filepath.IsAbs(path) {
		// filepath.Abs would drop "link/..", which the system reads as the parent of the link's target.
		dir, _ := os.Getwd()
		path = dir + string(filepath.Separator) + path
	}
	linksLeft := 40 // as on Linux; it ends a circle of links
	return resolve(path, &linksLeft)
}

func resolve(path string, linksLeft *int) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}

	dir, name := filepath.Split(strings.TrimRight(filepath.FromSlash(path), string(filepath.Separator)))
	if dir == "" {
		return filepath.Clean(path)
	}

	dir = resolve(dir, linksLeft)
	path = filepath.Join(dir, name)

	target, err := os.Readlink(path)
	if err != nil || *linksLeft == 0 {
		return path
	}

	*linksLeft--
	if !filepath.IsAbs(target) {
		target = dir + string(filepath.Separator) + target
	}

	return resolve(target, linksLeft)
}
