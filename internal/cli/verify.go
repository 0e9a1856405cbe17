package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"stevedore/internal/workspace/verify"
)

func (p *program) verifyCommand() *cobra.Command {
	var store string
	command := p.command("verify NAME|URL", "Prove the connector on this server, in scratch tables", cobra.ExactArgs(1), func(ctx context.Context, args []string) error {
		return p.verifyConnection(ctx, args[0], store)
	})
	command.Long = command.Short + ".\n\n" + verify.Plan + " The exit code is 1 if a check fails."
	command.Flags().StringVar(&store, "s3-connection", "", "also load through the S3 connection of this `NAME`")
	return command
}

func (p *program) verifyConnection(ctx context.Context, given, store string) error {
	setup, name, err := p.setupFor(given)
	if err != nil {
		return err
	}
	verifier, err := p.NewVerifier(ctx, setup, name, store)
	if err != nil {
		return err
	}
	fmt.Fprintln(p.log, verify.Plan)
	report, err := verifier.Run(ctx, p.printCheck)
	if len(report.LeftBehind) > 0 {
		fmt.Fprintln(p.log, "stevedore: these scratch tables could not be dropped; drop them yourself:", strings.Join(report.LeftBehind, ", "))
	}
	if err != nil {
		return err
	}
	if report.Count(verify.Failed) > 0 || len(report.LeftBehind) > 0 {
		p.exitCode = exitFailed
	}
	if p.asJSON {
		return p.printJSON(report)
	}
	_, err = fmt.Fprintln(p.out, report.Summary())
	return err
}

func (p *program) printCheck(result verify.Result) {
	if p.asJSON {
		return
	}
	fmt.Fprintf(p.out, "%-10s %s\n", result.Outcome, result.Claim)
	if result.Detail != "" {
		fmt.Fprintf(p.out, "%-10s   %s\n", "", printable(result.Detail))
	}
}
