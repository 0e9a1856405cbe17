package connectors

import "context"

// This file is what a Session can tell about the other sessions of its database.

// Instance tells one database from another, by whatever address it was reached.
type Instance struct {
	// Origin stays the same when the server restarts. Its replicas and restored backups have it too.
	Origin string `json:"origin,omitempty"`
	// Started is when the server last started, which no copy shares.
	Started string `json:"started,omitempty"`
}

// InstanceIdentifier is a Session that knows its Instance.
type InstanceIdentifier interface {
	// Instance is asked outside any transaction.
	Instance(ctx context.Context) (Instance, error)
}

// TransactionLister is a Session that can tell when rows can no longer commit late.
type TransactionLister interface {
	// OpenTransactions returns a list of those that other sessions have open, in a form of its own.
	OpenTransactions(ctx context.Context) (string, error)
	// HaveEnded tells whether all of such a list have committed or rolled back. It may be asked days later.
	HaveEnded(ctx context.Context, transactions string) (bool, error)
}

// LockInspector is a Session whose waits for locks can be seen from another session.
type LockInspector interface {
	// SessionID is the server's name for this session. It does no I/O.
	SessionID() string
	// Blockers returns the sessions for whose locks some sessions wait, directly or through others.
	Blockers(ctx context.Context, sessionIDs []string) ([]Blocker, error)
}

// Blocker is a session that keeps another waiting.
type Blocker struct {
	Waiter, Holder string // session ids
	Description    string // of the holder, for a person
}
