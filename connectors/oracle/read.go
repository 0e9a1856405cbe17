package oracle

import (
	"context"
	"database/sql/driver"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/godror/godror"

	"stevedore/connectors"
	"stevedore/connectors/record"
	"stevedore/internal/message"
)

const rowsPerFetch = 500

// result is what godror's rows can do.
type result interface {
	driver.RowsColumnTypeDatabaseTypeName
	driver.RowsColumnTypeLength
	driver.RowsColumnTypePrecisionScale
}

func (s *session) query(ctx context.Context, text string, args []string, use func(result) error) error {
	stmt, err := s.prepare(ctx, text, godror.FetchArraySize(rowsPerFetch))
	if err != nil {
		return err
	}
	defer stmt.Close()
	values := make([]driver.NamedValue, len(args))
	for i, arg := range args {
		values[i] = driver.NamedValue{Ordinal: i + 1, Value: arg}
	}
	call, done := forDriver(ctx, 0) // a query binds before it watches the context
	defer done()
	rows, err := stmt.QueryContext(call, values)
	if err != nil {
		return explain(ctx, err)
	}
	defer rows.Close()
	return use(rows.(result))
}

// eachRow passes on each row as text, with nil for NULL.
func eachRow(ctx context.Context, rows result, use func([][]byte) error) error {
	names := rows.Columns()
	values, cells, buffers, zoned := make([]driver.Value, len(names)), make([][]byte, len(names)), make([][]byte, len(names)), make([]bool, len(names))
	for i := range zoned {
		zoned[i] = kinds[rows.ColumnTypeDatabaseTypeName(i)] == record.TimestampTZ
	}
	for {
		if err := rows.Next(values); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return explain(ctx, err)
		}
		for i, value := range values {
			if buffers[i], cells[i] = appendValue(buffers[i][:0], value, zoned[i]), nil; len(buffers[i]) > 0 {
				cells[i] = buffers[i]
			}
		}
		if err := use(cells); err != nil {
			return err
		}
	}
}

// appendValue appends nothing for a NULL, which the driver gives as nil or as the empty text.
func appendValue(out []byte, value driver.Value, zoned bool) []byte {
	switch v := value.(type) {
	case string:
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
		if zoned {
			return v.UTC().AppendFormat(out, time.RFC3339Nano)
		}
		return v.AppendFormat(out, "2006-01-02 15:04:05.999999999")
	case time.Duration:
		if v < 0 {
			out, v = append(out, '-'), -v
		}
		const day = 24 * time.Hour
		return time.Time{}.Add(v%day).AppendFormat(fmt.Appendf(out, "%d ", v/day), "15:04:05.999999999")
	case nil:
		return out
	}
	return fmt.Append(out, value) // a bool, or a float32 with its own shortest digits
}

// kinds has the types that can be read, as the driver names them.
var kinds = map[string]record.Kind{
	"VARCHAR2": record.Text, "NVARCHAR2": record.Text, "CHAR": record.Text, "NCHAR": record.Text, "ROWID": record.Text,
	"CLOB": record.Text, "NCLOB": record.Text, "LONG": record.Text, "XMLTYPE": record.Text,
	"INTERVAL DAY TO SECOND": record.Text, "INTERVAL YEAR TO MONTH": record.Text,
	"NUMBER": record.Decimal, "BINARY_INTEGER": record.Integer, "FLOAT": record.Float, "DOUBLE": record.Float, "BOOLEAN": record.Boolean,
	"DATE": record.Timestamp, "TIMESTAMP": record.Timestamp,
	"TIMESTAMP WITH TIME ZONE": record.TimestampTZ, "TIMESTAMP WITH LOCAL TIME ZONE": record.TimestampTZ,
	"RAW": record.Binary, "LONG RAW": record.Binary, "BLOB": record.Binary,
}

// longestLOB is about what the driver can fetch as one value. As a length, it has a copy of a CLOB created as a CLOB.
const longestLOB = 999_999_999

func schemaOf(rows result) (record.Schema, error) {
	var schema record.Schema
	for i, name := range rows.Columns() {
		native := rows.ColumnTypeDatabaseTypeName(i)
		kind, readable := kinds[native]
		if !readable {
			return nil, message.IncompatibleTypes.Errorf("the column %q is of the type %s, which cannot be read exactly; leave it out, or make text of it in a query, as JSON_SERIALIZE does", name, native)
		}
		as := record.Type{Kind: kind}
		switch native {
		case "NUMBER":
			precision, scale, _ := rows.ColumnTypePrecisionScale(i)
			as = numberType(int(precision), int(scale))
		case "CLOB", "NCLOB":
			as.Length = longestLOB
		case "VARCHAR2", "NVARCHAR2", "CHAR", "NCHAR":
			// The driver tells only the bytes that a value may take here, which is at least its characters.
			if size, _ := rows.ColumnTypeLength(i); size <= longestVarchar {
				as.Length = int(size)
			}
		}
		schema = append(schema, record.Field{Name: name, Type: as})
	}
	return schema, nil
}

func (s *session) DescribeQuery(ctx context.Context, query string) (schema record.Schema, err error) {
	err = s.query(ctx, "SELECT * FROM ("+query+"\n) WHERE 1 = 0", nil, func(rows result) (err error) {
		schema, err = schemaOf(rows)
		return err
	})
	return schema, err
}

func (s *session) Read(ctx context.Context, query string, _ record.Schema, use func([][]byte) error) error {
	return s.query(ctx, query, nil, func(rows result) error { return eachRow(ctx, rows, use) })
}

func (s *session) firstValue(ctx context.Context, query string) (connectors.Result, error) {
	found := connectors.Result{First: record.Value{Null: true}}
	err := s.query(ctx, query, nil, func(rows result) error {
		schema, err := schemaOf(rows)
		if err != nil {
			return err
		}
		return eachRow(ctx, rows, func(cells [][]byte) error {
			if found.Rows++; found.Rows == 1 {
				found.First = valueOf(cells[0], schema[0].Type)
			}
			return nil
		})
	})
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
func (s *session) rows(ctx context.Context, query string, args ...string) (all [][]string, err error) {
	err = s.query(ctx, query, args, func(rows result) error {
		return eachRow(ctx, rows, func(cells [][]byte) error {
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
func (s *session) list(ctx context.Context, query string, args ...string) ([]string, error) {
	rows, err := s.rows(ctx, query, args...)
	list := make([]string, len(rows))
	for i, row := range rows {
		list[i] = row[0]
	}
	return list, err
}
