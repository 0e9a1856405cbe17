package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"stevedore/internal/base/rawjson"
	"stevedore/internal/script"
	"stevedore/internal/script/scriptfile"
	"stevedore/internal/workspace/changes"
	"stevedore/internal/workspace/definition"
	"stevedore/internal/workspace/foldersync"
	"stevedore/internal/workspace/library"
	"stevedore/internal/workspace/projectdir"
)

func init() { register(newImportCommand) }

type importCommand struct {
	*invocation
	replaceSources, dryRun bool
	// The rest are for a project's folder.
	options foldersync.ImportOptions
	merge   bool
	prefer  string
}

func newImportCommand(inv *invocation) *cobra.Command {
	c := &importCommand{invocation: inv}
	command := inv.newCommand(commandSpec{
		use:   "import DIR | FILE.json...",
		short: "Bring a project's folder, scripts or DataWorks jobs into the project; a known script gets a new revision",
		args:  cobra.MinimumNArgs(1),
		run:   c.run,
	})

	flags := command.Flags()
	flags.BoolVar(&c.dryRun, "dry-run", false, "show what would change, and change nothing")
	flags.BoolVar(&c.replaceSources, "replace-sources", false, "let the scripts' data sources replace those that other scripts use")
	flags.BoolVar(&c.options.Prune, "prune", false, "for a folder: also remove what it lacks and never had")
	flags.BoolVar(&c.options.ReplaceConnections, "replace-connections", false,
		"for a folder: also replace the connections that were set in this project")
	flags.BoolVar(&c.merge, "merge", false, "for a folder: take only what it has changed, and keep what the project has")
	flags.StringVar(&c.prefer, "prefer", "", "for a folder: the `SIDE` that wins where both have changed one value, project or folder")
	command.MarkFlagsMutuallyExclusive("merge", "prune")
	command.MarkFlagsMutuallyExclusive("merge", "replace-connections")
	return command
}

func (c *importCommand) run(_ context.Context, paths []string) error {
	if err := c.requireProject(openIfThere); err != nil {
		return err
	}
	if err := checkConnections(c.invocation, c.connections); err != nil {
		return err
	}

	switch isFolder := slices.ContainsFunc(paths, projectdir.IsProject); {
	case isFolder && len(paths) == 1:
		return c.importFolder(paths[0])
	case isFolder:
		return usagef("a project's folder is imported by itself")
	case c.merge || c.prefer != "" || c.options != foldersync.ImportOptions{}:
		return usagef("%s has no %s, so it is no project's folder; `stevedore export --dir` makes one", paths[0], projectdir.Marker)
	}
	return c.importFiles(paths)
}

type importedJSON struct {
	Name     string `json:"name"`
	Revision int    `json:"revision"`
}

func (c *importCommand) importFiles(paths []string) error {
	scripts, err := c.read(paths) // before the project is touched, so a bad file imports nothing
	if err != nil {
		return err
	}
	if err := c.workspace.CheckCalledImports(scripts); err != nil {
		return err
	}
	if c.dryRun {
		return c.showScripts(scripts)
	}

	if err := c.createProject(); err != nil {
		return err
	}
	if err := saveConnections(c.invocation, c.connections); err != nil {
		return err
	}

	var imported []importedJSON
	for _, s := range scripts {
		revision, err := c.save(s.Script)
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

// read takes a folder for the scripts in it.
func (c *importCommand) read(arguments []string) ([]library.Imported, error) {
	var paths []string
	for _, argument := range arguments {
		found := []string{argument}
		if info, err := os.Stat(argument); err == nil && info.IsDir() {
			found, err = scriptfile.Find(argument)
			if err != nil {
				return nil, err
			}
		}
		paths = append(paths, found...)
	}

	scripts, err := library.ReadForImport(c.workspace.Components, paths, filepath.Dir(c.projectPath))
	for _, s := range scripts {
		for _, warning := range s.Warnings {
			fmt.Fprintf(c.log, "warning: %s\n", printable(s.Path+": "+warning))
		}
	}
	return scripts, err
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

func (c *importCommand) showScripts(scripts []library.Imported) error {
	before, after := definition.Definition{}, definition.Definition{}
	for _, s := range scripts {
		for _, source := range s.Sources {
			after.Put(definition.Source, rawjson.Encode(source))
			if stored, err := c.workspace.DataSources().Get(source.Name); err == nil {
				before.Put(definition.Source, rawjson.Encode(stored))
			}
		}

		s.Sources = nil
		after.Put(definition.Script, definition.OfScript(s.Script))
		if stored, err := c.workspace.Scripts().Get(s.Name); err == nil {
			before.Put(definition.Script, definition.OfScript(stored))
		}
	}
	return c.printPlan(&foldersync.Import{Changed: changes.OfProjects(c.workspace.Components, before, after)}, "")
}
