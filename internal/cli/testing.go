package cli

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"stevedore/connectors/errcode"
	"stevedore/internal/workspace"
	"stevedore/internal/workspace/projectview"
	"stevedore/internal/workspace/testcase"
	"stevedore/projectstore"
)

func init() { register(newTestCommand) }

type testCommand struct {
	*invocation
	junitPath string
}

func newTestCommand(inv *invocation) *cobra.Command {
	c := &testCommand{invocation: inv}
	command := inv.newCommand(commandSpec{
		use:        "test [PATH...]",
		short:      "Run tests of scripts, or all those in folders or of the project, with no connection; exits with 1 unless all pass",
		hasTimeout: true,
		run:        c.run,
	})

	command.Flags().StringVar(&c.junitPath, "junit", "", "also write the results to this `FILE`, as JUnit XML")
	return command
}

type testsJSON struct {
	Passed bool              `json:"passed"`
	Tests  []testcase.Result `json:"tests"`
}

func (c *testCommand) run(ctx context.Context, args []string) error {
	if err := c.openProject(projectstore.Open); err != nil {
		return err
	}
	paths, err := c.find(args)
	if err != nil {
		return err
	}

	runner := testcase.Runner{Workspace: c.workspace}
	defer runner.Close()
	var results []testcase.Result
	failed := 0
	for _, path := range paths {
		result := runner.Run(ctx, path)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if !result.Passed {
			failed++
			c.exitCode = exitFailed
		}
		results = append(results, result)
		c.printResult(result)
	}

	if c.junitPath != "" {
		if err := c.workspace.WriteFile(workspace.Setup{}, c.junitPath, junitReport(results)); err != nil {
			return err
		}
	}
	if c.asJSON {
		return c.printJSON(testsJSON{Passed: failed == 0, Tests: results})
	}
	_, err = fmt.Fprintf(c.out, "%d passed, %d failed\n", len(results)-failed, failed)
	return err
}

// find fails if there is no test, so that a mistyped folder cannot pass in CI.
func (c *testCommand) find(args []string) (paths []string, err error) {
	if len(args) == 0 && c.workspace.Project != nil {
		paths, err = testcase.OfProject(c.workspace)
		for i, path := range paths {
			paths[i] = projectview.Folder(projectview.Absolute(".")).Shorten(path)
		}
	} else if len(args) == 0 {
		args = []string{"."}
	}

	for _, argument := range args {
		found, err := testcase.Find(argument)
		if err != nil {
			return nil, err
		}
		if len(found) == 0 {
			return nil, errNoTest(argument)
		}
		paths = append(paths, found...)
	}

	if len(paths) == 0 && err == nil {
		return nil, errNoTest("the project")
	}
	return paths, err
}

func errNoTest(where string) error {
	return errcode.FileNotFound.Errorf("there is no test in %s; a test is a file NAME.test.json", where)
}

func (c *testCommand) printResult(result testcase.Result) {
	switch {
	case c.asJSON, result.Passed && c.quiet:
	case result.Passed:
		fmt.Fprintln(c.out, "ok  ", printable(result.Path))
	default:
		fmt.Fprintln(c.out, "FAIL", printable(result.Path))
		printTestFailures(c.out, result)
	}
}

func printTestFailures(out io.Writer, result testcase.Result) {
	printIndented := func(text string) {
		fmt.Fprintln(out, " ", strings.ReplaceAll(printable(text), `\n  `, "\n    "))
	}
	if result.Error != "" {
		printIndented(result.Error)
	}
	for _, failure := range result.Failures {
		printIndented(strings.TrimPrefix(failure.Node+": ", ": ") + failure.Message)
		if failure.Rows != nil {
			printRowDifferences(out, failure)
		}
	}
}

// printRowDifferences shows each row whole, and a cell that differs with both its values.
func printRowDifferences(out io.Writer, failure testcase.Failure) {
	list := newTable(out, slices.Concat([]string{"    ROW", "LINE"}, failure.Columns)...)
	for _, difference := range failure.Rows {
		line := ""
		if difference.Line > 0 {
			line = strconv.FormatInt(difference.Line, 10)
		}

		cells := difference.Texts()
		for i := range cells {
			if !slices.Contains(difference.Cells, i) {
				cells[i] = shortened(cells[i])
			}
		}
		list.row(slices.Concat([]string{"    " + difference.Kind(), line}, cells)...)
	}
	_ = list.Flush() // the summary's own write reports a closed pipe
}
