package schedules

import (
	"context"
	"errors"
	"log/slog"

	"stevedore/app/internal/background"
	"stevedore/app/internal/session/documents"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/workspace/jobs"
	"stevedore/internal/workspace/scheduler"
)

// Server runs the open project's schedules while the window is open, once the user has turned that on.
// The choice is kept nowhere, since opening a project must run nothing.
// It is used on the UI thread.
type Server struct {
	// OnChange reports that it has started or stopped, or that one of its runs has.
	OnChange func()
	// OnError reports what went wrong with the server itself.
	OnError func(error)

	documents *documents.Model
	approve   Approver
	serving   *serving // nil while it is off
	turningOn background.Job
}

// serving is one server of one project, from its start to its end.
type serving struct {
	cancel    context.CancelFunc
	runs      int
	whenEnded []func()
	restarts  bool // another server is to follow it
}

// NewServer returns a server that is off.
func NewServer(docs *documents.Model, approve Approver) *Server {
	return &Server{documents: docs, approve: approve}
}

// IsOn reports whether it is serving.
func (s *Server) IsOn() bool { return s.serving != nil && s.serving.whenEnded == nil }

// Runs returns how many of its runs are going on.
func (s *Server) Runs() int {
	if s.serving == nil {
		return 0
	}
	return s.serving.runs
}

// TurnOn first asks about the commands that the schedules would run, while the user is there to answer.
func (s *Server) TurnOn(done func(error)) {
	if s.documents.Project.IsUntitled() {
		done(errors.New("save the project first"))
		return
	}

	gate := s.newCommandGate()
	background.Do(&s.turningOn, gate.approveAll, func(err error) {
		if err == nil && !s.IsOn() {
			s.start()
		}
		done(err)
	})
}

// Stop cancels the runs that are going on, and calls done once the project may be closed.
func (s *Server) Stop(done func()) {
	s.turningOn.Cancel()
	if s.serving == nil {
		done()
		return
	}

	s.serving.whenEnded = append(s.serving.whenEnded, done)
	s.serving.restarts = false
	s.serving.cancel()
	s.OnChange()
}

func (s *Server) newCommandGate() *commandGate {
	return &commandGate{workspace: s.documents.Project.Workspace, approve: s.approve}
}

func (s *Server) start() {
	if last := s.serving; last != nil { // it is still rolling back
		last.restarts = true
		return
	}

	ctx, cancel := context.WithCancel(context.Background())
	current := &serving{cancel: cancel}
	s.serving = current
	server := scheduler.Of(s.documents.Project.Workspace).NewServer(s.optionsFor(current))

	background.Do(new(background.Job), func(context.Context) error { return server.Run(ctx) }, func(err error) {
		cancel()
		s.serving = nil
		if err != nil {
			s.OnError(err)
		}
		s.OnChange()
		for _, done := range current.whenEnded {
			done()
		}
		if current.restarts {
			s.start()
		}
	})
	s.OnChange()
}

func (s *Server) optionsFor(current *serving) scheduler.ServerOptions {
	dispatch := background.Dispatch
	addRuns := func(count int) {
		dispatch(func() {
			current.runs += count
			s.OnChange()
		})
	}

	return scheduler.ServerOptions{
		Prepare: s.newCommandGate().prepare,
		OnStart: func(scheduler.Launch, *jobs.Job) { addRuns(1) },
		OnEnd:   func(scheduler.Launch, runreport.Report) { addRuns(-1) },
		OnLog: func(entry runreport.LogEntry) {
			if entry.Level == slog.LevelError.String() && entry.Node == "" { // a schedule's own errors show in its status
				dispatch(func() { s.OnError(errors.New(entry.Message)) })
			}
		},
	}
}
