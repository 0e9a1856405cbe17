package testoracle

import (
	"cmp"
	"context"
	"database/sql/driver"
	"io"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/godror/godror"
)

// rows gives a result in the Go types, and under the type names, that godror uses.
type rows struct {
	ctx context.Context
	relation
}

func (*rows) Close() error { return nil }

func (r *rows) Columns() (names []string) {
	for _, c := range r.columns {
		names = append(names, c.name)
	}
	return names
}

var driverNames = map[string]string{"FLOAT": "NUMBER", "BINARY_FLOAT": "FLOAT", "BINARY_DOUBLE": "DOUBLE"}

func (r *rows) ColumnTypeDatabaseTypeName(i int) string {
	if r.columns[i].zoned {
		return "TIMESTAMP WITH TIME ZONE"
	}
	return cmp.Or(driverNames[r.columns[i].family], r.columns[i].family)
}

// ColumnTypeLength gives the size of the client's buffer.
func (r *rows) ColumnTypeLength(i int) (int64, bool) {
	if r.columns[i].inCharacters {
		return int64(r.columns[i].length * utf8.UTFMax), true
	}
	return int64(r.columns[i].length), true
}

func (r *rows) ColumnTypePrecisionScale(i int) (precision, scale int64, ok bool) {
	c := r.columns[i]
	if !c.hasScale {
		return int64(c.precision), -127, true
	}
	return int64(cmp.Or(c.precision, 38)), int64(c.scale), true
}

func (r *rows) Next(row []driver.Value) error {
	if r.ctx.Err() != nil || len(r.rows) == 0 {
		return cmp.Or(r.ctx.Err(), io.EOF)
	}
	for i, v := range r.rows[0] {
		row[i] = r.columns[i].fetch(v)
	}
	r.rows = r.rows[1:]
	return nil
}

func (t dataType) fetch(v value) driver.Value {
	switch {
	case t.family == "VARCHAR2", t.family == "CHAR", t.family == "CLOB": // NULL comes as the empty text
		return v.String()
	case v.isNull():
		return nil
	case v.kind == numberKind && t.scale == 0 && 0 < t.precision && t.precision <= 18 && t.hasScale:
		n, _ := strconv.ParseInt(v.text, 10, 64)
		return n
	case v.kind == numberKind:
		return godror.Number(v.text)
	case t.family == "BINARY_FLOAT":
		return float32(v.float)
	case v.kind == floatKind:
		return v.float
	case t.zoned:
		return time.UnixMicro(v.micros).In(serverZone)
	case v.kind == momentKind:
		return time.UnixMicro(v.micros).UTC()
	}
	return []byte(v.text)
}
