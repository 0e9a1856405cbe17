package engine

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/internal/base/filelock"
	"stevedore/internal/incremental/watermark"
)

// lockedTable is a table whose lock one of a transaction's sessions has.
type lockedTable struct {
	watermark.End
	connection string
	session    *lentSession
}

func (n *node) LockTable(ctx context.Context, connection string, session connectors.Session, table connectors.TableName) error {
	dialect, end := session.Dialect(), n.tableEnd(connection, table)
	if dialect.Lock == nil || n.Rehearsing() {
		return nil
	}
	lent := n.tx.named(connection)
	for _, held := range n.tx.locks {
		if held.Is(end) && held.session != lent {
			return errOwnWait(connection, held.connection)
		}
	}
	n.tx.locks = append(n.tx.locks, lockedTable{end, connection, lent})
	if dialect.WritesLockTable {
		return nil
	}
	if _, isWatched := session.(connectors.LockInspector); !isWatched {
		report := time.AfterFunc(2*time.Second, func() {
			n.Log(slog.LevelWarn, "waiting for the lock on "+table.String()+", which another session holds")
		})
		defer report.Stop()
	}
	_, err := session.Exec(ctx, dialect.Lock(table))
	return err
}

func errOwnWait(waiter, holder string) error {
	if waiter == holder {
		return errcode.WaitsOnItself.Errorf("one session of connection %s waits for a lock that another of this run holds until it commits; do that work in a later stage", waiter)
	}
	return errcode.WaitsOnItself.Errorf("connection %s would wait for a lock that connection %s holds until this run commits; use one connection for both, or separate stages", waiter, holder)
}

// lockPatience is long enough for a server to notice that a killed run is gone.
const lockPatience = 5 * time.Second

func (n *node) HoldLock(ctx context.Context, connection string, table connectors.TableName, title string) error {
	run, end := n.execution.run, n.tableEnd(connection, table)
	if n.Rehearsing() || slices.ContainsFunc(run.held, end.Is) {
		return nil
	}
	driver, url, err := run.database(ctx, connection)
	if err != nil {
		return err
	}
	var release func()
	if _, path, _ := strings.Cut(url, ":"); driver.File {
		release, err = filelock.Try(path + "-" + table.Name)
	} else {
		release, err = n.lockOnOwnSession(ctx, connection, table)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", title, err)
	}
	run.held, run.releases = append(run.held, end), append(run.releases, release)
	return nil
}

func (n *node) lockOnOwnSession(ctx context.Context, connection string, table connectors.TableName) (release func(), err error) {
	session, err := n.OpenSession(ctx, connection, false)
	if err != nil {
		return nil, err
	}
	waiting, giveUp := context.WithCancel(ctx)
	defer giveUp()
	defer time.AfterFunc(lockPatience, giveUp).Stop()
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
