package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"stevedore/connectors/record"
	"stevedore/internal/engine"
	"stevedore/internal/script"
	"stevedore/internal/workspace"
	"stevedore/projectstore"
)

func (p *program) runsCommand() *cobra.Command {
	var limit int
	command := p.command("runs [RUN]", "List the project's runs, newest first, or show one with its log and variables", cobra.MaximumNArgs(1), func(_ context.Context, args []string) error {
		if err := p.requireProject(projectstore.Open); err != nil {
			return err
		}
		if len(args) == 1 {
			return p.showRun(args[0])
		}
		runs, err := p.Project.Runs("", cmp.Or(limit, -1))
		if err != nil {
			return err
		}
		return p.listRuns(runs)
	})
	command.Flags().IntVar(&limit, "limit", 0, "list at most `N` runs; 0 is all")
	return command
}

type runJSON struct {
	engine.Report
	Script      string            `json:"script"`
	Environment string            `json:"environment"`
	Log         []engine.LogEntry `json:"log,omitempty"`
}

func describeRun(run projectstore.Run) (runJSON, error) {
	report, err := workspace.ReportOf(run)
	return runJSON{Report: report, Script: run.Script, Environment: run.Environment}, err
}

func (p *program) listRuns(runs []projectstore.Run) (err error) {
	described := make([]runJSON, len(runs))
	for i, run := range runs {
		if described[i], err = describeRun(run); err != nil {
			return err
		}
	}
	if p.asJSON {
		return p.printJSON(described)
	}
	list := newTable(p.out, "RUN", "STARTED", "SCRIPT", "STATUS", "ROWS")
	for i, run := range runs {
		list.row(strconv.FormatInt(run.ID, 10), run.Started.Local().Format(time.DateTime), run.Script, run.Status, describeCounts(described[i].Counts))
	}
	return list.Flush()
}

func (p *program) findRun(number string) (projectstore.Run, error) {
	id, err := strconv.ParseInt(number, 10, 64)
	if err != nil {
		return projectstore.Run{}, usagef("%q is not a run's number; `stevedore runs` lists them", number)
	}
	return p.Project.Run(id)
}

func (p *program) showRun(number string) error {
	run, err := p.findRun(number)
	if err != nil {
		return err
	}
	described, reportErr := describeRun(run)
	lines, err := p.Project.Log(run.ID)
	if err = cmp.Or(reportErr, err); err != nil {
		return err
	}
	for _, line := range lines {
		described.Log = append(described.Log, engine.LogEntry(line))
	}
	if p.asJSON {
		return p.printJSON(described)
	}
	if err := p.listRuns([]projectstore.Run{run}); err != nil {
		return err
	}
	fmt.Fprintln(p.out)
	for _, entry := range described.Log {
		fmt.Fprintln(p.out, formatEntry(entry))
	}
	fmt.Fprintln(p.out)
	return printVariables(p.out, described.Report)
}

func printVariables(out io.Writer, report engine.Report) error {
	all := map[string]record.Value{}
	maps.Copy(all, report.Variables)
	for id, node := range report.Nodes {
		for name, value := range node.Variables {
			all[id+"."+name] = value
		}
	}
	list := newTable(out, "VARIABLE", "VALUE")
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if !all[name].Null {
			list.row(name, all[name].Text)
		}
	}
	return list.Flush()
}

func (p *program) rejectsCommand() *cobra.Command {
	var path string
	var explained int
	command := p.command("rejects RUN", "Show a run's error data", cobra.ExactArgs(1), func(ctx context.Context, args []string) error {
		if err := p.requireProject(projectstore.Open); err != nil {
			return err
		}
		run, err := p.findRun(args[0])
		if err != nil {
			return err
		}
		each := func(use func(record.Reject) error) error { return p.Project.EachReject(run.ID, 0, -1, use) }
		switch {
		case explained != 0:
			return p.explainReject(ctx, run, explained)
		case path != "":
			return p.saveRejects(path, each)
		case p.asJSON:
			return p.streamRejects(each)
		}
		list := newRejectTable(p.out)
		return cmp.Or(each(func(reject record.Reject) error { list.reject(reject); return nil }), list.Flush())
	})
	command.Flags().StringVarP(&path, "output", "o", "", "write it to this `FILE` (.csv, .jsonl or .xlsx)")
	command.Flags().IntVar(&explained, "explain", 0, "ask the server for the details of the `N`th reject, such as Redshift's STL_LOADERROR_DETAIL")
	return command
}

func (p *program) explainReject(ctx context.Context, run projectstore.Run, position int) error {
	var reject *record.Reject
	err := p.Project.EachReject(run.ID, position-1, 1, func(found record.Reject) error { reject = &found; return nil })
	if err == nil && (reject == nil || position < 1) {
		err = usagef("run %d has no reject number %d", run.ID, position)
	}
	s, parseErr := script.Parse(run.Document)
	p.environment = run.Environment
	setup, setupErr := p.setup("")
	if err = cmp.Or(err, parseErr, setupErr); err != nil {
		return err
	}
	e, err := p.Engine(setup)
	if err != nil {
		return err
	}
	details, err := e.Explain(ctx, s, *reject)
	if err != nil {
		return err
	}
	return p.printPreview(engine.Preview{Rows: details, Rejects: []record.Reject{}})
}

type eachReject func(use func(record.Reject) error) error

func (p *program) saveRejects(path string, each eachReject) error {
	file, err := workspace.NewRejectFile(path)
	if err != nil {
		return err
	}
	defer file.Discard()
	if err = each(file.Add); err == nil {
		err = file.Close()
	}
	if err != nil || !p.asJSON {
		return err
	}
	return p.printJSON(map[string]string{"file": path})
}

// streamRejects prints one JSON list without holding it in memory.
func (p *program) streamRejects(each eachReject) error {
	fmt.Fprint(p.out, "[")
	separator := ""
	err := each(func(reject record.Reject) error {
		fmt.Fprint(p.out, separator)
		separator = ","
		return p.printJSON(reject)
	})
	fmt.Fprintln(p.out, "]")
	return err
}
