package cli

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"stevedore/connectors/record"
	"stevedore/internal/engine"
	"stevedore/internal/script"
	"stevedore/internal/workspace"
	"stevedore/projectstore"
)

func (p *program) runCommand() *cobra.Command {
	var rejectsPath string
	command := p.command("run SCRIPT", "Run a script: a JSON file, or a name in the project", cobra.ExactArgs(1), func(ctx context.Context, args []string) error {
		s, setup, err := p.findScript(args[0], projectstore.OpenOrCreate)
		if err == nil {
			err = p.askForVariables(ctx, s, setup)
		}
		if err != nil {
			return err
		}
		if i := slices.IndexFunc(p.breakAt, func(id string) bool { return s.Node(id) == nil }); i >= 0 {
			return usagef("--break: %s has no node with the id %q", s.Name, p.breakAt[i])
		}
		return p.execute(ctx, s, setup, rejectsPath)
	})
	p.addVariableFlags(command)
	addRejectsFlag(command, &rejectsPath)
	command.Flags().StringArrayVar(&p.breakAt, "break", nil, "pause before the stage of the node with this `ID`, and show the variables")
	return command
}

func (p *program) demoCommand() *cobra.Command {
	var open bool
	command := p.command("demo [DIR]", "Write the sample project and run it", cobra.MaximumNArgs(1), func(ctx context.Context, args []string) (err error) {
		if p.projectPath, err = workspace.WriteSample(append(args, "stevedore-demo")[0]); err != nil {
			return err
		}
		if open {
			return p.window.Open(p.projectPath)
		}
		s, setup, err := p.findScript(workspace.SampleScript, projectstore.Open)
		if err == nil {
			err = p.execute(ctx, s, setup, "")
		}
		if p.exitCode == exitWithRejects { // the sample's rows are bad on purpose
			p.exitCode = exitSucceeded
			fmt.Fprintf(p.log, "\nOpen it in the designer: stevedore %s\n", p.projectPath)
		}
		return err
	})
	command.Flags().BoolVar(&open, "open", false, "open it in the designer instead of running it")
	return command
}

func (p *program) addVariableFlags(command *cobra.Command) {
	command.Flags().StringArrayVar(&p.variables, "var", nil, "set a script variable, as `NAME=VALUE`")
	command.Flags().StringVar(&p.environment, "env", "", "use the project's environment of this `NAME`")
}

func addRejectsFlag(command *cobra.Command, path *string) {
	command.Flags().StringVar(path, "rejects", "", "write the error data to this `FILE` (.csv, .jsonl or .xlsx)")
}

func (p *program) findScript(name string, open func(string) (*projectstore.Store, error)) (s *script.Script, setup workspace.Setup, err error) {
	if err := p.openProject(open); err != nil {
		return nil, setup, err
	}
	s, dir, err := p.FindScript(name, ".")
	if err == nil {
		setup, err = p.setup(dir)
	}
	if err != nil {
		return nil, setup, err
	}
	var known []string
	for _, variable := range s.Variables {
		known = append(known, variable.Name)
	}
	for _, variable := range engine.BuiltInVariables() {
		known = append(known, variable.Name)
	}
	for _, given := range slices.Sorted(maps.Keys(setup.Variables)) {
		if !slices.Contains(known, given) {
			return nil, setup, usagef("%s has no variable %q; it has %s", s.Name, given, strings.Join(known, ", "))
		}
	}
	return s, setup, nil
}

func (p *program) askForVariables(ctx context.Context, s *script.Script, setup workspace.Setup) error {
	e, err := p.Engine(setup)
	if err != nil || !p.terminal.canAsk() {
		return err
	}
	for _, variable := range e.MissingVariables(s) {
		prompt := strings.TrimSpace(fmt.Sprintf("%s %s (%s)", variable.Comment, variable.Name, variable.Type))
		answer, given := p.terminal.ask(ctx, prompt, false)
		if !given {
			break // the run reports what is missing
		}
		setup.Variables[variable.Name] = answer
	}
	return nil
}

func (p *program) askForPasswords() {
	if p.terminal.canAsk() {
		p.AskPassword = func(ctx context.Context, connection string) (string, bool) {
			return p.terminal.ask(ctx, "Password for "+connection, true)
		}
	}
}

// shownRejects is how much of the error data the summary shows.
const shownRejects = 10

// execute runs a script, prints its result and sets the exit code.
func (p *program) execute(ctx context.Context, s *script.Script, setup workspace.Setup, rejectsPath string) (err error) {
	p.askForPasswords()
	var first []record.Reject
	var file *workspace.RejectFile
	options := engine.RunOptions{OnLog: p.logEntry, OnReject: func(reject record.Reject) error {
		if len(first) < shownRejects {
			first = append(first, reject)
		}
		if file == nil {
			return nil
		}
		return file.Add(reject)
	}}
	if rejectsPath != "" {
		if file, err = workspace.NewRejectFile(rejectsPath); err != nil {
			return fmt.Errorf("--rejects: %w", err)
		}
		defer file.Discard()
		options.BeforeCommit = file.Flush
	}
	pauses := &breakpoints{program: p, answers: bufio.NewReader(p.in)}
	options.BeforeStage = pauses.beforeStage
	job, err := p.NewJob(s, setup, options)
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
	if file != nil && (report.Read > 0 || report.Error == nil) {
		recordErr = cmp.Or(file.Close(), recordErr)
	}
	if recordErr != nil { // the exit code must still say whether the load was committed
		fmt.Fprintln(p.log, "stevedore: the run's record is incomplete:", printable(recordErr.Error()))
	}
	p.exitCode = exitCodeOf(report)
	return p.printReport(report, first, rejectsPath)
}

func exitCodeOf(report engine.Report) int {
	switch {
	case report.Error != nil && report.Error.Invalid:
		return exitUsage
	case report.Status != engine.Succeeded:
		return exitFailed
	case report.Rejected > 0:
		return exitWithRejects
	}
	return exitSucceeded
}
