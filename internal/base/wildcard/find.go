package wildcard

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// File is one that a pattern has matched.
type File struct {
	Path       string // from the pattern's Root, with slashes
	Partitions []Partition
}

// Find returns the files that match below a local folder, which stands for the Root, in the order of their paths.
// A folder that cannot be read is an error, since its files would be missed.
func (p Pattern) Find(ctx context.Context, root string) ([]File, error) {
	w := newWalk(ctx, root)
	if err := w.enter("", p.names); err != nil {
		return nil, err
	}
	files := make([]File, 0, len(w.found))
	for relative := range w.found {
		partitions, _ := p.Match(relative)
		files = append(files, File{relative, partitions})
	}
	slices.SortFunc(files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	return files, nil
}

type walk struct {
	ctx     context.Context
	root    string
	found   map[string]bool
	entered map[visit]bool
	links   []searchRoot // the symbolic links that it has met
}

func newWalk(ctx context.Context, root string) *walk {
	return &walk{ctx: ctx, root: root, found: map[string]bool{}, entered: map[visit]bool{}}
}

// visit is a real folder, with how many of the pattern's names were left on reaching it.
// A link must not lead to its files twice, or round in a circle.
type visit struct {
	folder string
	left   int
}

func (w *walk) enter(folder string, patterns []string) error {
	resolved, err := filepath.EvalSymlinks(filepath.Join(w.root, folder))
	var entries []fs.DirEntry
	if err == nil {
		entries, err = os.ReadDir(resolved)
	}

	here := visit{resolved, len(patterns)}
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR), w.entered[here], len(patterns) == 0:
		return nil
	case err != nil:
		return err
	default:
		w.entered[here] = true
	}

	rest := patterns[1:]
	if patterns[0] == anyFolders {
		if err := w.enter(folder, rest); err != nil {
			return err
		}
		rest = patterns
	}

	// A folder is reached by its own name before any link to it.
	slices.SortStableFunc(entries, func(a, b fs.DirEntry) int { return int(a.Type()&fs.ModeSymlink) - int(b.Type()&fs.ModeSymlink) })
	for _, entry := range entries {
		if err := w.ctx.Err(); err != nil {
			return err
		}
		if !matchesName(patterns[0], entry.Name()) {
			continue
		}

		relative := path.Join(folder, entry.Name())
		if entry.Type()&fs.ModeSymlink != 0 {
			w.links = append(w.links, searchRoot{filepath.Join(w.root, relative), rest})
		}

		switch isFolder := w.isFolder(relative, entry); {
		case isFolder && len(rest) > 0:
			if err := w.enter(relative, rest); err != nil {
				return err
			}
		case !isFolder && len(rest) == 0:
			w.found[relative] = true
		}
	}

	return nil
}

func (w *walk) isFolder(relative string, entry fs.DirEntry) bool {
	if entry.Type()&fs.ModeSymlink == 0 {
		return entry.IsDir()
	}
	info, err := os.Stat(filepath.Join(w.root, relative))
	return err == nil && info.IsDir()
}
