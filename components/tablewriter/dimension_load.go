package tablewriter

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"time"

	"stevedore/components"
	"stevedore/components/internal/rowpack"
	"stevedore/components/internal/versions"
	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/builtinapi"
	"stevedore/internal/rowdiff"
	"stevedore/internal/spill/extsort"
)

// dimensionLoad brings each key's input rows and stored versions together.
type dimensionLoad struct {
	*Dimension
	node   components.Node
	stored *storedRows
	forms  []*rowdiff.Form // of the stored columns

	// sorted has each row under its key. A value is its side, its cells and, for the input, the row as it came.
	sorted     *extsort.Sorter
	sources    rowpack.Origins
	key, value []byte

	inputRows, currentKeys int64
	highestSurrogate       int64
	firstLater             *versions.Time // the earliest time in the table that lies after the load's
}

const storedSide, inputSide = 0, 1

// The first byte of a packed cell. A stored text that is no value of its column's type stays text.
const nullCell, unsetCell, typedCell, textCell = 0, 1, 2, 3

func newDimensionLoad(ctx context.Context, d *Dimension, node components.Node) *dimensionLoad {
	budget, spill := node.Memory()
	return &dimensionLoad{Dimension: d, node: node, sorted: extsort.New(budget/2, spill).WithContext(ctx)}
}

func (l *dimensionLoad) close() { l.sorted.Close() }

func (l *dimensionLoad) run(ctx context.Context) error {
	err := l.node.UseSession(ctx, l.Connection, func(session connectors.Session) error { return l.describeStored(ctx, session) })
	if err != nil {
		return err
	}
	if err := l.sortInput(ctx); err != nil {
		return err
	}
	if err := l.node.UseSession(ctx, l.Connection, func(session connectors.Session) error { return l.sortStored(ctx, session) }); err != nil {
		return err
	}

	writes := newVersionWrites(l)
	defer writes.close()
	if err := l.planKeys(ctx, writes); err != nil {
		return err
	}
	if err := l.checkRetired(writes.counts.retired); err != nil {
		return err
	}
	if err := writes.send(ctx); err != nil {
		return err
	}

	l.report(writes.counts)
	return nil
}

func (l *dimensionLoad) describeStored(ctx context.Context, session connectors.Session) error {
	w := &l.writer
	if err := w.checkCanChange(); err != nil {
		return err
	}

	l.stored = &storedRows{table: w.Found, dialect: session.Dialect(), scopeColumn: -1, isPretended: w.isPretended, rejected: w.rejected}
	for _, column := range slices.Concat(l.layout.attributes, l.layout.ownColumns(true)) {
		if column.CannotRead != nil {
			return fmt.Errorf("the dimension must read its table: %w", column.CannotRead)
		}
		l.stored.addColumn(column, l.stored.dialect.Quote(column.Name))
		l.forms = append(l.forms, rowdiff.NewForm(column))
	}

	return l.stored.findNormalizers(ctx, session, w.Converter, l.node.Input("in").Schema())
}

func (l *dimensionLoad) sortInput(ctx context.Context) error {
	asStored := record.NewBatch(connectors.SchemaOf(l.writer.Converter.Columns))
	err := l.node.Input("in").Each(ctx, func(batch *record.Batch) error {
		checked, err := l.writer.Converter.Apply(batch)
		if err != nil {
			return err
		}

		err = l.node.UseSession(ctx, l.Connection, func(connectors.Session) (err error) {
			for i := 0; i < len(checked.Columns) && err == nil; i++ {
				asStored.Columns[i], err = l.stored.normalize(ctx, i, &checked.Columns[i])
			}
			return err
		})
		for row := 0; row < batch.Len() && err == nil; row++ {
			err = l.addInput(asStored, batch, row)
		}
		return err
	})
	if err != nil {
		return err
	}

	if l.writer.rejected != nil {
		l.writer.rejected.finish(builtinapi.Of(l.node).RejectedEarlier())
	}
	return l.checkInputIsWhole(l.node)
}

func (l *dimensionLoad) addInput(asStored, input *record.Batch, row int) error {
	l.inputRows++
	l.value = append(l.value[:0], inputSide)
	for i := range asStored.Columns {
		switch column := &asStored.Columns[i]; {
		case column.IsUnset(row):
			l.value = append(l.value, unsetCell)
		case l.stored.dialect.EmptyIsNull && column.Type.Kind == record.Text && len(column.Bytes(row)) == 0:
			l.value = append(l.value, nullCell)
		default:
			l.packCell(column, row)
		}
	}

	l.value = l.sources.PackRow(l.value, input, row)
	return l.sorted.Add(l.keyOf(asStored, row), l.value)
}

func (l *dimensionLoad) packCell(column *record.Column, row int) {
	if column.Nulls[row] {
		l.value = append(l.value, nullCell)
		return
	}
	l.key = column.Format(l.key[:0], row)
	l.value = rowpack.AppendBytes(append(l.value, typedCell), l.key)
}

func (l *dimensionLoad) keyOf(batch *record.Batch, row int) []byte {
	l.key = l.key[:0]
	for _, column := range l.layout.key {
		l.key = l.forms[column].AppendKey(l.key, &batch.Columns[column], row)
	}
	return l.key
}

func (l *dimensionLoad) equal(column int, a, b record.Value) bool { return l.forms[column].Equal(a, b) }

// unpackCells also returns which of the values are unset.
func unpackCells(packed *rowpack.Reader, columns []connectors.Column) (values []record.Value, unset []bool) {
	values, unset = make([]record.Value, len(columns)), make([]bool, len(columns))
	for i, column := range columns {
		switch kind := packed.Take(1)[0]; kind {
		case typedCell:
			values[i] = record.Value{Type: column.Type, Text: string(packed.Bytes())}
		case textCell:
			values[i] = record.TextValue(string(packed.Bytes()))
		default:
			values[i] = record.Value{Type: column.Type, Null: true}
			unset[i] = kind == unsetCell
		}
	}
	return values, unset
}

func (l *dimensionLoad) sortStored(ctx context.Context, session connectors.Session) error {
	if l.writer.rejected != nil {
		if err := l.writer.rejected.buildIndex(ctx, l.stored.normalize); err != nil {
			return err
		}
	}

	row := record.NewBatch(connectors.SchemaOf(l.stored.columns))
	return l.stored.read(ctx, session, func(cells [][]byte) error {
		row.Truncate(0)
		l.value = append(l.value[:0], storedSide)
		for i, cell := range cells {
			if column := &row.Columns[i]; cell != nil && column.AppendSpecial(cell) == nil {
				l.packCell(column, 0)
				continue
			}

			row.Columns[i].AppendNull()
			if cell == nil {
				l.value = append(l.value, nullCell)
			} else {
				l.value = rowpack.AppendBytes(append(l.value, textCell), cell)
			}
		}
		return l.addStored(row)
	})
}

// addStored takes a row that is packed in l.value. One with no key, such as the row for unknown members, stays as it is.
func (l *dimensionLoad) addStored(row *record.Batch) error {
	if surrogate := &row.Columns[len(row.Columns)-1]; l.layout.numbersVersions() {
		whole, _, _ := strings.Cut(surrogate.Value(0).Text, ".")
		number, _ := strconv.ParseInt(whole, 10, 64) // 0 for NULL
		l.highestSurrogate = max(l.highestSurrogate, number)
	}
	if slices.ContainsFunc(l.layout.key, func(column int) bool { return row.Columns[column].Nulls[0] }) {
		return nil
	}

	packed := rowpack.Reader(l.value[1:])
	version, err := l.unpackStored(&packed)
	if err != nil {
		return err
	}

	if version.IsCurrent() {
		l.currentKeys++
	}
	for _, at := range []versions.Time{version.From, version.To} {
		isLater := at.Micros > l.layout.loadTime.Micros && at != versions.Open
		if isLater && (l.firstLater == nil || at.Micros < l.firstLater.Micros) {
			l.firstLater = &at
		}
	}

	return l.sorted.Add(l.keyOf(row, 0), l.value)
}

// storedVersion is a version, and how the table has it.
type storedVersion struct {
	versions.Version
	before    versions.Version
	surrogate record.Value
}

// farFuture is from when on a valid_to is taken to stand for no end.
var farFuture = time.Date(2099, 1, 1, 0, 0, 0, 0, time.UTC).UnixMicro()

func (l *dimensionLoad) unpackStored(packed *rowpack.Reader) (v *storedVersion, err error) {
	values, _ := unpackCells(packed, l.stored.columns)
	attributes, own := values[:len(l.layout.attributes)], values[len(l.layout.attributes):]
	v = &storedVersion{Version: versions.Version{To: versions.Open, Values: attributes}, surrogate: own[len(own)-1]}
	v.From, err = timeOf(own[0])
	if err == nil && !own[1].Null && !l.equal(len(attributes)+1, own[1], l.layout.openEnd) {
		v.To, err = timeOf(own[1])
	}
	if err != nil {
		return nil, errcode.InvalidDate.Errorf("a time of the stored version with %s %w; correct it", l.describeKey(attributes), err)
	}

	isFlagged := v.IsCurrent()
	if l.layout.current != nil {
		isFlagged = slices.Contains([]string{"true", "t", "1", "y", "yes"}, strings.ToLower(strings.TrimSpace(own[2].Text)))
	}

	switch hasEnd := v.To != versions.Open; {
	case hasEnd && (isFlagged || v.To.Micros >= farFuture):
		return nil, components.InvalidPropertyf("open_end", "the stored version with %s seems current, but ends at %s; "+
			"if that is how %s marks a current version, give that value here", l.describeKey(attributes), own[1].Text, l.Name())
	case !hasEnd && !isFlagged:
		return nil, errcode.Unverified.Errorf("the stored version with %s has no end, but its %s says that it is not current; correct it",
			l.describeKey(attributes), l.layout.current.Name)
	}

	v.before = v.Version
	v.before.Values = slices.Clone(attributes)
	return v, nil
}

func (l *dimensionLoad) describeKey(attributes []record.Value) string {
	parts := make([]string, len(l.layout.key))
	for i, column := range l.layout.key {
		parts[i] = fmt.Sprintf("%s = %.60q", l.layout.attributes[column].Name, attributes[column].Text)
	}
	return strings.Join(parts, ", ")
}

// laterSnapshot is nil unless this is a snapshot that comes after a later one.
func (l *dimensionLoad) laterSnapshot() *versions.Time {
	if !l.RetireAbsent || l.asOf.column != "" {
		return nil
	}
	return l.firstLater
}

func (l *dimensionLoad) planKeys(ctx context.Context, writes *versionWrites) error {
	budget, _ := l.node.Memory()
	plan := &keyPlan{dimensionLoad: l, writes: writes, row: record.NewBatch(l.node.Input("in").Schema())}
	var key []byte
	size := 0
	err := l.sorted.Drain(ctx, func(next, value []byte) error {
		if !bytes.Equal(next, key) {
			if err := plan.finishKey(); err != nil {
				return err
			}
			key = append(key[:0], next...)
			size = 0
		}

		const valueSize, leastLimit = 200, 1 << 20
		size += 3*len(value) + valueSize*len(l.stored.columns)
		if size > max(budget, leastLimit) {
			return errcode.MemoryLimit.Errorf("the key with %s has more rows and versions than fit in memory; check key, or raise memory_mb",
				l.describeKey(plan.anyValues()))
		}
		return plan.add(value)
	})
	if err != nil {
		return err
	}

	return plan.finishKey()
}

func (l *dimensionLoad) checkRetired(retired int64) error {
	if retired*100 <= l.currentKeys*int64(l.MaxRetiredPercent) {
		return nil
	}

	kind, cause := errcode.PartialInput, "the input lacks"
	if l.inputRows == 0 {
		kind, cause = errcode.EmptyInput, "the input has no row, so it lacks"
	}

	err := kind.Errorf("%s %d of the %d current keys of %s, so nothing was committed; "+
		"if it is whole and they should be retired, raise max_retired_percent", cause, retired, l.currentKeys, l.Name())
	return errcode.WithAnswers(err, errcode.PropertyAnswer("Retire any number of keys", "max_retired_percent", "100"))
}

func (l *dimensionLoad) report(counts versionCounts) {
	for name, count := range map[string]int64{
		"added_count": counts.newKeys, "version_count": counts.newVersions, "updated_count": counts.altered,
		"retired_count": counts.retired, "unchanged_count": counts.unchanged,
	} {
		l.node.SetVariable(name, record.IntValue(count))
	}

	node, verb := builtinapi.Of(l.node), "wrote"
	if node.Rehearsing() {
		verb = "would write"
	}

	node.LogAndReport(slog.LevelInfo, fmt.Sprintf(
		"%s %s: new keys: %d, further versions: %d, versions altered in place: %d, keys retired: %d, rows unchanged: %d",
		verb, l.Name(), counts.newKeys, counts.newVersions, counts.altered, counts.retired, counts.unchanged))
	if counts.kept > 0 {
		node.LogAndReport(slog.LevelWarn,
			fmt.Sprintf("keys of %s that are not retired, since a rejected row may stand for them: %d", l.Name(), counts.kept))
	}
	if later := l.laterSnapshot(); later != nil {
		node.LogAndReport(slog.LevelInfo, fmt.Sprintf("%s has a later load, as of %s, so nothing from then on is changed or retired",
			l.Name(), later.Value.Text))
	}
}
