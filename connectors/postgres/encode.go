package postgres

import (
	"bytes"
	"encoding/binary"
	"io"
	"math"

	"github.com/jackc/pgx/v5/pgtype"

	"stevedore/connectors/record"
)

// appendValue adds a value, which is not NULL, in COPY's binary form, with its length first.
type appendValue func(out []byte, values *record.Column, row int) []byte

var wire = binary.BigEndian

// The server counts from 2000-01-01.
const (
	epochDays   = 10_957
	epochMicros = epochDays * 86_400 * 1_000_000
)

// binaryEncoder returns a column's encoder, or nil if only the server can parse its values.
func (t *valueType) binaryEncoder() appendValue {
	switch t.oid {
	case pgtype.BoolOID:
		return func(out []byte, c *record.Column, row int) []byte { return append(out, 0, 0, 0, 1, byte(c.Ints[row])) }
	case pgtype.Int2OID:
		return func(out []byte, c *record.Column, row int) []byte {
			return wire.AppendUint16(append(out, 0, 0, 0, 2), uint16(c.Ints[row]))
		}
	case pgtype.Int4OID, pgtype.OIDOID:
		return func(out []byte, c *record.Column, row int) []byte { return append4(out, uint32(c.Ints[row])) }
	case pgtype.Int8OID, pgtype.TimeOID:
		return func(out []byte, c *record.Column, row int) []byte { return append8(out, uint64(c.Ints[row])) }
	case pgtype.DateOID:
		return appendDate
	case pgtype.TimestampOID, pgtype.TimestamptzOID:
		return appendTimestamp
	case pgtype.Float4OID:
		return func(out []byte, c *record.Column, row int) []byte {
			return append4(out, math.Float32bits(float32(c.Floats[row])))
		}
	case pgtype.Float8OID:
		return func(out []byte, c *record.Column, row int) []byte {
			return append8(out, math.Float64bits(c.Floats[row]))
		}
	case pgtype.NumericOID:
		return appendNumeric
	case pgtype.JSONBOID:
		return appendJSONB
	case pgtype.TextOID, pgtype.VarcharOID, pgtype.BPCharOID, pgtype.NameOID, pgtype.JSONOID, pgtype.ByteaOID:
		return appendBytes
	}

	if t.form == enumForm {
		return appendBytes
	}

	return nil
}

func append4(out []byte, value uint32) []byte { return wire.AppendUint64(out, 4<<32|uint64(value)) }
func append8(out []byte, value uint64) []byte {
	return wire.AppendUint64(wire.AppendUint32(out, 8), value)
}

func appendDate(out []byte, values *record.Column, row int) []byte {
	switch days := values.Ints[row]; days {
	case record.Infinity:
		return append4(out, math.MaxInt32)
	case record.MinusInfinity:
		return append4(out, 1<<31)
	default:
		// A day that 32 bits cannot hold becomes one that the server refuses.
		return append4(out, uint32(min(max(days-epochDays, math.MinInt32+1), math.MaxInt32-1)))
	}
}

func appendTimestamp(out []byte, values *record.Column, row int) []byte {
	micros := values.Ints[row]
	if micros != record.Infinity && micros != record.MinusInfinity {
		micros -= epochMicros
	}
	return append8(out, uint64(micros))
}

func appendBytes(out []byte, values *record.Column, row int) []byte {
	value := values.Bytes(row)
	return append(wire.AppendUint32(out, uint32(len(value))), value...)
}

func appendJSONB(out []byte, values *record.Column, row int) []byte {
	const version = 1
	value := values.Bytes(row)
	return append(append(wire.AppendUint32(out, uint32(len(value)+1)), version), value...)
}

var namedNumberSigns = map[string]uint16{"NaN": 0xc000, "Infinity": 0xd000, "-Infinity": 0xf000}

// appendNumeric writes groups of four digits, counted outward from the point. The server trims groups of zeros.
func appendNumeric(out []byte, values *record.Column, row int) []byte {
	text := values.Bytes(row)
	if record.IsNamedNumber(text) {
		return append8(out, uint64(namedNumberSigns[string(text)])<<16)
	}

	var sign uint16
	if text[0] == '-' {
		text = text[1:]
		sign = 0x4000
	}

	whole, fraction, _ := bytes.Cut(text, []byte("."))
	before := (len(whole) + 3) / 4
	after := (len(fraction) + 3) / 4
	out = wire.AppendUint32(out, uint32(8+2*(before+after)))
	out = wire.AppendUint64(out, uint64(before+after)<<48|uint64(before-1)<<32|uint64(sign)<<16|uint64(len(fraction)))
	for end := len(whole) - 4*(before-1); end <= len(whole); end += 4 {
		out = wire.AppendUint16(out, group(whole[max(0, end-4):end]))
	}

	for ; len(fraction) > 0; fraction = fraction[min(4, len(fraction)):] {
		padded := [4]byte{'0', '0', '0', '0'}
		copy(padded[:], fraction)
		out = wire.AppendUint16(out, group(padded[:]))
	}

	return out
}

func group(text []byte) (value uint16) {
	for _, digit := range text {
		value = value*10 + uint16(digit-'0')
	}
	return value
}

// copyStream encodes rows as the driver asks for them, so the server works on the first while we encode the rest.
type copyStream struct {
	binary  []appendValue // one for each column, or nil for the text format
	batch   *record.Batch
	rows    []int // that are yet to be encoded
	buffer  []byte
	unread  []byte
	scratch []byte
}

func (s *copyStream) reset(batch *record.Batch, rows []int) {
	s.batch = batch
	s.rows = rows
	s.unread = nil
	if s.binary != nil {
		s.unread = []byte("PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00" + "\x00\x00\x00\x00")
	}
}

func (s *copyStream) Read(p []byte) (int, error) {
	if len(s.unread) == 0 {
		if len(s.rows) == 0 {
			return 0, io.EOF
		}
		s.fill()
	}
	n := copy(p, s.unread)
	s.unread = s.unread[n:]
	return n, nil
}

func (s *copyStream) fill() {
	const enough = 32 << 10
	out := s.buffer[:0]
	for ; len(s.rows) > 0 && len(out) < enough; s.rows = s.rows[1:] {
		if s.binary != nil {
			out = s.appendBinaryRow(out, s.rows[0])
		} else {
			out = s.appendTextRow(out, s.rows[0])
		}
	}

	if len(s.rows) == 0 && s.binary != nil {
		out = append(out, 0xff, 0xff)
	}

	s.buffer = out
	s.unread = out
}

func (s *copyStream) appendBinaryRow(out []byte, row int) []byte {
	out = wire.AppendUint16(out, uint16(len(s.binary)))
	for i, appendValue := range s.binary {
		if values := &s.batch.Columns[i]; values.Nulls[row] {
			out = wire.AppendUint32(out, math.MaxUint32)
		} else {
			out = appendValue(out, values, row)
		}
	}
	return out
}

var textEscapes = [256]byte{'\\': '\\', '\t': 't', '\n': 'n', '\r': 'r'}

func (s *copyStream) appendTextRow(out []byte, row int) []byte {
	for i := range s.batch.Columns {
		values := &s.batch.Columns[i]
		if values.Nulls[row] {
			out = append(out, `\N`...)
		}

		s.scratch = values.Format(s.scratch[:0], row)
		for _, b := range s.scratch {
			if escape := textEscapes[b]; escape != 0 {
				out = append(out, '\\')
				b = escape
			}
			out = append(out, b)
		}

		out = append(out, '\t')
	}

	out[len(out)-1] = '\n'
	return out
}
