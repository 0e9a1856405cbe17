package staging

import (
	"fmt"
	"log/slog"
	"strings"

	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
)

// dropCounter rejects the bad records of one schema, and holds them against that schema's own limit.
type dropCounter struct {
	node   builtinapi.Node
	schema string
	limit  builtinapi.ErrorLimit
	isBulk bool
	count  int64
}

func (d *dropCounter) rejectRow(batch *record.Batch, row int, field string, reason error) error {
	if err := d.node.RejectRow(batch, row, field, reason); err != nil {
		return err
	}
	return d.add(batch.Origins[row], field, reason)
}

func (d *dropCounter) reject(reject record.Reject, reason error) error {
	// The values are in the reader's columns, not in this node's.
	reject.Row = nil
	reject.AsWritten = nil
	if err := d.node.Reject(reject, reason); err != nil {
		return err
	}
	return d.add(record.Origin{File: reject.File, Line: reject.Line}, reject.Field, reason)
}

// add counts a dropped record, and returns an error if the load must stop at it.
func (d *dropCounter) add(origin record.Origin, field string, reason error) error {
	d.count++
	if !d.limit.IsPassedBy(d.count) || !d.limit.Aborts() {
		return nil
	}

	why := d.excess()
	if !d.isBulk {
		why = "Without bulk load no record may be dropped"
	}

	place := fmt.Sprintf("%s line %d", origin.File, origin.Line)
	if field != "" {
		place += ", " + field
	}

	err := errcode.TooManyErrors.Errorf("%s: %v. %s, so nothing was committed", place, strings.TrimSuffix(reason.Error(), "."), why)
	if d.node.Rehearsing() {
		d.node.FailAtEnd(err)
		return nil
	}

	return err
}

// applyLimit acts on the final count, once the whole schema has been read.
func (d *dropCounter) applyLimit() {
	switch {
	case !d.limit.IsPassedBy(d.count):
	case d.limit.Proceeds():
		d.node.Log(slog.LevelWarn, d.excess()+"; going on, because its action is proceed")
	case d.limit.Asks():
		d.node.RequestDecision(d.limit.IsStrict(), d.excess())
	}
}

func (d *dropCounter) excess() string {
	return fmt.Sprintf("%s has dropped records: %d, and max_errors is %d", d.schema, d.count, d.limit.MaxErrors)
}
