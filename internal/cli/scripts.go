package cli

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"stevedore/internal/script"
	"stevedore/internal/workspace/definition"
	"stevedore/internal/workspace/renaming"
)

func init() { register(newScriptsCommand) }

type scriptsCommand struct {
	*invocation
	force bool
}

func newScriptsCommand(inv *invocation) *cobra.Command {
	c := &scriptsCommand{invocation: inv}
	list := commandSpec{
		use: "scripts", short: "List, rename or delete the project's scripts", args: cobra.NoArgs, needsProject: true, run: c.list,
	}
	command := inv.newCommand(list)
	list.use, list.short = "list", "List the project's scripts"

	remove := inv.newCommand(commandSpec{
		use:          "delete SCRIPT",
		short:        "Delete a script with its revisions; its runs and watermarks stay",
		args:         cobra.ExactArgs(1),
		needsProject: true,
		run:          c.delete,
	})
	remove.Flags().BoolVar(&c.force, "force", false, "even if other scripts call it, or a schedule uses it")

	command.AddCommand(inv.newCommand(list), remove, inv.newCommand(commandSpec{
		use:          "rename SCRIPT NAME",
		short:        "Rename a script, also in its runs, its watermarks, its callers and its tests",
		args:         cobra.ExactArgs(2),
		needsProject: true,
		run:          c.rename,
	}))
	return command
}

type scriptJSON struct {
	Name     string    `json:"name"`
	Folder   string    `json:"folder"`
	Revision int       `json:"revision"`
	Saved    time.Time `json:"saved"`
}

func (c *scriptsCommand) list(context.Context, []string) error { return c.print() }

func (c *scriptsCommand) print() error {
	names, err := c.workspace.Project.Scripts.Names()
	if err != nil {
		return err
	}

	scripts := []scriptJSON{}
	for _, name := range names {
		latest, err := c.workspace.Project.Scripts.Latest(name)
		if err != nil {
			return err
		}
		listed := scriptJSON{Name: name, Revision: latest.Number, Saved: latest.Saved}
		if s, err := script.Parse(latest.Document); err == nil { // one that cannot be read can still be renamed or deleted
			listed.Folder = s.Folder
		}
		scripts = append(scripts, listed)
	}

	if c.asJSON {
		return c.printJSON(scripts)
	}
	list := newTable(c.out, "SCRIPT", "REVISION", "SAVED", "FOLDER")
	for _, s := range scripts {
		list.row(s.Name, strconv.Itoa(s.Revision), s.Saved.Local().Format(time.DateTime), s.Folder)
	}
	return list.Flush()
}

func (c *scriptsCommand) rename(_ context.Context, args []string) error {
	from, to := args[0], strings.TrimSpace(args[1])
	if _, err := c.workspace.Project.Scripts.Latest(from); err != nil {
		return err
	}
	if to == "" {
		return usagef("a script needs a name")
	}

	if _, err := renaming.Script(c.workspace, from, to); err != nil {
		return err
	}
	return c.print()
}

func (c *scriptsCommand) delete(_ context.Context, args []string) error {
	name := args[0]
	if _, err := c.workspace.Project.Scripts.Latest(name); err != nil {
		return err
	}
	callers, err := c.workspace.CallersOf(name)
	if err != nil {
		return err
	}
	if len(callers) > 0 && !c.force {
		return usagef("%s is called by %s; change that first, or add --force", name, english.WordSeries(callers, "and"))
	}

	if err := c.checkUnscheduled(definition.Key{Kind: definition.Script, Name: name}, c.force); err != nil {
		return err
	}

	if err := c.workspace.Project.Scripts.Delete(name); err != nil {
		return err
	}
	return c.print()
}
