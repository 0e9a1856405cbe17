package scheduler

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"stevedore/connectors/errcode"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/workspace/jobs"
	"stevedore/projectstore"
)

// DefaultJobs is how many runs a server has going at once, unless it is told otherwise.
const DefaultJobs = 4

// ServerOptions configure a Server. The callbacks may be nil, and are called from several goroutines.
type ServerOptions struct {
	// Jobs is the most runs at once; DefaultJobs if 0. One script never has two at once in one environment.
	Jobs int
	// Grace is how long a server that is stopped lets its runs go on, before it cancels them.
	Grace time.Duration

	// Prepare may amend the Setup and the Options of a run that is about to be recorded, and may block.
	// After an error the occurrence stays queued, with that as its reason, and is tried again a minute later.
	Prepare func(ctx context.Context, launch *Launch) error
	// OnStart is given each run just before it is executed, and OnEnd its report.
	OnStart func(launch Launch, job *jobs.Job)
	OnEnd   func(launch Launch, report runreport.Report)
	// OnLog is told what the server does. The Node of an entry is the name of its schedule, if it has one.
	OnLog func(runreport.LogEntry)
}

// Server runs a project's schedules. It reads them and their scripts anew each time, so an edit needs no restart.
type Server struct {
	Manager
	options        ServerOptions
	id             int64
	onlyBackfillOf string // the schedule, if that is all it runs

	// Only the goroutine that ticks uses these.
	watchers     map[string]*watcher
	lastErrors   map[string]string // by schedule, so that one is logged once
	lastBlockers map[string]projectstore.Blocker
	turn         int // the schedule that is asked first for a run, so that none is starved

	runs, chores sync.WaitGroup
	running      atomic.Int64
	isSending    atomic.Bool
	runEnded     chan struct{}
	monitor      monitor
}

// NewServer returns a server, which can be run once.
func (m Manager) NewServer(options ServerOptions) *Server {
	options.Jobs = cmp.Or(options.Jobs, DefaultJobs)
	return &Server{
		Manager:      m,
		options:      options,
		watchers:     map[string]*watcher{},
		lastErrors:   map[string]string{},
		lastBlockers: map[string]projectstore.Blocker{},
		runEnded:     make(chan struct{}, 1),
	}
}

// errStopped is the failure of a run that outlasts the grace.
var errStopped = errcode.Cancelled.Errorf("the server was stopped, so the run was cancelled, and its open work rolled back")

// Run serves until ctx is cancelled. It then starts nothing more, and returns once its runs have ended or been cancelled.
// It fails only if it cannot begin. Keep the project open until it has returned.
func (s *Server) Run(ctx context.Context) error {
	return s.serve(ctx, func() bool { return false })
}

func (s *Server) serve(ctx context.Context, isDone func() bool) error {
	id, leave, err := s.project.Servers.Register(s.onlyBackfillOf == "", s.Now())
	if err != nil {
		return err
	}
	defer leave()
	s.id = id

	runCtx, cancelRuns := context.WithCancelCause(context.WithoutCancel(ctx))
	defer cancelRuns(nil)

	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for ctx.Err() == nil && !isDone() {
		s.tick(ctx, runCtx)
		select {
		case <-ticker.C:
		case <-s.runEnded:
		case <-ctx.Done():
		}
	}

	if count := s.running.Load(); count > 0 && ctx.Err() != nil && s.options.Grace > 0 {
		s.logf(slog.LevelInfo, "", "stopping: runs that are going on (%d) have %s to end", count, s.options.Grace)
	}
	endOfGrace := time.AfterFunc(s.options.Grace, func() { cancelRuns(errStopped) })
	defer endOfGrace.Stop()
	s.runs.Wait()
	s.chores.Wait()

	s.tellOfLastRuns(context.WithoutCancel(ctx))
	return nil
}

// tellOfLastRuns does not leave the news of a cancelled run to a next server, which may be days away.
func (s *Server) tellOfLastRuns(ctx context.Context) {
	const longest = 10 * time.Second
	ctx, cancel := context.WithTimeout(ctx, longest)
	defer cancel()

	entries, err := s.entries()
	if err == nil {
		err = s.reviewEnded(entries)
	}
	s.logOnce("", err)
	s.sendAll(ctx)
}

// tick does whatever is due, and leaves the slow parts to goroutines. Runs get runCtx, which outlasts ctx by the grace.
func (s *Server) tick(ctx, runCtx context.Context) {
	entries, err := s.entries()
	if err != nil {
		s.logOnce("", err)
		s.monitor.noteTick(err)
		return
	}

	_, aliveErr := s.project.Servers.Alive() // that frees what dead servers had claimed
	err = cmp.Or(aliveErr, s.reviewEnded(entries))
	s.logOnce("", err)
	s.forgetDeleted(entries)

	first := s.turn
	for i := range entries {
		at := (first + i) % len(entries)
		started, itsErr := s.tend(ctx, runCtx, entries[at])
		if started {
			s.turn = at + 1
		}
		s.logOnce(entries[at].Name, itsErr)
		err = cmp.Or(err, itsErr)
	}
	s.monitor.noteTick(err)

	if s.isSending.CompareAndSwap(false, true) {
		s.chores.Go(func() {
			defer s.isSending.Store(false)
			s.sendAll(ctx)
		})
	}
}

// tend records what is due for one schedule, and starts the head of its queue if it can.
func (s *Server) tend(ctx, runCtx context.Context, e entry) (started bool, err error) {
	if s.onlyBackfillOf != "" && s.onlyBackfillOf != e.Name {
		return false, nil
	}
	if s.onlyBackfillOf == "" {
		s.watch(ctx, e)
		if err := cmp.Or(s.recordSlots(e), s.reviewLate(e)); err != nil {
			return false, err
		}
	}
	if s.running.Load() >= int64(s.options.Jobs) || ctx.Err() != nil {
		return false, nil
	}

	queue := e.queue()
	queue.OnlyBackfill = e.state.Paused || s.onlyBackfillOf != ""
	claimed, err := s.project.Occurrences.Claim(queue, s.id, s.Now())
	if claimed == nil {
		return false, cmp.Or(err, s.logBlocker(e))
	}

	s.running.Add(1)
	s.runs.Go(func() {
		s.launch(ctx, runCtx, Launch{Schedule: e.Schedule, Occurrence: *claimed})
		s.running.Add(-1)
		select {
		case s.runEnded <- struct{}{}:
		default:
		}
	})
	return true, nil
}

// logBlocker says once what a queue waits for.
func (s *Server) logBlocker(e entry) error {
	blocker, err := s.project.Occurrences.Blocker(e.queue())
	if blocker != nil && *blocker != s.lastBlockers[e.Name] {
		s.logf(slog.LevelInfo, e.Name, "%s", describeBlocker(*blocker))
		s.lastBlockers[e.Name] = *blocker
	}
	return err
}

func (s *Server) forgetDeleted(entries []entry) {
	isDeleted := func(name string) bool {
		return name != "" && !slices.ContainsFunc(entries, func(e entry) bool { return e.Name == name })
	}
	maps.DeleteFunc(s.watchers, func(name string, _ *watcher) bool { return isDeleted(name) })
	maps.DeleteFunc(s.lastBlockers, func(name string, _ projectstore.Blocker) bool { return isDeleted(name) })
	maps.DeleteFunc(s.lastErrors, func(name, _ string) bool { return isDeleted(name) })
}

// logOnce logs an error unless it is the one that the last tick had.
func (s *Server) logOnce(name string, err error) {
	if err == nil {
		delete(s.lastErrors, name)
		return
	}
	if s.lastErrors[name] != err.Error() {
		s.logf(slog.LevelError, name, "%s", err)
	}
	s.lastErrors[name] = err.Error()
}

func (s *Server) logf(level slog.Level, name, format string, args ...any) {
	if s.options.OnLog != nil {
		message := s.workspace.Secrets.Redact(fmt.Sprintf(format, args...))
		s.options.OnLog(runreport.LogEntry{Time: s.Now().UTC(), Level: level.String(), Node: name, Message: message})
	}
}

// persist repeats a write that ends a claim, since nobody else may end that while this server lives.
func (s *Server) persist(ctx context.Context, name string, write func() error) {
	const pause = 5 * time.Second
	for err := write(); err != nil; err = write() {
		s.logf(slog.LevelError, name, "%s", err)
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return
		}
	}
}
