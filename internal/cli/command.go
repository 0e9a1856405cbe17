package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"stevedore/projectstore"
)

// registered has a function for each top-level command. Help lists them by name, so their order does not matter.
var registered []func(*invocation) *cobra.Command

// register adds a top-level command. Call it from the init of the command's file.
func register(newCommand func(*invocation) *cobra.Command) {
	registered = append(registered, newCommand)
}

// commandSpec describes a command, apart from its own flags.
type commandSpec struct {
	use, short string
	args       cobra.PositionalArgs
	// needsProject has an existing project opened before run is called.
	needsProject bool
	// hasTimeout adds --timeout, for a command that reads data or waits for a server.
	hasTimeout bool
	run        func(ctx context.Context, args []string) error
}

// newCommand makes a command that Ctrl-C, SIGTERM and --timeout cancel. A second signal ends the program at once.
func (inv *invocation) newCommand(d commandSpec) *cobra.Command {
	command := &cobra.Command{Use: d.use, Short: d.short, Args: d.args}

	var timeout timeoutFlag
	if d.hasTimeout {
		timeout.addTo(command)
	}

	command.RunE = func(command *cobra.Command, args []string) error {
		inv.argumentsParsed = true
		ctx, stop := signal.NotifyContext(command.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		context.AfterFunc(ctx, stop)
		ctx, release := timeout.limit(ctx)
		defer release()

		err := inv.call(ctx, d, args)
		if err != nil && ctx.Err() != nil {
			return whyCancelled(ctx)
		}
		return err
	}
	return command
}

func (inv *invocation) call(ctx context.Context, d commandSpec, args []string) error {
	if d.needsProject {
		if err := inv.requireProject(projectstore.Open); err != nil {
			return err
		}
	}
	return d.run(ctx, args)
}
