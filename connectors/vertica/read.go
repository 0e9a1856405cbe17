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

	"stevedore/connectors/internal/ascii"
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
		native := strings.ToLower(rows.(driver.RowsColumnTypeDatabaseTypeName).ColumnTypeDatabaseTypeName(i))
		precision, scale, _ := rows.(driver.RowsColumnTypePrecisionScale).ColumnTypePrecisionScale(i)
		length, _ := rows.(driver.RowsColumnTypeLength).ColumnTypeLength(i)
		switch { // where the server gives no size, the driver makes up the largest
		case native == "bool":
			native = "boolean"
		case native == "numeric" && precision < mostDigits:
			native = fmt.Sprintf("numeric(%d,%d)", precision, scale)
		case length != longestVarchar && length != longestLongVarchar && (strings.HasSuffix(native, "char") || strings.HasSuffix(native, "binary")):
			native = fmt.Sprintf("%s(%d)", native, length)
		}
		as, _ := rules(native)
		columns = append(columns, resultColumn{record.Field{Name: name, Type: as}, native})
	}
	return columns
}

// needsCast tells whether the driver could change the column's values. It reads a decimal
// as a float, and a time that it cannot parse, such as infinity, can pass for the year 1.
func (c resultColumn) needsCast() bool {
	return c.Type.Kind == record.Decimal || c.Type.Kind == record.Date || strings.HasPrefix(c.native, "time")
}

func appendValue(out []byte, value driver.Value) []byte {
	switch value := value.(type) {
	case string:
		return append(out, value...)
	case []byte:
		return hex.AppendEncode(append(out, `\x`...), value)
	}
	return fmt.Append(out, value) // an integer, a boolean, or a float with all its digits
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
	if err == nil {
		_, err = s.query(ctx, exactly(query, columns, s.limit), onDisk, use)
	}
	return err
}

// exactly returns a query that gives the same rows, in types that the driver leaves alone.
func exactly(query string, columns []resultColumn, limit string) string {
	if limit == "" && !slices.ContainsFunc(columns, resultColumn.needsCast) {
		return query
	}
	inner, outer := make([]string, len(columns)), make([]string, len(columns))
	for i, column := range columns {
		inner[i] = fmt.Sprint("c", i+1) // by position, since names may repeat
		if outer[i] = inner[i]; column.needsCast() {
			width := len("294276-12-31 23:59:59.999999+00:00:00 BC")
			if column.Type.Kind == record.Decimal {
				width = len("-0.") + mostDigits
			}
			outer[i] = fmt.Sprintf("CAST(%s AS VARCHAR(%d)) AS text%d", inner[i], width, i+1)
		}
	}
	return fmt.Sprintf("SELECT %s FROM (%s\n) exact (%s)%s%s", strings.Join(outer, ", "), query, strings.Join(inner, ", "), outerOrder(query, columns), limit)
}

const sortKeySyntax = `((?:"[^"]*")+|[\pL\d_]+)(\s+(?:ASC|DESC))?`

var (
	sortKey    = regexp.MustCompile(`(?i)` + sortKeySyntax)
	finalOrder = regexp.MustCompile(`(?i)\bORDER\s+BY\s+(` + sortKeySyntax + `(?:\s*,\s*` + sortKeySyntax + `)*)(?:\s+(?:LIMIT|OFFSET)\s+\w+)*$`)
)

// outerOrder repeats a query's ORDER BY, since a cluster need not keep the order of a subquery. It can
// do so only if each key is the name or number of a column of the result.
func outerOrder(query string, columns []resultColumn) string {
	clause := finalOrder.FindStringSubmatch(strings.Join(parse.SplitStatements(shielded(query)), ";")) // which drops comments
	if clause == nil {
		return ""
	}
	var keys []string
	for _, key := range sortKey.FindAllStringSubmatch(clause[1], -1) {
		number, err := strconv.Atoi(key[1])
		if name := ascii.Lower(key[1]); err != nil {
			number = 1 + slices.IndexFunc(columns, func(c resultColumn) bool {
				return name == ascii.Lower(c.Name) || name == dialect.Quote(ascii.Lower(c.Name))
			})
		}
		if number == 0 {
			return ""
		}
		keys = append(keys, fmt.Sprint("exact.c", number, key[2]))
	}
	return " ORDER BY " + strings.Join(keys, ", ")
}
