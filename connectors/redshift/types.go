package redshift

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/jackc/pgx/v5/pgtype"

	"stevedore/connectors"
	"stevedore/connectors/columncheck"
	"stevedore/connectors/errcode"
	"stevedore/connectors/internal/pgwire"
	"stevedore/connectors/record"
)

// Redshift's own types.
const geometryOID, geographyOID, geometryHexOID, superOID, varbyteOID = 3000, 3001, 3999, 4000, 6551

// int64Digits is the precision of the widest decimal that Redshift keeps in 64 bits, which do not hold all its values.
const int64Digits = 19

// longestVarchar is in bytes. It also bounds each string inside a SUPER value.
const longestVarchar = 65535

func typeOf(oid uint32, modifier int32) record.Type {
	switch oid {
	case geometryOID, geographyOID, geometryHexOID, varbyteOID:
		return record.Type{Kind: record.Binary}
	case superOID:
		return record.Type{Kind: record.JSON}
	}
	as, _ := pgwire.TypeOf(oid, modifier)
	return as
}

var plainNames = map[uint32]string{
	pgtype.Int2OID:        "smallint",
	pgtype.Int4OID:        "integer",
	pgtype.Int8OID:        "bigint",
	pgtype.Float4OID:      "real",
	pgtype.Float8OID:      "double precision",
	pgtype.BoolOID:        "boolean",
	pgtype.DateOID:        "date",
	pgtype.TimeOID:        "time",
	pgtype.TimetzOID:      "timetz",
	pgtype.TimestampOID:   "timestamp",
	pgtype.TimestamptzOID: "timestamptz",
	superOID:              "super",
	geometryOID:           "geometry",
	geometryHexOID:        "geometry",
	geographyOID:          "geography",
}

// nativeOf writes the type of a query's column for a new table. It returns nothing for one of no stated size.
func nativeOf(oid uint32, modifier int32) string {
	switch as := typeOf(oid, modifier); {
	case oid == pgtype.VarcharOID && as.Length > 0:
		return fmt.Sprintf("varchar(%d)", min(as.Length, longestVarchar))
	case oid == pgtype.BPCharOID && as.Length > 0:
		return fmt.Sprintf("char(%d)", as.Length)
	case oid == pgtype.NumericOID && as.Precision > 0:
		return fmt.Sprintf("numeric(%d,%d)", as.Precision, as.Scale)
	case oid == varbyteOID && modifier > 4:
		return fmt.Sprintf("varbyte(%d)", modifier-4)
	}
	return plainNames[oid]
}

// checkFor finds the values that a column would refuse or change.
// With no savepoints, one that got through would fail the whole load.
func (c catalog) checkFor(column connectors.Column, oid uint32, modifier int32) connectors.Check {
	const largestShape, largestSuper = 1_048_447, 16_384_000
	switch as := column.Type; {
	case oid == pgtype.Int2OID:
		return columncheck.Range(column.Native, math.MinInt16, math.MaxInt16)
	case oid == pgtype.Int4OID:
		return columncheck.Range(column.Native, math.MinInt32, math.MaxInt32)
	case oid == pgtype.OIDOID:
		return columncheck.Range(column.Native, 0, math.MaxUint32)
	case oid == pgtype.Float4OID:
		return columncheck.SinglePrecision
	case oid == pgtype.TimetzOID && c.settings.shiftsTimes:
		return offsetUnder15Hours
	case oid == pgtype.TimetzOID:
		return inUTC
	case oid == superOID:
		return columncheck.All(columncheck.Bytes(largestSuper), columncheck.DistinctKeys("SUPER takes each key once"), shortScalars)
	case oid == varbyteOID && modifier > 4:
		return columncheck.Bytes(int(modifier) - 4)
	case oid == geometryOID, oid == geographyOID:
		return columncheck.All(columncheck.Bytes(largestShape), wellKnownBinary)
	case strings.HasPrefix(column.Native, "interval"):
		return columncheck.All(columncheck.NoNUL, columncheck.Interval(strings.Replace(column.Native, "y2m", " year to month", 1)))
	case as.Kind == record.Decimal && as.Precision == int64Digits:
		return fitsInt64
	case oid == pgtype.BPCharOID && as.Length > 0:
		return columncheck.All(columncheck.NoNUL, onlyASCII)
	case as.Kind == record.Text && as.Length > 0:
		return columncheck.All(columncheck.NoNUL, columncheck.Bytes(as.Length))
	case as.Kind == record.Text:
		return columncheck.NoNUL
	}

	return nil
}

func onlyASCII(values *record.Column, row int) error {
	if slices.ContainsFunc(values.Bytes(row), func(b byte) bool { return b >= utf8.RuneSelf }) {
		return errcode.InvalidValue.Errorf("is not ASCII, which is all that CHAR holds on Redshift; use VARCHAR")
	}
	return nil
}

func inUTC(values *record.Column, row int) error {
	if !bytes.HasSuffix(values.Bytes(row), []byte("+00:00")) {
		return errcode.InvalidValue.Errorf("has a UTC offset, which TIMETZ on Redshift does not keep; " +
			"use a VARCHAR column, or let the time be shifted with the connection's timetz_offsets=utc")
	}
	return nil
}

func offsetUnder15Hours(values *record.Column, row int) error {
	text := values.Bytes(row)
	if offset := string(text[bytes.IndexAny(text, "+-")+1:]); offset >= "15" || len(offset) > len("14:59") {
		return errcode.OutOfRange.Errorf("has a UTC offset that TIMETZ cannot hold: whole minutes, up to 14:59")
	}
	return nil
}

func fitsInt64(values *record.Column, row int) error {
	digits, negative := bytes.CutPrefix(bytes.Replace(values.Bytes(row), []byte("."), nil, 1), []byte("-"))
	most := "9223372036854775807"
	if negative {
		most = "9223372036854775808"
	}
	digits = bytes.TrimLeft(digits, "0")
	if len(digits) == len(most) && string(digits) > most {
		return errcode.OutOfRange.Errorf("is past %s in digits, where a DECIMAL of 19 digits ends on Redshift; give the column 20", most)
	}
	return nil
}

var longNumber = regexp.MustCompile(`[1-9](\.?\d){38}`)

// shortScalars finds a string in JSON that SUPER would refuse, or a number that it could keep only as a float.
func shortScalars(values *record.Column, row int) error {
	if len(values.Bytes(row)) <= longestVarchar && !longNumber.Match(values.Bytes(row)) {
		return nil
	}

	decoder := json.NewDecoder(bytes.NewReader(values.Bytes(row)))
	decoder.UseNumber()
	for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
		if number, ok := token.(json.Number); ok && longNumber.MatchString(string(number)) {
			return errcode.WouldRound.Errorf("holds a number of more than 38 digits, which SUPER would round; write it as a string")
		}
		if text, ok := token.(string); ok && len(text) > longestVarchar {
			return errcode.TooLong.Errorf("holds a string of %d bytes, and one inside SUPER takes at most %d", len(text), longestVarchar)
		}
	}

	return nil
}
