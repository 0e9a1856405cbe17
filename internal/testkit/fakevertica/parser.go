package fakevertica

import (
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// splitRecords ends a record at each line feed that no backslash escapes. Quotes do not protect one.
func splitRecords(data []byte, atEOF bool) (advance int, record []byte, err error) {
	for i := 0; i < len(data); i++ {
		switch data[i] {
		case '\\':
			i++
		case '\n':
			return i + 1, data[:i], nil
		}
	}
	if atEOF && len(data) > 0 {
		return len(data), data, nil
	}
	return 0, nil, nil
}

// parser is Vertica's delimited parser, as its manual describes it.
type parser struct {
	delimiter     byte
	quote         string
	enforceLength bool
	columns       []column
}

type column struct {
	name, kind string
	size       int
	isHex      bool
	isFiller   bool
}

func newColumn(name, native, format string, isFiller bool) column {
	kind, size, _ := strings.Cut(strings.TrimPrefix(native, "long "), "(")
	c := column{name: name, kind: kind, isHex: format == "hex", isFiller: isFiller}
	c.size, _ = strconv.Atoi(strings.TrimSuffix(size, ")"))
	return c
}

// forPostgres escapes a value for PostgreSQL's COPY.
var forPostgres = strings.NewReplacer(`\`, `\\`, "\t", `\t`, "\n", `\n`, "\r", `\r`).Replace

// parse returns a record as a line of PostgreSQL's COPY, or the reason to reject it.
func (p parser) parse(record []byte) (string, error) {
	fields, err := p.split(record)
	if err != nil {
		return "", err
	}
	if len(fields) != len(p.columns) {
		return "", fmt.Errorf("wrong number of columns: found %d, expected %d", len(fields), len(p.columns))
	}

	var stored []string
	for i, column := range p.columns {
		value := `\N`
		if fields[i] != nil {
			value, err = column.convert(*fields[i], p.enforceLength)
			if err != nil {
				return "", fmt.Errorf("%w column %d (%s)", err, i+1, column.name)
			}
		}
		if !column.isFiller {
			stored = append(stored, value)
		}
	}

	return strings.Join(stored, "\t") + "\n", nil
}

// split returns a record's fields, with nil for NULL: a field that is empty and not enclosed.
func (p parser) split(record []byte) (fields []*string, err error) {
	for at := 0; at <= len(record); at++ {
		isQuote := func() bool { return at < len(record) && string(record[at]) == p.quote }
		enclosed := isQuote()
		if enclosed {
			at++
		}

		var text []byte
		for ; at < len(record) && (enclosed && !isQuote() || !enclosed && record[at] != p.delimiter); at++ {
			if record[at] == '\\' && at+1 < len(record) {
				at++
			}
			text = append(text, record[at])
		}

		if enclosed {
			at++
			if at > len(record) || at < len(record) && record[at] != p.delimiter {
				return nil, errors.New("an enclosed value is not closed just before a delimiter")
			}
		}

		if enclosed || len(text) > 0 {
			fields = append(fields, new(string(text)))
		} else {
			fields = append(fields, nil)
		}
	}

	return fields, nil
}

const datePattern, timePattern, zonePattern = `\d{4}-\d\d-\d\d`, `\d\d:\d\d:\d\d(\.\d+)?`, `[-+]\d\d(:\d\d){0,2}`

func whole(pattern string) *regexp.Regexp { return regexp.MustCompile(`^(` + pattern + `)$`) }

// formats are those that the manual gives. PostgreSQL then rounds what has too many digits, as Vertica does.
var formats = map[string]*regexp.Regexp{
	"int": whole(`-?\d+`), "numeric": whole(`-?\d+(\.\d+)?`), "float": whole(`-?\d+(\.\d+)?(e[-+]\d+)?|NaN|-?Infinity`),
	"boolean": whole(`t|f|true|false|1|0`), "uuid": whole(`[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}`),
	"date": whole(datePattern), "time": whole(timePattern), "timetz": whole(timePattern + zonePattern),
	"timestamp": whole(datePattern + " " + timePattern), "timestamptz": whole(datePattern + " " + timePattern + zonePattern),
}

func (c column) convert(text string, enforceLength bool) (string, error) {
	invalid := func() (string, error) { return "", fmt.Errorf("invalid %s format '%s' for", c.kind, text) }
	if format := formats[c.kind]; format != nil && !format.MatchString(text) {
		return invalid()
	}
	if c.kind == "int" && text == "-9223372036854775808" { // the bits that stand for NULL
		return `\N`, nil
	}

	if c.isHex {
		value, err := hex.DecodeString(strings.TrimPrefix(text, "0x"))
		if err != nil {
			return invalid()
		}
		text = string(value)
	}

	isBinary := strings.HasSuffix(c.kind, "binary")
	if (isBinary || strings.HasSuffix(c.kind, "char")) && len(text) > c.size {
		if enforceLength {
			return "", fmt.Errorf("the %d-byte value is too long for type %s(%d),", len(text), c.kind, c.size)
		}
		text = text[:c.size]
	}

	if isBinary {
		text = `\x` + hex.EncodeToString([]byte(text))
	}

	return forPostgres(text), nil
}
