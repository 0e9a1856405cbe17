package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"stevedore/connectors/errcode"
	"stevedore/internal/engine"
	"stevedore/internal/engine/plan"
	"stevedore/internal/engine/resolve"
	"stevedore/internal/script"
	"stevedore/internal/workspace"
	"stevedore/internal/workspace/projectdir"
	"stevedore/projectstore"
)

// invocation is what the commands share: the console, the workspace and the global flags.
type invocation struct {
	console
	workspace *workspace.Workspace
	window    Window

	projectPath string   // --project
	connections []string // --connection, each as NAME=URL, or with another connection's name for the URL

	argumentsParsed bool // an error before that is wrong usage
	exitCode        int  // of a command that returns no error
}

func newInvocation(toolbox workspace.Toolbox, window Window, c console) *invocation {
	return &invocation{console: c, workspace: &workspace.Workspace{Toolbox: toolbox}, window: window}
}

// projectOpener is projectstore.Open or openIfThere.
type projectOpener func(path string) (*projectstore.Store, error)

// openIfThere is for a command that calls createProject once it has something to store. So a mistyped --project leaves no file.
func openIfThere(path string) (*projectstore.Store, error) {
	store, err := projectstore.Open(path)
	if errcode.FileNotFound.Is(err) {
		return nil, nil
	}
	return store, err
}

// createProject opens the project if one is named, and creates it if it is missing.
func (inv *invocation) createProject() error { return inv.openProject(projectstore.OpenOrCreate) }

// lacksProject tells whether the project that is named has yet to be created.
func (inv *invocation) lacksProject() bool {
	return inv.projectPath != "" && inv.workspace.Project == nil
}

// createProjectToRun creates the project, unless the script could not even start in an empty one.
func (inv *invocation) createProjectToRun(s *script.Script, setup workspace.Setup) error {
	if !inv.lacksProject() {
		return nil
	}

	e, err := inv.workspace.Engine(setup)
	if err != nil {
		return err
	}
	if err := (&plan.Plan{Problems: e.Validate(s)}).Err(); err != nil {
		return fmt.Errorf("there is no project %s, and without one %w", inv.projectPath, err)
	}
	return inv.createProject()
}

func (inv *invocation) errNoProject() error {
	return errcode.FileNotFound.Errorf("there is no project %s", inv.projectPath)
}

// openProject opens the project if one is named.
func (inv *invocation) openProject(open projectOpener) (err error) {
	if inv.projectPath != "" && inv.workspace.Project == nil {
		inv.workspace.Project, err = open(inv.projectPath)
	}
	return err
}

func (inv *invocation) requireProject(open projectOpener) error {
	if inv.projectPath == "" {
		return usagef("name the project with --project FILE.stv")
	}
	return inv.openProject(open)
}

func (inv *invocation) closeProject() {
	if inv.workspace.Project != nil {
		_ = inv.workspace.Project.Close() // each write has already been committed
		inv.workspace.Project = nil
	}
}

// setup returns what the flags give to a run. A command with neither --var nor --env passes the zero variableFlags.
func (inv *invocation) setup(dir string, flags variableFlags) (workspace.Setup, error) {
	urls, connectionErr := parsePairs("connection", inv.connections)
	variables, variableErr := parsePairs("var", flags.variables)
	setup := workspace.Setup{Environment: flags.environment, Variables: variables, Connections: urls, Dir: dir}
	if err := errors.Join(connectionErr, variableErr); err != nil {
		return setup, err
	}

	if err := inv.resolveAliases(&setup); err != nil {
		return setup, err
	}
	if setup.Environment == "" {
		return setup, nil
	}

	err := inv.openProject(projectstore.Open) // an environment is of no use without its project
	return setup, err
}

// findScript opens the project if one is named, and finds a script in it or in a file.
func (inv *invocation) findScript(name string, flags variableFlags) (*script.Script, workspace.Setup, error) {
	if err := inv.openProject(projectstore.Open); err != nil {
		return nil, workspace.Setup{}, err
	}
	return inv.lookUpScript(name, flags)
}

// lookUpScript lets the folder that a script's file belongs to stand in for a project, if none is named.
func (inv *invocation) lookUpScript(name string, flags variableFlags) (_ *script.Script, _ workspace.Setup, err error) {
	if root, isInFolder := projectdir.RootOf(name); isInFolder && inv.projectPath == "" {
		inv.workspace.Folder, err = projectdir.Read(inv.workspace.Components, root)
		if err != nil {
			return nil, workspace.Setup{}, err
		}
	}

	s, dir, err := inv.workspace.Scripts().Find(name, ".")
	if errcode.ScriptNotFound.Is(err) && inv.lacksProject() && filepath.Ext(name) != ".json" {
		err = inv.errNoProject()
	}
	if err != nil {
		return nil, workspace.Setup{}, err
	}

	setup, err := inv.setup(dir, flags)
	if err != nil {
		return nil, setup, err
	}
	return s, setup, resolve.CheckGiven(s, setup.Variables)
}

// findNode takes the arguments SCRIPT and NODE, and returns the script with an engine for it.
func (inv *invocation) findNode(scriptName, id string, flags variableFlags) (*script.Script, *engine.Engine, error) {
	s, setup, err := inv.findScript(scriptName, flags)
	if err != nil {
		return nil, nil, err
	}
	if s.Node(id) == nil {
		return nil, nil, usagef("%s has no node with the id %q", s.Name, id)
	}
	e, err := inv.workspace.Engine(setup)
	return s, e, err
}

func (inv *invocation) findRun(number string) (projectstore.Run, error) {
	id, err := parseID(number)
	if err != nil {
		return projectstore.Run{}, err
	}
	return inv.workspace.Project.Runs.Get(id)
}

// writeFile is for -o. It refuses to replace the project or a database.
func (inv *invocation) writeFile(path string, contents []byte) error {
	setup, err := inv.setup("", variableFlags{})
	if err != nil {
		return err
	}
	if err := inv.workspace.WriteFile(setup, path, contents); err != nil {
		return err
	}
	return inv.printSavedFile(path)
}

// promptForPasswords lets the workspace ask for a missing password, if a person can answer.
func (inv *invocation) promptForPasswords() {
	if !inv.terminal.canAsk() {
		return
	}
	inv.workspace.AskPassword = func(ctx context.Context, connection string) (string, bool) {
		return inv.terminal.ask(ctx, "Password for "+connection, true)
	}
}
