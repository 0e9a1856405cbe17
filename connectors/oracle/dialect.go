package oracle

import (
	"fmt"
	"regexp"
	"strings"

	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
)

const (
	longestVarchar = 4000 // in bytes, unless the database has extended strings
	mostDigits     = 38
	integerDigits  = 19
	localTimestamp = "TIMESTAMP(6) WITH LOCAL TIME ZONE"
)

func (*session) Dialect() connectors.Dialect { return dialect }

var dialect = connectors.Dialect{
	Name: "oracle", ColumnType: columnType, KeyTypes: keyTypes, HasType: hasType,
	Literal: literal, NewName: newName, MaxNameBytes: 128, MaxColumns: 1000,
	Limit:      func(rows string) string { return "FETCH FIRST " + rows + " ROWS ONLY" },
	Lock:       lock,
	DDLCommits: true, EmptyIsNull: true, AddOmitsColumnKeyword: true,
	AlternativeQuotes: true, CommentsEndAtLF: true, ProceduralBlocks: true,
}

// lock still lets other sessions read the table.
func lock(table connectors.TableName) string {
	return "LOCK TABLE " + connectors.Dialect{}.QuoteTable(table) + " IN EXCLUSIVE MODE"
}

var lowerCaseName = regexp.MustCompile(`^[a-z][a-z0-9_$#]*$`)

// newName writes a plain lower-case name as Oracle reads it unquoted, so that SQL need not quote it for ever after.
func newName(name string) (string, error) {
	if strings.Contains(name, `"`) {
		return "", errcode.InvalidName.Errorf("the name %q holds a double quote, which Oracle does not allow; rename it", name)
	}
	if lowerCaseName.MatchString(name) {
		return strings.ToUpper(name), nil
	}
	return name, nil
}

var nativeNames = map[record.Kind]string{
	record.Integer: "NUMBER(19)", record.Decimal: "NUMBER", record.Float: "BINARY_DOUBLE", record.Boolean: "NUMBER(1)",
	record.Date: "DATE", record.Timestamp: "TIMESTAMP(6)", record.TimestampTZ: "TIMESTAMP(6) WITH TIME ZONE",
	record.Time: "VARCHAR2(15 CHAR)", record.TimeTZ: "VARCHAR2(24 CHAR)", // Oracle has no time of day
	record.Binary: "BLOB", record.JSON: "CLOB",
	record.Text: "VARCHAR2(4000 CHAR)", // a CLOB cannot be compared, sorted or be a key
}

func columnType(t record.Type) string {
	switch {
	case t.Kind == record.Text && t.Length > longestVarchar:
		return "CLOB"
	case t.Kind == record.Text && t.Length > 0:
		return fmt.Sprintf("VARCHAR2(%d CHAR)", t.Length)
	case t.Kind != record.Decimal || t.Precision == 0:
		return nativeNames[t.Kind]
	case t.Precision > mostDigits:
		return ""
	case t.Precision == integerDigits && t.Scale == 0: // NUMBER(19) is taken for an integer, which holds less
		return "NUMBER(20,0)"
	}

	return fmt.Sprintf("NUMBER(%d,%d)", t.Precision, t.Scale)
}

var wholeNumber = regexp.MustCompile(`^NUMBER\((\d+)\)$`)

func hasType(column connectors.Column, native string) bool {
	return column.Native == wholeNumber.ReplaceAllString(native, "NUMBER($1,0)")
}

var namedValues = map[string]string{
	"true": "1", "false": "0", "NaN": "BINARY_DOUBLE_NAN", "Infinity": "BINARY_DOUBLE_INFINITY", "-Infinity": "-BINARY_DOUBLE_INFINITY",
}

func literal(value record.Value) string {
	switch text := value.Text; value.Type.Kind {
	case record.Integer, record.Decimal:
		return text
	case record.Boolean, record.Float:
		if named := namedValues[text]; named != "" {
			return named
		}
		return text + "d"
	case record.Date:
		return "DATE '" + text + "'"
	case record.Timestamp:
		return "TIMESTAMP '" + text + "'"
	case record.TimestampTZ:
		return "TIMESTAMP '" + strings.NewReplacer("T", " ", "Z", " +00:00").Replace(text) + "'"
	case record.Binary:
		return "HEXTORAW('" + strings.TrimPrefix(text, `\x`) + "')"
	default:
		return "'" + strings.ReplaceAll(text, "'", "''") + "'"
	}
}
