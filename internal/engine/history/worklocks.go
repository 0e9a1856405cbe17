package history

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"sync"

	"stevedore/connectors/errcode"
)

// WorkLock is work that only one run of a project may have at a time, such as a watermark.
// A run keeps it while it waits for a decision.
type WorkLock struct {
	Key   string `json:"Key"`
	Title string `json:"Title"` // for messages
}

// WorkLocks are those that a run has taken. Any goroutine may use it.
// Each lock's owner is the prefix of the stage keys of the script that took it.
type WorkLocks struct {
	Store WorkLockStore

	mu    sync.Mutex
	taken []ownedLock // one that was given back leaves the zero value, so that the others keep their places
	has   map[WorkLock]bool
}

type ownedLock struct {
	WorkLock
	owner string
}

// Lock takes the lock of a key, unless the run has it.
func (w *WorkLocks) Lock(owner, key, title string) error {
	return w.take(owner, WorkLock{Key: fmt.Sprintf("%.16x", sha256.Sum256([]byte(key))), Title: title}, false)
}

// Restore takes again the locks of a checkpoint. It fails if a later run has had one of them.
func (w *WorkLocks) Restore(owner string, locks []WorkLock) error {
	for _, lock := range locks {
		if err := w.take(owner, lock, true); err != nil {
			return err
		}
	}
	return nil
}

func (w *WorkLocks) take(owner string, lock WorkLock, isResumed bool) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.has[lock] {
		return nil
	}
	if err := w.Store.LockWork(lock.Key, isResumed); err != nil {
		return errcode.Of(err).Errorf("%s: %w", lock.Title, err)
	}

	if w.has == nil {
		w.has = map[WorkLock]bool{}
	}
	w.has[lock] = true
	w.taken = append(w.taken, ownedLock{WorkLock: lock, owner: owner})
	return nil
}

// Count returns the number of locks so far.
func (w *WorkLocks) Count() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.taken)
}

// After returns the locks after the first so many that a script has taken, or those that it has called.
func (w *WorkLocks) After(owner string, count int) (locks []WorkLock) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, lock := range w.taken[count:] {
		if lock.isOf(owner) {
			locks = append(locks, lock.WorkLock)
		}
	}
	return locks
}

func (l ownedLock) isOf(owner string) bool { return l.Key != "" && strings.HasPrefix(l.owner, owner) }

// UnlockAfter gives those back. The runs that had them before can then still be resumed.
func (w *WorkLocks) UnlockAfter(owner string, count int) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	for i := count; i < len(w.taken); i++ {
		lock := w.taken[i]
		if !lock.isOf(owner) {
			continue
		}

		w.taken[i] = ownedLock{}
		delete(w.has, lock.WorkLock)
		if err := w.Store.UnlockWork(lock.Key); err != nil {
			return err
		}
	}
	return nil
}
