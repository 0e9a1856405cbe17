package cli

import (
	"context"

	"github.com/spf13/cobra"

	"stevedore/internal/script/jsonschema"
)

func init() { register(newJSONSchemaCommand) }

func newJSONSchemaCommand(inv *invocation) *cobra.Command {
	var output string
	var ofSchedules bool
	command := inv.newCommand(commandSpec{
		use:   "json-schema",
		short: "Print the JSON Schema of scripts, with which an editor completes and checks them",
		args:  cobra.NoArgs,
		run: func(context.Context, []string) error {
			schema := jsonschema.OfScripts(inv.workspace.Components)
			if ofSchedules {
				schema = jsonschema.OfSchedules()
			}
			if output != "" {
				return inv.writeFile(output, schema)
			}
			_, err := inv.out.Write(schema)
			return err
		},
	})

	command.Flags().StringVarP(&output, "output", "o", "", "write it to this `FILE` instead")
	command.Flags().BoolVar(&ofSchedules, "schedules", false, "print that of schedules")
	return command
}
