package engine

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/incremental/watermark"
	"stevedore/internal/script"
)

// RunOptions says who hears about a run. The callbacks may be nil, and are called from the run's goroutines.
type RunOptions struct {
	ID      int64   // the run's number in the project; 0 without one
	History History // nil without a project
	// Resume skips the stages that History has from earlier attempts, which began at Started. Approved is the task that was answered with Proceed, if any.
	Resume   bool
	Started  time.Time
	Approved *Task
	// Rehearse reads everything and changes nothing.
	Rehearse bool
	Replay   *Replay
	// RejectsPath is where OnReject writes, if to a file. No node may use that.
	RejectsPath string

	// OnLog and OnReject are each called one call at a time. An error from OnReject fails the stage.
	OnLog    func(LogEntry)
	OnReject func(record.Reject) error
	// OnRetract takes back all rejects but the first so many, before their stage is tried again.
	OnRetract func(kept int64) error
	// BeforeCommit makes the rejects so far durable. An error from it rolls the transaction back.
	BeforeCommit func() error
	// BeforeStage is given the ids of a stage's nodes just before it starts, and may block: that is a breakpoint.
	BeforeStage func(ctx context.Context, nodes []string)
}

// Run is one run of a script, together with the scripts that it calls.
type Run struct {
	engine    *Engine
	script    *script.Script
	options   RunOptions
	started   time.Time
	designing bool
	offline   bool // no session may be opened
	// wholeInput has sources read as in a run, although nothing is written.
	wholeInput bool
	sessions   sessionPool
	waits      lockWatch
	held       []watermark.End // the tables whose locks last for the run
	// These are what watermarks have found out: what has become of each table's last rows, and whether earlier runs ended well.
	fates     map[string]fate
	wholeRuns map[int64]bool

	paths     pathClaims
	claims    []claim
	releases  []func()
	question  *Task
	scratch   string            // a rehearsal's folder
	rehearsed map[string]string // the files in it, by the path that they stand in for

	logMu, rejectMu sync.Mutex
	rejectCount     int64
	notices         atomic.Int64 // that servers have sent
	savedRejects    int64        // its value at the last SaveRejects

	mu        sync.Mutex
	status    Status
	failure   *Failure
	elapsed   time.Duration
	root      *execution
	tallies   []*tally // of every node, those of called scripts too
	files     []components.InputFile
	followUps []followUp
	rehearsal Rehearsal
	undefined []string // the tables of the DDL that a rehearsal has not run; the empty name is any
	task      *int64
	anyEnded  bool // some stage has ended well
}

// NewRun readies a run. The script must not change until it ends.
func (e *Engine) NewRun(s *script.Script, options RunOptions) *Run {
	r := &Run{engine: e, script: s, options: options, started: time.Now(), status: Running}
	r.waits.run = r
	r.fates = map[string]fate{}
	r.wholeRuns = map[int64]bool{}
	if options.Rehearse {
		r.sessions.disguise = r.rehearse
	}
	return r
}

// Execute runs the script to its end. Cancelling ctx rolls back whatever is open.
func (r *Run) Execute(ctx context.Context) Report {
	stopWatching := r.waits.start(ctx)
	err := r.work(ctx)
	if errors.Is(err, errRehearsalEnds) {
		err = nil
	}
	if err == nil {
		err = r.followUp(ctx)
	} else if errcode.Waiting.Is(err) {
		err = r.wait(err)
	} else if cause := context.Cause(ctx); errcode.Cancelled.Is(err) && errcode.Cancelled.Is(cause) && !errors.Is(cause, context.Canceled) {
		err = cause // it says why, as for a time limit
	}
	stopWatching()
	r.sessions.close()
	for _, release := range r.releases {
		release()
	}
	r.locked(func() { r.end(err) })
	return r.Snapshot()
}

func (r *Run) work(ctx context.Context) error {
	if r.options.Replay != nil {
		return r.replay(ctx)
	}
	p, unwritable := r.checkedPlan()
	x, err := r.newExecution(p, r.engine.givenVariables(), r.engine.Dir, nil)
	r.locked(func() { r.root = x })
	if err := cmp.Or(err, unwritable); err != nil {
		return err
	}
	return x.runStages(ctx)
}

// firstStarted is the start of the run's first attempt.
func (r *Run) firstStarted() time.Time { return cmp.Or(r.options.Started, r.started) }

func (r *Run) end(err error) {
	r.status, r.elapsed = statusAfter(err), time.Since(r.started)
	for _, t := range r.tallies {
		t.Unattempted += t.unaccounted()
		if t.Status == Pending {
			t.Status = Skipped
		}
	}
	if err == nil {
		if slices.ContainsFunc(r.tallies, func(t *tally) bool { return t.StoppedEarly }) {
			r.status = Incomplete
		}
		return
	}
	r.failure = NewFailure(r.engine.Secrets.Error(err))
	r.failure.Invalid = r.failure.Category == errcode.InvalidScript.Category && !r.anyEnded
	if e, ok := errors.AsType[*nodeError](err); ok {
		r.failure.Node = e.node.ID
		if _, inCall := errors.AsType[*nodeError](e.err); inCall { // the answers are for a node of another script
			r.failure.Answers = nil
		}
	}
}

func statusAfter(err error) Status {
	if err == nil {
		return Succeeded
	}
	switch errcode.Of(err) {
	case errcode.Cancelled:
		return Cancelled
	case errcode.Waiting:
		return Waiting
	case errcode.PartialCommit:
		return Partial
	case errcode.CommitUnknown:
		return Unknown
	}
	return Failed
}

func (r *Run) locked(do func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	do()
}

func (r *Run) log(level slog.Level, node, text string) {
	if r.options.OnLog != nil {
		r.logMu.Lock()
		defer r.logMu.Unlock()
		r.options.OnLog(LogEntry{Time: time.Now().UTC(), Level: level.String(), Node: node, Message: r.engine.Secrets.Redact(text)})
	}
}

// nodeError is an error with the node in which it arose.
type nodeError struct {
	node *node
	err  error
}

func (e *nodeError) Error() string { return e.node.ID + ": " + e.err.Error() }
func (e *nodeError) Unwrap() error { return e.err }
