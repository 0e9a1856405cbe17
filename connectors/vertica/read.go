package vertica

import (
	"context"
	"database/sql/driver"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"

	"stevedore/connectors/record"
)

// resultColumn describes one column of a result.
type resultColumn struct {
	record.Field
	native string // as the catalog would spell it
}

func columnsOf(rows driver.Rows) []resultColumn {
	var columns []resultColumn
	for i, name := range rows.Columns() {
		typeName := rows.(driver.RowsColumnTypeDatabaseTypeName).ColumnTypeDatabaseTypeName(i)
		native := strings.ToLower(typeName)
		precision, scale, _ := rows.(driver.RowsColumnTypePrecisionScale).ColumnTypePrecisionScale(i)
		length, _ := rows.(driver.RowsColumnTypeLength).ColumnTypeLength(i)
		switch { // where the server gives no size, the driver makes up the largest
		case native == "bool":
			native = "boolean"
		case native == "numeric" && precision < mostDigits:
			native = fmt.Sprintf("numeric(%d,%d)", precision, scale)
		case length != longestVarchar && length != longestLongVarchar && hasLength(typeName):
			native = fmt.Sprintf("%s(%d)", native, length)
		}
		as, _ := typeAndCheck(native)
		source := record.SourceType{Database: dialect.Name, Name: declaredType(typeName, length)}
		columns = append(columns, resultColumn{record.Field{Name: name, Type: as, Source: source}, native})
	}
	return columns
}

// declaredType returns a result's type for CREATE TABLE. It is empty where columnType does as well.
func declaredType(name string, length int64) string {
	switch {
	case hasLength(name):
		return fmt.Sprintf("%s(%d)", name, length)
	case name == "UUID", strings.HasPrefix(name, "INTERVAL "):
		return name
	}
	return ""
}

func hasLength(name string) bool {
	return strings.HasSuffix(name, "CHAR") || strings.HasSuffix(name, "BINARY")
}

func appendValue(out []byte, value driver.Value) []byte {
	switch value := value.(type) {
	case string:
		return append(out, value...)
	case []byte:
		return hex.AppendEncode(append(out, `\x`...), value)
	}
	return fmt.Append(out, value) // an integer, a boolean, or a float with the digits that the server printed
}

func (s *session) columns(ctx context.Context, query string) ([]resultColumn, error) {
	return s.query(ctx, "SELECT * FROM ("+query+"\n) described LIMIT 0", nil, nil)
}

func (s *session) DescribeQuery(ctx context.Context, query string) (record.Schema, error) {
	columns, err := s.columns(ctx, query)
	schema := make(record.Schema, len(columns))
	for i, column := range columns {
		schema[i] = column.Field
	}
	return schema, err
}

func (s *session) Sample(rows int) { s.limit = " LIMIT " + strconv.Itoa(rows) }

func (s *session) Read(ctx context.Context, query string, _ record.Schema, use func([][]byte) error) error {
	columns, err := s.columns(ctx, query)
	if err != nil {
		return err
	}
	return s.readExactly(ctx, query, columns, s.limit, use)
}
