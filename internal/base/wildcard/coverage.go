package wildcard

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"stevedore/internal/base/fileid"
)

// Coverage is every place on this machine where a pattern would find a file, whether or not one is there yet.
type Coverage struct{ starts []searchRoot }

// searchRoot is a path from which a search goes on, and the names that are still to be matched below it.
type searchRoot struct {
	path string
	rest []string
}

// Coverage lists the folders below root, which stands for the Root, to find the symbolic links that lead out of it.
func (p Pattern) Coverage(root string) Coverage {
	w := newWalk(context.Background(), root)
	_ = w.enter("", p.names) // whoever reads the files reports a folder that cannot be listed
	starts := append([]searchRoot{{root, p.names}}, w.links...)
	for i := range starts {
		starts[i].path = fileid.Resolve(starts[i].path)
	}
	return Coverage{starts}
}

// Includes tells whether Find would return a file at this path, which has no symbolic link in it.
func (r Coverage) Includes(path string) bool {
	const separator = string(filepath.Separator)
	return slices.ContainsFunc(r.starts, func(start searchRoot) bool {
		if len(start.rest) == 0 {
			return start.path == path
		}
		below, isBelow := strings.CutPrefix(path, strings.TrimSuffix(start.path, separator)+separator)
		if !isBelow {
			return false
		}
		_, matches := match(start.rest, strings.Split(below, separator))
		return matches
	})
}
