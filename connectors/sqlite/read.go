package sqlite

import (
	"context"
	"database/sql/driver"
	"encoding/hex"
	"slices"
	"strconv"

	"github.com/mattn/go-sqlite3"

	"stevedore/connectors/record"
)

// DescribeQuery takes a column's declared type or, where it has none, the type of its first values.
func (s *session) DescribeQuery(ctx context.Context, query string) (record.Schema, error) {
	const sampleRows = "1000"
	query = "SELECT * FROM (" + query + "\n) LIMIT " + sampleRows // nothing but a query can stand there
	var statement driver.Stmt
	err := s.retryWhileLocked(ctx, func() (err error) {
		statement, err = s.conn.PrepareContext(ctx, query)
		return err
	})
	if err != nil {
		return nil, s.classify(ctx, err)
	}
	defer statement.Close()

	rows, err := statement.(*sqlite3.SQLiteStmt).QueryContext(ctx, nil)
	if err != nil {
		return nil, s.classify(ctx, err)
	}
	defer rows.Close()

	schema := make(record.Schema, len(rows.Columns()))
	open := map[int][]record.Kind{}
	for i, native := range rows.(*sqlite3.SQLiteRows).DeclTypes() {
		column := columnOf(rows.Columns()[i], native, true)
		schema[i] = column.Field
		if column.Untyped {
			open[i] = nil
		}
	}

	if len(open) == 0 {
		return schema, nil
	}

	err = s.each(ctx, query, nil, func(values []driver.Value) error {
		for i, seen := range open {
			if value := valueOf(values[i]); !value.Null && !slices.Contains(seen, value.Type.Kind) {
				open[i] = append(seen, value.Type.Kind)
			}
		}
		return nil
	})
	for i, seen := range open {
		slices.Sort(seen)
		if len(seen) == 1 {
			schema[i].Type.Kind = seen[0]
		} else if slices.Equal(seen, []record.Kind{record.Integer, record.Float}) {
			schema[i].Type.Kind = record.Decimal // which holds both exactly
		}
	}

	return schema, err
}

func (s *session) Read(ctx context.Context, query string, schema record.Schema, use func([][]byte) error) error {
	cells := make([][]byte, len(schema))
	buffers := make([][]byte, len(schema))
	for i := range buffers {
		buffers[i] = []byte{} // nil would be NULL
	}

	return s.each(ctx, query, nil, func(values []driver.Value) error {
		for i, value := range values {
			cells[i] = nil
			if value != nil {
				buffers[i] = appendCell(buffers[i][:0], value, schema[i].Type.Kind)
				cells[i] = buffers[i]
			}
		}
		return use(cells)
	})
}

// appendCell writes a value of any storage class, since SQLite lets any column hold any.
func appendCell(out []byte, stored driver.Value, as record.Kind) []byte {
	switch value := stored.(type) {
	case int64:
		return strconv.AppendInt(out, value, 10)
	case string:
		if as == record.Binary {
			return appendCell(out, []byte(value), as)
		}
		return append(out, value...)
	case []byte:
		if as == record.Binary {
			return hex.AppendEncode(append(out, `\x`...), value)
		}
		return append(out, value...)
	}

	return append(out, valueOf(stored).Text...)
}
