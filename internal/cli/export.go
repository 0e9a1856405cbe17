package cli

import (
	"context"
	"fmt"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"stevedore/connectors/errcode"
	"stevedore/internal/workspace/changes"
	"stevedore/internal/workspace/definition"
	"stevedore/internal/workspace/foldersync"
	"stevedore/projectstore"
)

func init() { register(newExportCommand) }

type exportCommand struct {
	*invocation
	output, dir       string
	overwrite, dryRun bool
}

func newExportCommand(inv *invocation) *cobra.Command {
	c := &exportCommand{invocation: inv}
	command := inv.newCommand(commandSpec{
		use:   "export [SCRIPT]",
		short: "Print a script as JSON, or write the whole project to a folder of text files",
		args:  cobra.MaximumNArgs(1),
		run:   c.run,
	})

	flags := command.Flags()
	flags.StringVarP(&c.output, "output", "o", "", "write the script to this `FILE` instead")
	flags.StringVar(&c.dir, "dir", "", "write the whole project to this `DIR`")
	flags.BoolVar(&c.overwrite, "overwrite", false, "with --dir: also replace or remove what has been changed in the folder")
	flags.BoolVar(&c.dryRun, "dry-run", false, "with --dir: show what would change, and write nothing")
	return command
}

func (c *exportCommand) run(_ context.Context, args []string) error {
	switch {
	case c.dir != "" && len(args) == 0 && c.output == "":
		return c.exportProject()
	case c.dir == "" && len(args) == 1 && !c.overwrite && !c.dryRun:
		return c.exportScript(args[0])
	}
	return usagef("export takes either a SCRIPT, or --dir DIR for the whole project")
}

func (c *exportCommand) exportScript(name string) error {
	s, setup, err := c.findScript(name, variableFlags{})
	if err != nil {
		return err
	}
	document, err := c.workspace.ExportScript(s, setup.Dir)
	if err != nil {
		return err
	}

	if c.output != "" {
		return c.writeFile(c.output, document)
	}
	_, err = c.out.Write(document)
	return err
}

type exportJSON struct {
	Dir     string           `json:"dir"`
	Changed []changes.Thing  `json:"changed"`
	Left    []definition.Key `json:"left"`
}

func (c *exportCommand) exportProject() error {
	if err := c.requireProject(projectstore.Open); err != nil {
		return err
	}
	comparison, err := foldersync.Compare(c.workspace, c.dir)
	if err != nil {
		return err
	}
	export, err := comparison.PlanExport(c.overwrite)
	if err != nil {
		return err
	}

	if len(export.Conflicts) > 0 {
		return errcode.MergeConflict.Errorf("nothing was written, since the folder has its own changes to the %s. "+
			"Join both sides' with `stevedore import %s --merge`, or give up the folder's with --overwrite",
			listKeys(export.Conflicts), c.dir)
	}
	if !c.dryRun {
		if err := export.Write(); err != nil {
			return err
		}
	}

	c.noteAbsolutePaths(export.Written)
	if c.asJSON {
		return c.printJSON(exportJSON{Dir: c.dir, Changed: export.Written, Left: append([]definition.Key{}, export.Left...)})
	}

	printThings(c.out, export.Written, c.dryRun)
	for _, key := range export.Left {
		fmt.Fprintf(c.out, "left %s, which only the folder has changed; import takes that\n", printable(key.String()))
	}
	printSummary(c.out, "Exported", "to "+c.dir, len(export.Written), c.dryRun)
	return nil
}

func (c *exportCommand) noteAbsolutePaths(written []changes.Thing) {
	for _, thing := range written {
		for _, path := range c.workspace.Definitions().AbsolutePaths(thing.Kind, thing.After) {
			note := fmt.Sprintf("note: %s has the path %s; for other machines, make it relative, or use ${env:NAME}", thing.Key(), path)
			fmt.Fprintln(c.log, printable(note))
		}
	}
}

func listKeys(keys []definition.Key) string {
	names := make([]string, len(keys))
	for i, key := range keys {
		names[i] = key.String()
	}
	return english.WordSeries(names, "and")
}
