package redshift

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/internal/pgwire"
	"stevedore/internal/formats/parquetfile"
	"stevedore/internal/spill/download"
)

// This file turns the Parquet that UNLOAD writes into the text that a query would have given. It has a row loop of its
// own, since parquetfile.Reader also renders each row as JSON, which makes a whole read about a sixth slower.

// readUnloaded passes on the rows of one file, and counts them.
func readUnloaded(
	ctx context.Context, store connectors.Store, object connectors.Object, fields []pgconn.FieldDescription, use func([][]byte) error,
) (int64, error) {
	if object.Size == 0 { // a slice with no rows
		return 0, nil
	}

	local, err := download.ToFile(ctx, store, object)
	if err != nil {
		return 0, err
	}
	defer local.Close()

	unreadable := func(cause error) error {
		return errcode.FileUnreadable.Errorf(
			"cannot read %s, which UNLOAD wrote (%w); leave s3_connection empty to read directly", object.Path, cause)
	}
	file, err := parquet.OpenFile(local, object.Size)
	if err != nil {
		return 0, unreadable(err)
	}

	decoders, err := decodersFor(file, fields)
	if err != nil {
		return 0, unreadable(err)
	}

	reader := parquet.NewReader(file)
	defer reader.Close()
	rows := make([]parquet.Row, 1)
	cells := make([][]byte, len(fields))
	buffers := make([][]byte, len(fields))
	for i := range buffers {
		buffers[i] = []byte{} // nil would make NULL of the empty text
	}

	for count := int64(0); ; count++ {
		n, err := reader.ReadRows(rows)
		if err != nil && !errors.Is(err, io.EOF) {
			return count, unreadable(err)
		}
		if n == 0 || ctx.Err() != nil {
			return count, ctx.Err()
		}

		for i, value := range rows[0] {
			cells[i] = nil
			if !value.IsNull() {
				buffers[i] = decoders[i].appendText(buffers[i][:0], value)
				cells[i] = buffers[i]
			}
		}

		if err := use(cells); err != nil {
			return count, err
		}
	}
}

// decodersFor makes sure that a file stores each column as expected.
func decodersFor(file *parquet.File, fields []pgconn.FieldDescription) ([]*decoder, error) {
	columns := file.Root().Columns()
	if len(columns) != len(fields) {
		return nil, fmt.Errorf("it has %d columns, and the query %d", len(columns), len(fields))
	}
	decoders := make([]*decoder, len(fields))
	for i, column := range columns {
		decoders[i] = decoderOf(fields[i])
		if !column.Leaf() || column.Repeated() || !decoders[i].takes(column.Type()) {
			return nil, fmt.Errorf("the column %q is stored as %s", fields[i].Name, column.Type())
		}
	}
	return decoders, nil
}

// decoder reads one of Redshift's types.
type decoder struct {
	kinds      []parquet.Kind
	scale      int // of a decimal
	appendText func(out []byte, value parquet.Value) []byte
}

func (d *decoder) takes(stored parquet.Type) bool {
	scale := 0
	if logical := stored.LogicalType(); logical != nil {
		if decimal, ok := logical.Value.(*format.DecimalType); ok {
			scale = int(decimal.Scale)
		}
	}
	return slices.Contains(d.kinds, stored.Kind()) && scale == d.scale
}

// decoderOf returns nil for a type that UNLOAD does not write to Parquet.
func decoderOf(field pgconn.FieldDescription) *decoder {
	of := func(kind parquet.Kind, appendText func([]byte, parquet.Value) []byte) *decoder {
		return &decoder{kinds: []parquet.Kind{kind}, appendText: appendText}
	}
	as := typeOf(field.DataTypeOID, field.TypeModifier)
	switch field.DataTypeOID {
	case pgtype.BoolOID:
		return of(parquet.Boolean, func(out []byte, v parquet.Value) []byte { return strconv.AppendBool(out, v.Boolean()) })
	case pgtype.Int2OID, pgtype.Int4OID:
		return of(parquet.Int32, func(out []byte, v parquet.Value) []byte { return strconv.AppendInt(out, int64(v.Int32()), 10) })
	case pgtype.Int8OID:
		return of(parquet.Int64, func(out []byte, v parquet.Value) []byte { return strconv.AppendInt(out, v.Int64(), 10) })
	case pgtype.Float4OID:
		return of(parquet.Float, func(out []byte, v parquet.Value) []byte {
			return strconv.AppendFloat(out, float64(v.Float()), 'g', -1, 32)
		})
	case pgtype.Float8OID:
		return of(parquet.Double, func(out []byte, v parquet.Value) []byte { return strconv.AppendFloat(out, v.Double(), 'g', -1, 64) })
	case pgtype.VarcharOID, pgtype.TextOID, superOID:
		return of(parquet.ByteArray, func(out []byte, v parquet.Value) []byte { return append(out, v.ByteArray()...) })
	case pgtype.BPCharOID:
		return of(parquet.ByteArray, func(out []byte, v parquet.Value) []byte { return appendPadded(out, v.ByteArray(), as.Length) })
	case pgtype.DateOID:
		return of(parquet.Int32, appendDate)
	case pgtype.TimestampOID:
		return of(parquet.Int96, appendTimestamp)
	case pgtype.TimestamptzOID:
		return of(parquet.Int96, func(out []byte, v parquet.Value) []byte { return append(appendTimestamp(out, v), "+00"...) })
	case pgtype.NumericOID:
		if as.Precision == 0 {
			return nil
		}
		_, scale := pgwire.NumericSize(field.TypeModifier)
		return &decoder{
			kinds: []parquet.Kind{parquet.FixedLenByteArray, parquet.Int32, parquet.Int64}, scale: scale,
			appendText: parquetfile.DecimalAppender(scale),
		}
	}

	return nil
}

// appendPadded gives CHAR back the blanks that UNLOAD leaves out.
func appendPadded(out, text []byte, length int) []byte {
	out = append(out, text...)
	for range length - len(text) {
		out = append(out, ' ')
	}
	return out
}

const secondsInDay = 24 * 60 * 60

func appendDate(out []byte, value parquet.Value) []byte {
	return time.Unix(int64(value.Int32())*secondsInDay, 0).UTC().AppendFormat(out, time.DateOnly)
}

// appendTimestamp reads an INT96: the nanoseconds of the day, and then the Julian day.
func appendTimestamp(out []byte, value parquet.Value) []byte {
	const julianDayOf1970 = 2_440_588
	words := value.Int96()
	nanos := int64(words[1])<<32 | int64(words[0])
	days := int64(int32(words[2])) - julianDayOf1970
	return time.Unix(days*secondsInDay, nanos).UTC().AppendFormat(out, "2006-01-02 15:04:05.999999999")
}
