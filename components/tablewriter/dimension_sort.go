package tablewriter

import (
	"context"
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
)

// This file packs a dimension's input rows and stored versions for the sort, and reads them back.

const storedSide, inputSide = 0, 1

// The first byte of a packed cell. A stored text that is no value of its column's type stays text.
const nullCell, unsetCell, typedCell, textCell = 0, 1, 2, 3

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
	l.logged.VersionsBefore++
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
