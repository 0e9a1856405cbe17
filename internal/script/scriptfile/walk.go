package scriptfile

import (
	"io/fs"
	"os"
	"strings"
)

// Walk visits each file below start, a path with slashes from dir, and names it in the same way.
// It leaves out hidden files and folders, such as git's own.
func Walk(dir, start string, visit func(name string, entry fs.DirEntry)) error {
	return fs.WalkDir(os.DirFS(dir), start, func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}

		isHidden := name != start && strings.HasPrefix(entry.Name(), ".")
		switch {
		case isHidden && entry.IsDir():
			return fs.SkipDir
		case !isHidden && !entry.IsDir():
			visit(name, entry)
		}
		return nil
	})
}
