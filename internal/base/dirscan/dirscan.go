// Package dirscan lists the files of a tree of folders as an object store would: by a prefix, in the order of their paths.
package dirscan

import (
	"errors"
	"io/fs"
	"iter"
	"slices"
	"strings"
)

// Tree is a file system whose paths have slashes.
type Tree interface {
	// ReadDir follows no link.
	ReadDir(folder string) ([]fs.FileInfo, error)
	Stat(path string) (fs.FileInfo, error)
	// RealPath resolves the links in a path.
	RealPath(path string) (string, error)
}

// Entry is a file, or a folder whose path ends in a slash.
type Entry struct {
	fs.FileInfo
	Path string
}

// Folder returns those files and subfolders whose paths begin with a prefix, in order. A link stands for what it leads to.
func Folder(tree Tree, prefix string) ([]Entry, error) {
	folder := folderOf(prefix)
	infos, err := tree.ReadDir(folder)
	if err != nil {
		return nil, err
	}

	var entries []Entry
	for _, info := range infos {
		path := folder + info.Name()
		if !strings.HasPrefix(path, prefix) {
			continue
		}

		if info.Mode()&fs.ModeSymlink != 0 {
			info, err = tree.Stat(path)
			if errors.Is(err, fs.ErrNotExist) { // it leads nowhere
				continue
			}
			if err != nil {
				return nil, err
			}
		}

		if info.IsDir() {
			entries = append(entries, Entry{info, path + "/"})
		} else if info.Mode().IsRegular() {
			entries = append(entries, Entry{info, path})
		}
	}

	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Path, b.Path) })
	return entries, nil
}

func folderOf(prefix string) string { return prefix[:strings.LastIndex(prefix, "/")+1] }

// Files gives the files whose paths begin with a prefix, with those in subfolders if it descends. An error is the last item.
func Files(tree Tree, prefix string, descends bool) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		s := scan{tree: tree, descends: descends, yield: yield, entered: map[string]bool{}}
		if err := s.enter(prefix); err != nil && !errors.Is(err, fs.SkipAll) {
			yield(Entry{}, err)
		}
	}
}

type scan struct {
	tree     Tree
	descends bool
	yield    func(Entry, error) bool
	// entered has the real paths of the folders so far. A link must not lead to its files twice, or round in a circle.
	entered map[string]bool
}

func (s scan) enter(prefix string) error {
	if s.descends {
		folder, err := s.tree.RealPath(folderOf(prefix))
		if err != nil || s.entered[folder] {
			return err
		}
		s.entered[folder] = true
	}

	entries, err := Folder(s.tree, prefix)
	if err != nil {
		return err
	}

	for _, entry := range entries {
		if !entry.IsDir() && !s.yield(entry, nil) {
			return fs.SkipAll
		}
		if !entry.IsDir() || !s.descends {
			continue
		}
		if err := s.enter(entry.Path); err != nil {
			return err
		}
	}

	return nil
}
