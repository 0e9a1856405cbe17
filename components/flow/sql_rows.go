package flow

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"stevedore/components"
	"stevedore/components/internal/usersql"
	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
	"stevedore/internal/expr/template"
	"stevedore/internal/spill/spool"
	"stevedore/internal/sqltext"
)

const (
	// listedRows is how many rows' statements a rehearsal shows.
	listedRows = 3
	// commitEachRow is the way to do what one transaction cannot. Run script keeps track of which rows are done.
	commitEachRow = "to commit row by row, put the SQL in a script of its own, and call that with Run script"
)

// rowStatements runs the SQL of Execute SQL once for each input row, all in the stage's transaction.
type rowStatements struct {
	node    components.Node
	in      components.Inlet
	sql     *sqltext.RowSQL
	columns map[string]int // by the name that the SQL gives

	done  int
	total connectors.Result
}

func newRowStatements(node components.Node, text string, in components.Inlet) (*rowStatements, error) {
	sql, err := sqltext.ParseRowSQL(text)
	if err != nil {
		return nil, err
	}

	columns := map[string]int{}
	for _, name := range sql.Columns {
		columns[name] = in.Schema().Index(name)
		if columns[name] < 0 {
			return nil, errcode.UnknownColumn.Errorf("${%s%s}: the input has no column %[2]q; its columns are %.300s",
				template.RowPrefix, name, strings.Join(in.Schema().Names(), ", "))
		}
	}

	if len(columns) == 0 && node.Designing() {
		node.Log(slog.LevelWarn, "it runs once for each input row, and uses no ${row.column}; to run it once, link from a success port")
	}

	return &rowStatements{node: node, in: in, sql: sql, columns: columns, total: connectors.Result{First: record.Value{Null: true}}}, nil
}

func (r *rowStatements) uses(column int) bool {
	return slices.Contains(slices.Collect(maps.Values(r.columns)), column)
}

// run reads all its input before the first statement, so that a source on the same database neither waits for its locks nor reads
// what it writes.
func (r *rowStatements) run(ctx context.Context, connection string) (connectors.Result, error) {
	budget, spill := r.node.Memory()
	held := spool.New(r.in.Schema(), budget, spill)
	defer held.Close()

	if err := r.in.Each(ctx, held.Push); err != nil || held.Empty() {
		return r.total, err
	}

	err := r.node.UseSession(ctx, connection, func(session connectors.Session) error { return r.runAll(ctx, session, held) })
	if err != nil {
		r.node.Count(components.RolledBack, r.done)
		return r.total, err
	}

	if r.node.Rehearsing() && r.done > listedRows {
		builtinapi.Of(r.node).WouldSend(fmt.Sprintf("-- and so on, for %d rows in all", r.done))
	}

	r.node.Count(components.Consumed, r.done)
	return r.total, nil
}

func (r *rowStatements) runAll(ctx context.Context, session connectors.Session, held *spool.Queue) error {
	batch := record.NewBatch(r.in.Schema())
	for {
		if more, err := held.Pop(batch); !more || err != nil {
			return err
		}

		for row, origin := range batch.Origins {
			if err := ctx.Err(); err != nil { // a rehearsal may send nothing that would notice
				return err
			}
			if err := r.runRow(ctx, session, batch, row); err != nil {
				return builtinapi.ErrorForRow(origin, err)
			}
			r.done++
		}
	}
}

func (r *rowStatements) runRow(ctx context.Context, session connectors.Session, batch *record.Batch, row int) error {
	dialect := session.Dialect()
	valueOf := func(name string) (record.Value, error) { return batch.Columns[r.columns[name]].Value(row), nil }
	statements, err := r.sql.Statements(dialect, r.node.Variable, valueOf)
	if err != nil {
		return err
	}

	if r.done == 0 { // no row's values can change the kind of a statement
		if err := checkCanRollBack(statements, dialect); err != nil {
			return err
		}
	}

	exec := session.Exec
	if rehearsal, ok := session.(builtinapi.RehearsalSession); ok {
		exec = r.rehearse(rehearsal, statements, dialect, exec)
	}

	result, err := sqltext.RunEach(ctx, exec, statements)
	r.total = connectors.Result{Rows: r.total.Rows + result.Rows, First: result.First}
	return err
}

// rehearse notes the statements that will be skipped. Past the first rows, it returns an Exec that keeps them out of the report.
func (r *rowStatements) rehearse(
	session builtinapi.RehearsalSession, statements []string, dialect connectors.Dialect, listed sqltext.Exec,
) sqltext.Exec {
	for _, statement := range statements {
		switch {
		case session.Runs(statement):
		case r.done == 0:
			usersql.Skip(r.node, statement, dialect)
		default:
			builtinapi.Of(r.node).SkippedSQL(statement, dialect)
		}
	}

	if r.done < listedRows {
		return listed
	}
	return session.ExecUnlisted
}

func checkCanRollBack(statements []string, dialect connectors.Dialect) error {
	for _, statement := range statements {
		if verb, commits := usersql.CommitsAtOnce(statement, dialect); commits {
			return errcode.InvalidProperty.Errorf("%s commits at once on this database, so a later row's failure could not undo it; %s",
				verb, commitEachRow)
		}
	}
	return nil
}
