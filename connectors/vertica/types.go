package vertica

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"stevedore/connectors"
	"stevedore/connectors/columncheck"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
)

// Vertica counts lengths in bytes.
const (
	mostDigits         = 1024
	longestVarchar     = 65_000
	longestLongVarchar = 32_000_000
	usualLongVarchar   = 1 << 20 // the server's own default
	bytesPerCharacter  = 4
)

var nativeNames = map[record.Kind]string{
	record.Text: "VARCHAR(65000)", record.JSON: "VARCHAR(65000)", record.Binary: "VARBINARY(65000)", record.Decimal: "NUMERIC(56,18)",
}

func columnType(t record.Type) string {
	switch size := t.Length * bytesPerCharacter; {
	case t.Length > longestLongVarchar: // no real bound, as of a CLOB. The widest column would cost memory in every query
		return fmt.Sprintf("LONG VARCHAR(%d)", usualLongVarchar)
	case size > longestVarchar:
		return fmt.Sprintf("LONG VARCHAR(%d)", min(size, longestLongVarchar))
	case size > 0:
		return fmt.Sprintf("VARCHAR(%d)", size)
	case t.Precision > 0:
		return fmt.Sprintf("NUMERIC(%d,%d)", t.Precision, t.Scale)
	}
	return cmp.Or(nativeNames[t.Kind], strings.ToUpper(t.Kind.String()))
}

func hasType(column connectors.Column, native string) bool {
	if native == "INTEGER" {
		native = "int"
	}
	return strings.EqualFold(column.Native, native)
}

func quoteText(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

func literal(value record.Value) string {
	switch kind := value.Type.Kind; kind {
	case record.Text, record.JSON:
		return quoteText(value.Text)
	case record.Integer, record.Decimal, record.Boolean:
		return value.Text
	case record.Binary:
		return "HEX_TO_BINARY(" + quoteText("0x"+strings.TrimPrefix(value.Text, `\x`)) + ")"
	case record.TimestampTZ:
		return "CAST(" + quoteText(strings.NewReplacer("T", " ", "Z", "+00").Replace(value.Text)) + " AS TIMESTAMPTZ)"
	default:
		return "CAST(" + quoteText(value.Text) + " AS " + columnType(record.Type{Kind: kind}) + ")"
	}
}

// kinds is keyed by the catalog's type names. A type that is not here travels as text, and only the server judges it.
var kinds = map[string]record.Kind{
	"int": record.Integer, "float": record.Float, "numeric": record.Decimal, "boolean": record.Boolean, "date": record.Date,
	"time": record.Time, "timetz": record.TimeTZ, "timestamp": record.Timestamp, "timestamptz": record.TimestampTZ,
	"binary": record.Binary, "varbinary": record.Binary, "long varbinary": record.Binary,
}

var sizedType = regexp.MustCompile(`^([a-z ]+)(?:\((\d+)(?:,(\d+))?\))?$`)

// typeAndCheck returns the type of a column's values, and the check for those that the server would refuse or change.
func typeAndCheck(native string) (record.Type, connectors.Check) {
	parts := sizedType.FindStringSubmatch(strings.ToLower(native))
	if parts == nil {
		return record.Type{}, nil
	}

	as := record.Type{Kind: kinds[parts[1]]}
	size, err := strconv.Atoi(parts[2])
	switch {
	case as.Kind == record.Integer: // the lowest 64-bit value stands for NULL
		return as, columncheck.Range("a Vertica integer", math.MinInt64+1, math.MaxInt64)
	case strings.HasPrefix(parts[1], "interval"):
		return as, columncheck.Interval(native)
	case err != nil:
		return as, nil
	}

	switch parts[1] {
	case "numeric":
		scale, _ := strconv.Atoi(parts[3])
		as.Precision = min(size, record.MaxDigits)
		as.Scale = min(scale, record.MaxDigits)
	case "time", "timetz", "timestamp", "timestamptz":
		return as, columncheck.SecondDigits(size)
	case "char", "varchar", "long varchar":
		return record.Type{Length: size}, columncheck.Bytes(size)
	case "varbinary", "long varbinary":
		return as, columncheck.Bytes(size)
	case "binary":
		return as, columncheck.All(columncheck.Bytes(size), unpadded(size))
	}

	return as, nil
}

func unpadded(size int) connectors.Check {
	return func(values *record.Column, row int) error {
		if length := len(values.Bytes(row)); length < size {
			return errcode.InvalidValue.Errorf("takes %d bytes, and binary(%d) would pad it with zeros; use a varbinary column",
				length, size)
		}
		return nil
	}
}
