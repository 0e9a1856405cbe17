package fakeredshift

import (
	"cmp"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"iter"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// parsedMark starts a SUPER value that is JSON, and not a plain string.
const parsedMark = "\x01"

type column struct {
	name, kind string
	size       int // a length, or a packed precision and scale
	notNull    bool
	isIdentity bool
}

func (c column) isText() bool { return c.kind == "varchar" || c.kind == "bpchar" }

func (c column) length() string {
	if c.kind == "numeric" {
		return fmt.Sprintf("%d, %d", c.size>>16, c.size&0xffff)
	}
	return strconv.Itoa(max(0, c.size))
}

type field struct {
	text     string
	quoted   bool
	position int
}

type line struct {
	number int
	raw    string
	fields []field
}

// lines reads delimited text or CSV.
func (l *load) lines(text string) iter.Seq[line] {
	delimiter := cmp.Or(l.options["delimiter"], "|")
	quote := ""
	if l.has("csv") {
		delimiter = cmp.Or(l.options["delimiter"], ",")
		quote = cmp.Or(l.options["quote"], `"`)
	}

	return func(yield func(line) bool) {
		for first, record := 1, 1; text != ""; record++ {
			fields, end := readFields(text, delimiter, quote)
			raw := text[:end]
			last := first + strings.Count(raw, "\n")
			number := [...]int{FirstLine: first, LastLine: last, Records: record}[l.LineCount]
			if record > l.number("ignoreheader") && !yield(line{number, raw, fields}) {
				return
			}
			text = text[min(end+1, len(text)):]
			first = last + 1
		}
	}
}

func readFields(text, delimiter, quote string) (fields []field, end int) {
	for {
		f := field{position: end, quoted: quote != "" && strings.HasPrefix(text[end:], quote)}
		for f.quoted && strings.HasPrefix(text[end:], quote) {
			inside, _, _ := strings.Cut(text[end+1:], quote)
			if end > f.position {
				f.text += quote
			}
			f.text += inside
			end = min(len(text), end+len(inside)+2)
		}

		length := strings.IndexAny(text[end:], delimiter+"\n")
		if length < 0 {
			length = len(text) - end
		}

		f.text += text[end : end+length]
		end += length
		fields = append(fields, f)
		if end == len(text) || text[end] == '\n' {
			return fields, end
		}

		end++
	}
}

type badField struct {
	at, code int
	reason   string
}

func (l *load) isNull(f field, c column) bool {
	marker := `\N`
	if l.has("null") {
		marker = l.options["null"]
	}
	keepsEmpty := c.isText() && !l.has("emptyasnull") || c.kind == "varbyte" && l.EmptyFieldIsBinary
	return f.text == "" && !keepsEmpty || f.text == marker && (!f.quoted || l.QuotedMarkerIsNull)
}

var copyEscapes = strings.NewReplacer(`\`, `\\`, "\t", `\t`, "\n", `\n`, "\r", `\r`)

// take adds a line to the good ones, or says what is wrong with it.
func (l *load) take(line line) *badField {
	if len(line.raw) > 4<<20 {
		return &badField{0, 1216, "Input line exceeded the maximum size of 4 MB"}
	}

	values := make([]string, len(l.columns))
	for at, c := range l.columns {
		switch {
		case at == len(line.fields)-1 && len(line.fields) < len(l.columns):
			return &badField{at, 1214, "Delimiter not found"}
		case l.isNull(line.fields[at], c) && c.notNull:
			return &badField{at, 1213, "Missing data for not-null field"}
		case l.isNull(line.fields[at], c):
			values[at] = `\N`
		case l.Refuses != "" && strings.Contains(line.fields[at].text, l.Refuses):
			return &badField{at, 1200, "Unknown parse error"}
		default:
			value, code, reason := c.read(line.fields[at].text, l.has("roundec"))
			if code != 0 {
				return &badField{at, code, reason}
			}
			values[at] = copyEscapes.Replace(value)
		}
	}

	if len(line.fields) > len(l.columns) {
		return &badField{len(l.columns) - 1, 1202, "Extra column(s) found"}
	}

	l.good.WriteString(strings.Join(values, "\t") + "\n")
	return nil
}

var (
	decimalPattern = regexp.MustCompile(`^([-+]?)0*(\d*)(?:\.(\d*))?$`)
	integerBits    = map[string]int{"int2": 16, "int4": 32, "int8": 64, "oid": 33}
	timeLayouts    = map[string][]string{
		"date": {time.DateOnly}, "timestamp": {time.DateTime, time.DateOnly}, "timestamptz": {
			time.DateTime + "-07", time.DateTime + "-07:00", time.DateTime,
		},
		"time": {time.TimeOnly}, "timetz": {time.TimeOnly + "-07", time.TimeOnly + "-07:00"},
	}
)

// read returns a field as PostgreSQL takes it, or Redshift's code and reason for refusing it.
func (c column) read(text string, rounds bool) (value string, code int, reason string) {
	switch c.kind {
	case "int2", "int4", "int8", "oid":
		if at := strings.IndexFunc(text, func(r rune) bool { return !strings.ContainsRune("+-0123456789", r) }); at >= 0 {
			return "", 1207, fmt.Sprintf("Invalid digit, Value '%s', Pos %d, Type: Integer", legible(text[at:at+1]), at)
		} else if _, err := strconv.ParseInt(text, 10, integerBits[c.kind]); err != nil {
			return "", 1204, "Overflow"
		}
	case "numeric":
		parts := decimalPattern.FindStringSubmatch(text)
		scale := c.size & 0xffff
		if parts == nil || len(parts[2]) > c.size>>16-scale {
			return "", 1209, "Invalid decimal"
		}
		if !rounds {
			text = parts[1] + "0" + parts[2] + "." + parts[3][:min(scale, len(parts[3]))]
		}
	case "float4", "float8":
		if _, err := strconv.ParseFloat(text, 64); err != nil {
			return "", 1208, "Invalid float"
		}
	case "bool":
		if _, err := strconv.ParseBool(text); err != nil {
			return "", 1210, "Unknown boolean format"
		}
	case "super":
		if reason := superFault(text); reason != "" {
			return "", 1224, reason
		}
		text = parsedMark + text
	case "varbyte", "geometry", "geography":
		if _, err := hex.DecodeString(text); err != nil {
			return "", 1223, "Invalid hex"
		}
		text = `\x` + text
	case "varchar", "bpchar":
		return c.readText(text)
	default:
		return c.readTime(text)
	}

	return text, 0, ""
}

// superFault returns why a text is no SUPER value, or nothing.
func superFault(text string) string {
	if !json.Valid([]byte(text)) {
		return "Invalid JSON for SUPER"
	}

	decoder := json.NewDecoder(strings.NewReader(text))
	depth := 0
	decoder.UseNumber()
	for {
		token, err := decoder.Token()
		if err != nil {
			return ""
		}

		switch token {
		case json.Delim('['), json.Delim('{'):
			depth++
		case json.Delim(']'), json.Delim('}'):
			depth--
		}

		if depth > 1000 {
			return "Exceeded the maximum nesting depth"
		}
		if text, _ := token.(string); len(text) > 65535 {
			return "String value exceeds the max size of 65535 bytes"
		}
	}
}

func (c column) readText(text string) (value string, code int, reason string) {
	switch {
	case strings.Contains(text, "\x00"):
		return "", 1218, "Invalid null byte - field longer than 1 byte"
	case !utf8.ValidString(text):
		return "", 1220, "String contains invalid or unsupported UTF8 codepoints."
	case c.kind == "bpchar" && utf8.RuneCountInString(text) < len(text):
		return "", 1215, "Multibyte character not supported for CHAR (Hint: try using VARCHAR)."
	case len(text) > c.size:
		return "", 1204, "String length exceeds DDL length"
	}
	return text, 0, ""
}

func (c column) readTime(text string) (value string, code int, reason string) {
	for _, layout := range timeLayouts[c.kind] {
		if _, err := time.Parse(layout, text); err == nil {
			return text, 0, ""
		}
	}
	if c.kind == "date" {
		return "", 1205, "Invalid Date Format - length must be 10 or more"
	}
	return "", 1206, "Invalid timestamp format or value [YYYY-MM-DD HH24:MI:SS]"
}
