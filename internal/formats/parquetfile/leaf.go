package parquetfile

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"stevedore/connectors/record"
	"stevedore/internal/base/digits"
	"stevedore/internal/formats"
)

// leaf is how the values of one stored column become text.
type leaf struct {
	as     record.Type
	form   formats.Form
	append func(out []byte, value parquet.Value) []byte
}

const secondsPerDay = 86_400

func leafOf(stored parquet.Type) (leaf, error) {
	var logical format.LogicalTypeValue
	if annotation := stored.LogicalType(); annotation != nil {
		logical = annotation.Value
	}

	switch logical := logical.(type) {
	case *format.StringType, *format.EnumType, *format.NullType:
		return leaf{append: appendBytes}, nil
	case *format.JsonType:
		return leaf{as: record.Type{Kind: record.JSON}, append: appendBytes}, nil
	case *format.UUIDType:
		return leaf{append: func(out []byte, value parquet.Value) []byte {
			b := value.ByteArray()
			return fmt.Appendf(out, "%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
		}}, nil
	case *format.DecimalType:
		return decimalLeaf(int(logical.Precision), int(logical.Scale))
	case *format.DateType:
		return leaf{as: record.Type{Kind: record.Date}, form: formats.DateTime, append: func(out []byte, value parquet.Value) []byte {
			return time.Unix(int64(value.Int32())*secondsPerDay, 0).UTC().AppendFormat(out, time.DateOnly)
		}}, nil
	case *format.TimeType: // writers set isAdjustedToUTC on plain times, so it says nothing
		return leaf{as: record.Type{Kind: record.Time}, form: formats.DateTime, append: func(out []byte, value parquet.Value) []byte {
			if instant := timeOf(integerOf(value), logical.Unit); instant.Unix() >= 0 && instant.Unix() < secondsPerDay {
				return instant.AppendFormat(out, "15:04:05.999999999")
			}
			return strconv.AppendInt(out, integerOf(value), 10) // which is rejected, and does not wrap round
		}}, nil
	case *format.TimestampType:
		kind, layout := record.Timestamp, wallClock
		if logical.IsAdjustedToUTC {
			kind, layout = record.TimestampTZ, time.RFC3339Nano
		}
		return leaf{as: record.Type{Kind: kind}, form: formats.DateTime, append: func(out []byte, value parquet.Value) []byte {
			return timeOf(value.Int64(), logical.Unit).AppendFormat(out, layout)
		}}, nil
	case *format.IntType:
		if !logical.IsSigned {
			return unsignedLeaf(logical.BitWidth), nil
		}
	}

	return physicalLeaf(stored.Kind()), nil
}

const wallClock = "2006-01-02 15:04:05.999999999"

func physicalLeaf(kind parquet.Kind) leaf {
	switch kind {
	case parquet.Boolean:
		return leaf{as: record.Type{Kind: record.Boolean}, append: func(out []byte, value parquet.Value) []byte {
			return strconv.AppendBool(out, value.Boolean())
		}}
	case parquet.Int32, parquet.Int64:
		return leaf{record.Type{Kind: record.Integer}, formats.Number, func(out []byte, value parquet.Value) []byte {
			return strconv.AppendInt(out, integerOf(value), 10)
		}}
	case parquet.Float:
		return leaf{record.Type{Kind: record.Float}, formats.Number, func(out []byte, value parquet.Value) []byte {
			return digits.AppendFloat(out, float64(value.Float()), 32)
		}}
	case parquet.Double:
		return leaf{record.Type{Kind: record.Float}, formats.Number, func(out []byte, value parquet.Value) []byte {
			return digits.AppendFloat(out, value.Double(), 64)
		}}
	case parquet.Int96: // the timestamp of Hive and Spark: nanoseconds, then a Julian day
		return leaf{as: record.Type{Kind: record.Timestamp}, form: formats.DateTime, append: func(out []byte, value parquet.Value) []byte {
			const julian1970 = 2_440_588
			parts := value.Int96()
			days := int64(parts[2]) - julian1970
			nanoseconds := int64(parts[1])<<32 | int64(parts[0])
			return time.Unix(days*secondsPerDay, nanoseconds).UTC().AppendFormat(out, wallClock)
		}}
	}

	return leaf{record.Type{Kind: record.Binary}, formats.Hex, func(out []byte, value parquet.Value) []byte {
		return hex.AppendEncode(append(out, `\x`...), value.ByteArray())
	}}
}

var halfLeaf = leaf{record.Type{Kind: record.Float}, formats.Number, func(out []byte, value parquet.Value) []byte {
	bits := binary.LittleEndian.Uint16(value.ByteArray())
	exponent := int(bits >> 10 & 31)
	fraction := float64(bits & 1023)
	number := math.Ldexp(1024+fraction, exponent-25)
	switch {
	case exponent == 0:
		number = math.Ldexp(fraction, -24)
	case exponent == 31 && fraction == 0:
		number = math.Inf(1)
	case exponent == 31:
		number = math.NaN()
	}
	return digits.AppendFloat(out, math.Copysign(number, float64(int16(bits)|1)), 64)
}}

func unsignedLeaf(bits int8) leaf {
	if bits == 64 {
		return leaf{record.Type{Kind: record.Decimal, Precision: 20}, formats.Number, func(out []byte, value parquet.Value) []byte {
			return strconv.AppendUint(out, value.Uint64(), 10)
		}}
	}
	return leaf{record.Type{Kind: record.Integer}, formats.Number, func(out []byte, value parquet.Value) []byte {
		return strconv.AppendUint(out, uint64(value.Uint32()), 10)
	}}
}

func decimalLeaf(precision, scale int) (leaf, error) {
	if precision < 1 || precision > record.MaxDigits || scale < 0 || scale > precision {
		return leaf{}, fmt.Errorf("decimal(%d,%d) is not a type that can be read", precision, scale)
	}
	return leaf{record.Type{Kind: record.Decimal, Precision: precision, Scale: scale}, formats.Number, DecimalAppender(scale)}, nil
}

// DecimalAppender returns a function that appends a stored decimal as text. It reuses its buffers, so it serves one goroutine.
func DecimalAppender(scale int) func(out []byte, value parquet.Value) []byte {
	var unscaled, wrap big.Int
	var digits []byte
	return func(out []byte, value parquet.Value) []byte {
		if kind := value.Kind(); kind == parquet.Int32 || kind == parquet.Int64 {
			digits = strconv.AppendInt(digits[:0], integerOf(value), 10)
		} else {
			stored := value.ByteArray() // two's complement, high byte first
			unscaled.SetBytes(stored)
			if len(stored) > 0 && stored[0] >= 0x80 {
				unscaled.Sub(&unscaled, wrap.Lsh(wrap.SetInt64(1), uint(8*len(stored))))
			}
			digits = unscaled.Append(digits[:0], 10)
		}
		return appendScaled(out, digits, scale)
	}
}

func appendScaled(out, digits []byte, scale int) []byte {
	if digits[0] == '-' {
		out = append(out, '-')
		digits = digits[1:]
	}

	whole := max(0, len(digits)-scale)
	out = append(out, digits[:whole]...)
	if whole == 0 {
		out = append(out, '0')
	}
	if scale > 0 {
		out = append(out, '.')
	}

	for range scale - len(digits) {
		out = append(out, '0')
	}

	return append(out, digits[whole:]...)
}

func integerOf(value parquet.Value) int64 {
	if value.Kind() == parquet.Int32 {
		return int64(value.Int32())
	}
	return value.Int64()
}

func timeOf(count int64, unit format.TimeUnit) time.Time {
	perSecond := int64(time.Second / unit.Value.Duration())
	return time.Unix(count/perSecond, count%perSecond*int64(unit.Value.Duration())).UTC()
}

func appendBytes(out []byte, value parquet.Value) []byte { return append(out, value.ByteArray()...) }
