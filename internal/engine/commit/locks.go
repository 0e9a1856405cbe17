package commit

import (
	"stevedore/connectors"
	"stevedore/internal/engine/connect"
	"stevedore/internal/incremental/watermark"
)

// tableLock is a table whose lock one of the transaction's sessions has.
type tableLock struct {
	table      watermark.Dataset
	connection string
	holder     *session
}

// NoteLock notes that a connection is about to lock a table until the transaction ends.
// It fails if another session of the transaction has that lock, since the wait would never end.
func (t *Transaction) NoteLock(connection string, table connectors.TableName) error {
	located := t.coordinator.Pool.LocateTable(connection, table)
	t.mu.Lock()
	defer t.mu.Unlock()

	own := t.sessions.named(connection)
	for _, lock := range t.locks {
		if lock.holder != own && lock.table.Is(located) {
			return connect.ErrOwnWait(connection, lock.connection)
		}
	}
	t.locks = append(t.locks, tableLock{table: located, connection: connection, holder: own})
	return nil
}
