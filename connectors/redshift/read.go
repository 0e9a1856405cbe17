package redshift

import (
	"context"
	"encoding/binary"
	"math"
	"strconv"

	"github.com/jackc/pgx/v5/pgtype"

	"stevedore/connectors/record"
)

func (c *conn) DescribeQuery(ctx context.Context, query string) (record.Schema, error) {
	fields, err := c.Fields(ctx, query)
	schema := make(record.Schema, len(fields))
	for i, field := range fields {
		schema[i] = record.Field{Name: field.Name, Type: typeOf(field.DataTypeOID, field.TypeModifier)}
		schema[i].Source = record.SourceType{Database: dialectName, Name: nativeOf(field.DataTypeOID, field.TypeModifier)}
	}
	return schema, err
}

func (s *session) Read(ctx context.Context, query string, schema record.Schema, use func([][]byte) error) error {
	s.tx.noteUse()
	if s.InTransaction() {
		return s.stream(ctx, query, schema, use)
	}
	err := s.Run(ctx, "BEGIN") // not READ ONLY, which Spectrum, datashares and some views refuse
	if err == nil {
		err = s.stream(ctx, query, schema, use)
	}
	if err != nil {
		return err
	}
	return s.Run(ctx, "ROLLBACK")
}

// stream asks for floats in binary, since Redshift's text keeps too few digits of a REAL. All else is safer as text.
func (c *conn) stream(ctx context.Context, query string, schema record.Schema, use func([][]byte) error) error {
	formats := make([]int16, len(schema))
	texts := make([][]byte, len(schema))
	for i, field := range schema {
		if field.Type.Kind == record.Float {
			formats[i] = pgtype.BinaryFormatCode
		}
	}

	return c.Stream(ctx, query, func(cells [][]byte) error {
		for i, cell := range cells {
			switch kind := schema[i].Type.Kind; {
			case cell != nil && kind == record.Float:
				texts[i] = appendFloat(texts[i][:0], cell)
			case cell != nil && kind == record.Binary:
				texts[i] = append(append(texts[i][:0], `\x`...), cell...)
			default:
				continue
			}
			cells[i] = texts[i]
		}
		return use(cells)
	}, formats...)
}

func appendFloat(out, bits []byte) []byte {
	switch len(bits) {
	case 4:
		return strconv.AppendFloat(out, float64(math.Float32frombits(binary.BigEndian.Uint32(bits))), 'g', -1, 32)
	case 8:
		return strconv.AppendFloat(out, math.Float64frombits(binary.BigEndian.Uint64(bits)), 'g', -1, 64)
	}
	return out // the column has changed its type since it was described, so the row is rejected
}
