package history

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"stevedore/connectors/errcode"
)

// WorkLock is work that only one run of a project may have at a time, such as a watermark.
// A run keeps it while it waits for a decision.
type WorkLock struct {
	Key   string `json:"Key"`
	Title string `json:"Title"` // for messages
}

// WorkLocks are those that a run has taken. Only one goroutine at a time may use it.
type WorkLocks struct {
	Store WorkLockStore
	taken []WorkLock
}

// Lock takes the lock of a key, unless the run has it.
func (w *WorkLocks) Lock(key, title string) error {
	return w.take(WorkLock{Key: fmt.Sprintf("%.16x", sha256.Sum256([]byte(key))), Title: title}, false)
}

// Restore takes again the locks of a checkpoint. It fails if a later run has had one of them.
func (w *WorkLocks) Restore(locks []WorkLock) error {
	for _, lock := range locks {
		if err := w.take(lock, true); err != nil {
			return err
		}
	}
	return nil
}

func (w *WorkLocks) take(lock WorkLock, isResumed bool) error {
	if slices.Contains(w.taken, lock) {
		return nil
	}
	if err := w.Store.LockWork(lock.Key, isResumed); err != nil {
		return errcode.Of(err).Errorf("%s: %w", lock.Title, err)
	}
	w.taken = append(w.taken, lock)
	return nil
}

// Count returns the number of locks so far.
func (w *WorkLocks) Count() int { return len(w.taken) }

// After returns the locks that were taken after the first so many.
func (w *WorkLocks) After(count int) []WorkLock { return slices.Clone(w.taken[count:]) }

// UnlockAfter gives back the locks after the first so many. The runs that had them before can then still be resumed.
func (w *WorkLocks) UnlockAfter(count int) error {
	for len(w.taken) > count {
		last := w.taken[len(w.taken)-1]
		w.taken = w.taken[:len(w.taken)-1]
		if err := w.Store.UnlockWork(last.Key); err != nil {
			return err
		}
	}
	return nil
}
