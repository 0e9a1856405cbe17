package engine

import (
	"cmp"
	"log/slog"
	"sync/atomic"
	"time"

	"stevedore/internal/engine/account"
	"stevedore/internal/engine/commit"
	"stevedore/internal/engine/connect"
	"stevedore/internal/engine/history"
	"stevedore/internal/engine/inputfiles"
	"stevedore/internal/engine/marks"
	"stevedore/internal/engine/paths"
	"stevedore/internal/engine/plan"
	"stevedore/internal/engine/rehearse"
	"stevedore/internal/engine/resolve"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/engine/workbooks"
	"stevedore/internal/script"
)

// This file is where the kind of a run is chosen. The rest of the engine works with whatever it is given here.
//
//	             sessions and files   project             stages recorded
//	a run        real                 if there is one     with a project
//	a rehearsal  never commit         read, and rejects   no
//	a test       none, never commit   none               no
//	a design     read-only, or none   none                no

// mode is all else that differs between the kinds of run.
type mode struct {
	// These are what a step is told.
	sampling   bool // a sample of each source will do
	offline    bool
	rehearsing bool

	// streams is false while steps are only prepared, or previewed one by one.
	// No transaction begins then, and no path is reserved.
	streams bool
	// writes is false in a rehearsal too. Nothing is then locked, pushed down into a database or followed up,
	// and a plain writer takes the place of a target that commits by itself.
	writes bool
	// stopsAtLimit is false where every bad row is to be found, so that a passed limit fails the stage only at its end.
	stopsAtLimit bool
	// waits is false where a question for a person fails the run, since nobody is to answer it.
	waits bool
	// lacksProject keeps a target from asking a person, since the question could not be saved.
	lacksProject bool
}

var (
	runMode       = mode{streams: true, writes: true, stopsAtLimit: true, waits: true}
	rehearsalMode = mode{rehearsing: true, streams: true}
	testMode      = mode{rehearsing: true, streams: true, offline: true, waits: true}
	designMode    = mode{sampling: true, stopsAtLimit: true}
)

// runContext is what all the scripts of one run share.
type runContext struct {
	engine  *Engine
	options RunOptions
	mode    mode
	// resolveMode says whether variables have their final values.
	resolveMode resolve.Mode

	log       *runLog
	counts    account.Run
	rejects   *rejectLog
	paths     *paths.Guard
	workbooks *workbooks.Registry
	snapshot  func() runreport.Report // nil in a design

	pool      *connect.Pool
	runLocks  *connect.RunLocks
	commits   *commit.Coordinator
	retries   retryPolicy
	rehearsal *rehearse.Log

	// project is history.Discard without one. journal is that in a rehearsal too.
	project, journal history.RunStore
	recorder         recorder
	resumer          resumer
	workLocks        *history.WorkLocks
	marks            *marks.Run
	fileOffers       *inputfiles.Offers
	fileLoads        *inputfiles.Loads // nil without a project

	worker *workerCall // nil unless it is one call on a worker

	// previewed are the nodes that may call a web API for a preview, and isSampled says that one has not given all its rows.
	previewed []*plan.Node
	isSampled atomic.Bool

	anyStageSucceeded atomic.Bool
	cleanups          []func() // for the end of the run
}

// newRunContext is for a run or a rehearsal.
func (e *Engine) newRunContext(s *script.Script, options RunOptions) *runContext {
	c := e.newPlainContext(s, options)
	connection := connect.Options{Log: func(level slog.Level, text string) { c.log.write(level, "", text) }}

	c.mode = runMode
	c.mode.lacksProject = options.History == nil
	if options.History != nil {
		c.project = options.History
		c.rejects.store = options.History
		c.marks.Project = options.History
		c.fileLoads = c.newFileLoads(options.History)
	}

	if options.Resume {
		c.resumer = resumption{}
	}

	switch {
	case options.Rehearse || options.Test:
		files := &rehearse.Files{Log: c.rehearsal}
		c.mode = rehearsalMode
		c.marks.ReadOnly = true
		c.commits.Rehearsal = files
		c.cleanups = append(c.cleanups, files.Remove)
		connection.Rehearse = c.rehearsal.Wrap
	case options.History != nil:
		c.journal = options.History
		c.recorder = projectRecorder{}
		c.commits.Log = options.History
		c.workLocks.Store = options.History
	}

	if options.Test {
		c.mode = testMode
		connection.Access = connect.Offline
	}

	c.connect(connection)
	return c
}

// newDesignContext is for describing or previewing a script. Its steps are prepared, and no transaction begins.
func (e *Engine) newDesignContext(s *script.Script, options RunOptions, access connect.Access) *runContext {
	c := e.newPlainContext(s, RunOptions{ID: options.ID, Started: cmp.Or(options.Started, time.Now())})
	c.mode = designMode
	c.mode.offline = access == connect.Offline
	c.resolveMode = resolve.Provisional
	c.connect(connect.Options{Access: access})
	return c
}

// newPlainContext has no project, and is not connected yet.
func (e *Engine) newPlainContext(s *script.Script, options RunOptions) *runContext {
	c := &runContext{
		engine:    e,
		options:   options,
		log:       &runLog{secrets: e.Secrets, listener: options.OnLog, savedListener: options.OnSavedLog},
		rejects:   newRejectLog(options),
		rehearsal: &rehearse.Log{Secrets: e.Secrets},
		project:   history.Discard{},
		journal:   history.Discard{},
		recorder:  noRecorder{},
		resumer:   freshStart{},
		workLocks: &history.WorkLocks{Store: history.Discard{}},
	}
	c.rejects.hasNoReader = !e.mayReadRejects(s)
	c.paths = &paths.Guard{
		Dir:         e.Dir,
		CheckOutput: func(path string) error { return e.Host.CheckOutput(path) },
		Initial:     func() []*paths.Use { return e.initialPaths(s, options) },
		Foreseen:    func() ([]*paths.Use, error) { return c.foreseenPaths(s) },
	}
	c.fileOffers = &inputfiles.Offers{Dir: e.Dir}
	c.workbooks = &workbooks.Registry{Dir: e.Dir, Saved: c.savedSheets}
	c.commits = &commit.Coordinator{
		BeforeCommit: c.rejects.flushListener,
		Warn:         func(text string) { c.log.write(slog.LevelWarn, "", text) },
		IsScriptWide: s.SharesTransaction(),
	}
	c.retries = retryPolicy{limit: s.Retries, log: c.log}
	c.marks = &marks.Run{ID: options.ID, Host: e.Host, WorkLocks: c.workLocks, Secrets: e.Secrets}
	return c
}

func (c *runContext) connect(options connect.Options) {
	opener := connect.NewOpener(c.engine.Host, options)
	c.pool = connect.NewPool(opener)
	c.runLocks = connect.NewRunLocks(opener)
	c.commits.Pool = c.pool
	c.retries.pool = c.pool
	c.marks.Opener = opener
}

func (c *runContext) close() {
	c.pool.Close()
	c.runLocks.Release()
	for _, cleanup := range c.cleanups {
		cleanup()
	}
}
