package rowdiff

import (
	"bytes"
	"encoding/binary"
	"math"
	"regexp"
	"unicode/utf8"

	"stevedore/connectors"
	"stevedore/connectors/record"
	"stevedore/internal/base/decimal"
	"stevedore/internal/base/digits"
	"stevedore/internal/formats/locale"
)

// rule says when the values of a pair of columns are equal: when they have the same canonical form.
// That form is in a kind that holds every value of both columns, so neither is ever rounded.
//
//   - Numbers are equal by value. A float is the shortest decimal that identifies it, and a boolean is 0 or 1. NaN equals NaN.
//   - A date is its midnight. An instant never equals a wall-clock time.
//   - JSON is equal whatever its spacing, its escapes, the spelling of its numbers and the order of its keys.
//   - Text is equal byte for byte, but for the blanks that pad it to the width of a CHAR column.
//   - Text beside another type is read as a load would read it. If it cannot be, it equals only the same text.
//
// It is for one goroutine.
type rule struct {
	common      record.Kind
	textAs      record.Column // scratch, of the type that text is read as
	padWidths   [2]int
	emptyIsNull bool

	number     record.Column // scratch
	text, a, b []byte
}

func newRule(options Options, pair Pair) rule {
	source, target := options.Source[pair.Source], options.Target[pair.Target]
	r := rule{emptyIsNull: options.EmptyIsNull, padWidths: [2]int{padWidth(source), padWidth(target)}}
	r.common, _ = commonKind(source.Type.Kind, target.Type.Kind)
	r.textAs.Type.Kind = r.common
	r.number.Type.Kind = record.Decimal
	return r
}

// Comparable tells whether a value of one type can equal a value of another.
func Comparable(a, b record.Type) bool {
	_, ok := commonKind(a.Kind, b.Kind)
	return ok
}

func commonKind(a, b record.Kind) (common record.Kind, ok bool) {
	isNumber := func(k record.Kind) bool { return k.IsNumeric() || k == record.Boolean }
	isWhole := func(k record.Kind) bool { return k == record.Integer || k == record.Boolean }
	isWallClock := func(k record.Kind) bool { return k == record.Date || k == record.Timestamp }
	if b == record.Text || b == record.JSON && a != record.Text {
		a, b = b, a
	}

	switch {
	case a == b:
		return a, true
	case (a == record.Text || a == record.JSON) && b == record.Float: // text may have more digits than a float
		return record.Decimal, true
	case a == record.Text, a == record.JSON:
		return b, true
	case isWhole(a) && isWhole(b):
		return record.Integer, true
	case isNumber(a) && isNumber(b):
		return record.Decimal, true
	case isWallClock(a) && isWallClock(b):
		return record.Timestamp, true
	}

	return a, false
}

var fixedWidth = regexp.MustCompile(`(?i)^(n?char|character|bpchar)\s*(\(|$)`)

func padWidth(column connectors.Column) int {
	if fixedWidth.MatchString(column.Native) || fixedWidth.MatchString(column.Source.Name) {
		return column.Type.Length
	}
	return 0
}

func (r *rule) equal(a, b *cell) bool {
	if a.state == b.state && a.kind == b.kind && a.number == b.number && bytes.Equal(a.bytes, b.bytes) {
		return true
	}
	r.a = r.appendCanonical(r.a[:0], a)
	r.b = r.appendCanonical(r.b[:0], b)
	return bytes.Equal(r.a, r.b)
}

// A canonical form starts with one of these, or with firstKindTag plus its kind.
const (
	nullTag = iota
	namedNumberTag
	firstKindTag
)

// appendCanonical writes bytes that sort as the values do. No form is a prefix of another.
func (r *rule) appendCanonical(out []byte, given *cell) []byte {
	isEmpty := len(given.bytes) == 0 && (given.kind == record.Text || given.kind == record.Binary)
	if given.isNull() || isEmpty && r.emptyIsNull {
		return append(out, nullTag)
	}

	value := *given
	if value.kind != r.common {
		r.convert(&value)
	}

	start := len(out)
	out = append(out, firstKindTag+byte(value.kind))
	switch value.kind {
	case record.Text:
		return appendTerminated(out, r.withoutPadding(value.bytes))
	case record.JSON:
		var isJSON bool
		r.text, isJSON = appendCanonicalJSON(r.text[:0], value.bytes)
		if !isJSON {
			return appendTerminated(append(out[:start], firstKindTag+byte(record.Text)), value.bytes)
		}
		return appendTerminated(out, r.text)
	case record.Decimal:
		const longestKey = 30_000 // AppendKey counts the digits in 15 bits
		if record.IsNamedNumber(value.bytes) || len(value.bytes) > longestKey {
			return appendTerminated(append(out[:start], namedNumberTag), value.bytes)
		}
		return decimal.AppendKey(out, value.bytes)
	case record.Float:
		return binary.BigEndian.AppendUint64(out, orderedBits(math.Float64frombits(uint64(value.number))))
	case record.Binary, record.TimeTZ:
		return appendTerminated(out, value.bytes)
	}

	return binary.BigEndian.AppendUint64(out, uint64(value.number)^1<<63)
}

// convert gives a value the common kind, if it has an equal in that kind.
func (r *rule) convert(value *cell) {
	switch kind := value.kind; {
	case kind == record.Text, kind == record.JSON:
		isCode := r.common.IsNumeric() && locale.CheckPlainNumber(bytes.TrimSpace(value.bytes), r.textAs.Type) != nil
		if isCode { // such as 007
			value.kind = record.Text
		} else {
			value.parse(value.bytes, &r.textAs)
		}
	case kind == record.Boolean && r.common == record.Integer:
		value.kind = record.Integer
	case (kind == record.Boolean || kind == record.Integer) && r.common == record.Decimal:
		r.text = digits.Append(r.text[:0], value.number)
		*value = cell{state: typed, kind: record.Decimal, bytes: r.text}
	case kind == record.Float && r.common == record.Decimal:
		r.text = digits.AppendFloat(r.text[:0], math.Float64frombits(uint64(value.number)), 64)
		value.parse(r.text, &r.number)
	case kind == record.Date && r.common == record.Timestamp:
		if value.number == record.Infinity || value.number == record.MinusInfinity {
			value.kind = record.Timestamp
		} else if value.number < math.MaxInt64/record.MicrosPerDay {
			*value = cell{state: typed, kind: record.Timestamp, number: value.number * record.MicrosPerDay}
		}
	}
}

// withoutPadding trims only a text that fills a CHAR column, since some databases take the name CHAR and pad nothing.
func (r *rule) withoutPadding(text []byte) []byte {
	if r.padWidths == [2]int{} || len(text) == 0 || text[len(text)-1] != ' ' {
		return text
	}
	for _, width := range r.padWidths {
		if width == len(text) || width == utf8.RuneCount(text) {
			return bytes.TrimRight(text, " ")
		}
	}
	return text
}

func orderedBits(value float64) uint64 {
	switch {
	case math.IsNaN(value):
		return math.MaxUint64
	case value < 0:
		return ^math.Float64bits(value)
	}
	return math.Float64bits(value) | 1<<63 // which makes -0 and 0 one
}

func appendTerminated(out, data []byte) []byte {
	for {
		before, after, hasZero := bytes.Cut(data, []byte{0})
		out = append(out, before...)
		if !hasZero {
			return append(out, 0, 0)
		}
		out = append(out, 0, 1)
		data = after
	}
}
