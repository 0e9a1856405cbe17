package cli

import (
	"cmp"
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"stevedore/internal/engine"
	"stevedore/internal/workspace"
)

// This file has the commands that go on with an earlier run.

func (p *program) tasksCommand() *cobra.Command {
	return p.projectCommand("tasks", "List the runs that wait for a decision", cobra.NoArgs, func(context.Context, []string) error {
		tasks, err := p.Tasks()
		if err != nil {
			return err
		}
		if p.asJSON {
			return p.printJSON(tasks)
		}
		list := newTable(p.out, "TASK", "RUN", "SINCE", "SCRIPT", "NODE", "ANSWERS", "WHY")
		for _, t := range tasks {
			list.row(strconv.FormatInt(t.ID, 10), strconv.FormatInt(t.Run, 10), t.Created.Local().Format(time.DateTime), t.Script, t.Node, strings.Join(t.Answers, "|"), t.Reason)
		}
		return list.Flush()
	})
}

// goOnCommand makes a command whose first argument is a number, and which runs a job.
func (p *program) goOnCommand(use, short string, args int, newJob func(ctx context.Context, id int64, more []string, given workspace.Setup, options engine.RunOptions) (*workspace.Job, error)) *cobra.Command {
	var rejectsPath string
	command := p.projectCommand(use, short, cobra.ExactArgs(args), func(ctx context.Context, args []string) error {
		id, numberErr := numberOf(args[0])
		given, err := p.setup("")
		err = cmp.Or(numberErr, err)
		if err != nil {
			return err
		}
		return p.watch(ctx, given, rejectsPath, func(options engine.RunOptions) (*workspace.Job, error) {
			return newJob(ctx, id, args[1:], given, options)
		})
	})
	command.Flags().StringArrayVar(&p.variables, "var", nil, "give a variable again, as `NAME=VALUE`; the run has kept all but its secrets")
	addRejectsFlag(command, &rejectsPath)
	return command
}

func numberOf(text string) (int64, error) {
	number, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return 0, usagef("%q is not a number; `stevedore runs` and `stevedore tasks` list them", text)
	}
	return number, nil
}

func (p *program) resolveCommand() *cobra.Command {
	return p.goOnCommand("resolve TASK abort|retry|proceed", "Answer a task, and go on with its run", 2,
		func(ctx context.Context, task int64, answer []string, given workspace.Setup, options engine.RunOptions) (*workspace.Job, error) {
			p.askForTaskSecrets(ctx, task, answer[0], given)
			return p.ResolveJob(ctx, task, strings.ToLower(answer[0]), given, options)
		})
}

// verdictFlag is the value of --assume.
type verdictFlag struct{ engine.Verdict }

func (v *verdictFlag) String() string { return string(v.Verdict) }
func (*verdictFlag) Type() string     { return "OUTCOME" }

func (v *verdictFlag) Set(text string) error {
	v.Verdict = engine.Verdict(text)
	if v.Verdict != engine.AssumeCommitted && v.Verdict != engine.AssumeRolledBack {
		return usagef("use committed or rolled-back")
	}
	return nil
}

func (v *verdictFlag) addTo(command *cobra.Command) {
	command.Flags().Var(v, "assume", "how a commit that was cut off ended, where the database cannot tell: committed or rolled-back")
}

func (p *program) resumeCommand() *cobra.Command {
	var latest bool
	var assume verdictFlag
	command := p.goOnCommand("resume RUN", "Go on with a run that failed or was cut off, skipping the stages that committed", 1,
		func(ctx context.Context, run int64, _ []string, given workspace.Setup, options engine.RunOptions) (*workspace.Job, error) {
			p.askForSecrets(ctx, run, given)
			return p.ResumeJob(ctx, run, given, workspace.Resumption{Latest: latest, Verdict: assume.Verdict}, options)
		})
	command.Flags().BoolVar(&latest, "latest", false, "use the scripts as they are now, not as they ran")
	assume.addTo(command)
	return command
}

func (p *program) replayCommand() *cobra.Command {
	var fixed string
	var assume verdictFlag
	var picked *rejectFlags
	command := p.goOnCommand("replay RUN", "Send a run's open rejects through again, from the nodes where they failed", 1,
		func(ctx context.Context, run int64, _ []string, given workspace.Setup, options engine.RunOptions) (_ *workspace.Job, err error) {
			rejects := picked.query(run)
			if fixed != "" {
				rejects.IDs, err = p.TakeFixes(ctx, run, fixed)
				if err != nil {
					return nil, err
				}
			}
			p.askForSecrets(ctx, run, given)
			return p.ReplayJob(ctx, rejects, given, assume.Verdict, options)
		})
	picked = addRejectFlags(command)
	command.Flags().StringVar(&fixed, "fixed", "", "take corrections from exported error data in this `FILE`, and replay only the rows that it lists")
	assume.addTo(command)
	return command
}
