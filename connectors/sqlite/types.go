package sqlite

import (
	"bytes"
	"database/sql/driver"
	"math"
	"regexp"
	"strconv"
	"strings"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
)

// floatDigits is how many digits of any decimal survive being stored as a float.
const floatDigits = 15

// columnType puts TEXT in the names of types whose values SQLite would otherwise turn into floats.
func columnType(t record.Type) string {
	name := strings.ToUpper(t.String())
	switch {
	case t.Kind == record.Text && t.Length > 0:
		return strings.Replace(name, "TEXT", "VARCHAR", 1)
	case t.Kind == record.Decimal && (t.Precision == 0 || t.Precision > floatDigits):
		return strings.Replace(name, "DECIMAL", "DECIMAL_TEXT", 1)
	case t.Kind == record.JSON:
		return "JSON_TEXT"
	case t.Kind == record.Float:
		return "REAL"
	case t.Kind == record.Binary:
		return "BLOB"
	}

	return name
}

func decimalOrder(expression string) string { return "CAST(" + expression + " AS REAL)" }

// declared matches parts of a declared type, in order. The first rules follow SQLite's own for affinity.
var declared = []struct {
	pattern *regexp.Regexp
	kind    record.Kind
	check   connectors.Check
}{
	{regexp.MustCompile(`^DECIMAL_TEXT`), record.Decimal, nil},
	{regexp.MustCompile(`^JSON_TEXT`), record.JSON, nil},
	{regexp.MustCompile(`INTERVAL|POINT`), record.Text, notNumeric},
	{regexp.MustCompile(`INT`), record.Integer, nil},
	{regexp.MustCompile(`CHAR|CLOB|TEXT`), record.Text, nil},
	{regexp.MustCompile(`BLOB`), record.Binary, nil},
	{regexp.MustCompile(`REAL|FLOA|DOUB`), record.Float, notNaN},
	{regexp.MustCompile(`^BOOL`), record.Boolean, nil},
	{regexp.MustCompile(`^TIMESTAMP(TZ|.* WITH TIME)`), record.TimestampTZ, nil},
	{regexp.MustCompile(`^(TIMESTAMP|DATETIME)`), record.Timestamp, nil},
	{regexp.MustCompile(`^TIME(TZ|.* WITH TIME)`), record.TimeTZ, nil},
	{regexp.MustCompile(`^TIME`), record.Time, nil},
	{regexp.MustCompile(`^DATE`), record.Date, nil},
	{regexp.MustCompile(`^(DEC|NUM|MONEY)`), record.Decimal, survivesAsNumber},
	{regexp.MustCompile(`^JSON`), record.JSON, notNumeric},
	{regexp.MustCompile(``), record.Text, notNumeric},
}

var sizePattern = regexp.MustCompile(`\(.*\)`)

func columnOf(name, native string, strict bool) connectors.Column {
	column := connectors.Column{Field: record.Field{Name: name}, Native: native}
	upper := strings.ToUpper(native)
	if upper == "" || upper == "ANY" && strict {
		column.Untyped = true
		column.Check = notNaN
		return column
	}

	for _, rule := range declared {
		if rule.pattern.MatchString(upper) {
			column.Type.Kind = rule.kind
			column.Check = rule.check
			break
		}
	}

	// SQLite ignores a declared size. We keep to it, because whoever declared it relies on it.
	if sized, err := record.ParseType(column.Type.Kind.String() + sizePattern.FindString(upper)); err == nil {
		column.Type = sized
	}

	return column
}

func notNaN(values *record.Column, row int) error {
	if values.Type.Kind == record.Float && math.IsNaN(values.Floats[row]) {
		return errcode.InvalidValue.Errorf("is NaN, which SQLite would store as NULL")
	}
	return nil
}

var numberPattern = regexp.MustCompile(`^\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*$`)

// notNumeric guards text in a column whose declared type makes SQLite convert whatever looks like a number.
func notNumeric(values *record.Column, row int) error {
	text := values.Bytes(row)
	whole, err := strconv.ParseInt(string(text), 10, 64)
	comesBackTheSame := err == nil && strconv.FormatInt(whole, 10) == string(text)
	if numberPattern.Match(text) && !comesBackTheSame {
		return errcode.InvalidValue.Errorf("would be turned into a number by this SQLite column; declare it as TEXT")
	}
	return nil
}

func survivesAsNumber(values *record.Column, row int) error {
	text := values.Bytes(row)
	if len(text) <= floatDigits {
		return nil
	}
	if _, isWhole := numberOf(text).(int64); isWhole {
		return nil
	}

	digits := bytes.Trim(bytes.Replace(text, []byte("."), nil, 1), "-0")
	if _, err := record.ParseValue(string(text), record.Type{Kind: record.Float}); err != nil || len(digits) > floatDigits {
		return errcode.WouldRound.Errorf(
			"has more than %d digits, and this SQLite column would turn it into a float; declare it as DECIMAL_TEXT or TEXT", floatDigits)
	}

	return nil
}

// numberOf converts a decimal here, because SQLite's own conversion does not always find the nearest float.
func numberOf(decimal []byte) driver.Value {
	if whole, fraction, _ := bytes.Cut(decimal, []byte(".")); len(bytes.TrimRight(fraction, "0")) == 0 {
		if value, err := strconv.ParseInt(string(whole), 10, 64); err == nil {
			return value
		}
	}
	value, _ := strconv.ParseFloat(string(decimal), 64) // the column's check has passed it
	return value
}

func valueOf(stored driver.Value) record.Value {
	var column record.Column
	switch value := stored.(type) {
	case int64:
		return record.IntValue(value)
	case string:
		return record.TextValue(value)
	case float64:
		column.Type.Kind = record.Float
		column.AppendFloat(value)
	case []byte:
		column.Type.Kind = record.Binary
		column.AppendBytes(value)
	default:
		column.AppendNull()
	}

	return column.Value(0)
}

func literal(value record.Value) string {
	switch kind := value.Type.Kind; {
	case kind == record.Integer, kind == record.Boolean:
		return value.Text
	case kind == record.Float && value.Text != "NaN":
		return strings.Replace(value.Text, "Infinity", "9e999", 1)
	case kind == record.Decimal && len(strings.Trim(strings.Replace(value.Text, ".", "", 1), "-0")) <= floatDigits:
		return value.Text
	case kind == record.Binary:
		return "x'" + strings.TrimPrefix(value.Text, `\x`) + "'"
	}
	return "'" + strings.ReplaceAll(value.Text, "'", "''") + "'"
}
