package tablewriter

import (
	"context"
	"fmt"
	"slices"

	"stevedore/components"
	"stevedore/components/internal/bykey"
	"stevedore/components/internal/versions"
	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
)

type versionCounts struct {
	newKeys, newVersions, altered int64 // versions
	retired, kept                 int64 // keys
	effective, unchanged          int64 // input rows
}

// versionWrites holds a dimension's updates and new versions until all are known, and then sends them.
type versionWrites struct {
	*dimensionLoad
	counts versionCounts

	sql        bykey.SQL
	list       bykey.List   // the updates that are in no statement yet
	statements *pendingRows // each UPDATE, and the rows that it must change
	inserts    *pendingRows
}

var statementSchema = record.Schema{{Name: "statement"}, {Name: "rows", Type: record.Type{Kind: record.Integer}}}

func newVersionWrites(l *dimensionLoad) *versionWrites {
	layout := l.layout
	w := &versionWrites{
		dimensionLoad: l,
		sql:           bykey.SQL{Dialect: l.stored.dialect, Set: slices.Concat(layout.attributes, layout.ownColumns(false)[1:])},
		statements:    newPendingRows(l.node, statementSchema),
		inserts:       newPendingRows(l.node, connectors.SchemaOf(layout.inserter.Columns)),
	}

	if layout.from.HasDefault { // which on MySQL may come with ON UPDATE
		w.sql.Keep = []string{layout.from.Name}
	}
	if layout.surrogate != nil {
		w.sql.Key = []connectors.Column{*layout.surrogate}
		return w
	}

	for _, column := range layout.key {
		w.sql.Key = append(w.sql.Key, layout.attributes[column])
	}
	w.sql.Key = append(w.sql.Key, layout.from)
	return w
}

func (w *versionWrites) close() {
	w.statements.Close()
	w.inserts.Close()
}

// update does nothing for a version that is as it was.
func (w *versionWrites) update(version *storedVersion) error {
	values := make([]string, len(w.sql.Set))
	set := func(column int, value record.Value) { values[column] = w.sql.Literal(w.sql.Set[column], value) }
	for i, value := range version.Values {
		if !w.equal(i, value, version.before.Values[i]) {
			set(i, value)
		}
	}

	isAltered := slices.ContainsFunc(values, func(literal string) bool { return literal != "" })
	hasNewEnd := version.To.Micros != version.before.To.Micros
	if !isAltered && !hasNewEnd {
		return nil
	}

	if isAltered || version.To.Micros > version.before.To.Micros {
		w.counts.altered++
	}
	if hasNewEnd {
		set(len(version.Values), w.layout.endOf(&version.Version))
	}
	if hasNewEnd && w.layout.current != nil {
		set(len(version.Values)+1, w.layout.currentFlag(version.IsCurrent()))
	}

	w.list.Add(bykey.Row{Key: w.sql.KeyOf(func(part int) record.Value { return w.identify(version, part) }), Values: values})
	if !w.list.IsFull() {
		return nil
	}
	return w.endStatement()
}

// identify returns a part of the key by which a stored version is found.
func (w *versionWrites) identify(version *storedVersion, part int) record.Value {
	switch {
	case w.layout.surrogate != nil:
		return version.surrogate
	case part < len(w.layout.key):
		return version.before.Values[w.layout.key[part]]
	}
	return version.From.Value
}

func (w *versionWrites) endStatement() error {
	if len(w.list.Rows) == 0 {
		return nil
	}

	defer w.list.Clear()
	batch := w.statements.batch
	batch.Columns[0].AppendBytes([]byte(w.sql.Update(w.stored.ownRows(), w.list.Rows)))
	batch.Columns[1].AppendInt(int64(len(w.list.Rows)))
	batch.EndRow(record.Origin{}, nil)
	return w.statements.flush()
}

// insert takes a new version, and the one input row that has made it.
func (w *versionWrites) insert(version *versions.Version, source *record.Batch, isNewKey bool) error {
	values := append(slices.Clip(version.Values), version.From.Value, w.layout.endOf(version))
	if w.layout.current != nil {
		values = append(values, w.layout.currentFlag(version.IsCurrent()))
	}
	if w.layout.numbersVersions() {
		w.highestSurrogate++
		values = append(values, record.IntValue(w.highestSurrogate))
	}

	batch := w.inserts.batch
	for i, value := range values {
		if value.Null {
			batch.Columns[i].AppendNull()
		} else if err := batch.Columns[i].AppendSpecial([]byte(value.Text)); err != nil {
			return fmt.Errorf("a new version with %s cannot keep its %s: %.60q %w",
				w.describeKey(version.Values), batch.Schema[i].Name, value.Text, err)
		}
	}

	if isNewKey {
		w.counts.newKeys++
	} else {
		w.counts.newVersions++
	}

	batch.EndRow(source.Origins[0], source.Raw.Bytes(0))
	return w.inserts.endRow()
}

// send closes versions before it adds their successors, for a table that allows only one current version of a key.
func (w *versionWrites) send(ctx context.Context) error {
	if err := w.endStatement(); err != nil {
		return err
	}

	isDryRun := false
	err := w.node.UseSession(ctx, w.Connection, func(session connectors.Session) error {
		isDryRun = !runs(session, "UPDATE") && !w.statements.Empty()
		return w.statements.Each(ctx, func(batch *record.Batch) error {
			return w.execUpdate(ctx, session, string(batch.Columns[0].Bytes(0)), batch.Columns[1].Ints[0])
		})
	})
	if err != nil {
		return err
	}
	if err := w.sendInserts(ctx, isDryRun); err != nil {
		return err
	}

	// The loader has counted each new version as written. A row may have made two, or only altered a stored one.
	w.node.Count(components.Filtered, int(w.counts.unchanged))
	w.node.Count(components.Written, int(max(0, w.counts.effective-w.inserts.count)))
	w.node.Count(components.Made, int(max(0, w.inserts.count-w.counts.effective)))
	return nil
}

func (w *versionWrites) execUpdate(ctx context.Context, session connectors.Session, statement string, rows int64) error {
	result, err := session.Exec(ctx, statement)
	switch {
	case err != nil:
		return fmt.Errorf("updating the stored versions: %w", err)
	case result.Rows == rows, !runs(session, statement):
		return nil
	}

	return errcode.Unverified.Errorf("UPDATE changed %d versions of %s where %d were meant, so nothing was committed; "+
		"does a trigger keep rows, or is another program writing? Keys that the database takes for one, such as abc and ABC, "+
		"need a surrogate key",
		result.Rows, w.Name(), rows)
}

func (w *versionWrites) sendInserts(ctx context.Context, isDryRun bool) error {
	if err := w.inserts.flush(); err != nil || w.inserts.count == 0 {
		return err
	}

	stop := w.layout.inserter.reject
	inserter := w.layout.inserter.withReject(func(batch *record.Batch, row int, field string, reason error) error {
		if !isDryRun || !errcode.DuplicateKey.Is(reason) {
			return stop(batch, row, field, reason)
		}
		w.node.Unchecked(fmt.Sprintf("the unique values of %s, which the closing of versions may free", w.Name()))
		w.node.Count(components.Written, 1)
		return nil
	})

	const rowsInOneInsert = 2048
	writer := &Writer{Destination: Destination{Location: w.Location, Found: w.writer.Found}, BatchSize: rowsInOneInsert}
	loader, err := writer.newLoader(ctx, w.node, InputOf(w.node), inserter)
	if err != nil {
		return err
	}

	_, err = writer.sendRows(ctx, w.node, w.inserts, inserter, loader)
	return err
}
