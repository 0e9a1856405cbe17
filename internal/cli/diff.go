package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"stevedore/connectors/errcode"
	"stevedore/internal/script"
	"stevedore/internal/script/scriptfile"
	"stevedore/internal/script/sqlfile"
	"stevedore/internal/workspace"
	"stevedore/internal/workspace/changes"
	"stevedore/internal/workspace/definition"
	"stevedore/internal/workspace/foldersync"
	"stevedore/internal/workspace/library"
	"stevedore/internal/workspace/projectdir"
	"stevedore/projectstore"
)

func init() { register(newDiffCommand) }

type diffCommand struct{ *invocation }

func newDiffCommand(inv *invocation) *cobra.Command {
	command := inv.newCommand(commandSpec{
		use:   "diff OLD [NEW]",
		short: "Say what changed between two scripts, revisions (NAME@3), folders or projects; exits with 1 if anything did",
		args:  cobra.RangeArgs(1, 2),
		run:   diffCommand{inv}.run,
	})
	command.Long = command.Short + ".\n\nWith one argument, a file or a folder is compared with the project, a revision with the newest, " +
		"and a script's name\nwith its revision before. Where cards stand is ignored."
	return command
}

type diffJSON struct {
	Equal   bool            `json:"equal"`
	Changed []changes.Thing `json:"changed"`
}

func (c diffCommand) run(_ context.Context, args []string) error {
	open := c.openProject
	if len(args) == 1 {
		open = c.requireProject
	}
	if err := open(projectstore.Open); err != nil {
		return err
	}

	compare := c.compareScripts
	if c.isWhole(args[0]) {
		compare = c.compareProjects
	}
	if c.isWhole(args[0]) != c.isWhole(args[len(args)-1]) {
		return usagef("compare a script with a script, or a folder or a project with another")
	}
	changed, err := compare(args)
	if err != nil {
		return err
	}

	if len(changed) > 0 {
		c.exitCode = exitFailed
	}
	if c.asJSON {
		return c.printJSON(diffJSON{Equal: len(changed) == 0, Changed: append([]changes.Thing{}, changed...)})
	}
	printThings(c.out, changed, true)
	if len(changed) == 0 {
		fmt.Fprintln(c.out, "No differences.")
	}
	return nil
}

func (c diffCommand) isWhole(argument string) bool {
	return c.namesFolder(argument) || strings.EqualFold(filepath.Ext(argument), ".stv")
}

func (c diffCommand) compareProjects(args []string) ([]changes.Thing, error) {
	if len(args) == 1 {
		args = []string{c.projectPath, args[0]}
	}

	var sides [2]definition.Definition
	for i, path := range args {
		var err error
		sides[i], err = c.definitionAt(path)
		if err != nil {
			return nil, err
		}
	}
	return changes.OfProjects(c.workspace.Components, sides[0], sides[1]), nil
}

func (c diffCommand) definitionAt(path string) (definition.Definition, error) {
	switch info, err := os.Stat(path); {
	case projectdir.IsProject(path):
		comparison, err := foldersync.Compare(&workspace.Workspace{Toolbox: c.workspace.Toolbox}, path)
		if err != nil {
			return nil, err
		}
		return comparison.Folder.Definition, nil
	case err == nil && info.IsDir():
		return c.looseScripts(path)
	}

	store, err := projectstore.Open(path)
	if err != nil {
		return nil, err
	}
	defer store.Close()
	return (&workspace.Workspace{Toolbox: c.workspace.Toolbox, Project: store}).Definitions().Read()
}

// looseScripts is for a folder of scripts that is no project's.
func (c diffCommand) looseScripts(dir string) (definition.Definition, error) {
	paths, err := scriptfile.Find(dir)
	if err != nil {
		return nil, err
	}

	found := definition.Definition{}
	scripts, err := library.ReadForImport(c.workspace.Components, paths, dir)
	for _, s := range scripts {
		found.Put(definition.Script, definition.OfScript(s.Script))
	}
	return found, err
}

// version is a script, with the folder where its paths start.
type version struct {
	*script.Script
	dir string
}

func (c diffCommand) compareScripts(args []string) ([]changes.Thing, error) {
	before, after, err := c.versions(args)
	if err != nil {
		return nil, err
	}

	// git hands over a copy of a script without its .sql files. Then only their names can be compared.
	earlier, earlierFaults := sqlfile.Inline(c.workspace.Components, before.Script, before.dir)
	later, laterFaults := sqlfile.Inline(c.workspace.Components, after.Script, after.dir)
	if earlierFaults != nil || laterFaults != nil {
		earlier, later = before.Script, after.Script
	}
	if earlier.Sources != nil || later.Sources != nil { // an export carries those of the project
		earlier, later = c.workspace.DataSources().EmbedIn(earlier), c.workspace.DataSources().EmbedIn(later)
	}

	earlier, later = sqlfile.Detach(earlier), sqlfile.Detach(later)
	if isNamedAfterFile(earlier) || isNamedAfterFile(later) {
		earlier.Name = later.Name
	}
	thing := changes.OfThing(c.workspace.Components, definition.Script, definition.OfScript(earlier), definition.OfScript(later))
	if thing.IsOnlyMoved() {
		return nil, nil
	}
	return []changes.Thing{thing}, nil
}

func isNamedAfterFile(s *script.Script) bool {
	return s.Path != "" && s.Name == strings.TrimSuffix(filepath.Base(s.Path), filepath.Ext(s.Path))
}

func (c diffCommand) versions(args []string) (before, after version, err error) {
	first, err := c.versionOf(args[0])
	if err != nil {
		return before, after, err
	}
	if len(args) == 2 {
		after, err = c.versionOf(args[1])
		return first, after, err
	}

	newest, err := c.revision(first.Name, 0)
	switch {
	case first.Path != "":
		return newest, first, err
	case first.Name != args[0]:
		return first, newest, err
	}
	before, err = c.revision(first.Name, -1)
	return before, first, err
}

func (c diffCommand) versionOf(argument string) (version, error) {
	if argument == os.DevNull { // as git gives for a file that is new or gone
		return version{Script: &script.Script{Path: argument, Name: filepath.Base(argument)}}, nil
	}

	s, dir, err := c.workspace.Scripts().Find(argument, ".")
	at := strings.LastIndex(argument, "@")
	number, notNumber := strconv.Atoi(argument[at+1:])
	if !errcode.ScriptNotFound.Is(err) || at < 0 || notNumber != nil || number < 1 {
		return version{s, dir}, err
	}

	if err := c.requireProject(projectstore.Open); err != nil {
		return version{}, err
	}
	return c.revision(argument[:at], number)
}

// revision takes a revision's number, 0 for the newest, or -1 for the one before that.
func (c diffCommand) revision(name string, number int) (version, error) {
	scripts := c.workspace.Project.Scripts
	newest, err := scripts.Latest(name)
	if err != nil {
		return version{}, err
	}
	if number <= 0 {
		number = max(newest.Number+number, 1)
	}
	if number > newest.Number {
		return version{}, errcode.ScriptNotFound.Errorf("%s has the revisions 1 to %d, and no revision %d", name, newest.Number, number)
	}

	revisions, err := scripts.Revisions(name, newest.Number-number+1)
	if err != nil {
		return version{}, err
	}
	s, err := script.Parse(revisions[len(revisions)-1].Document)
	if err != nil {
		return version{}, err
	}
	s.Name = name
	return version{s, c.workspace.Dir()}, nil
}
