// Package command has Run command, which runs a program with a list of arguments and no shell.
package command

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"time"

	"stevedore/components"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/base/commandline"
	"stevedore/internal/builtinapi"
)

// Specs returns the family's components.
func Specs() []components.Spec { return []components.Spec{spec} }

var spec = components.Spec{
	Type: "command", Title: "Run command", Summary: "Run a program", Icon: "terminal",
	Category: components.Flow, Role: components.Action, Caption: "program",
	Keywords: []string{"shell", "execute", "exec", "process", "program", "bash", "python", "system"},
	Help: "Runs a program, and waits for it to end. There is no shell, so each argument reaches the program as it is. " +
		"Cancel and the time limit end its children too. A rehearsal does not run it.",
	Properties: []components.Property{
		{
			Name: "program", Label: "Program", Kind: components.Text, Required: true, Variables: true,
			Help: "A name on the PATH, such as gzip, or a path from the script's folder, such as ./publish.sh.",
		},
		{
			Name: "arguments", Label: "Arguments", Kind: components.Texts, Variables: true,
			Help: "Each stays one argument, whatever it holds. Add no quotes. Nothing expands * or ~.",
		},
		{
			Name: "directory", Label: "Working folder", Kind: components.Text, Variables: true,
			Help: "By default, the script's.",
		},
		{
			Name: "environment", Label: "Environment variables", Kind: components.List,
			Help: "Added to Stevedore's own. Pass a secret here, since other users of the machine can see the arguments.",
			Fields: []components.Property{
				{Name: "name", Label: "Name", Kind: components.Text, Required: true, Help: "Such as PGPASSWORD."},
				{Name: "value", Label: "Value", Kind: components.Text, Variables: true, Help: "Such as ${env:DW_PASSWORD}."},
			},
		},
		{
			Name: "timeout", Label: "Time limit (s)", Kind: components.Integer, Variables: true, Default: "3600",
			Help: "Past it, the program is ended and the stage fails. 0 is no limit.",
		},
		{
			Name: "exit_codes", Label: "Accepted exit codes", Kind: components.Names, Variables: true, Default: "0",
			Help: "Any other fails the stage. By default only 0; if you add one, add 0 too.",
		},
	},
	Variables: []components.Variable{
		{Name: "exit_code", Type: record.Type{Kind: record.Integer}, Help: "NULL if the program did not start, or was ended."},
		{Name: "output", Help: "The first 64 KiB of its standard output, without the last line break."},
		{Name: "error_output", Help: "The last 64 KiB of its standard error, without the last line break, and with secrets masked."},
	},
	New: func() components.Step { return &command{} },
}

type command struct {
	Program     string                `json:"program"`
	Arguments   []string              `json:"arguments"`
	Directory   string                `json:"directory"`
	Environment []environmentVariable `json:"environment"`
	Timeout     int                   `json:"timeout"`
	ExitCodes   []string              `json:"exit_codes"`

	accepted []int
}

type environmentVariable struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

var (
	_ builtinapi.CommandRunner   = (*command)(nil)
	_ builtinapi.PropertyChecker = (*command)(nil)
)

func (*command) RunsCommand() {}

func (c *command) CheckProperties(builtinapi.WrittenNode) error { return c.check() }

func (c *command) Prepare(context.Context, components.Node) (record.Schema, error) {
	return nil, c.check()
}

// check does not look for the program, which an earlier stage may yet write.
func (c *command) check() error {
	const noNUL = "holds a NUL character, which no program can be given"
	for i, argument := range c.Arguments {
		if strings.ContainsRune(argument, 0) {
			return components.ErrorInItem("arguments", i+1, errcode.InvalidProperty.Errorf(noNUL))
		}
	}

	for i, variable := range c.Environment {
		if strings.ContainsRune(variable.Name+variable.Value, 0) {
			return components.ErrorInItem("environment", i+1, errcode.InvalidProperty.Errorf(noNUL))
		}
		if strings.Contains(variable.Name, "=") {
			return components.ErrorInItem("environment", i+1, errcode.InvalidProperty.Errorf("a name cannot hold =; put the rest in value"))
		}
	}

	c.accepted = nil
	for _, text := range c.ExitCodes {
		code, err := strconv.Atoi(strings.TrimSpace(text))
		if err != nil || code < 0 {
			return components.InvalidPropertyf("exit_codes", "%q is not a whole number of at least 0", text)
		}
		c.accepted = append(c.accepted, code)
	}
	return nil
}

func (c *command) Run(ctx context.Context, public components.Node) error {
	node := builtinapi.Of(public)
	mask := newMask(node, c.Environment)
	words := []string{mask(c.Program)}
	for _, argument := range c.Arguments {
		words = append(words, mask(argument)) // before it is quoted, which could hide a secret from the log
	}

	line := commandline.Join(words)
	if node.Rehearsing() {
		node.Log(slog.LevelInfo, "would run "+line)
		node.SkippedCommand(line)
		return nil
	}

	return node.RunOnce(func() error {
		if err := node.ApproveCommand(ctx); err != nil {
			return err
		}
		node.MarkUnrepeatable()
		node.Log(slog.LevelInfo, "running "+line)
		return c.execute(ctx, node, mask)
	})
}

func (c *command) environment() []string {
	var variables []string
	for _, variable := range c.Environment {
		variables = append(variables, variable.Name+"="+variable.Value)
	}
	return variables
}

// execute sets the variables however the program ends, since a failure link needs them most.
func (c *command) execute(ctx context.Context, node builtinapi.Node, mask func(string) string) error {
	p, err := newProcess(node.Path("."), c.Program, c.Directory)
	if err != nil {
		return err
	}

	if c.Timeout > 0 {
		const century = 100 * 365 * 24 * 60 * 60 // a longer time would overflow
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Duration(min(int64(c.Timeout), century))*time.Second)
		defer cancel()
	}

	result, err := p.run(ctx, c.Arguments, c.environment())
	if err != nil {
		return err
	}

	errorOutput := result.errorOutput.maskedEnd(mask)
	node.SetVariable("output", record.TextValue(result.output.start(mask)))
	node.SetVariable("error_output", record.TextValue(errorOutput))

	switch {
	case result.wasStopped && errors.Is(ctx.Err(), context.DeadlineExceeded):
		return errcode.CommandTimedOut.Errorf("%s was ended at its time limit of %d s; raise timeout if it needs longer%s",
			c.Program, c.Timeout, lastWords(errorOutput))
	case result.wasStopped:
		return ctx.Err()
	case !result.state.Exited():
		return errcode.CommandFailed.Errorf("%s was ended by a %s%s", c.Program, result.state, lastWords(errorOutput))
	}

	code := result.state.ExitCode()
	node.SetVariable("exit_code", record.IntValue(int64(code)))
	if !slices.Contains(c.accepted, code) {
		return errcode.CommandFailed.Errorf("%s ended with the exit code %d, which is not among exit_codes%s",
			c.Program, code, lastWords(errorOutput))
	}

	node.Log(slog.LevelInfo, fmt.Sprintf("ended with the exit code %d", code))
	return nil
}

// lastWords ends a message with the end of the error output, on one line.
func lastWords(errorOutput string) string {
	const longest = 400
	characters := []rune(strings.Join(strings.Fields(errorOutput), " "))
	switch {
	case len(characters) == 0:
		return ""
	case len(characters) > longest:
		return ". It said: …" + string(characters[len(characters)-longest:])
	}
	return ". It said: " + string(characters)
}
