// Package liverun drives one run for the window: it pauses at breakpoints, and gathers
// what happens so that the window can ask for it at its own pace.
package liverun

import (
	"context"
	"maps"
	"slices"
	"sync"

	"stevedore/internal/engine"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/workspace/jobs"
)

// maxLogLines bounds the log that is held while a run goes on. The project keeps all of it.
const maxLogLines = 5000

// State is how a run stands.
type State struct {
	runreport.Report
	Log []runreport.LogEntry
	// PausedAt are the nodes of the stage that the run waits to start, if it is paused.
	PausedAt []string
}

// Run is a run in progress. Its methods may be called from any goroutine.
type Run struct {
	mu          sync.Mutex
	job         *jobs.Job
	breakpoints map[string]bool
	stepping    bool
	pausedAt    []string
	resume      chan struct{}
	log         []runreport.LogEntry
	cancelled   bool
	cancel      context.CancelFunc
}

// New readies a run. With stepping set, it pauses before its first stage.
func New(breakpoints map[string]bool, stepping bool) *Run {
	return &Run{breakpoints: maps.Clone(breakpoints), stepping: stepping}
}

// NewJob readies what is to run, with the options through which it is watched.
type NewJob func(context.Context, engine.RunOptions) (*jobs.Job, error)

// Execute runs a job to its end. If there was none to record, the report has no run's number.
func (r *Run) Execute(ctx context.Context, newJob NewJob) (runreport.Report, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	r.mu.Lock()
	r.cancel = cancel
	if r.cancelled {
		cancel()
	}

	r.mu.Unlock()
	job, err := newJob(ctx, engine.RunOptions{OnLog: r.addToLog, BeforeStage: r.beforeStage})
	if err != nil {
		return runreport.Report{}, err
	}

	r.mu.Lock()
	r.job = job
	r.mu.Unlock()
	return job.Execute(ctx)
}

// Cancel stops the run, which rolls back whatever is open.
func (r *Run) Cancel() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.cancelled = true
	r.pausedAt = nil
	if r.cancel != nil {
		r.cancel()
	}
}

// SetBreakpoints changes where the run pauses from now on.
func (r *Run) SetBreakpoints(breakpoints map[string]bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.breakpoints = maps.Clone(breakpoints)
}

// Resume lets a paused run go on: to the next stage if step is set, or else to the next breakpoint.
func (r *Run) Resume(step bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.pausedAt != nil {
		r.stepping = step
		r.pausedAt = nil
		close(r.resume)
	}
}

// State returns how the run stands. It does no I/O.
func (r *Run) State() State {
	r.mu.Lock()
	job := r.job
	state := State{Report: runreport.Report{Status: runreport.Running}, Log: slices.Clip(r.log), PausedAt: r.pausedAt}
	r.mu.Unlock()
	if job != nil {
		state.Report = job.Snapshot()
	}
	return state
}

func (r *Run) addToLog(entry runreport.LogEntry) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.log = append(r.log[max(len(r.log)-maxLogLines+1, 0):], entry)
}

func (r *Run) beforeStage(ctx context.Context, nodes []string) {
	resume := make(chan struct{})
	r.mu.Lock()
	pause := !r.cancelled && (r.stepping || slices.ContainsFunc(nodes, func(id string) bool { return r.breakpoints[id] }))
	if pause {
		r.pausedAt = nodes
		r.resume = resume
	}

	r.mu.Unlock()
	if pause {
		select {
		case <-resume:
		case <-ctx.Done():
		}
	}
}
