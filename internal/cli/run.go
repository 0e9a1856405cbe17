package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"stevedore/internal/engine"
	"stevedore/internal/script"
	"stevedore/internal/workspace"
	"stevedore/projectstore"
)

func (p *program) runCommand() *cobra.Command {
	var rejectsPath string
	command := p.command("run SCRIPT", "Run a script: a JSON file, or a name in the project", cobra.ExactArgs(1), func(ctx context.Context, args []string) error {
		s, setup, err := p.findScript(args[0], projectstore.OpenOrCreate)
		if err == nil {
			err = p.askForVariables(ctx, s, setup)
		}
		if err != nil {
			return err
		}
		if i := slices.IndexFunc(p.breakAt, func(id string) bool { return s.Node(id) == nil }); i >= 0 {
			return usagef("--break: %s has no node with the id %q", s.Name, p.breakAt[i])
		}
		return p.execute(ctx, s, setup, rejectsPath)
	})
	p.addVariableFlags(command)
	addRejectsFlag(command, &rejectsPath)
	p.addRehearseFlag(command)
	command.Flags().StringArrayVar(&p.breakAt, "break", nil, "pause before the stage of the node with this `ID`, and show the variables")
	return command
}

func (p *program) demoCommand() *cobra.Command {
	var open bool
	command := p.command("demo [DIR]", "Write the sample project and run it", cobra.MaximumNArgs(1), func(ctx context.Context, args []string) (err error) {
		p.projectPath, err = workspace.WriteSample(append(args, "stevedore-demo")[0])
		if err != nil {
			return err
		}
		if open {
			return p.window.Open(p.projectPath)
		}
		s, setup, err := p.findScript(workspace.SampleScript, projectstore.Open)
		if err == nil {
			err = p.execute(ctx, s, setup, "")
		}
		if p.exitCode == exitWithRejects { // the sample's rows are bad on purpose
			p.exitCode = exitSucceeded
			fmt.Fprintf(p.log, "\nOpen it in the designer: stevedore %s\n", p.projectPath)
		}
		return err
	})
	command.Flags().BoolVar(&open, "open", false, "open it in the designer instead of running it")
	return command
}

func (p *program) addVariableFlags(command *cobra.Command) {
	command.Flags().StringArrayVar(&p.variables, "var", nil, "set a script variable, as `NAME=VALUE`")
	command.Flags().StringVar(&p.environment, "env", "", "use the project's environment of this `NAME`")
}

func addRejectsFlag(command *cobra.Command, path *string) {
	command.Flags().StringVar(path, "rejects", "", "write the error data to this `FILE` (.csv, .jsonl or .xlsx)")
}

func (p *program) addRehearseFlag(command *cobra.Command) {
	command.Flags().BoolVar(&p.rehearse, "rehearse", false, "read everything, report what would load and what would be rejected, and change nothing")
}

func (p *program) findScript(name string, open func(string) (*projectstore.Store, error)) (s *script.Script, setup workspace.Setup, err error) {
	if err := p.openProject(open); err != nil {
		return nil, setup, err
	}
	s, dir, err := p.FindScript(name, ".")
	if err == nil {
		setup, err = p.setup(dir)
	}
	if err != nil {
		return nil, setup, err
	}
	var known []string
	for _, variable := range s.Variables {
		known = append(known, variable.Name)
	}
	for _, variable := range engine.BuiltInVariables() {
		known = append(known, variable.Name)
	}
	for _, given := range slices.Sorted(maps.Keys(setup.Variables)) {
		if !slices.Contains(known, given) {
			return nil, setup, usagef("%s has no variable %q; it has %s", s.Name, given, strings.Join(known, ", "))
		}
	}
	return s, setup, nil
}

func (p *program) askForVariables(ctx context.Context, s *script.Script, setup workspace.Setup) error {
	e, err := p.Engine(setup)
	if err != nil || !p.terminal.canAsk() {
		return err
	}
	for _, variable := range e.MissingVariables(s) {
		prompt := strings.TrimSpace(fmt.Sprintf("%s %s (%s)", variable.Comment, variable.Name, variable.Type))
		answer, given := p.terminal.ask(ctx, prompt, s.Secrecy().IsSecret(variable.Name))
		if !given {
			break // the run reports what is missing
		}
		setup.Variables[variable.Name] = answer
	}
	return nil
}

func (p *program) askForPasswords() {
	if p.terminal.canAsk() {
		p.AskPassword = func(ctx context.Context, connection string) (string, bool) {
			return p.terminal.ask(ctx, "Password for "+connection, true)
		}
	}
}
