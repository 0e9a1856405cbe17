package fakeoracle

import (
	"database/sql"
	"database/sql/driver"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/godror/godror"
)

// bind turns a call's arguments into rows. It takes only the types that are safe in godror, and fails as the client library does.
func (c *conn) bind(args []driver.NamedValue) [][]value {
	var all []value
	count := 0
	afterLong := false
	for i, arg := range args {
		length, at := c.arrayOf(arg.Value)
		if i == 0 {
			c.bound = append(c.bound[:0], make([]value, max(1, length)*len(args))...) // empty arrays run once, with NULLs
			count = length
			all = c.bound
		} else if length != count {
			raise(0, "PlSQLArrays is not set, but has different lengthed slices")
		}

		longest := 0
		for row := range length {
			v := at(row)
			all[row*len(args)+i] = v
			if !v.isLOB {
				longest = max(longest, len(v.text))
			}
		}

		if 4*longest*length > 1<<31 {
			raise(0, "DPI-1015: array size of %d is too large", length)
		}

		_, isLOB := arg.Value.([]godror.Lob)
		isLong := 4*longest > 32767
		if afterLong && !isLong && !isLOB && longest > 4000/4 {
			raise(24816, "Expanded non LONG bind data supplied after actual LONG or LOB column")
		}

		afterLong = afterLong || isLong || isLOB
	}

	rows := make([][]value, max(1, count))
	for i := range rows {
		rows[i] = all[i*len(args) : (i+1)*len(args)]
	}

	return rows
}

func (c *conn) arrayOf(arg driver.Value) (length int, at func(int) value) {
	switch array := arg.(type) {
	case string:
		return 1, func(int) value { return text(array) }
	case []string:
		return len(array), func(i int) value { return text(array[i]) }
	case [][]byte:
		return len(array), func(i int) value { return raw(string(array[i])) }
	case []godror.Number:
		return len(array), func(i int) value { return clientNumber(string(array[i])) }
	case []sql.NullInt64:
		return len(array), func(i int) value {
			return value{kind: numberKind, text: strconv.FormatInt(array[i].Int64, 10)}.onlyIf(array[i].Valid)
		}
	case []sql.NullFloat64:
		return len(array), func(i int) value { return float(array[i].Float64).onlyIf(array[i].Valid) }
	case []sql.NullTime:
		return len(array), func(i int) value {
			if array[i].Time.Year() > 9999 {
				panic("godror would end the program here")
			}
			return moment(array[i].Time.In(c.zone)).onlyIf(array[i].Valid)
		}
	case []godror.Lob:
		const mostBuffers = 256 // of 1 MiB each
		if len(array) > mostBuffers {
			raise(4030, "out of process memory")
		}
		return len(array), func(i int) value { return lob(array[i], array[0].IsClob) }
	}

	raise(0, "bindVarTypeSwitch(%T): unknown type", arg)
	return 0, nil
}

func lob(source godror.Lob, isClob bool) value {
	if source.Reader == nil {
		return value{}
	}
	contents, _ := io.ReadAll(source.Reader) // it is in memory
	v := raw(string(contents))
	if isClob {
		v = text(clobAfterWriting(contents))
	}
	v.isLOB = true
	return v
}

// clobAfterWriting follows godror, which writes a long value in chunks, and moves on by each chunk's bytes.
// The server counts UTF-16 units, and fills a gap with spaces.
func clobAfterWriting(contents []byte) string {
	const writtenWhole, chunkBytes = 512 << 10, 64 << 10
	if len(contents) < writtenWhole {
		return strings.ToValidUTF8(string(contents), "\uFFFD")
	}

	var units []uint16
	offset := 0
	for chunk := range slices.Chunk(contents, chunkBytes) {
		for len(units) < offset {
			units = append(units, ' ')
		}
		units = append(units, utf16.Encode([]rune(string(chunk)))...)
		offset += len(chunk)
	}

	return string(utf16.Decode(units))
}

// clientNumber fails the whole call for a number that the library cannot convert, and does not say which.
func clientNumber(number string) value {
	if number == "" {
		return value{}
	}

	whole, fraction, _ := strings.Cut(strings.TrimPrefix(number, "-"), ".")
	digits := whole + fraction
	if strings.ContainsFunc(digits, func(r rune) bool { return r < '0' || r > '9' }) {
		raise(0, "DPI-1043: invalid number")
	}

	significant := strings.Trim(digits, "0")
	if power := len(strings.TrimLeft(digits, "0")) - len(fraction); len(number) > 172 ||
		len(significant) > 40 || significant != "" && (power > 126 || power < -129) {
		raise(0, "DPI-1044: value cannot be represented as an Oracle number")
	}

	return value{kind: numberKind, text: number}
}
