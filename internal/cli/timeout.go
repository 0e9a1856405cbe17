package cli

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"stevedore/connectors/errcode"
)

// timeLimit is the value of --timeout. 0 is none.
type timeLimit time.Duration

func (*timeLimit) Type() string { return "DURATION" }

func (l *timeLimit) String() string {
	if *l == 0 {
		return ""
	}
	return time.Duration(*l).String()
}

func (l *timeLimit) Set(text string) error {
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	limit, err := time.ParseDuration(text)
	if err != nil || limit < 0 {
		return errors.New("give a length of time, such as 90s, 20m or 1h30m")
	}
	*l = timeLimit(limit)
	return nil
}

// timedCommands read data or wait for a server.
var timedCommands = []string{
	"demo", "load", "run", "resume", "resolve", "replay", "preview", "validate", "schema", "ddl", "backup",
	"connections test", "sources sample", "ledger forget",
}

func (p *program) addTimeoutFlags(root *cobra.Command) {
	for _, name := range timedCommands {
		command, _, _ := root.Find(strings.Fields(name)) // each exists
		command.Flags().Var(&p.timeout, "timeout", "cancel it after this `DURATION`, such as 90s, 20m or 1h30m; a bare number is seconds")
	}
}

// limit cancels with a cause, not with a deadline, so that everything ends as it does for Ctrl-C.
func (l timeLimit) limit(ctx context.Context) (_ context.Context, release func()) {
	if l == 0 {
		return ctx, func() {}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	timer := time.AfterFunc(time.Duration(l), func() {
		cancel(errcode.Cancelled.Errorf("it took longer than --timeout %s, so it was cancelled, and its open work rolled back", time.Duration(l)))
	})
	return ctx, func() {
		timer.Stop()
		cancel(nil)
	}
}

// whyCancelled returns nil while the command may go on.
func whyCancelled(ctx context.Context) error {
	if cause := context.Cause(ctx); !errors.Is(cause, context.Canceled) {
		return cause
	}
	return errcode.Cancelled.Errorf("it was cancelled")
}
