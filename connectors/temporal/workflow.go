package temporal

import (
	"errors"
	"fmt"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"stevedore/connectors"
)

// A worker of any version may run a workflow that another has begun. So a change to what the workflow does needs new names,
// and the old ones must stay in order to refuse the task.
const (
	workflowName = "stevedore.batch"
	activityName = "stevedore.call"
	refusalType  = "refusal"
)

const (
	// tasksPerHistory keeps a history near 6,000 events. Temporal warns at 10,240, and ends a workflow at 51,200.
	tasksPerHistory = 1000
	mostAttempts    = 10
	// longestTask only has to be given. A task that is alive says so by its heartbeats.
	longestTask = 365 * 24 * time.Hour
)

// progress is the workflow's input: a batch, and how far earlier histories have got with it.
type progress struct {
	Batch    connectors.WorkBatch `json:"batch"`
	TakeOver time.Duration        `json:"take_over"`
	Next     int                  `json:"next"`
	// Failure is why the first task that no worker could finish was given up.
	Failure string `json:"failure,omitempty"`
}

// task is an activity's input.
type task struct {
	BatchID string `json:"batch"`
	Version string `json:"version"`
	Number  int    `json:"number"`
}

// batchRun hands out the tasks of one history.
type batchRun struct {
	progress
	running    int
	isStopping bool
}

func runBatch(ctx workflow.Context, start progress) error {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: longestTask, HeartbeatTimeout: start.TakeOver, WaitForCancellation: true,
		// Otherwise the worker that runs the workflow would take tasks ahead of the others.
		DisableEagerExecution: true,
		RetryPolicy: &temporal.RetryPolicy{InitialInterval: time.Second, MaximumInterval: time.Minute,
			MaximumAttempts: mostAttempts},
	})

	b := &batchRun{progress: start}
	ended := workflow.NewSelector(ctx)
	last := min(b.Batch.Count, b.Next+tasksPerHistory)
	for {
		for b.Next < last && b.running < b.Batch.Parallel && !b.isStopping && ctx.Err() == nil {
			next := task{BatchID: b.Batch.ID, Version: b.Batch.Version, Number: b.Next}
			ended.AddFuture(workflow.ExecuteActivity(ctx, activityName, next), func(outcome workflow.Future) { b.end(ctx, outcome) })
			b.Next++
			b.running++
		}
		if b.running == 0 {
			break
		}
		ended.Select(ctx)
	}

	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case b.Next < b.Batch.Count && !b.isStopping:
		return workflow.NewContinueAsNewError(ctx, workflowName, b.progress)
	case b.Failure != "":
		return temporal.NewApplicationError(b.Failure, "")
	}
	return nil
}

func (b *batchRun) end(ctx workflow.Context, outcome workflow.Future) {
	b.running--
	var succeeded bool
	err := outcome.Get(ctx, &succeeded)
	b.isStopping = b.isStopping || !succeeded && !b.Batch.KeepGoing
	if err == nil {
		return
	}

	reason := fmt.Sprintf("%d workers in turn fell silent during one call", mostAttempts)
	if failure, ok := errors.AsType[*temporal.ApplicationError](err); ok {
		reason = failure.Message()
		b.isStopping = b.isStopping || failure.Type() == refusalType
	}
	if b.Failure == "" {
		b.Failure = reason
	}
}
