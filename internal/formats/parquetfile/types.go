package parquetfile

import (
	"bytes"
	"io"
	"math/big"
	"strconv"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"stevedore/connectors/record"
)

// This file is how each type is stored in a file that is written.

// The widest decimals that fit 4 and 8 bytes, and that other programs read.
const smallDigits, narrowDigits, wideDigits, wideBytes = 9, 18, 38, 16

// emptyFooter describes a schema. The library encodes each type, in a file with one column and no rows.
func emptyFooter(schema record.Schema) (format.FileMetaData, error) {
	root := format.SchemaElement{Name: "rows"}
	root.NumChildren.Set(int32(len(schema)))
	footer := format.FileMetaData{Version: 1, Schema: []format.SchemaElement{root}, CreatedBy: "stevedore version 1"}
	elements := map[record.Type]format.SchemaElement{}
	for _, field := range schema {
		node := nodeOf(field.Type)
		element, known := elements[field.Type]
		if !known {
			empty := parquet.NewWriter(io.Discard, parquet.NewSchema(root.Name, parquet.Group{field.Name: parquet.Optional(node)}))
			if err := empty.Close(); err != nil {
				return footer, err
			}
			element = empty.File().Metadata().Schema[1]
			elements[field.Type] = element
		}

		element.Name = field.Name
		footer.Schema = append(footer.Schema, element)
		footer.ColumnOrders = append(footer.ColumnOrders, *node.Type().ColumnOrder())
	}

	return footer, nil
}

func isStoredAsDecimal(t record.Type) bool {
	return t.Kind == record.Decimal && t.Precision > 0 && t.Precision <= wideDigits
}

func nodeOf(t record.Type) parquet.Node {
	switch t.Kind {
	case record.Integer:
		return parquet.Int(64)
	case record.Float:
		return parquet.Leaf(parquet.DoubleType)
	case record.Boolean:
		return parquet.Leaf(parquet.BooleanType)
	case record.Date:
		return parquet.Date()
	case record.Time:
		return parquet.TimeAdjusted(parquet.Microsecond, false)
	case record.Timestamp, record.TimestampTZ:
		return parquet.TimestampAdjusted(parquet.Microsecond, t.Kind == record.TimestampTZ)
	case record.Binary:
		return parquet.Leaf(parquet.ByteArrayType)
	case record.JSON:
		return parquet.JSON()
	}

	switch {
	case !isStoredAsDecimal(t):
		return parquet.String()
	case t.Precision <= smallDigits:
		return parquet.Decimal(t.Scale, t.Precision, parquet.Int32Type)
	case t.Precision <= narrowDigits:
		return parquet.Decimal(t.Scale, t.Precision, parquet.Int64Type)
	}

	return parquet.Decimal(t.Scale, t.Precision, parquet.FixedLenByteArrayType(wideBytes))
}

var wideWrap = new(big.Int).Lsh(big.NewInt(1), 8*wideBytes)

type decimalEncoder struct {
	number big.Int
	wide   [wideBytes]byte
}

// valueOf takes canonical text, so the digits fit the type.
func (e *decimalEncoder) valueOf(text []byte, t record.Type) parquet.Value {
	whole, fraction, _ := bytes.Cut(text, []byte("."))
	var buffer [wideDigits + 2]byte
	digits := append(append(buffer[:0], whole...), fraction...)
	for range t.Scale - len(fraction) {
		digits = append(digits, '0')
	}

	if t.Precision <= narrowDigits {
		unscaled, _ := strconv.ParseInt(string(digits), 10, 64)
		if t.Precision <= smallDigits {
			return parquet.Int32Value(int32(unscaled))
		}
		return parquet.Int64Value(unscaled)
	}

	e.number.SetString(string(digits), 10)
	if e.number.Sign() < 0 {
		e.number.Add(&e.number, wideWrap)
	}

	return parquet.FixedLenByteArrayValue(e.number.FillBytes(e.wide[:]))
}
