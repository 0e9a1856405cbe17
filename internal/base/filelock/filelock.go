// Package filelock keeps processes of one machine apart. The system frees a lock however its process ends.
package filelock

import (
	"os"

	"github.com/gofrs/flock"

	"stevedore/connectors/errcode"
)

// Try takes the lock of a path, whose file exists only meanwhile, or fails with errcode.Busy.
func Try(path string) (release func(), err error) {
	for {
		lock := flock.New(path)
		free, err := lock.TryLock()
		if err != nil {
			return nil, errcode.FileUnwritable.Errorf("cannot make a lock file: %w", err)
		}
		if !free {
			return nil, errcode.Busy.Errorf("another run is still at it; let that end first")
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
