package cli

import (
	"bufio"
	"context"
	"fmt"
	"sync"
	"time"

	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/engine"
	"stevedore/internal/script"
	"stevedore/internal/workspace"
)

// shownRejects is how much of the error data the summary shows.
const shownRejects = 10

// rejectSink takes a run's rejects for the summary, and for --rejects.
type rejectSink struct {
	mu    sync.Mutex
	first []record.Reject
	file  *workspace.RejectFile // nil without --rejects
}

func (s *rejectSink) add(reject record.Reject) error {
	if len(s.first) < shownRejects {
		s.first = append(s.first, reject)
	}
	return s.withFile(func(file *workspace.RejectFile) error { return file.Add(reject) })
}

func (s *rejectSink) retract(kept int64) error {
	s.first = s.first[:min(int(kept), len(s.first))]
	return s.withFile(func(file *workspace.RejectFile) error { return file.Retract(kept) })
}

func (s *rejectSink) save(ctx context.Context) error {
	return s.withFile(func(file *workspace.RejectFile) error { return file.Save(ctx) })
}

// close completes the file. After a cancel it has only a moment, since all that is unsaved is of work that was rolled back.
func (s *rejectSink) close(ctx context.Context, report engine.Report) error {
	// A run that never read a row leaves an older file alone, and so does one that found the path in other use.
	if report.Error != nil && (report.Read == 0 || report.Error.Type == errcode.WrongUsage.Name) {
		return nil
	}
	const grace = 500 * time.Millisecond
	closing, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })()
	return s.withFile(func(file *workspace.RejectFile) error {
		err := file.Close(closing)
		if err != nil && closing.Err() != nil {
			return fmt.Errorf("there was no time to write the rejects of the work that was rolled back: %w", err)
		}
		return err
	})
}

func (s *rejectSink) withFile(use func(*workspace.RejectFile) error) error {
	if s.file == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := use(s.file); err != nil {
		return fmt.Errorf("--rejects: %w", err)
	}
	return nil
}

// execute runs a script, prints its result and sets the exit code.
func (p *program) execute(ctx context.Context, s *script.Script, setup workspace.Setup, rejectsPath string) error {
	return p.watch(ctx, setup, rejectsPath, func(options engine.RunOptions) (*workspace.Job, error) { return p.NewJob(s, setup, options) })
}

func (p *program) newRejectFile(setup workspace.Setup, path string) (*workspace.RejectFile, error) {
	if err := p.CheckOutput(setup, path); err != nil {
		return nil, err
	}
	return workspace.NewRejectFile(path)
}

// watch does the same for any job.
func (p *program) watch(ctx context.Context, setup workspace.Setup, rejectsPath string, newJob func(engine.RunOptions) (*workspace.Job, error)) (err error) {
	p.askForPasswords()
	var rejects rejectSink
	if rejectsPath != "" {
		rejects.file, err = p.newRejectFile(setup, rejectsPath)
		if err != nil {
			return fmt.Errorf("--rejects: %w", err)
		}
		defer rejects.file.Discard()
	}
	pauses := &breakpoints{program: p, answers: bufio.NewReader(p.in)}
	job, err := newJob(engine.RunOptions{
		Rehearse: p.rehearse, OnLog: p.logEntry, BeforeStage: pauses.beforeStage,
		RejectsPath: rejectsPath, OnReject: rejects.add, OnRetract: rejects.retract, BeforeCommit: func() error { return rejects.save(ctx) },
	})
	if err != nil {
		return err
	}
	pauses.snapshot = job.Snapshot
	stopProgress := func() {}
	if p.terminal != nil && !p.quiet {
		stopProgress = p.terminal.showProgress(job.Snapshot)
	}
	report, recordErr := job.Execute(ctx)
	stopProgress()

	// These leave the exit code alone, which must still say whether the load was committed.
	if err := rejects.close(ctx, report); err != nil {
		fmt.Fprintln(p.log, "stevedore: the error data is not all written:", printable(err.Error()))
		rejectsPath = ""
	}
	if recordErr != nil {
		fmt.Fprintln(p.log, "stevedore: the run is not fully recorded:", printable(recordErr.Error()))
	}
	p.exitCode = exitCodeOf(report)
	return p.printReport(report, rejects.first, rejectsPath)
}

func exitCodeOf(report engine.Report) int {
	switch {
	case report.Status == engine.Waiting:
		return exitWaiting
	case report.Status == engine.Incomplete:
		return exitIncomplete
	case report.Error != nil && report.Error.Invalid:
		return exitUsage
	case report.Status != engine.Succeeded:
		return exitFailed
	case report.Rejected > 0:
		return exitWithRejects
	}
	return exitSucceeded
}
