package transform

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"

	"stevedore/components"
	"stevedore/components/internal/rowpack"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
	"stevedore/internal/base/decimal"
)

// measure is an aggregate function, fitted to the type of its column.
type measure struct {
	result record.Type
	// add takes in a value that total.count already includes. It is nil if counting is all there is to do.
	add    func(t *accumulator, column *record.Column, row int)
	finish func(t *accumulator, into *record.Column) error

	seesNulls bool
	distinct  bool // the grouping counts its values, since they may not fit in memory
	isMedian  bool // the grouping sorts them
}

// accumulator is what a measure knows of one group so far.
type accumulator struct {
	count     int64
	unset     int64 // the rows that had no key for the column
	exact     decimal.Number
	float     float64
	overflows int64  // of float, or of a joined text
	value     []byte // packed
	key       []byte // of that value; for a median, the other packed value in the middle
	sorted    int64  // the values of a median that have come back from the sort
}

const accumulatorSize = 112

func (t *accumulator) size() int { return accumulatorSize + cap(t.value) + cap(t.key) }

func (t *accumulator) pack(out []byte) []byte {
	var digits [40]byte
	out = binary.AppendVarint(out, t.unset)
	out = rowpack.AppendBytes(binary.AppendVarint(out, t.count), t.exact.Append(digits[:0]))
	out = binary.AppendVarint(rowpack.AppendFloat(out, t.float), t.overflows)
	return rowpack.AppendBytes(rowpack.AppendBytes(out, t.value), t.key)
}

func (t *accumulator) unpack(p *rowpack.Reader) {
	t.unset = p.Int()
	t.count = p.Int()
	t.exact = decimal.Parse(p.Bytes())
	t.float = p.Float()
	t.overflows = p.Int()
	t.value = append(t.value[:0], p.Bytes()...)
	t.key = append(t.key[:0], p.Bytes()...)
}

var (
	integerType = record.Type{Kind: record.Integer}
	countRows   = measure{result: integerType, finish: finishCount, seesNulls: true}
)

// measureOf returns a function of a named column, and the column's place. With no name, it can only count rows.
func measureOf(input record.Schema, function, name string) (m measure, column int, err error) {
	if name == "" && function == "count" {
		return countRows, 0, nil
	}

	column, err = columnFor(input, function, name)
	if err != nil {
		return m, 0, err
	}

	m, err = newMeasure(function, input[column])
	return m, column, err
}

func columnFor(input record.Schema, function, name string) (int, error) {
	if name == "" {
		return 0, errcode.InvalidProperty.Errorf("%s needs a column", function)
	}
	return components.FindColumn(input, name)
}

func newMeasure(function string, of record.Field) (measure, error) {
	switch function {
	case "count", "count_distinct":
		return measure{result: integerType, finish: finishCount, distinct: function == "count_distinct"}, nil
	case "min":
		return pickValue(of.Type, extreme(-1)), nil
	case "max":
		return pickValue(of.Type, extreme(1)), nil
	case "first":
		return pickValue(of.Type, func(t *accumulator, _ *record.Column, _ int) bool { return t.count == 1 }), nil
	case "last":
		return pickValue(of.Type, func(*accumulator, *record.Column, int) bool { return true }), nil
	}

	if isAllNull(of) {
		of.Type = record.Type{Kind: record.Decimal}
	}

	switch {
	case !of.Type.Kind.IsNumeric():
		return measure{}, errcode.IncompatibleTypes.Errorf("%s needs a number, and %s is %s; convert it in a Mapper",
			function, of.Name, of.Type)
	case function == "median":
		return median(of.Type), nil
	case of.Type.Kind == record.Float:
		return floatSum(function == "avg"), nil
	}

	return exactSum(of.Type, function == "avg"), nil
}

func finishCount(t *accumulator, into *record.Column) error {
	into.AppendInt(t.count)
	return nil
}

// orNull gives NULL for a group with no values.
func orNull(finish func(*accumulator, *record.Column) error) func(*accumulator, *record.Column) error {
	return func(t *accumulator, into *record.Column) error {
		if t.count > 0 {
			return finish(t, into)
		}
		into.AppendNull()
		return nil
	}
}

// pickValue gives one of the group's values: the latest that wins.
func pickValue(result record.Type, wins func(t *accumulator, column *record.Column, row int) bool) measure {
	return measure{
		result: result,
		add: func(t *accumulator, column *record.Column, row int) {
			if wins(t, column, row) {
				t.value = rowpack.AppendValue(t.value[:0], column, row)
			}
		},
		finish: orNull(func(t *accumulator, into *record.Column) error {
			value := rowpack.Reader(t.value)
			value.ValueInto(into)
			return nil
		}),
	}
}

func extreme(direction int) func(*accumulator, *record.Column, int) bool {
	var key []byte
	return func(t *accumulator, column *record.Column, row int) bool {
		key = rowpack.AppendValueKey(key[:0], column, row)
		wins := t.count == 1 || bytes.Compare(key, t.key) == direction
		if wins {
			t.key = append(t.key[:0], key...)
		}
		return wins
	}
}

func exactSum(of record.Type, average bool) measure {
	const widestInWarehouses = 38
	result := of
	if average {
		result = record.Type{Kind: record.Decimal}
	} else if of.Precision > 0 {
		result.Precision = max(of.Precision, widestInWarehouses)
	}

	var text []byte
	return measure{
		result: result,
		add: func(t *accumulator, column *record.Column, row int) {
			if of.Kind == record.Integer {
				t.exact = t.exact.Add(decimal.FromInt(column.Ints[row]))
			} else {
				t.exact = t.exact.Add(decimal.Parse(column.Bytes(row)))
			}
		},
		finish: orNull(func(t *accumulator, into *record.Column) error {
			if average {
				text = t.exact.AppendQuotient(text[:0], decimal.FromInt(t.count))
			} else {
				text = t.exact.Append(text[:0])
			}
			return into.AppendText(text)
		}),
	}
}

var errFloatOverflow = errors.New("is outside the range of a float")

func floatSum(average bool) measure {
	return measure{
		result: record.Type{Kind: record.Float},
		add: func(t *accumulator, column *record.Column, row int) {
			sum := t.float + column.Floats[row]
			if math.IsInf(sum, 0) && !math.IsInf(t.float, 0) && !math.IsInf(column.Floats[row], 0) {
				t.overflows++
			}
			t.float = sum
		},
		finish: orNull(func(t *accumulator, into *record.Column) error {
			switch {
			case t.overflows > 0:
				return errFloatOverflow
			case average:
				into.AppendFloat(t.float / float64(t.count))
			default:
				into.AppendFloat(t.float)
			}
			return nil
		}),
	}
}
