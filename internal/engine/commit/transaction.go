// Package commit has the transaction of a stage: one database transaction for each connection, and the output files.
// No step commits. It writes through the transaction, and the engine commits that once the stage has succeeded.
//
// In a run that is recorded, a history.PendingCommit is stored first. If the process dies during the commit,
// Recovery uses that to find out how it ended.
package commit

import (
	"slices"
	"sync"
	"sync/atomic"

	"stevedore/internal/engine/account"
	"stevedore/internal/engine/connect"
	"stevedore/internal/engine/history"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/incremental/runrecord"
)

// Coordinator begins the transactions of one run.
type Coordinator struct {
	Pool *connect.Pool
	// Log is nil in a run that is not recorded.
	Log history.Commits
	// BeforeCommit makes the rejects so far durable. An error from it rolls the transaction back.
	BeforeCommit func() error
	Warn         func(text string)
	// IsScriptWide says that the run's script is one transaction, which may come to a load after its first statement.
	IsScriptWide bool
	// Rehearsal, if set, keeps the files that the run would write.
	Rehearsal RehearsalFiles
	// Guards and Publish are set on a worker. Publish puts the Log where a worker that takes over will find it.
	Guards  *Guards
	Publish func() error

	lastID atomic.Int64
}

// RehearsalFiles stand in for output files.
type RehearsalFiles interface {
	Create(path string) (Output, error)
	// Current returns where the committed contents for a path are, or else the path itself.
	Current(path string) string
}

// NewTransaction returns a transaction that has opened nothing yet.
func (c *Coordinator) NewTransaction() *Transaction {
	return &Transaction{ID: c.lastID.Add(1), coordinator: c, checkpoints: map[string][]byte{}}
}

// Participant is a node as its transaction knows it.
type Participant struct {
	runreport.NodeRef
	StageKey string
	Counts   *account.Node

	Writes        bool // it is a target or an action
	IsTarget      bool
	CommitsItself bool
	// OnRollBack is called if the rows that it wrote are rolled back.
	OnRollBack func()

	// IsInTransaction is set once the stage begins to lock and write. Until then, the node only describes tables.
	IsInTransaction bool
	// UsedSession says that it has used one since.
	UsedSession bool
}

// Transaction is all that commits together.
type Transaction struct {
	ID int64 // not 0, and unique in the run

	coordinator *Coordinator

	mu           sync.Mutex
	participants []*Participant // whose rows are neither committed nor rolled back yet
	sessions     sessions
	locks        []tableLock
	outputs      []pendingOutput
	stash        stash
	cleanups     []func()
	committed    bool
	isInDoubt    bool
	hasEnded     bool
	markerPaths  []string // of its pending commit

	// These hold once it commits.
	checkpoints map[string][]byte
	writes      []runrecord.Write
	marks       pendingMarks
}

// Join has the participant's rows counted as loaded or rolled back when the transaction ends, unless it commits them itself.
func (t *Transaction) Join(p *Participant) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !p.CommitsItself {
		t.participants = append(t.participants, p)
	}
}

// AddCheckpoint adds a stage's checkpoint, which holds once the transaction commits.
func (t *Transaction) AddCheckpoint(stageKey string, encoded []byte) {
	t.checkpoints[stageKey] = encoded
}

// AddWrites adds records of what was written, which hold once the transaction commits.
func (t *Transaction) AddWrites(writes []runrecord.Write) { t.writes = append(t.writes, writes...) }

// Writes returns those that have been added, by the earlier stages of a script-wide transaction.
func (t *Transaction) Writes() []runrecord.Write { return t.writes }

// OnEnd has a function called once the transaction has committed or rolled back, which may be at once.
func (t *Transaction) OnEnd(cleanup func()) {
	if t.hasEnded {
		cleanup()
		return
	}

	t.mu.Lock()
	defer t.mu.Unlock()
	t.cleanups = append(t.cleanups, cleanup)
}

// Committed tells whether Commit has succeeded.
func (t *Transaction) Committed() bool { return t.committed }

// InDoubt tells whether Commit has failed after some of it took effect, or may have.
func (t *Transaction) InDoubt() bool { return t.isInDoubt }

// countFinal gives the rows of some participants their final count.
func (t *Transaction) countFinal(participants []*Participant, count func(*account.Node)) {
	isSettled := map[*Participant]bool{}
	for _, p := range participants {
		count(p.Counts)
		isSettled[p] = true
	}
	t.participants = slices.DeleteFunc(t.participants, func(p *Participant) bool { return isSettled[p] })
}

// RollBack undoes whatever has not been committed, and ends the transaction. It may be called twice.
func (t *Transaction) RollBack() {
	for _, session := range t.sessions {
		_ = session.Close() // a server also rolls back a connection that is already lost
	}

	t.sessions = nil
	for _, output := range t.outputs {
		output.Discard()
	}

	t.outputs = nil
	t.stash.close()

	for _, p := range t.participants {
		p.OnRollBack()
		p.Counts.RollBack(p.Writes)
	}

	t.participants = nil
	t.marks.settleAll(t.coordinator.Log, false)

	t.hasEnded = true
	cleanups := t.cleanups
	t.cleanups = nil
	for _, cleanup := range cleanups {
		cleanup()
	}
}
