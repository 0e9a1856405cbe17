package vertica

import (
	"context"
	"database/sql/driver"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"

	vertigo "github.com/vertica/vertica-sql-go"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
)

// reader is the part of a session that reads results, with every value as the server has it.
type reader struct {
	*conn
	roundsFloats  bool // the user has asked for the 15 digits that the server prints
	floatsChecked bool
	limit         string // the clause that ends each Read of a preview
}

// resultColumn describes one column of a result.
type resultColumn struct {
	record.Field
	native string // as the catalog would write it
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

func (r *reader) columns(ctx context.Context, query string) ([]resultColumn, error) {
	return r.query(ctx, "SELECT * FROM ("+query+"\n) described LIMIT 0", nil, nil)
}

func (r *reader) DescribeQuery(ctx context.Context, query string) (record.Schema, error) {
	columns, err := r.columns(ctx, query)
	schema := make(record.Schema, len(columns))
	for i, column := range columns {
		schema[i] = column.Field
	}
	return schema, err
}

func (r *reader) Sample(rows int) { r.limit = " LIMIT " + strconv.Itoa(rows) }

func (r *reader) Read(ctx context.Context, query string, _ record.Schema, use func([][]byte) error) error {
	columns, err := r.columns(ctx, query)
	if err != nil {
		return err
	}
	return r.readExactly(ctx, query, columns, r.limit, use)
}

// execForResult runs a statement for its number of rows and its first value.
func (r *reader) execForResult(ctx context.Context, statement string, isQuery bool) (result connectors.Result, err error) {
	result.First.Null = true
	count := func(cells [][]byte) error {
		result.Rows++
		if result.Rows == 1 && len(cells) > 0 && cells[0] != nil {
			result.First = record.TextValue(string(cells[0]))
		}
		return nil
	}
	columns, err := r.runOrRead(ctx, statement, isQuery, count)
	if err != nil || len(columns) == 0 {
		return result, err
	}

	if result.First.Null {
		result.First.Type = columns[0].Type
	} else if value, err := record.ParseValue(result.First.Text, columns[0].Type); err == nil { // the timestamp "infinity" stays text
		result.First = value
	}

	return result, nil
}

// runOrRead reads a query exactly. Other statements run as written, and so do queries that cannot be a
// subquery, such as a meta-function's.
func (r *reader) runOrRead(ctx context.Context, statement string, isQuery bool, use rowUser) ([]resultColumn, error) {
	var configure func(vertigo.VerticaContext) error
	if isQuery {
		columns, err := r.columns(ctx, statement)
		if err == nil {
			return columns, r.readExactly(ctx, statement, columns, "", use)
		}
		if !errcode.SQLFailed.Is(err) {
			return nil, err
		}
		configure = bufferOnDisk
	}

	columns, err := r.query(ctx, statement, configure, use)
	if len(columns) > 0 && r.needsCast(columns[0]) {
		return nil, errInexact
	}

	return columns, err
}
