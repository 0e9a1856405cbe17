package table

import (
	"cmp"
	"math"
	"strconv"
	"strings"
	"time"

	"stevedore/connectors"
	"stevedore/connectors/record"
	"stevedore/internal/incremental/watermark"
)

// ordering is how a server compares the values of a watermark column.
type ordering struct {
	expression string
	field      record.Field // that the expression gives
	dialect    connectors.Dialect
	// mayHoldTimes is set for text, on a server that keeps its times as text.
	mayHoldTimes bool
}

// newOrdering takes a column of text for one of times if holdsTimes is set. Any other text in it then counts as no value.
func newOrdering(dialect connectors.Dialect, column record.Field, holdsTimes bool) ordering {
	kind := column.Type.Kind
	o := ordering{field: record.Field{Name: "stevedore_value", Type: record.Type{Kind: kind}}, dialect: dialect}
	o.expression = dialect.Quote(column.Name)
	switch {
	case dialect.TimeOrder != nil && (kind.HasDate() || holdsTimes):
		o.expression = dialect.TimeOrder(o.expression)
		o.field.Type.Kind = record.Timestamp
	case dialect.DecimalOrder != nil && kind == record.Decimal:
		o.expression = dialect.DecimalOrder(o.expression)
		o.field.Type.Kind = record.Float
	case dialect.TimeOrder != nil && kind == record.Text:
		o.mayHoldTimes = true
		o.expression = o.ofText(o.expression)
	}

	return o
}

func (o ordering) ofText(operand string) string {
	return "coalesce(" + o.dialect.TimeOrder(operand) + ", " + operand + ")"
}

func (o ordering) parse(text string) (record.Column, error) {
	return watermark.ParseValue(text, o.field.Type)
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
	if o.mayHoldTimes {
		return o.ofText(o.dialect.Literal(values.Value(0))), nil
	}
	return o.dialect.Literal(values.Value(0)), nil
}

// positionOf returns a parsed value as a float that never falls as the value grows, or NaN if only the server can compare it.
func positionOf(values *record.Column) float64 {
	switch kind := values.Type.Kind; {
	case kind == record.Integer, kind.HasDate():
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

// above returns the condition for values that are greater than a literal, which may be empty, and not in the future.
func (o ordering) above(low string, offset time.Duration) string {
	var conditions []string
	if low != "" {
		conditions = append(conditions, o.expression+" > "+low)
	}
	if o.field.Type.Kind.HasDate() {
		now := o.now(offset)
		conditions = append(conditions, o.expression+" <= "+o.dialect.Literal(now.Value(0)))
	}
	return cmp.Or(strings.Join(conditions, " AND "), o.expression+" IS NOT NULL")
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
