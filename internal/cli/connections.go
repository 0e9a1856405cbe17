package cli

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"stevedore/internal/workspace"
	"stevedore/projectstore"
)

func init() { register(newConnectionsCommand) }

// connectionsCommand has the subcommands that take no options.
type connectionsCommand struct{ *invocation }

func newConnectionsCommand(inv *invocation) *cobra.Command {
	c := connectionsCommand{inv}
	command := inv.newCommand(commandSpec{
		use:          "connections",
		short:        "List, add, test, verify or delete the project's connections",
		args:         cobra.NoArgs,
		needsProject: true,
		run:          c.list,
	})
	command.AddCommand(
		inv.newCommand(commandSpec{
			use:          "list",
			short:        "List the project's connections",
			args:         cobra.NoArgs,
			needsProject: true,
			run:          c.list,
		}),
		inv.newCommand(commandSpec{
			use:   "add NAME=URL...",
			short: "Add or replace connections; a password goes to the keyring",
			args:  cobra.MinimumNArgs(1),
			run:   c.add,
		}),
		inv.newCommand(commandSpec{
			use:        "test NAME|URL",
			short:      "Connect, and show the server's version",
			args:       cobra.ExactArgs(1),
			hasTimeout: true,
			run:        c.test,
		}),
		newVerifyCommand(inv),
		inv.newCommand(commandSpec{
			use:          "delete NAME",
			short:        "Delete a connection, and its password",
			args:         cobra.ExactArgs(1),
			needsProject: true,
			run:          c.delete,
		}),
	)
	return command
}

func (c connectionsCommand) list(context.Context, []string) error { return c.print() }

func (c connectionsCommand) add(_ context.Context, args []string) error {
	if _, err := parsePairs("connection", args); err != nil {
		return usagef("write each connection as NAME=URL, such as dw=sqlite:dw.sqlite")
	}
	if err := c.requireProject(openIfThere); err != nil {
		return err
	}
	if err := checkConnections(c.invocation, slices.Concat(c.connections, args)); err != nil {
		return err
	}
	if err := c.createProject(); err != nil {
		return err
	}
	if err := saveConnections(c.invocation, slices.Concat(c.connections, args)); err != nil {
		return err
	}
	return c.print()
}

func (c connectionsCommand) test(ctx context.Context, args []string) error {
	setup, name, err := setupForConnection(c.invocation, args[0])
	if err != nil {
		return err
	}

	version, err := c.workspace.TestNamedConnection(ctx, setup, name)
	if err != nil {
		return err
	}

	if c.asJSON {
		return c.printJSON(map[string]string{"version": version})
	}

	_, err = fmt.Fprintln(c.out, "Connected:", printable(version))
	return err
}

func (c connectionsCommand) delete(_ context.Context, args []string) error {
	name := args[0]
	urls, err := c.storedURLs()
	if err != nil {
		return err
	}
	if urls[name] == "" {
		return usagef("the project has no connection %q", name)
	}
	if err := c.workspace.Connections().Delete(name); err != nil {
		return err
	}
	return c.print()
}

func (c connectionsCommand) storedURLs() (map[string]string, error) {
	stored, err := c.workspace.Project.Connections.All()
	urls := map[string]string{}
	for _, connection := range stored {
		urls[connection.Name] = connection.URL
	}
	return urls, err
}

func (c connectionsCommand) print() error {
	urls, err := c.storedURLs()
	if err != nil {
		return err
	}
	if c.asJSON {
		return c.printJSON(urls)
	}

	list := newTable(c.out, "NAME", "URL")
	for _, name := range slices.Sorted(maps.Keys(urls)) {
		list.row(name, urls[name])
	}

	return list.Flush()
}

// setupForConnection takes a connection's name or a URL, and returns the name by which the setup knows it.
func setupForConnection(inv *invocation, nameOrURL string) (setup workspace.Setup, name string, err error) {
	setup, err = inv.setup(".", variableFlags{})
	if err != nil {
		return setup, "", err
	}
	if err := inv.openProject(projectstore.Open); err != nil {
		return setup, "", err
	}

	inv.promptForPasswords()
	name, err = inv.useDatabase(&setup, "given", nameOrURL)
	return setup, name, err
}

// checkConnections says why saveConnections would refuse one.
func checkConnections(inv *invocation, pairs []string) error {
	urls, err := parsePairs("connection", pairs)
	if err != nil {
		return err
	}
	saved, err := inv.savedConnections("")
	if err != nil {
		return err
	}

	for name, text := range urls {
		if _, isSaved := saved[text]; isSaved {
			continue
		}
		address, err := inv.workspace.ParseAddress(text)
		if err == nil {
			err = inv.workspace.Connections().CheckStorable(name, address)
		}
		if err != nil {
			return fmt.Errorf("connection %s: %w", name, err)
		}
	}
	return nil
}

// saveConnections adds connections, each given as NAME=URL, to the project. A saved one's name stands for its URL.
func saveConnections(inv *invocation, pairs []string) error {
	urls, err := parsePairs("connection", pairs)
	if err != nil {
		return err
	}

	saved, err := inv.savedConnections("")
	if err != nil {
		return err
	}

	for name, text := range urls {
		if original, isSaved := saved[text]; isSaved && strings.TrimSpace(name) != "" {
			original.Name = name
			if err := inv.workspace.Project.Connections.Save(original); err != nil {
				return err
			}
			continue
		}

		passwordSaved, err := saveConnection(inv.workspace, name, text)
		if err != nil {
			return fmt.Errorf("connection %s: %w", name, err)
		}
		if !passwordSaved {
			fmt.Fprintf(inv.log, "warning: there is no keyring, so the password of %s was not saved; write ${env:NAME} in its place\n",
				printable(name))
		}
	}

	return nil
}

func saveConnection(w *workspace.Workspace, name, text string) (passwordSaved bool, err error) {
	address, err := w.ParseAddress(text)
	if err != nil {
		return false, err
	}

	if address.Path != "" && !strings.HasPrefix(address.Path, "$") && !filepath.IsAbs(address.Path) {
		// It was typed for this folder, and will be read from the project's.
		absolute, err := filepath.Abs(address.Path)
		if err != nil {
			return false, err
		}
		address.Path, err = filepath.Rel(w.Dir(), absolute)
		if err != nil {
			return false, err
		}
	}

	return w.Connections().Save(name, address)
}
