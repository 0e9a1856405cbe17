// Package history is what a project remembers of a run: the records that the engine writes, and the Store that keeps them.
//
// The JSON of these records is a part of the project format. Every field has a tag, which must never change.
package history

import (
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/incremental/runrecord"
	"stevedore/internal/spill/spool"
)

// Store is the project's record of one run, over all its attempts. A stage's key is the same in each attempt.
type Store interface {
	RunStore
	Marks
}

// RunStore is the part of a Store that a run can also do without. Discard then takes its place.
type RunStore interface {
	Calls
	Checkpoints
	Commits
	Rejects
	State
	WorkLockStore
	Tasks
	Writes
}

// Calls keeps how each call of a loop has ended.
type Calls interface {
	SaveCall(call runrecord.Call) error
	// Call returns the zero value for one that has never begun.
	Call(key string) (runrecord.Call, error)
	// CallsOf returns those of one node, whose keys have a prefix.
	CallsOf(nodePrefix string) ([]runrecord.CallSummary, error)
	// NoteReported adds a stage to the ReportedTo of each of those that has succeeded.
	NoteReported(nodePrefix, stage string) error
}

// Checkpoints keeps what each stage leaves to the rest of its run.
type Checkpoints interface {
	// Stage returns the Checkpoint of a stage that has ended for good, or nil.
	Stage(key string) ([]byte, error)
	// Stages returns the keys of such stages that begin with a prefix.
	Stages(prefix string) ([]string, error)
	// IsEmptiedAfter tells whether a stage outside of a call has emptied a table, by its digest, since a stage of that call ended.
	IsEmptiedAfter(table, stage, call string) (bool, error)
	// HoldRows keeps a batch of one of a stage's links for later stages, and HeldRows passes them back in order.
	HoldRows(stage, link string, batch []byte) error
	HeldRows(stage, link string, use func(batch []byte) error) error
	// ForgetStage drops the held rows and rejects of a stage that is to run again.
	ForgetStage(stage string) error
}

// Commits is the write-ahead log of a run's commits.
type Commits interface {
	// BeginCommit makes the rejects so far durable, and stores a PendingCommit with the checkpoints and writes that hold
	// if it succeeds. If pending is nil, they hold at once.
	BeginCommit(pending []byte, checkpoints map[string][]byte, writes []runrecord.Write) (id int64, err error)
	EndCommit(id int64, committed bool) error
	// SettleMark says whether the rows of a watermark were committed.
	SettleMark(id int64, committed bool) error
	// NewMarkerPath returns a new path for a connectors.CommitVerifier. The caller removes the file after EndCommit.
	NewMarkerPath() string
}

// Rejects keeps error data.
type Rejects interface {
	SaveRejectContext(stage string, context []byte) (id int64, err error)
	SaveReject(reject record.Reject, context int64) error
}

// State keeps values from one run of a script to the next.
type State interface {
	LoadState(key string) ([]byte, error)
	StatesUnder(prefix string) ([]runrecord.State, error)
	SaveStates(values map[string][]byte) error
	DeleteState(key string) error
}

// WorkLockStore keeps two runs of a project from doing the same work.
type WorkLockStore interface {
	// LockWork fails while a waiting run has the key and, if isResumed is set, when a later run has had it.
	LockWork(key string, isResumed bool) error
	// UnlockWork undoes the last LockWork of the key.
	UnlockWork(key string) error
}

// Tasks keeps the questions that runs put to people.
type Tasks interface {
	SaveTask(task []byte) (id int64, err error)
}

// Writes lists what the project's runs wrote to each table.
type Writes interface {
	// Writes returns those of all runs to a target, oldest first.
	Writes(target string) ([]runrecord.Write, error)
	LastWrite() (id int64, err error)
	// Identity returns the names of the run's script and environment.
	Identity() (script, environment string)
}

// Marks is the project's watermarks, and what they need to know about the runs that left them.
type Marks interface {
	// StatusOf returns a run's, or nothing if the project no longer has the run.
	StatusOf(run int64) (string, error)
	HasFailedStage(run int64) (bool, error)
	// StagesOf returns a run's record of one stage, and those whose keys begin with a prefix unless that is empty.
	StagesOf(run int64, key, prefix string) ([]runrecord.Stage, error)

	Marks(target string) ([]runrecord.Mark, error)
	// MarksOfScript returns those that the run's script has left in its environment.
	MarksOfScript() ([]runrecord.Mark, error)
	Fingerprints(mark int64) spool.Chunks
	AddMark(mark runrecord.Mark, fingerprints spool.Chunks) (id int64, err error)
	EditMark(id int64, document []byte) error
	DeleteMark(id int64) error
}

// ErrNoProject is the error of a step that needs what earlier runs left, in a run without a project.
var ErrNoProject = errcode.ProjectNeeded.Errorf("it is remembered in a project; name one with --project")
