package engine

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"stevedore/connectors"
	"stevedore/internal/engine/plan"
	"stevedore/internal/incremental/watermark"
)

// nodeConnections gives a step its sessions, services and locks.
type nodeConnections struct{ node *node }

func (c *nodeConnections) run() *runContext { return c.node.execution.run }

func (c *nodeConnections) UseSession(ctx context.Context, connection string, use func(connectors.Session) error) error {
	return c.node.tx.UseSession(ctx, c.node.participant, connection, use)
}

func (c *nodeConnections) OpenSession(ctx context.Context, connection string, readOnly bool) (connectors.Session, error) {
	session, err := c.run().pool.OpenSession(ctx, connection, readOnly)
	snapshot := c.node.execution.snapshots[connection]
	if err != nil || !readOnly || !c.readsApart(connection) || snapshot == "" {
		return session, err
	}

	if err := session.(connectors.Snapshotter).UseSnapshot(ctx, snapshot); err != nil {
		_ = session.Close() // it has done nothing
		return nil, err
	}
	return session, nil
}

// readsApart tells whether the node is a part's source, and reads a connection outside the part's transaction.
func (c *nodeConnections) readsApart(connection string) bool {
	_, isListed := c.node.execution.snapshots[connection]
	return isListed && !c.node.Writes()
}

func (c *nodeConnections) OpenService(ctx context.Context, connection string) (connectors.Service, error) {
	service, err := c.run().pool.OpenService(ctx, connection)
	if err != nil {
		return nil, err
	}
	c.node.tx.OnEnd(func() { _ = service.Close() }) // whatever it sent has been confirmed already
	return service, nil
}

func (c *nodeConnections) SharesTransaction(connection string) bool {
	if !c.run().mode.streams || c.readsApart(connection) {
		return false
	}
	return c.node.execution.scriptTx != nil || c.node.tx.HasWriter(connection)
}

// WritesAlone also counts a source that is fetched by key, since that needs the session between two batches.
func (c *nodeConnections) WritesAlone() bool {
	x := c.node.execution
	isOtherUser := func(other *plan.Node) bool {
		return other != c.node.Node && (other.Writes() || x.nodes[other].ports.FeedsKeyFetcher())
	}
	return x.scriptTx == nil && !slices.ContainsFunc(c.node.Stage.Nodes, isOtherUser)
}

func (c *nodeConnections) Location(connection string) watermark.Location {
	return c.run().pool.Location(connection)
}

func (c *nodeConnections) ConnectionSecrets() []string {
	return c.run().engine.Host.ConnectionSecrets()
}

func (c *nodeConnections) OverrideURL(connection string) string {
	return c.run().engine.Host.OverrideURL(connection)
}

func (c *nodeConnections) LockTable(ctx context.Context, connection string, session connectors.Session, table connectors.TableName) error {
	dialect := session.Dialect()
	if dialect.Lock == nil || !c.run().mode.writes {
		return nil
	}
	if err := c.node.tx.NoteLock(connection, table); err != nil {
		return err
	}
	if dialect.WritesLockTable {
		return nil
	}

	if _, isWatched := session.(connectors.LockInspector); !isWatched {
		report := time.AfterFunc(2*time.Second, func() {
			c.node.log(slog.LevelWarn, "waiting for the lock on "+table.String()+", which another session holds")
		})
		defer report.Stop()
	}

	_, err := session.Exec(ctx, dialect.Lock(table))
	return err
}

func (c *nodeConnections) HoldLock(ctx context.Context, connection string, table connectors.TableName, title string) error {
	return c.run().runLocks.LockTable(ctx, connection, table, title)
}

func (c *nodeConnections) LockOnThisMachine(key, title string) error {
	return c.run().runLocks.LockOnThisMachine(key, title)
}
