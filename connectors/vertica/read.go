package vertica

import (
	"context"
	"database/sql/driver"
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/vertica/vertica-sql-go/parse"

	"stevedore/connectors"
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

const sortKeySyntax = `((?:"[^"]*")+|[\pL\d_]+)(\s+(?:ASC|DESC))?`

var (
	sortKey    = regexp.MustCompile(`(?i)` + sortKeySyntax)
	finalOrder = regexp.MustCompile(`(?i)\bORDER\s+BY\s+(` + sortKeySyntax + `(?:\s*,\s*` + sortKeySyntax + `)*)(?:\s+(?:LIMIT|OFFSET)\s+\w+)*$`)
)

// outerOrder repeats a query's ORDER BY, since a cluster need not keep the order of a subquery. It can
// do so only if each key is the name or number of a column of the result.
func outerOrder(query string, columns []resultColumn) string {
	clause := finalOrder.FindStringSubmatch(strings.Join(parse.SplitStatements(escapeForDriver(query)), ";")) // which drops comments
	if clause == nil {
		return ""
	}
	var keys []string
	for _, key := range sortKey.FindAllStringSubmatch(clause[1], -1) {
		number, err := strconv.Atoi(key[1])
		if name := connectors.FoldASCII(key[1]); err != nil {
			number = 1 + slices.IndexFunc(columns, func(c resultColumn) bool {
				return name == connectors.FoldASCII(c.Name) || name == dialect.Quote(connectors.FoldASCII(c.Name))
			})
		}
		if number == 0 {
			return ""
		}
		keys = append(keys, fmt.Sprint("exact.c", number, key[2]))
	}
	return " ORDER BY " + strings.Join(keys, ", ")
}
