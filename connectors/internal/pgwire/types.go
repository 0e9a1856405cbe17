package pgwire

import (
	"github.com/jackc/pgx/v5/pgtype"

	"stevedore/connectors/record"
)

var kinds = map[uint32]record.Kind{
	pgtype.Int2OID: record.Integer, pgtype.Int4OID: record.Integer, pgtype.Int8OID: record.Integer, pgtype.OIDOID: record.Integer,
	pgtype.NumericOID: record.Decimal, pgtype.Float4OID: record.Float, pgtype.Float8OID: record.Float,
	pgtype.BoolOID: record.Boolean, pgtype.DateOID: record.Date, pgtype.TimeOID: record.Time, pgtype.TimetzOID: record.TimeTZ,
	pgtype.TimestampOID: record.Timestamp, pgtype.TimestamptzOID: record.TimestampTZ,
	pgtype.ByteaOID: record.Binary, pgtype.JSONOID: record.JSON, pgtype.JSONBOID: record.JSON,
	pgtype.TextOID: record.Text, pgtype.VarcharOID: record.Text, pgtype.BPCharOID: record.Text,
}

// modifierBase is what the server adds to a declared length or precision.
const modifierBase = 4

// TypeOf returns the type that holds a server type's values. One that is not known travels as text.
func TypeOf(oid uint32, modifier int32) (as record.Type, known bool) {
	as.Kind, known = kinds[oid]
	switch {
	case modifier < modifierBase:
	case oid == pgtype.VarcharOID, oid == pgtype.BPCharOID:
		as.Length = int(modifier - modifierBase)
	case oid == pgtype.NumericOID:
		precision, scale := NumericSize(modifier)
		as.Precision = max(precision, scale, precision-scale)
		as.Scale = max(0, scale)
	}
	return as, known
}

// NumericSize unpacks a numeric's modifier. Since PostgreSQL 15 the scale may be negative, or above the precision.
func NumericSize(modifier int32) (precision, scale int) {
	packed := int(modifier - modifierBase)
	return packed >> 16, (packed&0x7ff ^ 0x400) - 0x400
}
