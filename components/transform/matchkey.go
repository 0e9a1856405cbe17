package transform

import (
	"bytes"
	"slices"
	"strconv"

	"stevedore/components/internal/rowpack"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/expr"
	"stevedore/internal/rowdiff"
)

// comparedType returns the type in which the values of two columns are compared.
func comparedType(a, b record.Field) (record.Type, error) {
	switch {
	case isAllNull(a):
		return b.Type, nil
	case isAllNull(b):
		return a.Type, nil
	}

	common, related := expr.CommonType(a.Type, b.Type)
	if !related || a.Type.ConversionTo(common) == record.Never || b.Type.ConversionTo(common) == record.Never {
		return common, errcode.IncompatibleTypes.Errorf("%s is %s, and the other input's %s is %s; convert one in a Mapper",
			a.Name, a.Type, b.Name, b.Type)
	}
	return common, nil
}

// matchKey builds one side's keys, in the kinds that both sides share.
type matchKey struct {
	columns   []int
	converted []record.Column
	// rounds has a number meet a float as the nearest float, as in SQL. Otherwise it must be exactly that float.
	rounds bool
	trims  []bool // of each column: whether blanks at its end are ignored

	key, text []byte
}

// addKeyPair adds a column to the key of each side. If either is from a CHAR column, blanks at the end mean nothing, as in SQL.
func addKeyPair(a, b *matchKey, aColumn, bColumn int, aField, bField record.Field) error {
	common, err := comparedType(aField, bField)
	trims := rowdiff.IsPadded(aField) || rowdiff.IsPadded(bField)
	a.add(aColumn, common.Kind, trims)
	b.add(bColumn, common.Kind, trims)
	return err
}

func (k *matchKey) add(column int, kind record.Kind, trims bool) {
	k.trims = append(k.trims, trims && kind == record.Text)
	k.columns = append(k.columns, column)
	k.converted = append(k.converted, record.Column{Type: record.Type{Kind: kind}})
}

// of returns a row's key, which is valid until the next call. It returns false if nothing can equal it.
func (k *matchKey) of(batch *record.Batch, row int) ([]byte, bool) {
	k.key = k.key[:0]
	for i, index := range k.columns {
		column, converted := &batch.Columns[index], &k.converted[i]
		switch {
		case column.Nulls[row]:
			return nil, false
		case column.Type.Kind == converted.Type.Kind && !k.trims[i]:
			k.key = rowpack.AppendValueKey(k.key, column, row)
		case k.convert(converted, column, row):
			k.key = rowpack.AppendValueKey(k.key, converted, 0)
		default:
			return nil, false
		}
	}

	return k.key, true
}

// convert leaves one value in a column, if it fits.
func (k *matchKey) convert(into, column *record.Column, row int) bool {
	into.Truncate(0)
	switch {
	case into.Type.Kind == record.Text: // only to be trimmed
		into.AppendBytes(bytes.TrimRight(column.Bytes(row), " "))
		return true
	case column.Type.Kind == record.Date && (column.Ints[row] == record.Infinity || column.Ints[row] == record.MinusInfinity):
		into.AppendInt(column.Ints[row])
		return true
	case into.Type.Kind == record.Float && k.rounds:
		k.text = column.Format(k.text[:0], row)
		nearest, err := strconv.ParseFloat(string(k.text), 64)
		into.AppendFloat(nearest)
		return err == nil
	}

	return into.AppendConverted(column, row) == nil
}

// takesSpecialValues tells whether a column is no part of the key, or else one whose special values make keys.
func (k *matchKey) takesSpecialValues(input record.Schema, column int) bool {
	at := slices.Index(k.columns, column)
	return at < 0 || hasSpecialKeys(input[column].Type) && k.converted[at].Type.Kind == input[column].Type.Kind
}
