package scheduler

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	"stevedore/connectors/errcode"
	"stevedore/internal/engine"
	"stevedore/internal/engine/resolve"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/expr/template"
	"stevedore/internal/script"
	"stevedore/internal/workspace"
	"stevedore/internal/workspace/connections"
	"stevedore/internal/workspace/jobs"
	"stevedore/internal/workspace/schedule"
	"stevedore/projectstore"
)

// Launch is a run that a server is about to start.
type Launch struct {
	Schedule schedule.Schedule
	// Occurrence has a Run only if that is to be resumed. The run then keeps the script that it began with.
	Occurrence projectstore.Occurrence
	Script     *script.Script // as it is saved
	Setup      workspace.Setup
	Options    engine.RunOptions
}

func (l Launch) subject() string { return Subject(l.Occurrence, l.Schedule.Zone()) }

// retryStartAfter is how long an occurrence whose run cannot start waits for its next try.
const retryStartAfter = time.Minute

// launch takes a claimed occurrence to the end of its run, or gives the claim back.
func (s *Server) launch(ctx, runCtx context.Context, l Launch) {
	job, err := s.newJob(ctx, &l)
	if err != nil {
		s.giveBack(ctx, l, err)
		return
	}

	run := *job.Snapshot().Run
	if err := s.link(l.Occurrence, run); err != nil {
		cancelled, cancel := context.WithCancel(ctx)
		cancel()
		_, _ = job.Execute(cancelled) // that only closes the run's record
		s.giveBack(ctx, l, err)
		return
	}

	s.logf(slog.LevelInfo, l.Schedule.Name, "run %d of %s starts, for %s", run, l.Schedule.Script, l.subject())
	if s.options.OnStart != nil {
		s.options.OnStart(l, job)
	}

	report, err := job.Execute(runCtx)
	if err != nil {
		s.logf(slog.LevelError, l.Schedule.Name, "run %d is not fully recorded: %s", run, err)
	}

	s.logEnd(l.Schedule.Name, report)
	s.monitor.noteRun(l.Schedule.Name, report)
	if s.options.OnEnd != nil {
		s.options.OnEnd(l, report)
	}
}

func (s *Server) newJob(ctx context.Context, l *Launch) (_ *jobs.Job, err error) {
	if err := checkRunnable(s.workspace, l.Schedule); err != nil {
		return nil, err
	}

	l.Script, err = s.workspace.Scripts().Get(l.Schedule.Script)
	if err != nil {
		return nil, err
	}
	l.Setup, err = s.setupFor(l.Schedule, l.Occurrence)
	if err != nil {
		return nil, err
	}

	if s.options.Prepare != nil {
		if err := s.options.Prepare(ctx, l); err != nil {
			return nil, err
		}
	}
	if l.Occurrence.Run != 0 {
		return jobs.Of(s.workspace).Resume(ctx, l.Occurrence.Run, l.Setup, jobs.Resumption{}, l.Options)
	}

	if l.Occurrence.File != "" {
		if err := s.checkFile(ctx, *l); err != nil {
			return nil, err
		}
	}
	return jobs.Of(s.workspace).New(l.Script, l.Setup, l.Options)
}

func (m Manager) setupIn(environment string) workspace.Setup {
	return workspace.Setup{
		Environment: environment,
		Variables:   map[string]string{},
		Connections: maps.Clone(m.Given.Connections),
		Recalled:    slices.Clone(m.Given.Recalled),
	}
}

// setupOf gives the schedule's environment and variables.
func (m Manager) setupOf(s schedule.Schedule) (setup workspace.Setup, err error) {
	setup = m.setupIn(s.Environment)
	for name, text := range s.Variables {
		setup.Variables[name], err = template.Expand(text, connections.EnvLookup(&m.workspace.Secrets))
		if err != nil {
			return setup, fmt.Errorf("the variable %s: %w", name, err)
		}
	}
	return setup, nil
}

// setupFor adds the variables of an occurrence. A run's record keeps them, so Resume has the same.
func (m Manager) setupFor(s schedule.Schedule, o projectstore.Occurrence) (workspace.Setup, error) {
	setup, err := m.setupOf(s)
	if o.Day != "" {
		setup.Variables["today"] = o.Day
	}
	if o.File != "" {
		setup.Variables[resolve.TriggerFile] = m.expandPath(o.File)
	}
	return setup, err
}

func (s *Server) link(o projectstore.Occurrence, run int64) error {
	if o.Run == run {
		return nil
	}

	linked, err := s.project.Occurrences.Link(o.ID, s.id, run)
	if err == nil && !linked {
		return errcode.Busy.Errorf("another server has taken it, since this one's lock file was removed; restart this server")
	}
	return err
}

// giveBack ends the claim on an occurrence whose run cannot start. Unless no later try could do better, it stays queued.
func (s *Server) giveBack(ctx context.Context, l Launch, cause error) {
	o := l.Occurrence
	o.Outcome = projectstore.Queued
	o.Reason = s.workspace.Secrets.Redact("the run cannot start: " + cause.Error())
	switch {
	case ctx.Err() != nil:
		o.Reason = ""
	case errors.Is(cause, errFileGone):
		o.Outcome = projectstore.Gone
		o.Reason = cause.Error()
	case errors.Is(cause, errFileLoaded):
		o.Outcome = projectstore.Skipped
		o.Reason = cause.Error()
	case errors.Is(cause, errAmbiguousName), o.Run != 0:
		o.Outcome = outcomeOf(runreport.Failed)
	default:
		o.NotBefore = s.Now().Add(retryStartAfter)
	}

	var notifications []projectstore.Notification
	if o.Reason != "" && o.Reason != l.Occurrence.Reason {
		s.logf(slog.LevelWarn, o.Schedule, "for %s: %s", l.subject(), o.Reason)
	}
	isFailure := o.Reason != "" && o.Outcome != projectstore.Gone && o.Outcome != projectstore.Skipped
	if isFailure && l.Schedule.Notify.Tells(schedule.OnFailure) {
		notifications = append(notifications, s.notification(l.Schedule, fmt.Sprintf("start %d", o.ID),
			"cannot start a run", fmt.Sprintf("For %s, %s", l.subject(), o.Reason)))
	}
	s.persist(ctx, o.Schedule, func() error { return s.project.Occurrences.Release(o, s.id, notifications...) })
}

func (s *Server) logEnd(name string, report runreport.Report) {
	text := fmt.Sprintf("run %d ended as %s in %.2f s: %s", *report.Run, report.Status, report.Seconds, countsOf(report))
	if report.Error != nil {
		text += "; " + report.Error.Message
	}

	level := slog.LevelError
	switch {
	case report.Status == runreport.Succeeded && report.Rejected == 0:
		level = slog.LevelInfo
	case report.Status == runreport.Succeeded, report.Status == runreport.Waiting:
		level = slog.LevelWarn
	}
	s.logf(level, name, "%s", text)
}

func countsOf(report runreport.Report) string {
	return fmt.Sprintf("%d read, %d loaded, %d rejected", report.Read, report.Loaded, report.Rejected)
}
