package workspace

import (
	"fmt"
	"os"
	"path/filepath"

	"stevedore/internal/filelock"
	"stevedore/internal/message"
)

// lockOnThisMachine keeps apart the runs that share no project.
func lockOnThisMachine(key string) (release func(), err error) {
	release, err = filelock.Try(filepath.Join(os.TempDir(), fmt.Sprintf("stevedore-%d-%s.lock", os.Getuid(), key)))
	if message.FileUnwritable.Is(err) {
		return nil, message.SpillFailed.Errorf("cannot use the temporary folder (set TMPDIR to use another): %w", err)
	}
	return release, err
}
