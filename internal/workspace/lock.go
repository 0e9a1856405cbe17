package workspace

import (
	"fmt"
	"os"
	"path/filepath"

	"stevedore/connectors/errcode"
	"stevedore/internal/base/filelock"
)

// lockOnThisMachine keeps apart the runs that share no project.
func lockOnThisMachine(key string) (release func(), err error) {
	release, err = filelock.Try(filepath.Join(os.TempDir(), fmt.Sprintf("stevedore-%d-%s.lock", os.Getuid(), key)))
	if errcode.FileUnwritable.Is(err) {
		return nil, errcode.SpillFailed.Errorf("cannot use the temporary folder (set TMPDIR to use another): %w", err)
	}
	return release, err
}
