// Package remote has the plain values in which a run hands calls to workers, and gets their results back.
//
// A worker makes the calling node again from its Frames, and has that make one Call. So the call's stages have the keys and paths
// that they would have had in the run itself, and see the same later stages.
package remote

import (
	"context"
	"encoding/json"
	"errors"
	"iter"
	"log/slog"
	"time"

	"stevedore/components"
	"stevedore/connectors/record"
	"stevedore/internal/engine/account"
	"stevedore/internal/engine/history"
	"stevedore/internal/engine/resolve"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/script"
)

// Job is what all the calls of one batch share. It holds no secret. Its folders are given from the run's own.
type Job struct {
	Started  time.Time
	IsResume bool
	// Variables are those that the user gave to the run.
	Variables map[string]string
	// Frames lead from the run's own script to the node that makes the calls.
	Frames []Frame
	// Scripts are all that the calls may run.
	Scripts []Script
}

// Frame is one script on the way to the calling node, as it stands at that moment.
type Frame struct {
	Script                            *script.Script
	Dir                               string
	NodePrefix, KeyPrefix, Item, Node string
	Variables                         resolve.Saved
	IsHandler, HandlesNewFailure      bool
	// LaterStages are the keys of those after the node's. A resumed call must know what an earlier attempt did in them.
	LaterStages []string
}

// Script is one that a script in CallerDir calls by a Name.
type Script struct {
	Name, CallerDir string
	Dir             string
	Script          *script.Script
}

// Call is one task: a call of a script or, with Work, a piece of an action's own work.
type Call struct {
	Key, Item string
	// StagePrefixes start the keys of all its stages.
	StagePrefixes []string
	// Row is the input row that it is made for, if any.
	Row *record.Origin `json:",omitempty"`

	Script *history.GivenCall `json:",omitempty"`
	Work   json.RawMessage    `json:",omitempty"`
}

// Result is all that a call hands back, apart from its checkpoints, marks, log and error data.
type Result struct {
	Key     string
	Row     *record.Origin
	Script  *history.GivenCall
	Outcome runreport.Call

	Nodes     map[string]account.Figures
	Files     []components.InputFile `json:",omitempty"`
	FollowUps []history.FollowUp     `json:",omitempty"`
	WorkLocks []history.WorkLock     `json:",omitempty"`
	Paths     []history.Path         `json:",omitempty"`
	Offers    []history.FileOffer    `json:",omitempty"`
	// TakenOver and Left are those of inputfiles.Loads.
	TakenOver []int64               `json:",omitempty"`
	Left      []history.FileVersion `json:",omitempty"`
}

// Name is the item or, for a call that is of no loop, the script.
func (c Call) Name() string {
	if c.Item == "" && c.Script != nil {
		return c.Script.Script
	}
	return c.Item
}

// NewResult returns that of a call which has done nothing yet. node is the path of the one that makes it.
func NewResult(call Call, node string) Result {
	return Result{Key: call.Key, Row: call.Row, Script: call.Script, Outcome: runreport.Call{Node: node, Item: call.Name()}}
}

// Batch is the calls that one node hands to workers at one time.
type Batch struct {
	Connection string // to the queue
	Node       string // its path
	Parallel   int
	KeepGoing  bool
	Job        Job
	Calls      iter.Seq2[Call, error]
}

// Dispatcher hands batches to workers, and puts their results in the project.
type Dispatcher interface {
	// Run returns once no call of the batch can commit any more. A call that has failed is no error of Run's.
	Run(ctx context.Context, batch Batch, listener Listener) error
	// Rejoin does the same for the batches that an earlier attempt at the run has left open.
	Rejoin(ctx context.Context, listenerFor func(node string) Listener) error
}

// Listener hears of one batch, from one goroutine.
type Listener struct {
	Working func(workers []runreport.Worker)
	// Log takes a line that is to be recorded. The lines that SavedLog takes, and the rejects, are in the project already.
	Log         func(level slog.Level, text string)
	SavedLog    func(runreport.LogEntry)
	SavedReject func(record.Reject) error
	Ended       func(Result)
}

// ErrHandedOver is the cause with which a worker cancels a call that another worker is to go on with.
var ErrHandedOver = errors.New("another worker is to go on with the call")
