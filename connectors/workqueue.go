package connectors

import (
	"context"
	"sync/atomic"
	"time"
)

// SharesWork is the Capability of a connection whose Service is a WorkQueue.
const SharesWork Capability = "shares_work"

// WorkQueue is a Service that gives numbered tasks to workers, each at least once. It never sees what a task is about.
type WorkQueue interface {
	Service
	// Store returns the folder or the URL in which both sides keep a batch's files, and the connection for a URL, if one is named.
	Store() (path, connection string)

	// Start does nothing if the batch has been started before.
	Start(ctx context.Context, batch WorkBatch) error
	State(ctx context.Context, batchID string) (BatchState, error)
	// Cancel starts no more tasks, and cancels the contexts of those that have begun.
	Cancel(ctx context.Context, batchID string) error
	// Abandon ends a batch at once, whether or not any worker is there.
	Abandon(ctx context.Context, batchID string) error
	// HasWorkers tells whether any worker has asked for tasks lately.
	HasWorkers(ctx context.Context) (bool, error)

	// Serve does tasks until ctx ends, and returns once they have all returned.
	Serve(ctx context.Context, worker QueueWorker) error
}

// WorkBatch is the tasks from 0 to Count-1.
type WorkBatch struct {
	ID      string `json:"id"`
	Version string `json:"version"` // of the program that starts it
	Count   int    `json:"count"`
	// Parallel is how many tasks are handed out at once.
	Parallel int `json:"parallel"`
	// KeepGoing hands out the other tasks after one has failed.
	KeepGoing bool `json:"keep_going"`
}

// BatchState is how a batch stands.
type BatchState struct {
	HasEnded bool
	// Failure says why some tasks were not done, once it has ended.
	Failure string
	Running []RunningTask
}

// RunningTask is one that a worker is at.
type RunningTask struct {
	Worker string
	Rows   int64
}

// QueueWorker is a program that does tasks.
type QueueWorker struct {
	Name  string
	Slots int // how many it does at once
	// Grace is how long its tasks may go on once it is told to stop.
	Grace time.Duration
	// Do tells whether the task succeeded. After an error the task is handed out again, unless that is a WorkRefusal.
	// The queue keeps an error's text, which must hold no secret and no row.
	Do func(ctx context.Context, task WorkTask) (succeeded bool, err error)
	// Warn takes the queue's own faults, such as a lost connection.
	Warn func(text string)
}

// WorkTask is one try at one task.
type WorkTask struct {
	BatchID, Version string
	Number           int
	Attempt          int // from 1
	// Rows counts those that it has written so far. Do sets it, and the queue passes it on.
	Rows *atomic.Int64
}

// WorkRefusal is the error of a worker that can do none of a batch's tasks. It ends the batch.
type WorkRefusal struct{ Reason string }

func (r *WorkRefusal) Error() string { return r.Reason }
