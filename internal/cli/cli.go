// Package cli is the command line: one of the two faces of a workspace.
package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"stevedore/connectors/errcode"
	"stevedore/internal/engine"
	"stevedore/internal/script"
	"stevedore/internal/workspace"
	"stevedore/projectstore"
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

// program is one invocation.
type program struct {
	workspace.Workspace
	window   Window
	in       io.Reader
	out, log io.Writer
	terminal *terminal // nil unless a person is watching

	asJSON, quiet, rehearse bool
	projectPath             string
	environment             string
	connections, variables  []string
	breakAt                 []string
	timeout                 timeLimit

	started   bool // the arguments were understood
	exitCode  int
	lastError string // that the log has shown
	// answersAreFlags says that the command has the options of Read file as flags.
	answersAreFlags bool
}

// Main runs a command, and returns its exit code.
func Main(toolbox workspace.Toolbox, window Window, args []string) int {
	p := &program{Workspace: workspace.Workspace{Toolbox: toolbox}, window: window, in: os.Stdin, out: os.Stdout, log: os.Stderr, terminal: findTerminal()}
	return p.main(context.Background(), args)
}

// Commands returns the tree of commands, for the manual.
func Commands(toolbox workspace.Toolbox) *cobra.Command {
	return (&program{Workspace: workspace.Workspace{Toolbox: toolbox}}).rootCommand()
}

func (p *program) main(ctx context.Context, args []string) int {
	root := p.rootCommand()
	root.SetArgs(append([]string{}, args...))
	root.SetOut(p.out)
	root.SetErr(p.log)
	command, err := root.ExecuteContextC(ctx)
	if p.Project != nil {
		_ = p.Project.Close() // each write has already been committed
	}
	if err == nil {
		return p.exitCode
	}
	if !p.started {
		p.asJSON = slices.Contains(args, "--json")
		err = usagef("%w; see `%s --help`", err, command.CommandPath())
	}
	failure := engine.NewFailure(p.Secrets.Error(err))
	p.printFailure(failure)
	p.printAnswers(failure)
	if p.asJSON {
		_ = p.printJSON(engine.FailedReport(failure)) // the exit code still tells
	}
	if failure.Category == errcode.InvalidScript.Category || errcode.InvalidURL.Is(err) || errcode.UnknownConnection.Is(err) {
		return exitUsage
	}
	return exitFailed
}

func usagef(format string, args ...any) error { return errcode.WrongUsage.Errorf(format, args...) }

func (p *program) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "stevedore [PROJECT.stv]",
		Short: "Design and run data load scripts",
		Long: "Stevedore designs and runs data load scripts. With no command, it opens the designer.\n\n" +
			"Exit codes: 0 succeeded, 1 failed, 2 wrong usage or an invalid script, 3 succeeded with rejected rows, 4 waiting for a decision,\n" +
			"5 incomplete: a load stopped early, and left rows that it never attempted.",
		Version: version(), SilenceErrors: true, SilenceUsage: true, SuggestionsMinimumDistance: 2,
		Args: func(root *cobra.Command, args []string) error {
			if len(args) > 1 || len(args) == 1 && filepath.Ext(args[0]) == "" {
				if alike := root.SuggestionsFor(args[0]); len(alike) > 0 && alike[0] != args[0] {
					return fmt.Errorf("there is no command %q, but there is %q", args[0], alike[0])
				}
				return fmt.Errorf("there is no command %q", args[0])
			}
			return nil
		},
		RunE: func(_ *cobra.Command, args []string) error {
			p.started = true
			return p.window.Open(append(args, p.projectPath)[0])
		},
	}
	flags := root.PersistentFlags()
	flags.BoolVar(&p.asJSON, "json", false, "print one JSON value, also on failure")
	flags.BoolVarP(&p.quiet, "quiet", "q", false, "log only warnings and errors")
	flags.StringVar(&p.projectPath, "project", "", "the project `FILE.stv`, which records each run")
	flags.StringArrayVar(&p.connections, "connection", nil, "give a connection, as `NAME=URL`")
	root.AddCommand(p.demoCommand(), p.loadCommand(), p.previewCommand(), p.runCommand(), p.validateCommand(), p.renderCommand(),
		p.importCommand(), p.exportCommand(), p.componentsCommand(), p.runsCommand(), p.rejectsCommand(),
		p.schemaCommand(), p.ddlCommand(), p.connectionsCommand(), p.tasksCommand(), p.resolveCommand(), p.resumeCommand(), p.replayCommand(), p.fixCommand(), p.dismissCommand(),
		p.receiptCommand(), p.historyCommand(), p.backupCommand(), p.sourcesCommand(), p.ledgerCommand(), p.watermarksCommand())
	p.addTimeoutFlags(root)
	p.addCompletions(root)
	return root
}

// release is the version that FyneApp.toml gives too.
const release = "0.1.0"

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		if i := slices.IndexFunc(info.Settings, func(s debug.BuildSetting) bool { return s.Key == "vcs.revision" }); i >= 0 {
			return fmt.Sprintf("%s (%.12s)", release, info.Settings[i].Value)
		}
	}
	return release
}

// command makes a command that Ctrl-C, SIGTERM and --timeout cancel. A second signal ends the program at once.
func (p *program) command(use, short string, args cobra.PositionalArgs, run func(ctx context.Context, args []string) error) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Args: args, RunE: func(command *cobra.Command, args []string) error {
		p.started = true
		ctx, stop := signal.NotifyContext(command.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		context.AfterFunc(ctx, stop)
		ctx, release := p.timeout.limit(ctx)
		defer release()

		err := run(ctx, args)
		if err != nil && ctx.Err() != nil {
			return whyCancelled(ctx)
		}
		return err
	}}
}

// openProject opens the project if one is named.
func (p *program) openProject(open func(string) (*projectstore.Store, error)) (err error) {
	if p.projectPath != "" {
		p.Project, err = open(p.projectPath)
	}
	return err
}

func (p *program) requireProject(open func(string) (*projectstore.Store, error)) error {
	if p.projectPath == "" {
		return usagef("name the project with --project FILE.stv")
	}
	return p.openProject(open)
}

// projectCommand makes a command that needs an existing project.
func (p *program) projectCommand(use, short string, args cobra.PositionalArgs, run func(ctx context.Context, args []string) error) *cobra.Command {
	return p.command(use, short, args, func(ctx context.Context, args []string) error {
		if err := p.requireProject(projectstore.Open); err != nil {
			return err
		}
		return run(ctx, args)
	})
}

// pairs reads NAME=VALUE flags. Its error does not quote them, since they may hold a password.
func pairs(flag string, given []string) (map[string]string, error) {
	values := map[string]string{}
	for _, pair := range given {
		name, value, found := strings.Cut(pair, "=")
		if !found || name == "" || strings.Contains(name, "://") {
			return nil, usagef("--%s takes a name, then =, then its value", flag)
		}
		values[name] = value
	}
	return values, nil
}

func (p *program) setup(dir string) (workspace.Setup, error) {
	connections, connectionErr := pairs("connection", p.connections)
	variables, variableErr := pairs("var", p.variables)
	return workspace.Setup{Environment: p.environment, Variables: variables, Connections: connections, Dir: dir}, errors.Join(connectionErr, variableErr)
}

func (p *program) printJSON(value any) error {
	encoder := json.NewEncoder(p.out)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
