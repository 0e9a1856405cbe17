package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"sync"
	"time"

	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi/comparereport"
	"stevedore/internal/engine/connect"
	"stevedore/internal/engine/history"
	"stevedore/internal/engine/rehearse"
	"stevedore/internal/engine/remote"
	"stevedore/internal/engine/resolve"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/script"
)

// RunOptions says what kind of run it is, and who hears about it. The callbacks may be nil, and are called from the run's goroutines.
type RunOptions struct {
	ID      int64         // the run's number in the project; 0 without one
	History history.Store // nil without a project

	// Resume skips the stages that History has from earlier attempts, the first of which began at Started.
	Resume  bool
	Started time.Time
	// Approved is the task that was answered with Proceed, if any.
	Approved *history.Task
	// Rehearse reads everything and changes nothing.
	Rehearse bool
	// Test is a rehearsal in which every connection is refused, and a question for a person ends the run as waiting.
	Test   bool
	Replay *Replay
	// Workers takes the calls of a node that names workers. It is nil without a project.
	Workers remote.Dispatcher
	// RejectsPath is where OnReject writes, if to a file. No node may use that.
	RejectsPath string
	// SavedRejects passes on the first so many rejects that History has, over all attempts.
	SavedRejects func(limit int, use func(record.Reject) error) error
	// OpenRejectsOf does the same for the open rejects of another run of the project, and counts them all.
	OpenRejectsOf func(run int64, limit int, use func(record.Reject) error) (total int, err error)
	// WriteReceipt lays out the report of a run that is still going on.
	WriteReceipt func(out io.Writer, soFar runreport.Report) error

	// OnLog and OnReject are each called one call at a time. An error from OnReject fails the stage.
	OnLog    func(runreport.LogEntry)
	OnReject func(record.Reject) error
	// OnSavedLog takes the place of OnLog for the lines of workers, which the project has already.
	OnSavedLog func(runreport.LogEntry)
	// OnRetract takes back all rejects but the first so many, before their stage is tried again.
	OnRetract func(kept int64) error
	// BeforeCommit makes the rejects so far durable. An error from it rolls the transaction back.
	BeforeCommit func() error
	// BeforeStage is given the ids of a stage's nodes just before it starts, and may block: that is a breakpoint.
	BeforeStage func(ctx context.Context, nodes []string)
	// BeforeCommand is given the way to a command just before its program starts, and may block. An error from it fails the stage.
	BeforeCommand func(ctx context.Context, frames []Frame) error
	// Comparisons follows the Compare tables nodes.
	Comparisons comparereport.Listener
}

// Run is one run of a script, together with the scripts that it calls.
type Run struct {
	shared    *runContext
	script    *script.Script
	began     time.Time // this attempt
	followUps followUps

	mu      sync.Mutex
	root    *execution // of the run's own script
	status  runreport.Status
	failure *runreport.Failure
	elapsed time.Duration
	task    *int64
}

// NewRun readies a run. The script must not change until it ends.
func (e *Engine) NewRun(s *script.Script, options RunOptions) *Run {
	began := time.Now()
	options.Started = cmp.Or(options.Started, began)
	r := &Run{shared: e.newRunContext(s, options), script: s, began: began, status: runreport.Running}
	r.shared.snapshot = r.Snapshot
	return r
}

// Execute runs the script to its end. Cancelling ctx rolls back whatever is open.
func (r *Run) Execute(ctx context.Context) runreport.Report {
	rowsMoved := func() int64 { return r.shared.counts.Summary(false).RowsMoved }
	stopWatching := r.shared.pool.LockWatch.Start(ctx, rowsMoved)

	var err error
	if r.shared.options.Replay != nil {
		err = r.replay(ctx)
	} else {
		err = r.runScript(ctx)
	}

	err = r.conclude(ctx, err)

	stopWatching()
	r.shared.close()
	r.end(err)
	return r.Snapshot()
}

func (r *Run) runScript(ctx context.Context) error {
	e := r.shared.engine
	p := e.validatedPlan(r.script, e.Dir)
	check := e.crossCheck(r.script, r.shared.options, connect.Offline)
	for _, problem := range check.problems {
		if !problem.Warning { // each script logs its own warnings as it starts
			p.Problems = append(p.Problems, problem)
		}
	}

	given := resolve.TextValues(e.Variables)
	x, scopeErr := r.shared.newExecution(executionOptions{plan: p, given: given, dir: e.Dir, followUps: &r.followUps})
	r.setRoot(x)
	if err := p.Err(); err != nil {
		return err
	}
	if scopeErr != nil {
		return scopeErr
	}

	if r.shared.mode.writes {
		if err := check.tryErrorFiles(); err != nil {
			return err
		}
	}

	if err := x.rejoinWorkers(ctx); err != nil {
		return err
	}

	return x.runStages(ctx)
}

func (r *Run) setRoot(x *execution) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.root = x
}

// conclude does what is left once the stages have ended with an error, or with nil. It returns the run's own error.
func (r *Run) conclude(ctx context.Context, err error) error {
	if err == nil || errors.Is(err, rehearse.ErrCannotGoOn) {
		if err := r.shared.runFollowUps(ctx, r.followUps.after(0)); err != nil {
			return err
		}
		return r.shared.forgetInputFiles()
	}
	if waiting, ok := errors.AsType[*waitingError](err); ok && r.shared.mode.writes {
		return r.saveTask(waiting.task, err)
	}

	cause := context.Cause(ctx)
	if errcode.Cancelled.Is(err) && errcode.Cancelled.Is(cause) && !errors.Is(cause, context.Canceled) {
		return cause // it says why, as for a time limit
	}
	return err
}

// saveTask saves the question that ended the run, and returns the cause unless that fails.
func (r *Run) saveTask(task *history.Task, cause error) error {
	encoded, _ := json.Marshal(task) // it holds only strings and numbers
	id, err := r.shared.project.SaveTask(encoded)
	if err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.task = &id
	return cause
}

func (r *Run) end(err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.elapsed = time.Since(r.began)
	r.status = runreport.StatusAfter(err)
	if err == nil {
		if r.shared.counts.Summary(false).StoppedEarly {
			r.status = runreport.Incomplete
		}
		return
	}

	r.failure = runreport.NewFailure(r.shared.engine.Secrets.Error(err))
	r.failure.Invalid = r.failure.Category == errcode.InvalidScript.Category && !r.shared.anyStageSucceeded.Load()
	if nodeErr, ok := errors.AsType[*runreport.NodeError](err); ok {
		r.failure.Node = nodeErr.Node.ID
		if _, inCall := errors.AsType[*runreport.NodeError](nodeErr.Err); inCall { // the answers are for a node of another script
			r.failure.Answers = nil
		}
	}
}

// Snapshot returns the run's state. It may be called at any time, from any goroutine.
func (r *Run) Snapshot() runreport.Report {
	r.mu.Lock()
	defer r.mu.Unlock()
	hasEnded := r.status != runreport.Running
	summary := r.shared.counts.Summary(hasEnded)

	report := runreport.New(r.status, r.shared.options.Started)
	report.Counts = summary.Counts
	report.Progress = summary.Progress
	report.Files = summary.Files
	report.Called = summary.Called
	report.Task = r.task
	report.Error = r.failure
	report.Seconds = time.Since(r.began).Seconds()
	if hasEnded {
		report.Seconds = r.elapsed.Seconds()
	}

	if id := r.shared.options.ID; id != 0 {
		report.Run = &id
	}
	if r.shared.mode.rehearsing {
		report.Rehearsal = r.shared.rehearsal.Report()
	}
	if r.root != nil {
		r.root.describeInto(&report, summary.Nodes)
	}

	return report
}
