package workspace

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"stevedore/internal/message"
)

// lockOnThisMachine keeps apart the runs that share no project. The system frees the lock however the process ends.
func lockOnThisMachine(key string) (release func(), err error) {
	path := filepath.Join(os.TempDir(), fmt.Sprintf("stevedore-%d-%s.lock", os.Getuid(), key))
	for {
		lock := flock.New(path)
		if free, err := lock.TryLock(); err != nil {
			return nil, message.SpillFailed.Errorf("cannot use the temporary folder (set TMPDIR to use another): %w", err)
		} else if !free {
			return nil, message.Busy.Errorf("another run is still at it; let that end first")
		}
		// The last holder removes the file, perhaps just after we opened it.
		held, _ := lock.Stat()
		if present, err := os.Stat(path); err == nil && os.SameFile(held, present) {
			return func() {
				_ = os.Remove(path)
				_ = lock.Unlock()
			}, nil
		}
		_ = lock.Unlock()
	}
}
