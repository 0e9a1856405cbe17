package engine

import (
	"stevedore/connectors/record"
	"stevedore/internal/incremental/runrecord"
	"stevedore/internal/spill/spool"
)

// History is the project's memory of one run, over all its attempts. A stage's key is the same in each attempt.
type History interface {
	// Stage returns the record of a stage that ended for good, or nil.
	Stage(key string) ([]byte, error)
	// Stages returns the keys of such stages that begin with a prefix.
	Stages(prefix string) ([]string, error)
	// HoldRows keeps a batch of one of a stage's links for later stages, and Held passes them back in order.
	HoldRows(stage, link string, batch []byte) error
	HeldRows(stage, link string, use func(batch []byte) error) error
	// ForgetStage drops the held rows and rejects of a stage that is to run again.
	ForgetStage(stage string) error

	// BeginCommit makes the rejects so far durable, and notes a commit that is about to be tried, with the records and writes that hold if it succeeds. With no intent, they hold at once.
	BeginCommit(intent []byte, records map[string][]byte, writes []runrecord.Write) (id int64, err error)
	EndCommit(id int64, committed bool) error
	// NewMarkerPath returns a new path for a connectors.Witness.
	NewMarkerPath() string

	// SaveRejectContext keeps what a stage's rejects have in common, and Reject keeps one of them.
	SaveRejectContext(stage string, scene []byte) (id int64, err error)
	SaveReject(reject record.Reject, scene int64) error

	// LockWork notes that the run has the work of this key. It fails while a waiting run has it and, if again is set, when a later run has had it.
	LockWork(key string, again bool) error
	// UnlockWork undoes the last Claim.
	UnlockWork(key string) error
	LoadState(key string) ([]byte, error)
	StatesUnder(prefix string) ([]runrecord.State, error)
	SaveStates(values map[string][]byte) error
	DeleteState(key string) error
	SaveTask(task []byte) (id int64, err error)

	// Writes returns what all runs wrote to a target, oldest first.
	Writes(target string) ([]runrecord.Write, error)
	LastWrite() (id int64, err error)
	MarkStore
}

// MarkStore is the project's watermarks.
type MarkStore interface {
	// Identity returns the names of the run's script and environment.
	Identity() (script, environment string)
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
	SettleMark(id int64, committed bool) error
	EditMark(id int64, document []byte) error
	DeleteMark(id int64) error
}

// journaling tells whether stages are recorded.
func (r *Run) journaling() bool { return r.options.History != nil && !r.options.Rehearse }
