package oracle

import (
	"cmp"
	"context"
	"database/sql/driver"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/godror/godror"

	"stevedore/connectors"
	"stevedore/connectors/record"
)

const rowsPerFetch = 500

func (c *client) query(ctx context.Context, text string, args []string, use func(result) error) error {
	stmt, err := c.prepare(ctx, text, godror.FetchArraySize(rowsPerFetch))
	if err != nil {
		return err
	}
	defer stmt.Close()

	values := make([]driver.NamedValue, len(args))
	for i, arg := range args {
		values[i] = driver.NamedValue{Ordinal: i + 1, Value: arg}
	}

	call, done := driverContext(ctx, 0) // a query binds before it watches the context
	defer done()
	rows, err := stmt.QueryContext(call, values)
	if err != nil {
		return classify(ctx, err)
	}
	defer rows.Close()

	defer c.breakAtCancel(ctx)()
	return use(rows.(result))
}

type rowUser func(cells [][]byte) error

// nativeTypes returns the driver's name for the type of each column.
func nativeTypes(rows result) []string {
	natives := make([]string, len(rows.Columns()))
	for i := range natives {
		natives[i] = rows.ColumnTypeDatabaseTypeName(i)
	}
	return natives
}

// eachRow passes on each row as text, with nil for NULL. natives are the columns' types before any conversion to text.
func eachRow(ctx context.Context, rows result, natives []string, use rowUser) error {
	values := make([]driver.Value, len(natives))
	cells := make([][]byte, len(natives))
	buffers := make([][]byte, len(natives))
	for {
		if err := rows.Next(values); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return classify(ctx, err)
		}

		for i, value := range values {
			buffers[i] = appendValue(buffers[i][:0], value, natives[i])
			cells[i] = nil
			if len(buffers[i]) > 0 {
				cells[i] = buffers[i]
			}
		}

		if err := use(cells); err != nil {
			return err
		}
	}
}

// appendValue appends nothing for a NULL, which the driver gives as nil or as the empty text.
func appendValue(out []byte, value driver.Value, native string) []byte {
	switch v := value.(type) {
	case string:
		switch native {
		case yearToMonth:
			v = yearsAndMonths(v)
		case dayToSecond:
			v = daysAndTime(v)
		}
		return append(out, v...)
	case godror.Number:
		return append(out, v...)
	case int64:
		return strconv.AppendInt(out, v, 10)
	case float64:
		return strconv.AppendFloat(out, v, 'g', -1, 64)
	case []byte:
		return hex.AppendEncode(append(out, `\x`...), v)
	case time.Time:
		if strings.HasSuffix(native, "TIME ZONE") {
			return v.UTC().AppendFormat(out, time.RFC3339Nano)
		}
		return v.AppendFormat(out, "2006-01-02 15:04:05.999999999")
	case nil:
		return out
	}

	return fmt.Append(out, value) // a bool, or a float32 with its own shortest digits
}

// describeQuery gives use a query's columns, and no rows.
func (c *client) describeQuery(ctx context.Context, query string, use func(result) error) error {
	return adviseOnSubquery(c.query(ctx, "SELECT * FROM ("+query+"\n) WHERE 1 = 0", nil, use))
}

func (c *client) DescribeQuery(ctx context.Context, query string) (schema record.Schema, err error) {
	err = c.describeQuery(ctx, query, func(rows result) (err error) {
		schema, err = schemaOf(rows)
		return err
	})
	return schema, err
}

// asText has the conversions for the types that the driver cannot fetch whole.
// Its interval wraps round at 292 years, and its XML must fit a VARCHAR2.
var asText = map[string]string{dayToSecond: "TO_CHAR(%s)", xmlType: "XMLSERIALIZE(CONTENT %s AS CLOB)"}

// withConversions returns a query that gives the same rows, in types that the driver fetches whole.
func withConversions(query string, names, natives []string) string {
	if !slices.ContainsFunc(natives, func(native string) bool { return asText[native] != "" }) {
		return query
	}
	selected := make([]string, len(names))
	for i, name := range names {
		selected[i] = fmt.Sprintf(cmp.Or(asText[natives[i]], "%s"), dialect.Quote(name))
	}
	return "SELECT " + strings.Join(selected, ", ") + " FROM (" + query + "\n)"
}

func (c *client) Read(ctx context.Context, query string, _ record.Schema, use func([][]byte) error) error {
	var names, natives []string
	err := c.describeQuery(ctx, query, func(rows result) error {
		names = rows.Columns()
		natives = nativeTypes(rows)
		return nil
	})
	if err != nil {
		return err
	}
	return c.query(ctx, withConversions(query, names, natives), nil, func(rows result) error { return eachRow(ctx, rows, natives, use) })
}

// firstValue runs a query as it is written, since it may not do as a subquery, unless its first column needs a conversion.
func (c *client) firstValue(ctx context.Context, query string) (connectors.Result, error) {
	found := connectors.Result{First: record.Value{Null: true}}
	var schema record.Schema
	var count rowUser = func(cells [][]byte) error {
		found.Rows++
		if found.Rows == 1 {
			found.First = valueOf(cells[0], schema[0].Type)
		}
		return nil
	}
	needsConversion := false
	err := c.query(ctx, query, nil, func(rows result) (err error) {
		natives := nativeTypes(rows)
		needsConversion = asText[natives[0]] != ""
		schema, err = schemaOf(rows)
		if err != nil || needsConversion {
			return err
		}
		return eachRow(ctx, rows, natives, count)
	})
	if err == nil && needsConversion {
		err = c.Read(ctx, query, schema, count)
	}

	return found, err
}

func valueOf(cell []byte, as record.Type) record.Value {
	if cell == nil {
		return record.Value{Type: as, Null: true}
	}
	if value, err := record.ParseValue(string(cell), as); err == nil {
		return value
	}
	return record.TextValue(string(cell)) // such as a timestamp with nanoseconds
}

// rows returns a small result as text, with NULL as the empty text.
func (c *client) rows(ctx context.Context, query string, args ...string) (all [][]string, err error) {
	err = c.query(ctx, query, args, func(rows result) error {
		return eachRow(ctx, rows, nativeTypes(rows), func(cells [][]byte) error {
			row := make([]string, len(cells))
			for i, cell := range cells {
				row[i] = string(cell)
			}
			all = append(all, row)
			return nil
		})
	})
	return all, err
}

// list returns the first column of a small result.
func (c *client) list(ctx context.Context, query string, args ...string) ([]string, error) {
	rows, err := c.rows(ctx, query, args...)
	list := make([]string, len(rows))
	for i, row := range rows {
		list[i] = row[0]
	}
	return list, err
}
