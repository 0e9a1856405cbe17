// Package copyreport is what Redshift tells about a COPY, as its connector hands it to the Execute COPY command component.
package copyreport

import (
	"context"
	"fmt"
	"math"
	"strconv"

	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
)

// Session is a connectors.Session that can run a user's COPY.
type Session interface {
	// Copy runs the command in the open transaction, and passes each of its error rows to use, also after a failure.
	// Unless keepWithErrors is set, it rolls back a COPY that has error rows.
	Copy(ctx context.Context, command string, keepWithErrors bool, use func(Row) error) (Report, error)
	// Details returns what the server had parsed of an error row's line, a row for each field.
	Details(ctx context.Context, row Row) (*record.Batch, error)
}

// Report is how a COPY went. It is filled in after a failure too.
type Report struct {
	Message  string // the server's own words
	QueryID  int64  // 0 if it never began to load
	Accepted int64
	// HasErrors may be set while Errors is 0, if the server neither counted nor listed them.
	HasErrors      bool
	Errors, Listed int64
	// Unlisted says why some error rows were not passed on.
	Unlisted error
}

// QueryIDWarning returns what to tell the user if the cluster is running out of query ids.
func (r Report) QueryIDWarning() string {
	const near = 2_000_000_000
	if r.QueryID < near || r.QueryID > math.MaxInt32 { // a higher one is from a SYS view, which has 64 bits
		return ""
	}
	return fmt.Sprintf("the query ID %d is near %d, past which Redshift's maintenance can fail; resizing the cluster resets it",
		r.QueryID, math.MaxInt32)
}

// Row is an error row as canonical text, with nil for NULL.
type Row []*string

// Column is a place in a Row.
type Column int

// The columns of STL_LOAD_ERRORS, in order.
const (
	UserID Column = iota
	Slice
	Table
	StartTime
	SessionID
	Query
	File
	Line
	ColumnName
	ColumnType
	ColumnLength
	Position
	RawLine
	RawValue
	Code
	Reason
)

var integer = record.Type{Kind: record.Integer}

// Columns returns their names and types.
func Columns() record.Schema {
	return record.Schema{
		{Name: "userid", Type: integer}, {Name: "slice", Type: integer}, {Name: "tbl", Type: integer},
		{Name: "starttime", Type: record.Type{Kind: record.Timestamp}}, {Name: "session", Type: integer}, {Name: "query", Type: integer},
		{Name: "filename"}, {Name: "line_number", Type: integer}, {Name: "colname"}, {Name: "type"}, {Name: "col_length"},
		{Name: "position", Type: integer}, {Name: "raw_line"}, {Name: "raw_field_value"},
		{Name: "err_code", Type: integer}, {Name: "err_reason"},
	}
}

// Text returns a value, or nothing for NULL.
func (r Row) Text(column Column) string {
	if r[column] == nil {
		return ""
	}
	return *r[column]
}

// Int returns a number, or 0 for NULL.
func (r Row) Int(column Column) int64 {
	n, _ := strconv.ParseInt(r.Text(column), 10, 64)
	return n
}

var kinds = map[int64]*errcode.Kind{
	1201: errcode.FieldCount, 1202: errcode.FieldCount, 1203: errcode.FieldCount, 1214: errcode.FieldCount, 1211: errcode.FieldCount,
	1204: errcode.OutOfRange, 1222: errcode.OutOfRange, 1205: errcode.InvalidDate, 1206: errcode.InvalidDate,
	1207: errcode.InvalidNumber, 1208: errcode.InvalidNumber, 1209: errcode.InvalidNumber, 1210: errcode.InvalidBoolean,
	1213: errcode.NullNotAllowed, 1215: errcode.InvalidValue, 1218: errcode.InvalidValue, 1223: errcode.InvalidValue,
	1219: errcode.InvalidEncoding, 1220: errcode.InvalidEncoding, 1221: errcode.InvalidEncoding, 1224: errcode.InvalidJSON,
}

// Err returns the row's reason, with its errcode kind.
func (r Row) Err() error {
	kind := kinds[r.Int(Code)]
	switch column := r.Text(ColumnType); {
	case kind == nil:
		kind = errcode.ServerRefused
	case kind == errcode.OutOfRange && (column == "varchar" || column == "char" || column == "bpchar"):
		kind = errcode.TooLong
	}
	return kind.Errorf("%s (Redshift load error %d)", r.Text(Reason), r.Int(Code))
}
