package cli

import (
	"maps"
	"os"
	"slices"
	"strings"

	"stevedore/connectors/errcode"
	"stevedore/internal/workspace"
	"stevedore/projectstore"
)

// This file reads the arguments that may be a URL or a connection's name.

// databaseHelp ends the help of a flag that takes a database.
const databaseHelp = "a URL, such as sqlite:shop.db or postgres://user@host/shop, or a connection's name"

// useDatabase takes a URL or a connection's name, and returns the name by which a script reaches that database.
// A URL is added to the setup under the name role, or under one like it if a connection has that name already.
func (inv *invocation) useDatabase(setup *workspace.Setup, role, urlOrName string) (connection string, err error) {
	saved, err := inv.savedConnections(setup.Environment)
	if err != nil {
		return "", err
	}

	names := slices.Concat(slices.Collect(maps.Keys(saved)), slices.Collect(maps.Keys(setup.Connections)))
	for _, alias := range setup.Recalled {
		names = append(names, alias.Name)
	}

	if slices.Contains(names, urlOrName) {
		return urlOrName, nil
	}
	if !isURL(urlOrName) {
		return "", inv.unknownConnection(urlOrName, names)
	}
	if _, err := inv.workspace.ParseAddress(urlOrName); err != nil {
		return "", err
	}

	// The command's other database may be the connection that has the role's name.
	for slices.Contains(names, role) {
		role += "_url"
	}

	setup.Connections[role] = urlOrName
	return role, nil
}

func isURL(text string) bool { return strings.Contains(text, ":") }

// savedConnections returns what each name stands for in the project, if there is one yet, and in one of its environments.
func (inv *invocation) savedConnections(environment string) (map[string]projectstore.Connection, error) {
	if err := inv.openProject(openIfThere); err != nil {
		return nil, err
	}

	all, err := inv.workspace.View().Connections()
	if err != nil {
		return nil, err
	}

	stored := map[string]projectstore.Connection{}
	for _, connection := range all {
		stored[connection.Name] = connection
	}

	environments, err := inv.workspace.View().Environments()
	if err != nil {
		return nil, err
	}

	saved := maps.Clone(stored)
	for _, e := range environments {
		if e.Name != environment {
			continue
		}
		for name, substitute := range e.Connections {
			if connection, exists := stored[substitute]; exists {
				saved[name] = connection
			} else if substitute != "" {
				delete(saved, name)
			}
		}
	}

	return saved, nil
}

// resolveAliases finds each --connection that gives another connection's name in place of a URL.
func (inv *invocation) resolveAliases(setup *workspace.Setup) error {
	given := maps.Clone(setup.Connections)
	for _, name := range slices.Sorted(maps.Keys(given)) {
		other := given[name]
		if other == "" {
			continue
		}
		if isURL(given[other]) {
			setup.Connections[name] = given[other]
			continue
		}
		if _, err := inv.workspace.ParseAddress(other); err == nil {
			continue
		}

		saved, err := inv.savedConnections(setup.Environment)
		if err != nil {
			return err
		}

		connection, isSaved := saved[other]
		if !isSaved && isURL(other) {
			continue // whoever uses it reports what is wrong with it
		}
		if !isSaved {
			return inv.unknownConnection(other, slices.Collect(maps.Keys(saved)))
		}

		connection.Name = name
		setup.Recalled = append(setup.Recalled, connection)
		delete(setup.Connections, name)
	}

	return nil
}

// unknownConnection does not quote a text that may be a mistyped URL with a password in it.
func (inv *invocation) unknownConnection(name string, known []string) error {
	if strings.ContainsAny(name, "@=") {
		return errcode.InvalidURL.Errorf("a database is given as %s", databaseHelp)
	}

	advice := "give a URL, such as sqlite:shop.db or postgres://user@host/shop"
	if _, err := os.Stat(name); err == nil {
		advice = "if that file is a SQLite database, write sqlite:" + name
	}

	slices.Sort(known)
	switch {
	case len(known) > 0:
		advice = "use one of " + strings.Join(slices.Compact(known), ", ") + ", or " + advice
	case inv.lacksProject():
		advice += ". There is no project " + inv.projectPath
	case inv.workspace.Project == nil:
		advice += ", or name the project that has it with --project"
	}

	where := ""
	if inv.workspace.Project != nil {
		where = " in " + inv.projectPath
	}

	return errcode.UnknownConnection.Errorf("there is no connection %q%s; %s", name, where, advice)
}
