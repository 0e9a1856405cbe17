package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"stevedore/internal/workspace"
	"stevedore/internal/workspace/definition"
	"stevedore/projectstore"
)

func init() { register(newEnvironmentsCommand) }

type environmentsCommand struct {
	*invocation
	variables, uses, unset []string
	force                  bool
}

func newEnvironmentsCommand(inv *invocation) *cobra.Command {
	c := &environmentsCommand{invocation: inv}
	list := commandSpec{
		use: "environments", short: "List, set or delete the project's environments", args: cobra.NoArgs, needsProject: true, run: c.list,
	}
	command := inv.newCommand(list)
	list.use, list.short = "list", "List the project's environments"

	set := inv.newCommand(commandSpec{
		use:   "set NAME",
		short: "Add an environment, or change some of its values",
		args:  cobra.ExactArgs(1),
		run:   c.set,
	})
	set.Flags().StringArrayVar(&c.variables, "var", nil, "give a variable a value, as `NAME=VALUE`; for a secret, write ${env:NAME}")
	set.Flags().StringArrayVar(&c.uses, "use", nil, "wherever a script names one connection, use another, as `NAME=OTHER`")
	set.Flags().StringArrayVar(&c.unset, "unset", nil, "no longer give this variable or connection `NAME` anything")

	remove := inv.newCommand(commandSpec{
		use:          "delete NAME",
		short:        "Delete an environment; its runs and watermarks stay",
		args:         cobra.ExactArgs(1),
		needsProject: true,
		run:          c.delete,
	})
	remove.Flags().BoolVar(&c.force, "force", false, "delete it even if a schedule uses it")

	command.AddCommand(inv.newCommand(list), set, remove)
	return command
}

func (c *environmentsCommand) list(context.Context, []string) error { return c.print() }

func (c *environmentsCommand) set(_ context.Context, args []string) error {
	if c.connections != nil {
		return usagef("an environment does not keep --connection; to put one connection in another's place, write --use NAME=OTHER")
	}
	if err := c.requireProject(openIfThere); err != nil {
		return err
	}
	environment, err := c.changed(strings.TrimSpace(args[0]))
	if err != nil {
		return err
	}

	scripts, err := c.workspace.AllScripts(nil)
	if err != nil {
		return err
	}
	if err := workspace.CheckEnvironment(environment, workspace.SecretAmong(scripts)); err != nil {
		return err
	}
	if err := c.workspace.CheckSubstitutes(environment); err != nil {
		fmt.Fprintln(c.log, "warning:", printable(err.Error()))
	}

	if err := c.createProject(); err != nil {
		return err
	}
	if err := c.workspace.Project.Environments.Save(environment); err != nil {
		return err
	}
	return c.print()
}

// changed returns the environment of a name, new or not, with what the flags give it.
func (c *environmentsCommand) changed(name string) (projectstore.Environment, error) {
	e := projectstore.Environment{Name: name, Variables: map[string]string{}, Connections: map[string]string{}}
	variables, variablesErr := parsePairs("var", c.variables)
	uses, usesErr := parsePairs("use", c.uses)
	all, err := c.workspace.View().Environments()
	if err := cmp.Or(variablesErr, usesErr, err); err != nil {
		return e, err
	}
	if name == "" {
		return e, usagef("an environment needs a name")
	}

	if at := slices.IndexFunc(all, func(other projectstore.Environment) bool { return other.Name == name }); at >= 0 {
		maps.Copy(e.Variables, all[at].Variables)
		maps.Copy(e.Connections, all[at].Connections)
	}
	for _, unset := range c.unset {
		_, isVariable := e.Variables[unset]
		if !isVariable && e.Connections[unset] == "" {
			return e, usagef("--unset: the environment %s gives nothing to %q", name, unset)
		}
		delete(e.Variables, unset)
		delete(e.Connections, unset)
	}

	for _, other := range uses {
		if other == "" || strings.Contains(other, "://") || c.isAddress(other) {
			return e, usagef("--use takes the names of two connections; save a URL first, with `stevedore connections add`")
		}
	}
	maps.Copy(e.Variables, variables)
	maps.Copy(e.Connections, uses)
	return e, nil
}

func (c *environmentsCommand) isAddress(text string) bool {
	_, err := c.workspace.ParseAddress(text)
	return err == nil
}

func (c *environmentsCommand) delete(_ context.Context, args []string) error {
	if _, err := c.workspace.View().Environment(args[0]); err != nil {
		return err
	}
	if err := c.checkUnscheduled(definition.Key{Kind: definition.Environment, Name: args[0]}, c.force); err != nil {
		return err
	}
	if err := c.workspace.Project.Environments.Delete(args[0]); err != nil {
		return err
	}
	return c.print()
}

func (c *environmentsCommand) print() error {
	environments, err := c.workspace.Project.Environments.All()
	if err != nil {
		return err
	}
	scripts, err := c.workspace.AllScripts(nil)
	if err != nil {
		return err
	}
	for i, environment := range environments {
		environments[i].Variables = workspace.MaskedVariables(environment, workspace.SecretAmong(scripts))
	}

	if c.asJSON {
		return c.printJSON(environments)
	}
	list := newTable(c.out, "ENVIRONMENT", "VARIABLES", "CONNECTIONS")
	for _, environment := range environments {
		list.row(environment.Name, joinPairs(environment.Variables), joinPairs(environment.Connections))
	}
	return list.Flush()
}

func joinPairs(values map[string]string) string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(values)) {
		pairs = append(pairs, name+"="+values[name])
	}
	return strings.Join(pairs, ", ")
}
