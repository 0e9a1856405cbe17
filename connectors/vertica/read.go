package vertica

import (
	"context"
	"encoding/hex"

	"github.com/vertica/vertica-sql-go/common"

	"stevedore/connectors/record"
)

func (s *session) DescribeQuery(ctx context.Context, query string) (record.Schema, error) {
	columns, err := s.query(ctx, "SELECT * FROM ("+query+"\n) described LIMIT 0", nil)
	schema := make(record.Schema, len(columns))
	for i, column := range columns {
		schema[i] = record.Field{Name: column.FieldName, Type: typeOf(column)}
	}
	return schema, err
}

func (s *session) Read(ctx context.Context, query string, _ record.Schema, use func([][]byte) error) error {
	_, err := s.query(ctx, query, func(columns []resultColumn, cells [][]byte) error {
		for i, column := range columns {
			cells[i] = canonical(column, cells[i])
		}
		return use(cells)
	})
	return err
}

// canonical respells binary, which the server writes with \\ and \ooo escapes. We read all else as it is written.
func canonical(column resultColumn, cell []byte) []byte {
	oid := column.DataTypeOID
	if cell == nil || oid != common.ColTypeVarBinary && oid != common.ColTypeLongVarBinary && oid != common.ColTypeBinary {
		return cell
	}
	value := make([]byte, 0, len(cell))
	for len(cell) > 0 {
		b, width := cell[0], 1
		if b == '\\' && len(cell) >= 2 && cell[1] == '\\' {
			width = 2
		} else if b == '\\' && len(cell) >= 4 {
			b, width = (cell[1]-'0')<<6|(cell[2]-'0')<<3|(cell[3]-'0'), 4
		}
		value, cell = append(value, b), cell[width:]
	}
	return hex.AppendEncode([]byte(`\x`), value)
}

func valueOf(column resultColumn, cell []byte) record.Value {
	as := typeOf(column)
	if cell == nil {
		return record.Value{Type: as, Null: true}
	}
	if value, err := record.ParseValue(string(canonical(column, cell)), as); err == nil {
		return value
	}
	return record.TextValue(string(cell)) // such as the timestamp "infinity"
}
