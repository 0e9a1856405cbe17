package fakeoracle

import (
	"cmp"
	"context"
	"database/sql/driver"
	"io"
	"reflect"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/godror/godror"
)

// rows gives a result in the Go types, and under the type names, that godror uses.
type rows struct {
	ctx    context.Context
	conn   *conn
	result relation
	// The connector reads sizes from the field of this name, which godror's rows have.
	columns []godror.Column
}

func newRows(ctx context.Context, c *conn, result relation) *rows {
	r := &rows{ctx: ctx, conn: c, result: result, columns: make([]godror.Column, len(result.columns))}
	for i, column := range result.columns {
		sizes := reflect.ValueOf(&r.columns[i]).Elem() // they have C's types
		sizes.FieldByName("SizeInChars").SetUint(uint64(column.length))
		sizes.FieldByName("DBSize").SetUint(uint64(column.bytes()))
	}
	return r
}

func (*rows) Close() error        { return nil }
func (r *rows) Columns() []string { return r.result.names() }

var driverNames = map[string]string{"FLOAT": "NUMBER", "BINARY_FLOAT": "FLOAT", "BINARY_DOUBLE": "DOUBLE"}

func (r *rows) ColumnTypeDatabaseTypeName(i int) string {
	if r.result.columns[i].local {
		return "TIMESTAMP WITH LOCAL TIME ZONE"
	}
	if r.result.columns[i].zoned {
		return "TIMESTAMP WITH TIME ZONE"
	}
	return cmp.Or(driverNames[r.result.columns[i].family], r.result.columns[i].family)
}

// ColumnTypeLength gives the size of the client's buffer.
func (r *rows) ColumnTypeLength(i int) (int64, bool) {
	if r.result.columns[i].inCharacters {
		return int64(r.result.columns[i].length * utf8.UTFMax), true
	}
	return int64(r.result.columns[i].length), true
}

func (r *rows) ColumnTypePrecisionScale(i int) (precision, scale int64, ok bool) {
	c := r.result.columns[i]
	if !c.hasScale {
		return int64(c.precision), -127, true
	}
	return int64(cmp.Or(c.precision, 38)), int64(c.scale), true
}

func (r *rows) Next(row []driver.Value) error {
	if r.ctx.Err() != nil || len(r.result.rows) == 0 {
		return cmp.Or(r.ctx.Err(), io.EOF)
	}

	if r.conn.server.FetchStalls { // the driver does not watch the context here
		r.conn.server.intercept("FETCH")
		<-r.conn.broken
		return newError(1013, "user requested cancel of current operation")
	}

	for i, v := range r.result.rows[0] {
		if r.result.columns[i].family == "XMLTYPE" && len(v.text) > 4000 {
			return newError(19011, "Character string buffer too small")
		}
		row[i] = r.result.columns[i].fetch(v)
	}

	r.result.rows = r.result.rows[1:]
	return nil
}

func (t dataType) fetch(v value) driver.Value {
	switch {
	case slices.Contains([]string{"VARCHAR2", "CHAR", "NVARCHAR2", "NCHAR", "CLOB", "NCLOB", "LONG", "XMLTYPE"},
		t.family): // NULL comes as the empty text
		return v.String()
	case v.isNull():
		return nil
	case t.family == yearToMonth, t.family == dayToSecond:
		return t.fetchInterval(v)
	case v.kind == numberKind && t.scale == 0 && 0 < t.precision && t.precision <= 18 && t.hasScale:
		n, _ := strconv.ParseInt(v.text, 10, 64)
		return n
	case v.kind == numberKind:
		return godror.Number(v.text)
	case t.family == "BINARY_FLOAT":
		return float32(v.float)
	case v.kind == truthKind:
		return v.truth
	case v.kind == floatKind:
		return v.float
	case t.zoned:
		return time.UnixMicro(v.micros).In(serverZone)
	case v.kind == momentKind:
		return time.UnixMicro(v.micros).UTC()
	}

	return []byte(v.text)
}
