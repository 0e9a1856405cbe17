package rehearse

import (
	"cmp"
	"os"
	"path/filepath"

	"stevedore/connectors/errcode"
	"stevedore/internal/base/atomicfile"
	"stevedore/internal/engine/commit"
)

// Files keeps a rehearsal's outputs in a temporary folder, where later stages read them in the real files' place.
type Files struct {
	Log *Log

	folder    string
	committed map[string]string // the temporary paths, by the paths that they stand in for
}

// Create opens the stand-in for an output.
func (f *Files) Create(path string) (commit.Output, error) {
	if f.folder == "" {
		folder, err := os.MkdirTemp("", "stevedore-rehearsal-")
		if err != nil {
			return nil, errcode.SpillFailed.Errorf("cannot use the temporary folder (set TMPDIR to use another): %w", err)
		}
		f.folder = folder
		f.committed = map[string]string{}
	}

	f.Log.Unchecked(path + ": whether it can be written")
	temporary, err := atomicfile.Create(filepath.Join(f.folder, filepath.Base(path)))
	return &output{File: temporary, files: f, path: path}, err
}

// Current returns the stand-in that has been committed for a path, or else the path itself.
func (f *Files) Current(path string) string { return cmp.Or(f.committed[path], path) }

// Remove deletes them all.
func (f *Files) Remove() {
	if f.folder != "" {
		_ = os.RemoveAll(f.folder)
	}
}

type output struct {
	*atomicfile.File
	files *Files
	path  string
}

func (o *output) Path() string { return o.path }

func (o *output) Commit() error {
	o.files.committed[o.path] = o.TemporaryPath()
	return o.Flush()
}

// Discard only closes the file. The folder goes when the rehearsal ends.
func (o *output) Discard() { _ = o.Flush() }
