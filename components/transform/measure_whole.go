package transform

import (
	"bytes"
	"fmt"

	"stevedore/components/internal/rowpack"
	"stevedore/connectors/record"
	"stevedore/internal/base/decimal"
)

// This file has the measures whose result needs every value of a group.

// addInOrder takes a median's next packed value, from the least up. The count is known by then.
func (t *accumulator) addInOrder(value []byte) {
	t.sorted++
	if t.sorted == (t.count+1)/2 {
		t.value = append(t.value[:0], value...)
	}
	if t.sorted == t.count/2+1 {
		t.key = append(t.key[:0], value...)
	}
}

// median gives the value in the middle, or the mean of the two there.
func median(of record.Type) measure {
	result := record.Type{Kind: record.Decimal}
	if of.Kind == record.Float {
		result = of
	}

	middle := record.Column{Type: of}
	return measure{result: result, isMedian: true, finish: orNull(func(t *accumulator, into *record.Column) error {
		middle.Truncate(0)
		for _, value := range []rowpack.Reader{t.value, t.key} {
			value.ValueInto(&middle)
		}

		switch {
		case bytes.Equal(t.value, t.key):
			return into.AppendConverted(&middle, 0)
		case of.Kind == record.Float:
			into.AppendFloat(middle.Floats[0]/2 + middle.Floats[1]/2)
			return nil
		}

		sum := decimal.Parse(middle.Format(nil, 0)).Add(decimal.Parse(middle.Format(nil, 1)))
		half := sum.Mul(decimal.New(5, 1)).Append(nil) // which has one more decimal place, needed only if it is a 5
		return into.AppendText(bytes.TrimSuffix(bytes.TrimSuffix(half, []byte("0")), []byte(".")))
	})}
}

const longestJoinedText = 16 << 20

var errJoinedTooLong = fmt.Errorf("is longer than %d MB", longestJoinedText>>20)

// joinedText gives the values in the order of the input, with a separator between them.
func joinedText(separator string) measure {
	return measure{
		add: func(t *accumulator, column *record.Column, row int) {
			if t.overflows > 0 {
				return
			}
			if t.count > 1 {
				t.value = append(t.value, separator...)
			}

			t.value = column.Format(t.value, row)
			if len(t.value) > longestJoinedText {
				t.overflows++
				t.value = nil
			}
		},
		finish: orNull(func(t *accumulator, into *record.Column) error {
			if t.overflows > 0 {
				return errJoinedTooLong
			}
			into.AppendBytes(t.value)
			return nil
		}),
	}
}
