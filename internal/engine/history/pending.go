package history

import (
	"encoding/json"
	"time"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/internal/incremental/runrecord"
)

// PendingCommit is stored just before a commit, so that the commit's outcome can be found after a crash.
type PendingCommit struct {
	Transactions []PendingTransaction `json:"Tickets,omitempty"`
	Files        []PendingFile        `json:"Moves,omitempty"`
	// SelfCommitting is the path of a node that commits by itself, whose stage has begun.
	SelfCommitting string `json:"Unrepeatable,omitempty"`
	// Irreversible is the path of a node on a worker that has begun something which no rollback undoes, such as a command.
	Irreversible string `json:"Irreversible,omitempty"`
}

// PendingTransaction is the transaction of one connection.
type PendingTransaction struct {
	Connection string  `json:"Connection"`
	ID         string  `json:"Ticket"`          // empty if the session is no connectors.CommitVerifier
	Marks      []int64 `json:"Marks,omitempty"` // the watermarks that move with its commit
	// Guard is set on a worker. It is the table in which the transaction adds a row, under the ID.
	Guard *connectors.TableName `json:"Guard,omitempty"`
}

// PendingFile is an output that is complete, and not yet visible. It has From if it is local, and Upload if a store has it.
type PendingFile struct {
	From    string    `json:"From"`
	To      string    `json:"To"`
	Written time.Time `json:"Written,omitzero"` // the local file's time, which it keeps when it is moved

	Connection string  `json:"Connection,omitempty"`
	Upload     string  `json:"Upload,omitempty"`
	Marks      []int64 `json:"Marks,omitempty"`
}

// PendingMark is stored with a new watermark, and says how to find out whether its rows were committed.
type PendingMark struct {
	Transaction *PendingTransaction `json:"ticket,omitempty"`
	File        *PendingFile        `json:"move,omitempty"`
	// Unfinished is the path of a node that commits as it goes, and has begun.
	Unfinished string `json:"unfinished,omitempty"`
}

// DecodePendingMark reads the Commit of a stored mark.
func DecodePendingMark(mark runrecord.Mark) (pending PendingMark, err error) {
	if err := json.Unmarshal(mark.Commit, &pending); err != nil {
		return pending, ErrDamagedMark(err)
	}
	return pending, nil
}

// ErrDamagedMark is the error of a stored watermark that cannot be read.
func ErrDamagedMark(cause error) error {
	return errcode.ProjectFailed.Errorf("a watermark in the project is damaged: %w", cause)
}

// EndCommit says how a commit ended.
type EndCommit func(committed bool) error

// Begin stores the pending commit, with the checkpoints and writes that hold if it succeeds.
// If nothing is pending, they hold at once.
func (p PendingCommit) Begin(log Commits, checkpoints map[string][]byte, writes []runrecord.Write) (EndCommit, error) {
	if p.Transactions == nil && p.Files == nil && p.SelfCommitting == "" && p.Irreversible == "" {
		_, err := log.BeginCommit(nil, checkpoints, writes)
		return NothingPending, err
	}
	encoded, _ := json.Marshal(p) // it holds only plain values
	id, err := log.BeginCommit(encoded, checkpoints, writes)
	return func(committed bool) error { return log.EndCommit(id, committed) }, err
}

// NothingPending is the EndCommit of a commit that needs no record.
func NothingPending(bool) error { return nil }
