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

func (p *program) connectionsCommand() *cobra.Command {
	command := &cobra.Command{Use: "connections", Short: "List, add, test, verify or delete the project's connections"}
	list := p.command("list", "List the project's connections", cobra.NoArgs, p.listConnections)
	command.Args, command.RunE = list.Args, list.RunE
	command.AddCommand(list,
		p.command("add NAME=URL...", "Add or replace connections; a password goes to the keyring", cobra.MinimumNArgs(1), func(_ context.Context, args []string) error {
			if _, err := pairs("connection", args); err != nil {
				return usagef("write each connection as NAME=URL, such as dw=sqlite:dw.sqlite")
			}
			p.connections = append(p.connections, args...)
			if err := p.requireProject(projectstore.OpenOrCreate); err != nil {
				return err
			}
			if err := p.saveConnections(); err != nil {
				return err
			}
			return p.printConnections()
		}),
		p.command("test NAME|URL", "Connect, and show the server's version", cobra.ExactArgs(1), p.testConnection),
		p.verifyCommand(),
		p.command("delete NAME", "Delete a connection, and its password", cobra.ExactArgs(1), p.deleteConnection))
	return command
}

func (p *program) listConnections(context.Context, []string) error {
	if err := p.requireProject(projectstore.Open); err != nil {
		return err
	}
	return p.printConnections()
}

func (p *program) connectionURLs() (map[string]string, error) {
	stored, err := p.Project.Connections()
	urls := map[string]string{}
	for _, connection := range stored {
		urls[connection.Name] = connection.URL
	}
	return urls, err
}

func (p *program) printConnections() error {
	urls, err := p.connectionURLs()
	if err != nil {
		return err
	}
	if p.asJSON {
		return p.printJSON(urls)
	}
	list := newTable(p.out, "NAME", "URL")
	for _, name := range slices.Sorted(maps.Keys(urls)) {
		list.row(name, urls[name])
	}
	return list.Flush()
}

// setupFor takes a connection's name or a URL, and returns the name by which the set-up knows it.
func (p *program) setupFor(given string) (setup workspace.Setup, name string, err error) {
	setup, err = p.setup(".")
	if err != nil {
		return setup, "", err
	}
	name = given
	if strings.Contains(given, ":") {
		name = "given"
		setup.Connections[name] = given
	}
	p.askForPasswords()
	return setup, name, p.openProject(projectstore.Open)
}

func (p *program) testConnection(ctx context.Context, args []string) error {
	setup, name, err := p.setupFor(args[0])
	if err != nil {
		return err
	}
	version, err := p.TestNamedConnection(ctx, setup, name)
	if err != nil {
		return err
	}
	if p.asJSON {
		return p.printJSON(map[string]string{"version": version})
	}
	_, err = fmt.Fprintln(p.out, "Connected:", printable(version))
	return err
}

func (p *program) deleteConnection(_ context.Context, args []string) error {
	if err := p.requireProject(projectstore.Open); err != nil {
		return err
	}
	urls, err := p.connectionURLs()
	if err == nil && urls[args[0]] == "" {
		err = usagef("the project has no connection %q", args[0])
	}
	if err == nil {
		err = p.DeleteConnection(args[0])
	}
	if err != nil {
		return err
	}
	return p.printConnections()
}

// saveConnections adds those given with --connection to the project.
func (p *program) saveConnections() error {
	given, err := pairs("connection", p.connections)
	for name, url := range given {
		address, err := p.ParseAddress(url)
		if err == nil && address.Path != "" && !strings.HasPrefix(address.Path, "$") && !filepath.IsAbs(address.Path) {
			// It was typed for this folder, and will be read from the project's.
			address.Path, err = filepath.Abs(address.Path)
			if err == nil {
				address.Path, err = filepath.Rel(p.Dir(), address.Path)
			}
		}
		saved := false
		if err == nil {
			saved, err = p.SaveConnection(name, address)
		}
		if err != nil {
			return fmt.Errorf("connection %s: %w", name, err)
		}
		if !saved {
			fmt.Fprintf(p.log, "warning: there is no keyring, so the password of %s was not saved; write ${env:NAME} in its place\n", printable(name))
		}
	}
	return err
}
