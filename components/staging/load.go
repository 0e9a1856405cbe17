package staging

import (
	"context"
	"fmt"
	"log/slog"
	"strings"

	"stevedore/components"
	"stevedore/components/tablewriter"
	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
	"stevedore/internal/incremental/ledger"
	"stevedore/internal/script"
)

// load stages one schema. It is the Node of a common table writer, whose input is the schema's new files.
type load struct {
	builtinapi.Node
	choice
	activity   *activity
	schema     *script.DataSchema
	fields     record.Schema
	identity   ledger.Activity
	writer     tablewriter.Writer
	skipsOld   bool
	isEmpty    bool // so no row of a keyless target table can be doubled
	labelsRows bool // with a load id, since no key could replace them

	book       *ledger.Book   // nil in a rehearsal, until a run has made the ledger
	entries    []ledger.Entry // as the ledger had them
	deliveries []*delivery
	touched    []ledger.Entry // old files with a new time or name
	outdated   []int64        // further entries whose rows this run replaces
	counted    []ledger.Entry // pending ones that count from now on
	keys       *keyOrder      // nil unless files go to a table with a key
	records    ledger.Records // to be written with the entries; may be nil
	cleanups   []func()

	filesRead, skipped, dropped int64
}

func (l *load) run(ctx context.Context) error {
	l.SetVariable(l.schema.Name+"_table", record.TextValue(l.writer.Name().String()))
	for _, step := range []func(context.Context) error{l.plan, l.readyTable, l.send, l.checkContents} {
		if err := step(ctx); err != nil {
			return fmt.Errorf("%s: %w", l.schema.Name, err)
		}
	}
	l.SetVariable(l.schema.Name+"_count", record.IntValue(l.writer.Written))
	l.Log(slog.LevelInfo, fmt.Sprintf("%s: files read: %d, skipped: %d; rows for %s: %d, dropped: %d", l.schema.Name, l.filesRead, l.skipped, l.writer.Name(), l.writer.Written, l.dropped))
	if l.overLimit() && l.OverLimit == "proceed" {
		l.Log(slog.LevelWarn, l.excess()+"; going on, because its action is proceed")
	} else if l.overLimit() && strings.HasPrefix(l.OverLimit, "ask") {
		l.RequestDecision(l.OverLimit == "ask_strict", l.excess())
	}
	return nil
}

func (l *load) close() {
	for _, cleanup := range l.cleanups {
		cleanup()
	}
}

func (l *load) withSession(ctx context.Context, use func(connectors.Session) error) error {
	return l.UseSession(ctx, l.activity.Connection, use)
}

func (l *load) send(ctx context.Context) error {
	if len(l.deliveries) == 0 {
		return nil
	}
	l.NoteWrite(l.writer.TableWrite())
	return l.writer.Run(ctx, l)
}

func (l *load) Input(port string) components.Inlet {
	if port != "in" {
		return nil
	}
	return intake{l}
}

// WritesAlone is false because the ledger and the other schemas share the session.
func (*load) WritesAlone() bool { return false }

func (l *load) RejectRow(batch *record.Batch, row int, field string, reason error) error {
	if err := l.keys.takeBack(batch, row); err != nil {
		return err
	}
	return l.drop(batch, row, field, reason)
}

func (l *load) drop(batch *record.Batch, row int, field string, reason error) error {
	if err := l.Node.RejectRow(batch, row, field, reason); err != nil {
		return err
	}
	return l.countDropped(batch.Origins[row], field, reason)
}

func (l *load) Reject(reject record.Reject, reason error) error {
	reject.Row, reject.AsWritten = nil, nil // they are of the reader's columns, not of this node's
	if err := l.Node.Reject(reject, reason); err != nil {
		return err
	}
	return l.countDropped(record.Origin{File: reject.File, Line: reject.Line}, reject.Field, reason)
}

func (l *load) overLimit() bool { return l.MaxErrors >= 0 && l.dropped > l.MaxErrors }

func (l *load) excess() string {
	return fmt.Sprintf("%s has dropped records: %d, and max_errors allows %d", l.schema.Name, l.dropped, l.MaxErrors)
}

func (l *load) countDropped(origin record.Origin, field string, reason error) error {
	l.dropped++
	if !l.overLimit() || l.Bulk && l.OverLimit != "abort" {
		return nil
	}
	why := l.excess()
	if !l.Bulk {
		why = "Without bulk load no record may be dropped"
	}
	err := errcode.TooManyErrors.Errorf("%s: %v. %s, so nothing was committed", strings.TrimSuffix(fmt.Sprintf("%s line %d, %s", origin.File, origin.Line, field), ", "), strings.TrimSuffix(reason.Error(), "."), why)
	if l.Rehearsing() {
		l.FailAtEnd(err)
		return nil
	}
	return err
}
