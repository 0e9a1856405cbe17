package sqlite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mattn/go-sqlite3"
)

// SQLite's own wait for a lock cannot be cancelled, so it is kept short and repeated here.
const (
	busyMilliseconds = "200"
	reportAfter      = time.Second
	// lockTimeout is for other programs, which may hold a lock for ever. Another load ends by itself, so it is waited for.
	lockTimeout = 10 * time.Second
)

// retryWhileLocked repeats a step for as long as it finds the database locked. The step must then have done nothing.
func (s *session) retryWhileLocked(ctx context.Context, step func() error) error {
	start := time.Now()
	deadline := start.Add(lockTimeout)
	reported := false
	for {
		err := step()
		if failure, _ := errors.AsType[sqlite3.Error](err); failure.Code != sqlite3.ErrBusy || ctx.Err() != nil {
			return err
		}

		if !reported && time.Since(start) >= reportAfter && s.reportWait != nil {
			reported = true
			s.reportWait(fmt.Sprintf("waiting for the lock on %s, which is held by %s", s.path, describeHolders(lockHolders(s.path))))
		}

		if time.Now().After(deadline) {
			if !slices.ContainsFunc(lockHolders(s.path), process.isAnotherLoad) {
				return err
			}
			deadline = time.Now().Add(lockTimeout)
		}

		time.Sleep(10 * time.Millisecond) // some refusals come at once
	}
}

// process is a program that has a lock on a database.
type process struct {
	id      int
	program string // its path; empty if it is another user's
}

func (p process) isAnotherLoad() bool {
	own, _ := os.Executable() // with none, nothing matches
	return p.id != os.Getpid() && p.program != "" && (p.program == own || strings.HasPrefix(filepath.Base(p.program), "stevedore"))
}

func describeHolders(holders []process) string {
	var names []string
	for _, p := range holders {
		if p.id == os.Getpid() {
			continue // a commit that waits for readers has a lock too
		}
		name := fmt.Sprint("process ", p.id)
		if p.program != "" {
			name += " (" + filepath.Base(p.program) + ")"
		}
		names = append(names, name)
	}
	return cmp.Or(strings.Join(names, " and "), "a program that cannot be seen from here")
}
