package vertica

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"stevedore/connectors/record"
)

// This file reads as text the types that the server or the driver would otherwise change.

// needsCast tells whether a column is of such a type. The driver reads a decimal as
// a float, and a time that it cannot parse, such as infinity, can pass for the year 1.
func (r *reader) needsCast(c resultColumn) bool {
	if c.Type.Kind == record.Float {
		return !r.roundsFloats
	}
	return c.Type.Kind == record.Decimal || c.Type.Kind == record.Date || strings.HasPrefix(c.native, "time")
}

// castToText returns the SQL for a column that needs a cast.
func castToText(name string, kind record.Kind) string {
	const longestTime = len("294276-12-31 23:59:59.999999+00:00:00 BC")
	switch kind {
	case record.Float:
		return floatAsIntegers(name)
	case record.Decimal:
		return fmt.Sprintf("CAST(%s AS VARCHAR(%d))", name, len("-0.")+mostDigits)
	case record.TimestampTZ: // in the session's zone, an instant of the year 1 or 9999 may fall outside those years
		name += " AT TIME ZONE 'UTC'"
	}
	return fmt.Sprintf("CAST(%s AS VARCHAR(%d))", name, longestTime)
}

// appendUTC gives its zone back to a timestamp, unless that is infinity or BC, which no column takes.
func appendUTC(out, cell []byte) []byte {
	out = append(out, cell...)
	if last := cell[len(cell)-1]; '0' <= last && last <= '9' {
		out = append(out, "+00"...)
	}
	return out
}

// withCasts returns a query that gives the same rows, in types that arrive unchanged.
func (r *reader) withCasts(query string, columns []resultColumn, limit string) string {
	if limit == "" && !slices.ContainsFunc(columns, r.needsCast) {
		return query
	}

	inner := make([]string, len(columns))
	outer := make([]string, len(columns))
	for i, column := range columns {
		inner[i] = fmt.Sprint("c", i+1) // by position, since names may repeat
		outer[i] = inner[i]
		if r.needsCast(column) {
			outer[i] = fmt.Sprintf("%s AS text%d", castToText(inner[i], column.Type.Kind), i+1)
		}
	}

	return fmt.Sprintf("SELECT %s FROM (%s\n) exact (%s)%s%s", strings.Join(outer, ", "), query,
		strings.Join(inner, ", "), outerOrder(query, columns), limit)
}

// readExactly passes on the rows of a query whose columns have been described.
func (r *reader) readExactly(ctx context.Context, query string, columns []resultColumn, limit string, use rowUser) error {
	if err := r.checkFloats(ctx, columns); err != nil {
		return err
	}

	buffers := make([][]byte, len(columns))
	_, err := r.query(ctx, r.withCasts(query, columns, limit), bufferOnDisk, func(cells [][]byte) (err error) {
		for i, cell := range cells {
			switch kind := columns[i].Type.Kind; {
			case len(cell) == 0:
				continue
			case kind == record.Float:
				buffers[i], err = appendFloat(buffers[i][:0], cell)
			case kind == record.TimestampTZ:
				buffers[i] = appendUTC(buffers[i][:0], cell)
			default:
				continue
			}

			if err != nil {
				return err
			}

			cells[i] = buffers[i]
		}

		return use(cells)
	})
	return err
}
