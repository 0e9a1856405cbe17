package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"stevedore/internal/script"
	"stevedore/projectstore"
)

func init() { register(newImportCommand) }

type importCommand struct {
	*invocation
	replaceSources bool
}

func newImportCommand(inv *invocation) *cobra.Command {
	c := &importCommand{invocation: inv}
	command := inv.newCommand(definition{
		use:   "import FILE.json...",
		short: "Add scripts or DataWorks jobs to the project; one with a known name becomes a new revision",
		args:  cobra.MinimumNArgs(1),
		run:   c.run,
	})
	command.Flags().BoolVar(&c.replaceSources, "replace-sources", false,
		"let the scripts' data sources replace those that other scripts use")
	return command
}

type importedJSON struct {
	Name     string `json:"name"`
	Revision int    `json:"revision"`
}

func (c *importCommand) run(_ context.Context, paths []string) (err error) {
	// Every file is read before the project is touched, so a bad one imports nothing.
	scripts := make([]*script.Script, len(paths))
	for i, path := range paths {
		scripts[i], err = c.read(path)
		if err != nil {
			return err
		}
	}

	if err := c.requireProject(projectstore.OpenOrCreate); err != nil {
		return err
	}
	if err := saveConnections(c.invocation, c.connections); err != nil {
		return err
	}

	var imported []importedJSON
	for _, s := range scripts {
		revision, err := c.save(s)
		if err != nil {
			return err
		}
		imported = append(imported, importedJSON{Name: s.Name, Revision: revision})
		if !c.asJSON {
			fmt.Fprintf(c.out, "Imported %s as revision %d.\n", printable(s.Name), revision)
		}
	}

	if c.asJSON {
		return c.printJSON(imported)
	}

	return nil
}

func (c *importCommand) read(path string) (*script.Script, error) {
	s, _, err := c.workspace.Scripts().Find(path, ".")
	if err != nil {
		return nil, err
	}
	if err := s.CheckStorable(); err != nil {
		return nil, err
	}
	for _, warning := range s.Warnings {
		fmt.Fprintf(c.log, "warning: %s\n", printable(path+": "+warning))
	}
	return s, nil
}

func (c *importCommand) save(s *script.Script) (revision int, err error) {
	if c.replaceSources {
		for _, source := range s.Sources {
			if err := c.workspace.DataSources().Save(source); err != nil {
				return 0, err
			}
		}
	}
	return c.workspace.Scripts().Save(s)
}
