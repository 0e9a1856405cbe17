package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"stevedore/internal/workspace/verify"
)

type verifyCommand struct {
	*invocation
	s3Connection string
}

func newVerifyCommand(inv *invocation) *cobra.Command {
	c := &verifyCommand{invocation: inv}
	command := inv.newCommand(commandSpec{
		use:   "verify NAME|URL",
		short: "Prove the connector on this server, in scratch tables",
		args:  cobra.ExactArgs(1),
		run:   c.run,
	})
	command.Long = command.Short + ".\n\n" + verify.Plan + " The exit code is 1 if a check fails."
	command.Flags().StringVar(&c.s3Connection, "s3-connection", "", "also load through the S3 connection of this `NAME`")
	return command
}

func (c *verifyCommand) run(ctx context.Context, args []string) error {
	setup, name, err := setupForConnection(c.invocation, args[0])
	if err != nil {
		return err
	}

	verifier, err := c.workspace.NewVerifier(ctx, setup, name, c.s3Connection)
	if err != nil {
		return err
	}

	fmt.Fprintln(c.log, verify.Plan)
	report, err := verifier.Run(ctx, c.printCheck)
	if len(report.LeftBehind) > 0 {
		tables := strings.Join(report.LeftBehind, ", ")
		fmt.Fprintln(c.log, "stevedore: these scratch tables could not be dropped; drop them yourself:", tables)
	}

	if err != nil {
		return err
	}

	if report.Count(verify.Failed) > 0 || len(report.LeftBehind) > 0 {
		c.exitCode = exitFailed
	}
	if c.asJSON {
		return c.printJSON(report)
	}

	_, err = fmt.Fprintln(c.out, report.Summary())
	return err
}

func (c *verifyCommand) printCheck(result verify.Result) {
	if c.asJSON {
		return
	}
	fmt.Fprintf(c.out, "%-10s %s\n", result.Outcome, result.Claim)
	if result.Detail != "" {
		fmt.Fprintf(c.out, "%-10s   %s\n", "", printable(result.Detail))
	}
}
