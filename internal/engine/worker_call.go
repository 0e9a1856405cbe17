package engine

import (
	"context"
	"errors"
	"path/filepath"
	"time"

	"stevedore/connectors/errcode"
	"stevedore/internal/builtinapi"
	"stevedore/internal/engine/commit"
	"stevedore/internal/engine/history"
	"stevedore/internal/engine/plan"
	"stevedore/internal/engine/remote"
)

// WorkerOptions are what a call on a worker has in place of the run that it belongs to.
type WorkerOptions struct {
	// Publish puts the call's History where a worker that takes over will find it. Once that has failed, the call must be cancelled.
	Publish func() error
	// Rivals are the other calls of its batch.
	Rivals Rivals
	Guards *commit.Guards
}

// workerCall is the part of a runContext that only a worker has.
type workerCall struct {
	WorkerOptions
	key string // of the call
	// abort ends the call with an error, and cause returns why it was cancelled.
	abort context.CancelCauseFunc
	cause func() error
}

// noteIrreversible sees to it that no other worker repeats what a node is about to do, unless its outcome is on record.
func (w *workerCall) noteIrreversible(n *node) {
	end, err := history.PendingCommit{Irreversible: n.ref.Path()}.Begin(n.execution.run.journal, nil, nil)
	if err == nil {
		err = w.Publish()
	}
	if err != nil {
		w.abort(err)
		return
	}

	tx := n.tx
	tx.OnEnd(func() {
		wasCutShort := errors.Is(w.cause(), remote.ErrHandedOver) && !tx.Committed()
		if !wasCutShort && !tx.InDoubt() && end(false) == nil {
			_ = w.Publish() // its failure cancels the call
		}
	})
}

// WorkerRun is one call of another machine's run.
type WorkerRun struct {
	shared *runContext
	job    remote.Job
	call   remote.Call
}

// NewWorkerRun readies a call. The options must have a History.
func (e *Engine) NewWorkerRun(job remote.Job, call remote.Call, options RunOptions, worker WorkerOptions) *WorkerRun {
	options.Started = job.Started
	c := e.newRunContext(job.Frames[0].Script, options)
	c.worker = &workerCall{WorkerOptions: worker, key: call.Key}
	c.commits.Guards = worker.Guards
	c.commits.Publish = worker.Publish
	return &WorkerRun{shared: c, job: job, call: call}
}

// RowsWritten may be called at any time, from any goroutine.
func (r *WorkerRun) RowsWritten() (rows int64) {
	for _, node := range r.shared.counts.Summary(false).Called {
		rows += node.Written
	}
	return rows
}

// Execute makes the call. What is to follow a run's success is left to the run itself.
func (r *WorkerRun) Execute(ctx context.Context) remote.Result {
	c, began := r.shared, time.Now()
	ctx, c.worker.abort = context.WithCancelCause(ctx)
	defer c.worker.abort(nil)
	c.worker.cause = func() error { return context.Cause(ctx) }

	defer c.close()
	stopWatching := c.pool.LockWatch.Start(ctx, func() int64 { return c.counts.Summary(false).RowsMoved })
	defer stopWatching()

	caller := r.callingNode()
	err := r.makeCall(ctx, caller)
	if cause := context.Cause(ctx); errcode.NotForWorkers.Is(cause) {
		err = cause
	}

	done := caller.execution.result()
	nodes := caller.counts.Calls.Totals()
	result := remote.NewResult(r.call, caller.ref.Path())
	result.Outcome = caller.describeCall(r.call.Name(), nodes, err)
	result.Outcome.Seconds = time.Since(began).Seconds()
	result.Nodes = nodes.ByPath()
	result.Files = done.Files
	result.FollowUps = done.FollowUps
	result.WorkLocks = c.workLocks.After("", 0)
	result.Paths = c.paths.After("", 0)
	result.Offers = c.fileOffers.After("", 0)
	result.TakenOver = c.fileLoads.TakenOver()
	result.Left = c.fileLoads.Left()
	return result
}

// callingNode makes each script on the way to it, and runs none of them.
func (r *WorkerRun) callingNode() (caller *node) {
	c := r.shared
	for _, frame := range r.job.Frames {
		dir := filepath.Join(c.engine.Dir, frame.Dir)
		x, _ := c.newExecution(executionOptions{ // a variable that lacks a value here gets the frame's
			plan: plan.Build(c.engine.Components, frame.Script), dir: dir, followUps: &followUps{},
			nodePrefix: frame.NodePrefix, keyPrefix: frame.KeyPrefix, item: frame.Item, caller: caller, isFrame: true,
		})
		frame.Variables.Restore(x.scope)

		caller = x.nodes[x.plan.Node(frame.Node)]
		caller.tx = c.commits.NewTransaction()
		stage := x.newStageRun(caller.Stage)
		stage.isHandler = frame.IsHandler
		stage.handlesNewFailure = frame.HandlesNewFailure
	}
	return caller
}

func (r *WorkerRun) makeCall(ctx context.Context, caller *node) error {
	if r.call.Work != nil {
		return caller.Spec.New().(builtinapi.WorkRunner).RunWork(ctx, caller.api, r.call.Work)
	}

	call := keyedCall{LoopCall: builtinapi.LoopCall{Call: r.call.Script.Call(), Item: r.call.Item}, key: r.call.Key}
	_, err := caller.calls.run(ctx, call, r.shared.worker.Rivals)
	return err
}
