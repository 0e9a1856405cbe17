package cli

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"stevedore/connectors/errcode"
)

// timeoutFlag is --timeout. 0 is none.
type timeoutFlag time.Duration

func (*timeoutFlag) Type() string { return "DURATION" }

func (t *timeoutFlag) String() string {
	if *t == 0 {
		return ""
	}
	return time.Duration(*t).String()
}

func (t *timeoutFlag) Set(text string) error {
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	limit, err := time.ParseDuration(text)
	if err != nil || limit < 0 {
		return errors.New("give a length of time, such as 90s, 20m or 1h30m")
	}
	*t = timeoutFlag(limit)
	return nil
}

func (t *timeoutFlag) addTo(command *cobra.Command) {
	command.Flags().Var(t, "timeout", "cancel it after this `DURATION`, such as 90s, 20m or 1h30m; a bare number is seconds")
}

// limit cancels with a cause, not with a deadline, so that everything ends as it does for Ctrl-C.
func (t timeoutFlag) limit(ctx context.Context) (_ context.Context, release func()) {
	if t == 0 {
		return ctx, func() {}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	timer := time.AfterFunc(time.Duration(t), func() {
		const text = "it took longer than --timeout %s, so it was cancelled, and its open work rolled back"
		cancel(errcode.Cancelled.Errorf(text, time.Duration(t)))
	})
	return ctx, func() {
		timer.Stop()
		cancel(nil)
	}
}

// whyCancelled tells a timeout from a signal.
func whyCancelled(ctx context.Context) error {
	if cause := context.Cause(ctx); !errors.Is(cause, context.Canceled) {
		return cause
	}
	return errcode.Cancelled.Errorf("it was cancelled")
}
