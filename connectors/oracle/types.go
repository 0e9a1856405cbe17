package oracle

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"stevedore/connectors"
	"stevedore/connectors/columncheck"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
)

// declaration is a column's type as the catalog gives it.
type declaration struct {
	name              string
	bytes, characters int
	inCharacters      bool
	precision, scale  int
	hasScale          bool
}

// column returns the type of a column's values, and the check for those that the server would refuse or change.
func (d declaration) column(set *charset) connectors.Column {
	c := connectors.Column{Native: d.name}
	switch family, _, _ := strings.Cut(d.name, "("); family {
	case "VARCHAR2", "CHAR":
		c.Native = fmt.Sprintf("%s(%d BYTE)", d.name, d.bytes)
		if d.inCharacters {
			c.Native = fmt.Sprintf("%s(%d CHAR)", d.name, d.characters)
		}
		c.Type.Length = d.characters
		c.Check = set.check(d.bytes)
	case "NVARCHAR2", "NCHAR":
		c.Native = fmt.Sprintf("%s(%d)", d.name, d.characters)
		c.Type.Length = d.characters
		c.Check = utf16Units(d.characters)
	case "NUMBER":
		return d.number()
	case "FLOAT": // a NUMBER whose precision is given in bits
		c.Type.Kind = record.Decimal
		c.Check = significantDigits(min(mostDigits, int(math.Ceil(float64(d.precision)*math.Log10(2)))))
	case "BINARY_DOUBLE":
		c.Type.Kind = record.Float
	case "BINARY_FLOAT":
		c.Type.Kind = record.Float
		c.Check = columncheck.SinglePrecision
	case "BOOLEAN":
		c.Type.Kind = record.Boolean
	case "DATE", "TIMESTAMP":
		c.Type.Kind = record.Timestamp
		c.Check = inCalendar
		if strings.HasSuffix(d.name, "TIME ZONE") {
			c.Type.Kind = record.TimestampTZ
		}
		if digits := columncheck.SecondDigits(d.scale); digits != nil {
			c.Check = columncheck.All(inCalendar, digits)
		}
	case "INTERVAL DAY":
		c.Check = intervalDigits(d.scale)
	case "RAW":
		c.Native = fmt.Sprintf("RAW(%d)", d.bytes)
		c.Type.Kind = record.Binary
		c.Check = columncheck.Bytes(d.bytes)
	case "BLOB", "LONG RAW":
		c.Type.Kind = record.Binary
	case "JSON":
		c.Type.Kind = record.JSON
		c.Check = set.check(math.MaxInt)
	default: // CLOB, and whatever the server can make from text
		c.Check = set.check(math.MaxInt)
	}

	return c
}

// The driver gives a NUMBER with no declared size no precision, or this scale.
const floatingScale = -127

// numberType returns the type that holds a NUMBER.
func numberType(precision, scale int) record.Type {
	switch {
	case precision == 0, scale == floatingScale:
		return record.Type{Kind: record.Decimal}
	case scale == 0 && precision <= integerDigits:
		return record.Type{Kind: record.Integer}
	}
	return record.Type{Kind: record.Decimal, Precision: max(precision, scale, precision-scale), Scale: max(0, scale)}
}

func (d declaration) number() connectors.Column {
	if !d.hasScale {
		return connectors.Column{
			Field: record.Field{Type: record.Type{Kind: record.Decimal}}, Native: d.name,
			Check: columncheck.All(significantDigits(2*mostPairs), inDigitPairs),
		}
	}

	precision := cmp.Or(d.precision, mostDigits) // INTEGER declares only its scale
	c := connectors.Column{
		Field: record.Field{Type: numberType(precision, d.scale)}, Native: fmt.Sprintf("NUMBER(%d,%d)", precision, d.scale),
	}
	switch {
	case precision == 1 && d.scale == 0: // what a boolean is before 23ai, so it takes both
		c.Type = record.Type{}
		c.Untyped = true
		c.Check = func(values *record.Column, row int) error {
			if isEmpty(values, row) {
				return nil
			}
			_, err := digitOf(values, row)
			return err
		}
	case c.Type.Kind == record.Integer && precision < integerDigits:
		highest, _ := strconv.ParseInt(strings.Repeat("9", precision), 10, 64)
		c.Check = columncheck.Range(c.Native, -highest, highest)
	case d.scale < 0 || d.scale > precision:
		c.Check = digitsBetween(c.Native, -d.scale, precision-d.scale)
	}

	return c
}

// isEmpty tells whether a value is a text or binary of no length, which Oracle takes for NULL.
func isEmpty(values *record.Column, row int) bool {
	return (values.Type.Kind == record.Text || values.Type.Kind == record.Binary) && len(values.Bytes(row)) == 0
}

// digitOf returns what a NUMBER(1) stores for a whole number or a boolean of any type.
func digitOf(values *record.Column, row int) (int64, error) {
	const highest = 9
	var buffer [8]byte
	switch text := values.Format(buffer[:0], row); { // the usual formats, without the cost of parsing
	case string(text) == "true":
		return 1, nil
	case string(text) == "false":
		return 0, nil
	case len(text) == 1 && text[0]-'0' <= highest:
		return int64(text[0] - '0'), nil
	}

	parsed := record.Column{Type: record.Type{Kind: record.Integer}}
	if err := parsed.AppendConverted(values, row); err != nil {
		parsed.Type.Kind = record.Boolean
		if parsed.AppendConverted(values, row) != nil {
			return 0, err
		}
	}

	if digit := parsed.Ints[0]; -highest <= digit && digit <= highest {
		return digit, nil
	}

	return 0, errcode.OutOfRange.Errorf("is outside the range of NUMBER(1,0), -9 to 9")
}

// digitSpan returns the powers of ten between which a decimal's digits lie: from 10^lowest up to, but without, 10^highest.
func digitSpan(text []byte) (lowest, highest int, isZero bool) {
	const significant = "123456789"
	first := bytes.IndexAny(text, significant)
	last := bytes.LastIndexAny(text, significant)
	point := bytes.IndexByte(text, '.')
	if point < 0 {
		point = len(text)
	}

	power := func(at int) int {
		if at < point {
			return point - at - 1
		}
		return point - at
	}
	return power(last), power(first) + 1, first < 0
}

// significantDigits bounds a NUMBER with no declared size. The driver would fail a whole batch over one that is out of range.
func significantDigits(kept int) connectors.Check {
	return func(values *record.Column, row int) error {
		switch lowest, highest, isZero := digitSpan(values.Bytes(row)); {
		case isZero:
		case highest > 126 || highest < -129:
			return errcode.OutOfRange.Errorf("is outside the range of a NUMBER, 1e-130 to 1e126")
		case highest-lowest > kept:
			return errcode.WouldRound.Errorf("has %d significant digits, and the column keeps %d", highest-lowest, kept)
		}
		return nil
	}
}

// A NUMBER is stored as pairs of digits, counted from the decimal point. So it keeps 39 or 40 digits.
const mostPairs = 20

func inDigitPairs(values *record.Column, row int) error {
	lowest, highest, isZero := digitSpan(values.Bytes(row))
	kept := 2*mostPairs - highest&1 // a first pair that starts with a zero holds only one
	if !isZero && highest-lowest > kept {
		return errcode.WouldRound.Errorf("has %d significant digits, and the column keeps %d of a number of that size",
			highest-lowest, kept)
	}
	return nil
}

// digitsBetween bounds a NUMBER whose scale is negative, or above its precision.
func digitsBetween(native string, from, to int) connectors.Check {
	return func(values *record.Column, row int) error {
		switch lowest, highest, isZero := digitSpan(values.Bytes(row)); {
		case isZero:
		case highest > to:
			return errcode.OutOfRange.Errorf("is too large for %s", native)
		case lowest < from:
			return errcode.WouldRound.Errorf("does not end in %d zeros, and %s would round it", from, native)
		}
		return nil
	}
}

// Oracle's calendar is Julian up to 4 October 1582, and goes on with the 15th.
var (
	gapStart = time.Date(1582, time.October, 5, 0, 0, 0, 0, time.UTC).UnixMicro()
	gapEnd   = time.Date(1582, time.October, 15, 0, 0, 0, 0, time.UTC).UnixMicro()
)

func inCalendar(values *record.Column, row int) error {
	if micros := values.Ints[row]; gapStart <= micros && micros < gapEnd {
		return errcode.InvalidDate.Errorf("is between 5 and 14 October 1582, which Oracle's calendar leaves out")
	}
	return nil
}
