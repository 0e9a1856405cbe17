// Package cli is the command line. Like the designer, it does its work through a workspace.
//
// Each command is one file, which has a type with the command's options, a function that builds the command and binds
// its flags to that type, and an init that registers the function. backup.go is the shortest to copy.
// What all commands share is an [invocation].
package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"stevedore/connectors/errcode"
	"stevedore/internal/base/release"
	"stevedore/internal/engine/runreport"
	"stevedore/internal/script"
	"stevedore/internal/workspace"
)

// Window is what the command line needs of the designer.
type Window struct {
	Open   func(projectPath string) error // an empty path is a new project
	Render func(*script.Script, io.Writer) error
}

// The exit codes.
const (
	exitSucceeded   = 0
	exitFailed      = 1
	exitUsage       = 2
	exitWithRejects = 3
	exitWaiting     = 4
	exitIncomplete  = 5
)

// Main runs a command, and returns its exit code.
func Main(toolbox workspace.Toolbox, window Window, args []string) int {
	standard := console{in: os.Stdin, out: os.Stdout, log: os.Stderr, terminal: findTerminal()}
	return newInvocation(toolbox, window, standard).main(context.Background(), args)
}

// Commands returns the tree of commands, for the manual.
func Commands(toolbox workspace.Toolbox) *cobra.Command {
	return newRootCommand(newInvocation(toolbox, Window{}, console{}))
}

func (inv *invocation) main(ctx context.Context, args []string) int {
	root := newRootCommand(inv)
	root.SetArgs(append([]string{}, args...)) // with nil, cobra would read os.Args
	root.SetOut(inv.out)
	root.SetErr(inv.log)

	command, err := root.ExecuteContextC(ctx)
	inv.closeProject()
	if err == nil {
		return inv.exitCode
	}

	if !inv.argumentsParsed {
		inv.asJSON = slices.Contains(args, "--json")
		err = usagef("%w; see `%s --help`", err, command.CommandPath())
	}

	return inv.fail(err)
}

// fail prints a command's error, and returns the exit code for it.
func (inv *invocation) fail(err error) int {
	failure := runreport.NewFailure(inv.workspace.Secrets.Error(err))
	inv.printFailure(failure)
	inv.printAnswers(failure)
	if inv.asJSON {
		_ = inv.printJSON(runreport.FailedReport(failure)) // the exit code still tells
	}

	if failure.Category == errcode.InvalidScript.Category || errcode.InvalidURL.Is(err) || errcode.UnknownConnection.Is(err) {
		return exitUsage
	}
	return exitFailed
}

func usagef(format string, args ...any) error { return errcode.WrongUsage.Errorf(format, args...) }

func newRootCommand(inv *invocation) *cobra.Command {
	root := &cobra.Command{
		Use:   "stevedore [PROJECT.stv]",
		Short: "Design and run data load scripts",
		Long: "Stevedore designs and runs data load scripts. With no command, it opens the designer.\n\n" +
			"Exit codes: 0 succeeded, 1 failed, 2 wrong usage or an invalid script, 3 succeeded with rejected rows, " +
			"4 waiting for a decision,\n5 incomplete: a load stopped early, and left rows that it never attempted.",
		Version:                    release.Version(),
		SilenceErrors:              true,
		SilenceUsage:               true,
		SuggestionsMinimumDistance: 2,
		Args:                       checkRootArgs,
		RunE: func(_ *cobra.Command, args []string) error {
			inv.argumentsParsed = true
			if len(args) > 0 {
				return inv.window.Open(args[0])
			}
			return inv.window.Open(inv.projectPath)
		},
	}

	flags := root.PersistentFlags()
	flags.BoolVar(&inv.asJSON, "json", false, "print one JSON value, also on failure")
	flags.BoolVarP(&inv.quiet, "quiet", "q", false, "log only warnings and errors")
	flags.StringVar(&inv.projectPath, "project", "", "the project `FILE.stv`, which records each run")
	flags.StringArrayVar(&inv.connections, "connection", nil, "give a connection, as `NAME=URL`, or NAME=OTHER for a saved one")

	for _, newCommand := range registered {
		root.AddCommand(newCommand(inv))
	}

	addCompletions(root, inv)
	return root
}

// checkRootArgs takes one path with an extension for a project, and anything else for a mistyped command.
func checkRootArgs(root *cobra.Command, args []string) error {
	isProject := len(args) == 1 && filepath.Ext(args[0]) != ""
	if len(args) == 0 || isProject {
		return nil
	}
	if alike := root.SuggestionsFor(args[0]); len(alike) > 0 && alike[0] != args[0] {
		return fmt.Errorf("there is no command %q, but there is %q", args[0], alike[0])
	}
	return fmt.Errorf("there is no command %q", args[0])
}
