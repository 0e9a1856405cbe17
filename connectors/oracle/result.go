package oracle

import (
	"database/sql/driver"
	"fmt"
	"reflect"

	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
)

// This file finds the types of a query's columns.

// result is what godror's rows can do.
type result interface {
	driver.RowsColumnTypeDatabaseTypeName
	driver.RowsColumnTypeLength
	driver.RowsColumnTypePrecisionScale
}

// Some of the driver's names for types.
const (
	dayToSecond = "INTERVAL DAY TO SECOND"
	yearToMonth = "INTERVAL YEAR TO MONTH"
	xmlType     = "XMLTYPE"
)

// kinds has the types that can be read, as the driver names them.
var kinds = map[string]record.Kind{
	"VARCHAR2": record.Text, "NVARCHAR2": record.Text, "CHAR": record.Text, "NCHAR": record.Text, "ROWID": record.Text,
	"CLOB": record.Text, "NCLOB": record.Text, "LONG": record.Text, xmlType: record.Text,
	dayToSecond: record.Text, yearToMonth: record.Text,
	"NUMBER": record.Decimal, "BINARY_INTEGER": record.Integer, "FLOAT": record.Float, "DOUBLE": record.Float, "BOOLEAN": record.Boolean,
	"DATE": record.Timestamp, "TIMESTAMP": record.Timestamp,
	"TIMESTAMP WITH TIME ZONE": record.TimestampTZ, "TIMESTAMP WITH LOCAL TIME ZONE": record.TimestampTZ,
	"RAW": record.Binary, "LONG RAW": record.Binary, "BLOB": record.Binary,
}

// longestLOB is about what the driver can fetch as one value. As a length, it has a copy created with a type for long texts.
const longestLOB = 999_999_999

func schemaOf(rows result) (record.Schema, error) {
	var schema record.Schema
	for i, name := range rows.Columns() {
		native := rows.ColumnTypeDatabaseTypeName(i)
		kind, readable := kinds[native]
		if !readable {
			return nil, errcode.IncompatibleTypes.Errorf("the column %q is of the type %s, which cannot be read exactly; "+
				"leave it out, or make text of it in a query, as JSON_SERIALIZE does", name, native)
		}

		as := record.Type{Kind: kind}
		switch native {
		case "NUMBER":
			precision, scale, _ := rows.ColumnTypePrecisionScale(i)
			as = numberType(int(precision), int(scale))
		case "CLOB", "NCLOB", "LONG", xmlType:
			as.Length = longestLOB
		case "VARCHAR2", "NVARCHAR2", "CHAR", "NCHAR":
			// The driver tells only the bytes that a value may take here, which is at least its characters.
			if size, _ := rows.ColumnTypeLength(i); size <= longestVarchar {
				as.Length = int(size)
			}
		}

		schema = append(schema, record.Field{
			Name: name, Type: as, Source: record.SourceType{Database: dialect.Name, Name: declaredType(rows, i)},
		})
	}

	return schema, nil
}

// unsizedTypes hold every value of the driver's type. It does not tell the precision of a timestamp or an interval.
var unsizedTypes = map[string]string{
	"FLOAT": "BINARY_FLOAT", "DATE": "DATE", "NCLOB": "NCLOB", xmlType: xmlType, "TIMESTAMP WITH LOCAL TIME ZONE": localTimestamp,
	yearToMonth: "INTERVAL YEAR(9) TO MONTH", dayToSecond: "INTERVAL DAY(9) TO SECOND(9)",
}

// declaredType returns a column's type for CREATE TABLE.
// It is empty where columnType does as well, or where another database may lack the type.
func declaredType(rows result, i int) string {
	native := rows.ColumnTypeDatabaseTypeName(i)
	characters, bytes := declaredSize(rows, i)
	precision, scale, _ := rows.ColumnTypePrecisionScale(i)
	isStandard := 0 < bytes && bytes <= longestVarchar // without extended strings
	switch {
	case native == "NUMBER" && precision > 0 && scale != floatingScale:
		return fmt.Sprintf("NUMBER(%d,%d)", precision, scale)
	case native == "RAW" && isStandard && bytes <= longestRaw:
		return fmt.Sprintf("RAW(%d)", bytes)
	case !isStandard || characters == 0:
	case native == "CHAR" && characters == bytes: // it is padded to so many bytes
		return fmt.Sprintf("CHAR(%d BYTE)", bytes)
	case native == "CHAR", native == "VARCHAR2":
		return fmt.Sprintf("%s(%d CHAR)", native, characters)
	case native == "NCHAR", native == "NVARCHAR2":
		return fmt.Sprintf("%s(%d)", native, characters)
	}

	return unsizedTypes[native]
}

// declaredSize reads a private field of the driver's rows, which offer only the size of their own buffer.
// Without that field it gives zeros.
func declaredSize(rows result, i int) (characters, bytes uint64) {
	columns := reflect.ValueOf(rows).Elem().FieldByName("columns")
	if !columns.IsValid() {
		return 0, 0
	}
	column := columns.Index(i) // a godror.Column
	return column.FieldByName("SizeInChars").Uint(), column.FieldByName("DBSize").Uint()
}
