package cli

import (
	"bufio"
	"cmp"
	"context"
	"fmt"

	"stevedore/connectors/record"
	"stevedore/internal/engine"
	"stevedore/internal/script"
	"stevedore/internal/workspace"
)

// shownRejects is how much of the error data the summary shows.
const shownRejects = 10

// rejectSink takes a run's rejects for the summary, and for --rejects.
type rejectSink struct {
	first []record.Reject
	file  *workspace.RejectFile
}

func (s *rejectSink) add(reject record.Reject) error {
	if len(s.first) < shownRejects {
		s.first = append(s.first, reject)
	}
	if s.file == nil {
		return nil
	}
	return s.file.Add(reject)
}

func (s *rejectSink) retract(kept int64) error {
	if s.first = s.first[:min(int(kept), len(s.first))]; s.file == nil {
		return nil
	}
	return s.file.Retract(kept)
}

// execute runs a script, prints its result and sets the exit code.
func (p *program) execute(ctx context.Context, s *script.Script, setup workspace.Setup, rejectsPath string) error {
	return p.watch(ctx, rejectsPath, func(options engine.RunOptions) (*workspace.Job, error) { return p.NewJob(s, setup, options) })
}

// watch does the same for any job.
func (p *program) watch(ctx context.Context, rejectsPath string, newJob func(engine.RunOptions) (*workspace.Job, error)) (err error) {
	p.askForPasswords()
	var rejects rejectSink
	if rejectsPath != "" {
		if rejects.file, err = workspace.NewRejectFile(rejectsPath); err != nil {
			return fmt.Errorf("--rejects: %w", err)
		}
		defer rejects.file.Discard()
	}
	pauses := &breakpoints{program: p, answers: bufio.NewReader(p.in)}
	job, err := newJob(engine.RunOptions{Rehearse: p.rehearse, OnLog: p.logEntry, OnReject: rejects.add, OnRetract: rejects.retract, BeforeStage: pauses.beforeStage})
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
	// A run that never read a row leaves an older file alone.
	if rejects.file != nil && (report.Read > 0 || report.Error == nil) {
		recordErr = cmp.Or(rejects.file.Close(), recordErr)
	}
	if recordErr != nil { // the exit code must still say whether the load was committed
		fmt.Fprintln(p.log, "stevedore: the run's record is incomplete:", printable(recordErr.Error()))
	}
	p.exitCode = exitCodeOf(report)
	return p.printReport(report, rejects.first, rejectsPath)
}

func exitCodeOf(report engine.Report) int {
	switch {
	case report.Status == engine.Waiting:
		return exitWaiting
	case report.Error != nil && report.Error.Invalid:
		return exitUsage
	case report.Status != engine.Succeeded:
		return exitFailed
	case report.Rejected > 0:
		return exitWithRejects
	}
	return exitSucceeded
}
