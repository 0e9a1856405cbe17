package projectview

import (
	"path/filepath"

	"stevedore/internal/base/fileid"
)

// Folder is where relative paths start.
type Folder string

// Shorten returns the form in which a path is stored: relative if it lies inside the folder,
// so that it still holds when the folder is moved, and otherwise absolute.
func (f Folder) Shorten(path string) string {
	path = Absolute(path)
	if inside, err := filepath.Rel(string(f), path); err == nil && filepath.IsLocal(inside) {
		return inside
	}
	return path
}

// Expand undoes Shorten.
func (f Folder) Expand(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(string(f), path)
}

// FileAddress is that of a View whose project is in the folder.
func (f Folder) FileAddress(path string) string {
	path = fileid.Resolve(path)
	if inside, err := filepath.Rel(fileid.Resolve(string(f)), path); err == nil && filepath.IsLocal(inside) {
		return filepath.ToSlash(inside)
	}
	return path
}

// Absolute is filepath.Abs, but leaves the path as it is if there is no working directory.
func Absolute(path string) string {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return path
	}
	return absolute
}
