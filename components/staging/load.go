package staging

import (
	"context"
	"fmt"
	"log/slog"
	"slices"

	"stevedore/components/tablewriter"
	"stevedore/connectors"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
	"stevedore/internal/incremental/ledger"
	"stevedore/internal/script"
)

// load stages one schema: it plans what is new, readies the table, and has a table writer load the rows.
type load struct {
	schemaOptions
	node     builtinapi.Node
	activity *activity
	schema   *script.DataSchema
	fields   record.Schema // those that are loaded
	writer   tablewriter.Writer
	ledger   *loadLedger
	drops    dropCounter

	addedFields int // so many of the last fields are columns that the data schema does not list
	skipsOld    bool
	isEmpty     bool // the target table has no rows, so none can be doubled
	addsLoadID  bool // each row gets a load id, since no key could replace it

	// The plan.
	deliveries []*delivery
	outdated   []int64 // further entries whose rows this run replaces
	// staged are the files that it loads, or has loaded before, by their names.
	staged map[string]builtinapi.File
	keys   *keyTracker // nil unless files go to a table with a key

	filesRead, skipped int64
	cleanups           []func()
}

func (l *load) run(ctx context.Context) error {
	name, table := l.schema.Name, l.writer.Name()
	l.node.SetVariable(name+"_table", record.TextValue(table.String()))
	for _, step := range []func(context.Context) error{l.plan, l.findNewColumns, l.readyTable, l.send, l.checkContents} {
		if err := step(ctx); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}

	l.node.SetVariable(name+"_count", record.IntValue(l.writer.Written))
	l.node.Log(slog.LevelInfo, fmt.Sprintf("%s: files read: %d, skipped: %d; rows for %s: %d, dropped: %d",
		name, l.filesRead, l.skipped, table, l.writer.Written, l.drops.count))
	l.drops.applyLimit()
	return nil
}

func (l *load) close() {
	_ = l.writer.Close() // it holds only temporary files
	for _, cleanup := range l.cleanups {
		cleanup()
	}
}

func (l *load) withSession(ctx context.Context, use func(connectors.Session) error) error {
	return l.node.UseSession(ctx, l.activity.Connection, use)
}

func (l *load) send(ctx context.Context) error {
	if len(l.deliveries) == 0 {
		return nil
	}
	l.node.NoteWrite(l.writer.TableWrite())
	return l.writer.Load(ctx, l.node, l.input())
}

// input never has WritesAlone, since the ledger and the other schemas share the transaction.
func (l *load) input() tablewriter.Input {
	return tablewriter.Input{Rows: deliveryRows{l}, NewColumns: l.columns(), Reject: l.rejectSentRow}
}

// columns returns the columns that the table is given.
func (l *load) columns() record.Schema {
	if !l.addsLoadID {
		return l.fields
	}
	return append(slices.Clip(l.fields), loadIDField)
}

var loadIDField = record.Field{Name: ledger.LoadIDColumn, Type: record.Type{Length: 40}}

// listedFields returns the loaded fields that the data schema has.
func (l *load) listedFields() record.Schema { return l.fields[:len(l.fields)-l.addedFields] }

// rejectSentRow is for a row that the table writer refuses. Its key has been noted by then.
func (l *load) rejectSentRow(batch *record.Batch, row int, field string, reason error) error {
	if err := l.keys.retract(batch, row); err != nil {
		return err
	}
	return l.drops.rejectRow(batch, row, field, reason)
}
