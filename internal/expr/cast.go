package expr

import (
	"context"
	"fmt"

	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
)

// cast converts exactly. A literal that does not fit is an error now, and any other value fails its row.
func cast(t *term, to record.Type) (*term, error) {
	switch {
	case t.untyped && (t.constant.Nulls[0] || t.partial && to.Kind != record.Text):
		return nullTerm(to), nil
	case t.typ == to && !t.untyped:
		return t, nil
	}

	convert := converter(t.typ, to)
	if convert == nil {
		return nil, fmt.Errorf("%s cannot be converted to %s", t.typ, to)
	}

	run := func(c *call) error {
		if err := convert(c); err != nil {
			return fmt.Errorf("%s %w%s", excerpt(c.format(nil, 0)), err, castHint(err, to))
		}
		return nil
	}
	if t.untyped {
		trial := &call{args: []vector{{Column: t.constant}}, out: record.Column{Type: to}, meter: &meter{ctx: context.Background()}}
		if err := run(trial); err != nil {
			return nil, errorAt(t.at, "%v", err)
		}
	}

	converted := strict(to, run, t)
	converted.at = t.at
	return converted, nil
}

var errHasClock = errcode.WouldRound.Errorf("has a time of day, which a date would drop")

func converter(from, to record.Type) kernel {
	exact := func(c *call) error { return c.out.AppendConverted(c.args[0].Column, c.row&c.args[0].mask) }
	switch {
	case from.Kind == record.Date && isTimestamp(to.Kind):
		return func(c *call) error { return c.returnInt(c.int(0) * microsPerDay) }
	case isTimestamp(from.Kind) && isTimestamp(to.Kind):
		return func(c *call) error { return c.returnInt(c.int(0)) }
	case isTimestamp(from.Kind) && to.Kind == record.Date:
		return func(c *call) error {
			if c.int(0)%microsPerDay != 0 {
				return errHasClock
			}
			return c.returnInt(c.int(0) / microsPerDay)
		}
	case isTimestamp(from.Kind) && to.Kind == record.Time:
		return func(c *call) error { return c.returnInt(floorMod(c.int(0), microsPerDay)) }
	case from.Kind == record.Text && to.Kind == record.TimestampTZ:
		// Text with no offset is in UTC, the one zone of every expression.
		clock := record.Column{Type: timestampType}
		return func(c *call) error {
			clock.Truncate(0)
			if clock.AppendText(c.bytes(0)) == nil {
				return c.returnInt(clock.Ints[0])
			}
			return exact(c)
		}
	case from.Kind == record.Integer && to.Kind == record.Boolean:
		return func(c *call) error { return c.returnBool(c.int(0) != 0) }
	case from.ConversionTo(to) == record.Never:
		return nil
	}

	return exact
}

func isTimestamp(kind record.Kind) bool {
	return kind == record.Timestamp || kind == record.TimestampTZ
}

// castHint names the function that asks for the change that a CAST refuses to make.
func castHint(err error, to record.Type) string {
	switch kind := errcode.Of(err); {
	case kind == errcode.TooLong:
		return fmt.Sprintf("; to cut it, use LEFT(x, %d)", to.Length)
	case kind == errcode.WouldRound && to.Kind == record.Date:
		return "; to drop it, use DATE(x) or DATE_TRUNC"
	case kind == errcode.WouldRound && (to.Kind == record.Decimal || to.Kind == record.Float), kind == errcode.InvalidInteger:
		return "; to drop digits of a number, use ROUND or TRUNC"
	}
	return ""
}

// excerpt quotes the start of a value for a message.
func excerpt(value []byte) string {
	const shown = 60
	if start := value[:skipRunes(value, shown)]; len(start) < len(value) {
		return fmt.Sprintf("%q...", start)
	}
	return fmt.Sprintf("%q", value)
}
