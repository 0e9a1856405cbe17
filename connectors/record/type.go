// Package record holds the data that flows between components: types, schemas, batches of columns, and the exact
// conversions between types. Nothing here rounds, cuts or shifts a value.
package record

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Kind is a type without its length, precision or scale.
type Kind uint8

// The kinds of value. Each comment says how a Column stores it.
const (
	Text        Kind = iota // Bytes: UTF-8
	Integer                 // Ints
	Decimal                 // Bytes: canonical text, such as -12.50
	Float                   // Floats
	Boolean                 // Ints: 0 or 1
	Date                    // Ints: days since 1970-01-01
	Time                    // Ints: microseconds since midnight
	TimeTZ                  // Bytes: canonical text, such as 12:30:00+09:00
	Timestamp               // Ints: wall-clock microseconds since 1970-01-01
	TimestampTZ             // Ints: microseconds since 1970-01-01 UTC
	Binary                  // Bytes
	JSON                    // Bytes: the JSON text as it was written
)

var kindNames = []string{
	"text", "integer", "decimal", "float", "boolean", "date", "time", "timetz", "timestamp", "timestamptz", "binary", "json",
}

func (k Kind) String() string { return kindNames[k] }

// IsNumeric is true for Integer, Decimal and Float.
func (k Kind) IsNumeric() bool { return k == Integer || k == Decimal || k == Float }

// HasDate is true of a date, and of a timestamp with or without a zone.
func (k Kind) HasDate() bool { return k == Date || k == Timestamp || k == TimestampTZ }

// MaxDigits bounds a decimal's precision, and the digits of one with no declared precision.
const MaxDigits = 1000

// Type is the type of a column. The zero Type is text of any length.
type Type struct {
	Kind      Kind
	Length    int // of Text, in characters; 0 is no limit
	Precision int // of a Decimal; 0 lets each value keep the digits it came with
	Scale     int
	// TakesBooleans has an Integer read true and false as 1 and 0, as a column such as MySQL's BOOLEAN does.
	TakesBooleans bool
}

func (t Type) String() string {
	switch {
	case t.Kind == Text && t.Length > 0:
		return fmt.Sprintf("text(%d)", t.Length)
	case t.Kind == Decimal && t.Precision > 0:
		return fmt.Sprintf("decimal(%d,%d)", t.Precision, t.Scale)
	}
	return t.Kind.String()
}

var typePattern = regexp.MustCompile(`^\s*([a-z]+)\s*(?:\(\s*(\d{1,9})\s*(?:,\s*(\d{1,9})\s*)?\))?\s*$`)

// kindAliases are the SQL spellings that people type out of habit.
var kindAliases = map[string]Kind{
	"varchar": Text, "string": Text, "int": Integer, "bigint": Integer, "numeric": Decimal,
	"double": Float, "bool": Boolean, "datetime": Timestamp,
}

// ParseType reads a type as String writes it, in any letter case.
func ParseType(text string) (Type, error) {
	match := typePattern.FindStringSubmatch(strings.ToLower(text))
	if match == nil {
		return Type{}, unknownType(text)
	}

	kind, known := kindAliases[match[1]]
	if i := slices.Index(kindNames, match[1]); i >= 0 {
		kind = Kind(i)
		known = true
	}

	first, _ := strconv.Atoi(match[2])
	second, _ := strconv.Atoi(match[3])
	switch {
	case known && match[2] == "":
		return Type{Kind: kind}, nil
	case known && kind == Text && match[3] == "" && first > 0:
		return Type{Length: first}, nil
	case known && kind == Decimal && (first < 1 || first > MaxDigits || second > first):
		return Type{}, fmt.Errorf("%q needs a precision from 1 to %d, and a scale no larger than that", text, MaxDigits)
	case known && kind == Decimal:
		return Type{Kind: Decimal, Precision: first, Scale: second}, nil
	}

	return Type{}, unknownType(text)
}

func unknownType(text string) error {
	return fmt.Errorf("%q is not a type; use text(n), decimal(p,s) or one of %s", text, strings.Join(kindNames, ", "))
}

// MarshalText writes the type as scripts spell it.
func (t Type) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText reads the type as scripts spell it.
func (t *Type) UnmarshalText(text []byte) (err error) {
	*t, err = ParseType(string(text))
	return err
}
