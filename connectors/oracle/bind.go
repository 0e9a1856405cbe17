package oracle

import (
	"bytes"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/godror/godror"

	"stevedore/connectors"
	"stevedore/connectors/record"
)

// binder turns one column of a chunk of rows into the typed slice that the driver takes. It reuses its slices.
type binder struct {
	connectors.Column
	source int // in the batch
	// asRaw is set for a national column in a database whose own character set lacks some of its characters.
	asRaw bool

	ints    []sql.NullInt64
	floats  []sql.NullFloat64
	times   []sql.NullTime
	numbers []godror.Number
	texts   []string
	raws    [][]byte
	scratch []byte
}

// isLOB tells whether the column takes values of any length.
func (b *binder) isLOB() bool {
	switch b.Native {
	case "CLOB", "NCLOB", "BLOB", "JSON", xmlType:
		return true
	}
	return false
}

// isSized tells whether the driver reserves room in every row for the column's longest value.
func (b *binder) isSized() bool {
	kind := b.Type.Kind
	return !b.Untyped && (kind == record.Text || kind == record.JSON || kind == record.Binary)
}

// bindOrder orders the binds: the server wants the long ones last, and the driver makes a long one of any text from 8192 bytes.
func (b *binder) bindOrder() int {
	const alwaysShort = 8191 / utf8.UTFMax
	switch {
	case b.isLOB(), b.Native == "LONG", b.Native == "LONG RAW":
		return 2
	case b.isSized() && (b.Type.Length == 0 || b.Type.Length > alwaysShort):
		return 1
	}
	return 0
}

// arrays binds the rows from one up to another. With asLOB, a LOB column's values go as temporary LOBs.
func (b *binder) arrays(values *record.Column, from, to int, asLOB bool) []driver.Value {
	switch {
	case b.asRaw:
		return b.rawPieces(values, from, to)
	case b.isLOB() && b.needsClobPieces(values.Bytes(from)): // such a row is alone in its run
		return clobPieces(values.Bytes(from))
	}
	return []driver.Value{b.array(values, from, to, asLOB)}
}

// expression returns the SQL for the column's value, given the number of its first bind and how many it has.
func (b *binder) expression(first, count int) string {
	terms := make([]string, count)
	for i := range terms {
		terms[i] = fmt.Sprintf(":%d", first+i)
		if b.asRaw {
			terms[i] = "UTL_I18N.RAW_TO_NCHAR(" + terms[i] + ", 'AL32UTF8')"
		}
	}
	if b.Native == xmlType { // the server makes no XMLTYPE of a CLOB by itself
		return "XMLPARSE(DOCUMENT " + concatenation(terms) + ")"
	}
	return concatenation(terms)
}

func (b *binder) array(values *record.Column, from, to int, asLOB bool) driver.Value {
	switch kind := b.Type.Kind; {
	case b.Untyped:
		return fill(&b.ints, values, from, to, func(row int) sql.NullInt64 {
			digit, err := digitOf(values, row) // only the empty text, which is NULL, gets past the check with an error
			return sql.NullInt64{Int64: digit, Valid: err == nil}
		})
	case kind == record.Integer, kind == record.Boolean: // the driver makes true of every []bool value after the first true one
		return fill(&b.ints, values, from, to, func(row int) sql.NullInt64 { return sql.NullInt64{Int64: values.Ints[row], Valid: true} })
	case kind == record.Float:
		return fill(&b.floats, values, from, to, func(row int) sql.NullFloat64 {
			return sql.NullFloat64{Float64: values.Floats[row], Valid: true}
		})
	case kind == record.Timestamp, kind == record.TimestampTZ: // in a []time.Time, the first day of year 1 would be NULL
		return fill(&b.times, values, from, to, func(row int) sql.NullTime {
			return sql.NullTime{Time: time.UnixMicro(values.Ints[row]).UTC(), Valid: true}
		})
	case kind == record.Decimal:
		next := b.asStrings(values, from, to)
		return fill(&b.numbers, values, from, to, func(row int) godror.Number { return godror.Number(withoutPadding(next(row))) })
	case asLOB && b.isLOB():
		return lobs(values, from, to, kind != record.Binary)
	case kind == record.Binary:
		return fill(&b.raws, values, from, to, values.Bytes)
	}

	return fill(&b.texts, values, from, to, b.asStrings(values, from, to))
}

// fill leaves the zero value, which the driver takes for NULL, where a row has none.
func fill[T any](array *[]T, values *record.Column, from, to int, value func(row int) T) []T {
	*array = append((*array)[:0], make([]T, to-from)...)
	for row := from; row < to; row++ {
		if !values.Nulls[row] {
			(*array)[row-from] = value(row)
		}
	}
	return *array
}

// asStrings makes one string of a chunk's values, and returns the function that cuts them off it in order.
func (b *binder) asStrings(values *record.Column, from, to int) func(row int) string {
	b.scratch = b.scratch[:0]
	for row := from; row < to; row++ {
		b.scratch = append(b.scratch, values.Bytes(row)...)
	}
	rest := string(b.scratch)
	return func(row int) (value string) {
		size := len(values.Bytes(row))
		value = rest[:size]
		rest = rest[size:]
		return value
	}
}

// withoutPadding drops the zeros that end a fraction, since the driver bounds the length of a number's text.
func withoutPadding(number string) string {
	if !strings.Contains(number, ".") {
		return number
	}
	return strings.TrimSuffix(strings.TrimRight(number, "0"), ".")
}

// lobs marks the NULLs as CLOBs too, since the first element decides the array's type.
func lobs(values *record.Column, from, to int, isClob bool) []godror.Lob {
	array := make([]godror.Lob, to-from)
	for i := range array {
		array[i].IsClob = isClob
		if len(values.Bytes(from+i)) > 0 {
			array[i].Reader = bytes.NewReader(values.Bytes(from + i))
		}
	}
	return array
}

// The bounds of one call.
const (
	mostRows     = 32_000   // past 65,535, batch errors are miscounted
	mostReserved = 32 << 20 // bytes of the driver's buffers
	mostLOBs     = 16       // each takes a buffer of 1 MiB
	longestPlain = 2000     // bytes that a LOB column takes as plain text or RAW, at a fraction of a LOB's cost
)

// nextChunk returns the end of the rows that go in one call, and whether they need temporary LOBs.
func nextChunk(binders []*binder, batch *record.Batch, from, end int) (to int, asLOB bool) {
	to = min(end, from+mostRows)
	lobCount := 0
	for _, b := range binders {
		if b.isLOB() {
			lobCount++
			asLOB = asLOB || len(batch.Columns[b.source].Bytes(from)) > longestPlain
		}
	}

	if asLOB {
		to = min(to, from+max(1, mostLOBs/lobCount))
		to = max(from+1, nextInPieces(binders, batch, from, to))
	}

	reserved := 0 // for each row
	for _, b := range binders {
		if !b.isSized() || asLOB && b.isLOB() {
			continue
		}

		longest := 0
		isLOB := b.isLOB()
		for row := from; row < to; row++ {
			size := len(batch.Columns[b.source].Bytes(row))
			if isLOB && size > longestPlain {
				to = row
				break
			}
			longest = max(longest, size)
		}

		reserved += 4 * longest
	}

	return min(to, from+max(1, mostReserved/max(1, reserved))), asLOB
}

// nextInPieces finds the first row that has a CLOB in pieces, and so needs a statement of its own. Failing that, it returns end.
func nextInPieces(binders []*binder, batch *record.Batch, from, end int) int {
	for row := from; row < end; row++ {
		for _, b := range binders {
			if b.isLOB() && b.needsClobPieces(batch.Columns[b.source].Bytes(row)) {
				return row
			}
		}
	}
	return end
}
