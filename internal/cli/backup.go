package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"
)

func (p *program) backupCommand() *cobra.Command {
	var path string
	command := p.projectCommand("backup -o FILE.stv", "Copy the project, even while it is in use", cobra.NoArgs, func(ctx context.Context, _ []string) error {
		setup, err := p.setup("")
		if err != nil {
			return err
		}
		if err := p.Backup(ctx, setup, path); err != nil {
			return err
		}
		if p.asJSON {
			return p.printJSON(map[string]string{"file": path})
		}
		_, err = fmt.Fprintf(p.out, "Copied the project to %s.\n", printable(path))
		return err
	})
	command.Flags().StringVarP(&path, "output", "o", "", "the `FILE.stv` to write; it may be an earlier backup")
	_ = command.MarkFlagRequired("output") // the flag exists
	return command
}
