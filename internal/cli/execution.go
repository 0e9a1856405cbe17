package cli

import (
	"bufio"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"stevedore/internal/engine"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/script"
	"stevedore/internal/workspace"
	"stevedore/internal/workspace/jobs"
)

// jobOptions are the flags of the commands that run a job. Each command has those that apply to it.
type jobOptions struct {
	rejectsPath string
	rehearse    bool
	breakAt     []string
	// shownSQL has been printed already, so a rehearsal does not list it again.
	shownSQL string
}

func (o *jobOptions) addRejectsFlag(command *cobra.Command) {
	command.Flags().StringVar(&o.rejectsPath, "rejects", "", "write the error data to this `FILE` (.csv, .jsonl or .xlsx)")
}

func (o *jobOptions) addRehearseFlag(command *cobra.Command) {
	command.Flags().BoolVar(&o.rehearse, "rehearse", false,
		"read everything, report what would load and what would be rejected, and change nothing")
}

// jobMaker makes a job that reports to the command line through these options.
type jobMaker func(engine.RunOptions) (*jobs.Job, error)

// runScript runs a script, prints its log and its result, and sets the exit code.
func (inv *invocation) runScript(ctx context.Context, s *script.Script, setup workspace.Setup, options jobOptions) error {
	if err := inv.createProjectToRun(s, setup); err != nil {
		return err
	}
	return inv.runJob(ctx, setup, options, func(runOptions engine.RunOptions) (*jobs.Job, error) {
		return jobs.Of(inv.workspace).New(s, setup, runOptions)
	})
}

// runJob does the same for any job.
func (inv *invocation) runJob(ctx context.Context, setup workspace.Setup, options jobOptions, newJob jobMaker) error {
	inv.promptForPasswords()

	var rejects rejectSink
	if options.rejectsPath != "" {
		if err := rejects.open(inv.workspace, setup, options.rejectsPath); err != nil {
			return fmt.Errorf("--rejects: %w", err)
		}
		defer rejects.file.Discard()
	}

	printer := &runPrinter{
		console: &inv.console, projectPath: inv.projectPath, rejectsPath: options.rejectsPath, shownSQL: options.shownSQL,
		notCarried: map[string][]string{},
	}
	pauses := &breakpoints{console: &inv.console, nodes: options.breakAt, answers: bufio.NewReader(inv.in)}
	job, err := newJob(engine.RunOptions{
		Rehearse:     options.rehearse,
		OnLog:        printer.printLogEntry,
		BeforeStage:  pauses.beforeStage,
		RejectsPath:  options.rejectsPath,
		OnReject:     rejects.add,
		OnRetract:    rejects.retract,
		BeforeCommit: func() error { return rejects.save(ctx) },
	})
	if err != nil {
		return err
	}

	pauses.snapshot = job.Snapshot

	stopProgress := func() {}
	if inv.terminal != nil && !inv.quiet {
		stopProgress = inv.terminal.showProgress(job.Snapshot)
	}

	report, recordErr := job.Execute(ctx)
	stopProgress()

	// These errors leave the exit code alone, which must still say whether the load was committed.
	if err := rejects.close(ctx, report); err != nil {
		fmt.Fprintln(inv.log, "stevedore: the error data is not all written:", printable(err.Error()))
		printer.rejectsPath = ""
	}

	if recordErr != nil {
		fmt.Fprintln(inv.log, "stevedore: the run is not fully recorded:", printable(recordErr.Error()))
	}

	inv.exitCode = exitCodeOf(report)
	return printer.printReport(report, rejects.first)
}

func exitCodeOf(report runreport.Report) int {
	switch {
	case report.Status == runreport.Waiting:
		return exitWaiting
	case report.Status == runreport.Incomplete:
		return exitIncomplete
	case report.Error != nil && report.Error.Invalid:
		return exitUsage
	case report.Status != runreport.Succeeded:
		return exitFailed
	case report.Rejected > 0:
		return exitWithRejects
	}

	return exitSucceeded
}
