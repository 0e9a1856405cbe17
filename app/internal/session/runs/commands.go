package runs

import (
	"context"

	"stevedore/app/internal/background"
	"stevedore/connectors/errcode"
	"stevedore/internal/engine"
	"stevedore/internal/workspace/commands"
)

// commandCheck is the question about one run's commands. The zero value is for a run that starts none.
type commandCheck struct {
	finder *commands.Finder
	known  []commands.Command // before the run
}

// newCommandCheck reads the scripts that the run calls, so it is for off the UI thread.
func newCommandCheck(finder commands.Finder, err error) (commandCheck, error) {
	if err != nil {
		return commandCheck{}, err
	}
	return commandCheck{finder: &finder, known: finder.All()}, nil
}

// withApproval calls proceed once every one of some commands is approved. It returns the function that withdraws its question.
func (l *Launcher) withApproval(all []commands.Command, proceed, declined func()) (withdraw func()) {
	unapproved := l.approvals.Unapproved(all)
	if unapproved == nil {
		proceed()
		return func() {}
	}

	return l.prompter.AskCommands(unapproved, func() {
		l.approvals.Approve(unapproved)
		proceed()
	}, declined)
}

var errNotApproved = errcode.Cancelled.Errorf("the command was not approved, so it was not run")

// beforeCommand looks at each command again as the run comes to it, since its script may have been named or changed meanwhile.
func (l *Launcher) beforeCommand(check commandCheck) func(context.Context, []engine.Frame) error {
	approve := l.Approver()
	return func(ctx context.Context, frames []engine.Frame) error {
		if check.finder == nil {
			return errNotApproved
		}
		return approve(ctx, []commands.Command{check.finder.At(frames)})
	}
}

// Approver returns a function, for off the UI thread, that waits until some commands are approved, and fails if they are declined.
func (l *Launcher) Approver() func(context.Context, []commands.Command) error {
	dispatch := background.Dispatch
	return func(ctx context.Context, all []commands.Command) error {
		answer := make(chan error, 1)
		var withdraw func()
		dispatch(func() {
			withdraw = l.withApproval(all, func() { answer <- nil }, func() { answer <- errNotApproved })
		})

		select {
		case err := <-answer:
			return err
		case <-ctx.Done():
			dispatch(func() { withdraw() })
			return ctx.Err()
		}
	}
}
