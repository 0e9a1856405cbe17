package connect

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/internal/base/filelock"
	"stevedore/internal/incremental/watermark"
)

// RunLocks are the locks that last until the run ends. A rehearsal takes none.
type RunLocks struct {
	opener *Opener

	mu       sync.Mutex // calls may go on side by side
	held     []watermark.Dataset
	releases []func()
}

// NewRunLocks returns an empty set.
func NewRunLocks(opener *Opener) *RunLocks { return &RunLocks{opener: opener} }

func (l *RunLocks) needs(lock watermark.Dataset) bool {
	isHeld := func(other watermark.Dataset) bool { return other == lock || lock.Is(other) }
	return l.opener.options.Rehearse == nil && !slices.ContainsFunc(l.held, isHeld)
}

// LockTable takes a table's lock on a session of its own, or fails if another run keeps it. The title is for the error.
func (l *RunLocks) LockTable(ctx context.Context, connection string, table connectors.TableName, title string) error {
	l.mu.Lock()
	defer l.mu.Unlock()

	lock := l.opener.LocateTable(connection, table)
	if !l.needs(lock) {
		return nil
	}

	database, err := l.opener.Database(ctx, connection)
	if err != nil {
		return err
	}

	var release func()
	if database.Driver.File {
		_, path, _ := strings.Cut(database.URL, ":")
		release, err = filelock.Try(path + "-" + table.Name)
	} else {
		release, err = l.lockOnOwnSession(ctx, connection, table)
	}

	if err != nil {
		return fmt.Errorf("%s: %w", title, err)
	}

	l.add(lock, release)
	return nil
}

// lockTimeout is long enough for a server to notice that a killed run is gone.
const lockTimeout = 5 * time.Second

func (l *RunLocks) lockOnOwnSession(ctx context.Context, connection string, table connectors.TableName) (release func(), err error) {
	session, err := l.opener.OpenSession(ctx, connection, false)
	if err != nil {
		return nil, err
	}

	waiting, giveUp := context.WithCancel(ctx)
	defer giveUp()
	defer time.AfterFunc(lockTimeout, giveUp).Stop()

	err = session.Begin(ctx)
	if err == nil {
		_, err = session.Exec(waiting, session.Dialect().Lock(table))
	}
	if err == nil {
		return func() { _ = session.Close() }, nil
	}

	_ = session.Close()
	if waiting.Err() != nil && ctx.Err() == nil {
		err = errcode.Busy.Errorf("another run is still at it, perhaps on another machine; let that end first")
	}

	return nil, err
}

// LockOnThisMachine takes the lock of any key, or fails if another run on this machine has it.
func (l *RunLocks) LockOnThisMachine(key, title string) error {
	l.mu.Lock()
	defer l.mu.Unlock()

	lock := watermark.Dataset{Name: watermark.Digest(key)}
	if !l.needs(lock) {
		return nil
	}
	release, err := l.opener.Host.Lock(lock.Name)
	if err != nil {
		return fmt.Errorf("%s: %w", title, err)
	}
	l.add(lock, release)
	return nil
}

func (l *RunLocks) add(lock watermark.Dataset, release func()) {
	l.held = append(l.held, lock)
	l.releases = append(l.releases, release)
}

// Release lets go of them all.
func (l *RunLocks) Release() {
	for _, release := range l.releases {
		release()
	}
	l.held = nil
	l.releases = nil
}
