package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"stevedore/connectors/record"
	"stevedore/internal/engine"
	"stevedore/internal/script"
	"stevedore/internal/workspace"
	"stevedore/projectstore"
)

// rejectFlags pick some of a run's error data.
type rejectFlags struct {
	command      *cobra.Command
	picked       projectstore.RejectQuery
	field, value string
}

func addRejectFlags(command *cobra.Command) *rejectFlags {
	f, flags := &rejectFlags{command: command}, command.Flags()
	flags.Int64SliceVar(&f.picked.IDs, "id", nil, "only the reject with this `ID`")
	flags.StringVar(&f.picked.Node, "node", "", "only the rejects of the node with this `ID`")
	flags.StringVar(&f.picked.Code, "code", "", "only those with this `CODE`, such as invalid_date")
	flags.StringVar(&f.field, "field", "", "only those whose bad field has this `NAME`")
	flags.StringVar(&f.value, "value", "", "only those whose bad value is this `TEXT`")
	flags.StringVar(&f.picked.Search, "search", "", "only those with this `TEXT` in their value, reason, raw text or file")
	return f
}

func (f *rejectFlags) query(run int64) projectstore.RejectQuery {
	q := f.picked
	q.Run = run
	if f.command.Flags().Changed("field") {
		q.Field = &f.field
	}
	if f.command.Flags().Changed("value") {
		q.Value = &f.value
	}
	return q
}

// rejectCommand makes a command that works on the picked rejects of a run.
func (p *program) rejectCommand(use, short string, work func(context.Context, projectstore.Run, projectstore.RejectQuery) error) *cobra.Command {
	var picked *rejectFlags
	command := p.projectCommand(use, short, cobra.ExactArgs(1), func(ctx context.Context, args []string) error {
		run, err := p.findRun(args[0])
		if err != nil {
			return err
		}
		return work(ctx, run, picked.query(run.ID))
	})
	picked = addRejectFlags(command)
	return command
}

func (p *program) rejectsCommand() *cobra.Command {
	var path, state, order string
	var grouped bool
	var explained int
	command := p.rejectCommand("rejects RUN", "Show a run's error data", func(ctx context.Context, run projectstore.Run, q projectstore.RejectQuery) error {
		q.SortBy, q.Descending = strings.CutPrefix(order, "-")
		q.State = state
		switch {
		case !slices.Contains([]string{"", projectstore.StateOpen, projectstore.StateReplayed, projectstore.StateDismissed}, state):
			return usagef("--state takes open, replayed or dismissed")
		case order != "" && !slices.Contains(projectstore.RejectOrders(), q.SortBy):
			return usagef("--sort takes one of %s", strings.Join(projectstore.RejectOrders(), ", "))
		case explained != 0:
			return p.explainReject(ctx, run, q, explained)
		case grouped:
			return p.printGroups(q)
		case path != "":
			return p.saveRejects(path, q)
		case p.asJSON:
			return p.streamRejects(q)
		}
		return p.listRejects(q)
	})
	flags := command.Flags()
	flags.StringVarP(&path, "output", "o", "", "write it to this `FILE` (.csv, .jsonl or .xlsx)")
	flags.StringVar(&state, "state", "", "only those in this `STATE`: open, replayed or dismissed")
	flags.StringVar(&order, "sort", "", "sort by this `COLUMN`, or by -COLUMN for the other way round")
	flags.BoolVar(&grouped, "groups", false, "count them by node, field and code")
	flags.IntVar(&explained, "explain", 0, "ask the server for the details of the `N`th reject, such as Redshift's STL_LOADERROR_DETAIL")
	return command
}

func (p *program) listRejects(q projectstore.RejectQuery) error {
	const rowsAligned = 1000 // aligning holds them in memory
	list := newTable(p.out, "ID", "STATE", "FILE", "LINE", "FIELD", "VALUE", "REASON")
	count := 0
	return cmp.Or(p.Project.EachReject(q, 0, -1, func(r projectstore.Reject) error {
		if r.Fixed && r.State == projectstore.StateOpen {
			r.State += ", fixed"
		}
		list.row(strconv.FormatInt(r.ID, 10), r.State, r.File, strconv.FormatInt(r.Line, 10), r.Field, shortened(r.Value), r.Reason)
		count++
		if count%rowsAligned == 0 {
			return list.Flush()
		}
		return nil
	}), list.Flush())
}

func (p *program) printGroups(q projectstore.RejectQuery) error {
	groups, err := p.Project.RejectGroups(q)
	if err != nil {
		return err
	}
	if p.asJSON {
		return p.printJSON(groups)
	}
	list := newTable(p.out, "ROWS", "OPEN", "NODE", "FIELD", "CODE", "FIRST REASON")
	for _, g := range groups {
		list.row(strconv.Itoa(g.Count), strconv.Itoa(g.Open), g.Node, g.Field, g.Code, g.Reason)
	}
	return list.Flush()
}

func (p *program) explainReject(ctx context.Context, run projectstore.Run, q projectstore.RejectQuery, position int) error {
	var reject *record.Reject
	err := p.Project.EachReject(q, position-1, 1, func(found projectstore.Reject) error { reject = &found.Reject; return nil })
	if err == nil && (reject == nil || position < 1) {
		err = usagef("run %d has no reject number %d", run.ID, position)
	}
	s, parseErr := script.Parse(run.Document)
	given, setupErr := p.setup("")
	setup, recallErr := p.Recall(run, given)
	err = cmp.Or(err, parseErr, setupErr, recallErr)
	if err != nil {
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

func (p *program) saveRejects(path string, q projectstore.RejectQuery) error {
	setup, err := p.setup("")
	if err != nil {
		return err
	}
	if err := p.CheckOutput(setup, path); err != nil { // the databases of --connection
		return err
	}
	if err := p.ExportRejects(q, path); err != nil || !p.asJSON {
		return err
	}
	return p.printJSON(map[string]string{"file": path})
}

// streamRejects prints one JSON list without holding it in memory.
func (p *program) streamRejects(q projectstore.RejectQuery) error {
	fmt.Fprint(p.out, "[")
	separator := ""
	err := p.Project.EachReject(q, 0, -1, func(reject projectstore.Reject) error {
		fmt.Fprint(p.out, separator)
		separator = ","
		return p.printJSON(reject)
	})
	fmt.Fprintln(p.out, "]")
	return err
}

func (p *program) printChanged(what string, count int64, err error) error {
	if err != nil {
		return err
	}
	if p.asJSON {
		return p.printJSON(map[string]int64{"changed": count})
	}
	_, err = fmt.Fprintf(p.out, "%s: %d\n", what, count)
	return err
}

func (p *program) fixCommand() *cobra.Command {
	var fix workspace.Fix
	command := p.rejectCommand("fix RUN --to TEXT", "Correct open rejects, for their replay", func(_ context.Context, _ projectstore.Run, q projectstore.RejectQuery) error {
		changed, err := p.FixRejects(q, fix)
		return p.printChanged("Rejects fixed", int64(changed), err)
	})
	flags := command.Flags()
	flags.StringVar(&fix.Text, "to", "", "the new `TEXT`; an empty value is NULL")
	flags.StringVar(&fix.Find, "find", "", "replace only this `TEXT` inside the value")
	flags.StringVar(&fix.Field, "in", "", "change the field of this `NAME`, not the bad one")
	flags.BoolVar(&fix.Raw, "raw", false, "change the row's source text, not a field")
	_ = command.MarkFlagRequired("to") // the flag exists
	return command
}

func (p *program) dismissCommand() *cobra.Command {
	var undo bool
	command := p.rejectCommand("dismiss RUN", "Leave rejects out of every replay", func(_ context.Context, _ projectstore.Run, q projectstore.RejectQuery) error {
		state, what := projectstore.StateDismissed, "Rejects dismissed"
		if undo {
			state, what = projectstore.StateOpen, "Rejects opened again"
		}
		changed, err := p.Project.SetRejectState(q, state)
		return p.printChanged(what, changed, err)
	})
	command.Flags().BoolVar(&undo, "undo", false, "open them again")
	return command
}
