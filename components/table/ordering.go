package table

import (
	"math"
	"strconv"
	"time"

	"stevedore/connectors"
	"stevedore/connectors/record"
)

// ordering is how a server compares the values of a watermark column.
type ordering struct {
	expression string
	field      record.Field // that the expression gives
	dialect    connectors.Dialect
	asTime     bool // the column's text is compared as a time
}

func isMoment(kind record.Kind) bool {
	return kind == record.Date || kind == record.Timestamp || kind == record.TimestampTZ
}

func newOrdering(dialect connectors.Dialect, column record.Field) ordering {
	kind := column.Type.Kind
	o := ordering{field: record.Field{Name: "stevedore_value", Type: record.Type{Kind: kind}}, dialect: dialect}
	o.asTime = dialect.TimeOrder != nil && (isMoment(kind) || kind == record.Text)
	if o.asTime && isMoment(kind) {
		o.field.Type.Kind = record.Timestamp
	}
	o.expression = o.of(dialect.Quote(column.Name))
	if kind == record.Decimal && dialect.DecimalOrder != nil {
		o.expression, o.field.Type.Kind = dialect.DecimalOrder(o.expression), record.Float
	}
	return o
}

func (o ordering) of(operand string) string {
	switch {
	case !o.asTime:
		return operand
	case o.field.Type.Kind == record.Text:
		return "coalesce(" + o.dialect.TimeOrder(operand) + ", " + operand + ")"
	}
	return o.dialect.TimeOrder(operand)
}

// parse reads a value as a server or a user spells it. A time with no offset is in UTC.
func (o ordering) parse(text string) (record.Column, error) {
	values := record.Column{Type: o.field.Type}
	err := values.AppendText([]byte(text))
	if kind := values.Type.Kind; err == nil || !isMoment(kind) || kind == record.Date {
		return values, err
	}
	other := record.Column{Type: record.Type{Kind: record.Timestamp}}
	if o.asTime {
		other.Type.Kind = record.TimestampTZ
	}
	if other.AppendText([]byte(text)) != nil {
		return values, err
	}
	values.AppendInt(other.Ints[0])
	return values, nil
}

// literal returns a value as SQL that compares with the expression, or nothing for nil.
func (o ordering) literal(text *string) (string, error) {
	if text == nil {
		return "", nil
	}
	values, err := o.parse(*text)
	if err != nil {
		return "", err
	}
	if o.asTime && values.Type.Kind == record.Text {
		return o.of(o.dialect.Literal(values.Value(0))), nil
	}
	return o.dialect.Literal(values.Value(0)), nil
}

// positionOf returns a parsed value as a float that never falls as the value grows, or NaN if only the server can compare it.
func positionOf(values *record.Column) float64 {
	switch kind := values.Type.Kind; {
	case kind == record.Integer, isMoment(kind):
		return float64(values.Ints[0])
	case kind == record.Float:
		return values.Floats[0]
	case kind == record.Decimal:
		position, _ := strconv.ParseFloat(string(values.Bytes(0)), 64) // an overflow gives an infinity
		return position
	}
	return math.NaN()
}

// The clocks of the world's time zones lie between these offsets from UTC.
const furthestBehind, furthestAhead = -12 * time.Hour, 14 * time.Hour

// now returns the present as a value of a column of times. Where that has no zone, it is taken to have this offset.
func (o ordering) now(offset time.Duration) record.Column {
	values := record.Column{Type: o.field.Type}
	switch now := time.Now(); values.Type.Kind {
	case record.TimestampTZ:
		values.AppendInt(now.UnixMicro())
	case record.Timestamp:
		values.AppendInt(now.Add(offset).UnixMicro())
	default:
		values.AppendInt(now.Add(offset).Unix() / secondsInDay)
	}
	return values
}

const secondsInDay = 24 * 60 * 60

// earlier returns a time that lies some minutes before another, or the day that holds it.
func earlier(moment record.Column, minutes int) record.Column {
	seconds := int64(min(minutes, 100*365*24*60)) * 60
	step := seconds * 1_000_000
	if moment.Type.Kind == record.Date {
		step = (seconds + secondsInDay - 1) / secondsInDay
	}
	values := record.Column{Type: moment.Type}
	values.AppendInt(moment.Ints[0] - step)
	return values
}
