package cli

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"stevedore/internal/script/scriptfile"
	"stevedore/internal/workspace/foldersync"
	"stevedore/internal/workspace/projectcheck"
	"stevedore/internal/workspace/projectdir"
	"stevedore/internal/workspace/testcase"
	"stevedore/projectstore"
)

func init() { register(newValidateCommand) }

type validateCommand struct {
	*invocation
	variables variableFlags
	offline   bool
	isGiven   func(flag string) bool
}

func newValidateCommand(inv *invocation) *cobra.Command {
	c := &validateCommand{invocation: inv}
	command := inv.newCommand(commandSpec{
		use:        "validate [SCRIPT | DIR]",
		short:      "Check a script and those that it calls, or a whole folder or project, writing nothing",
		args:       cobra.MaximumNArgs(1),
		hasTimeout: true,
		run:        c.run,
	})

	c.variables.addTo(command)
	command.Flags().BoolVar(&c.offline, "offline", false,
		"connect to no database, and need no connection; a folder or a project is checked so, unless it is --offline=false")
	c.isGiven = command.Flags().Changed
	return command
}

type validationJSON struct {
	Valid    bool                   `json:"valid"`
	Problems []projectcheck.Problem `json:"problems"`
}

func (c *validateCommand) run(ctx context.Context, args []string) error {
	if len(args) == 0 {
		if c.projectPath == "" {
			return usagef("name a script or a folder, or the project with --project FILE.stv")
		}
		return c.validateAll(ctx, "")
	}

	if err := c.openProject(projectstore.Open); err != nil {
		return err
	}
	if c.namesFolder(args[0]) {
		return c.validateAll(ctx, args[0])
	}

	s, setup, err := c.findScript(args[0], c.variables)
	if err != nil {
		return err
	}
	found, err := projectcheck.Checker{Workspace: c.workspace, Setup: setup, MayConnect: !c.offline}.Script(ctx, s, setup.Dir)
	if err != nil {
		return err
	}

	problems := make([]projectcheck.Problem, len(found))
	for i, problem := range found {
		problems[i].Problem = problem
	}
	return c.print(problems, s.Name+" is valid.")
}

// namesFolder tells a folder from a script of the project that has the same name.
func (inv *invocation) namesFolder(argument string) bool {
	_, notScript := inv.workspace.Scripts().Get(argument)
	info, err := os.Stat(argument)
	return notScript != nil && err == nil && info.IsDir()
}

// validateAll takes a folder, or nothing for the project.
func (c *validateCommand) validateAll(ctx context.Context, dir string) error {
	if err := c.openProject(projectstore.Open); err != nil {
		return err
	}
	if projectdir.IsProject(dir) && dir != "" {
		c.closeProject() // the folder is checked by itself
		comparison, err := foldersync.Compare(c.workspace, dir)
		if err != nil {
			return err
		}
		c.workspace.Folder = comparison.Folder
		dir = ""
	}

	setup, err := c.setup("", c.variables)
	if err != nil {
		return err
	}
	checker := projectcheck.Checker{Workspace: c.workspace, Setup: setup, MayConnect: c.isGiven("offline") && !c.offline}

	var problems []projectcheck.Problem
	var scripts int
	if dir == "" {
		problems, scripts, err = checker.Project(ctx)
	} else {
		problems, scripts, err = checkLooseFiles(ctx, checker, dir)
	}
	if err != nil {
		return err
	}
	return c.print(problems, english.Plural(scripts, "script is", "scripts are")+" valid.")
}

// checkLooseFiles is for a folder of scripts that is no project's.
func checkLooseFiles(ctx context.Context, checker projectcheck.Checker, dir string) ([]projectcheck.Problem, int, error) {
	scripts, err := scriptfile.Find(dir)
	if err != nil {
		return nil, 0, err
	}
	tests, err := testcase.Find(dir)
	if err != nil {
		return nil, 0, err
	}
	problems, err := checker.Scripts(ctx, scripts, tests)
	return problems, len(scripts), err
}

func (c *validateCommand) print(problems []projectcheck.Problem, ifValid string) error {
	valid := !slices.ContainsFunc(problems, func(problem projectcheck.Problem) bool { return !problem.Warning })
	if !valid {
		c.exitCode = exitUsage
	}
	if c.asJSON {
		return c.printJSON(validationJSON{Valid: valid, Problems: append([]projectcheck.Problem{}, problems...)}) // never null
	}

	for _, problem := range problems {
		level := "error:"
		if problem.Warning {
			level = "warning:"
		}
		if problem.Script != "" {
			level += " " + printable(problem.Script) + ":"
		}
		fmt.Fprintln(c.out, level, printable(problem.String()))
	}
	if valid {
		fmt.Fprintln(c.out, printable(ifValid))
	}
	return nil
}
