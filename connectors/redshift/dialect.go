package redshift

import (
	"fmt"
	"strings"

	"stevedore/connectors"
	"stevedore/connectors/record"
)

const dialectName = "redshift"

func (c *conn) Dialect() connectors.Dialect {
	return connectors.Dialect{
		Name: dialectName, ColumnType: c.columnType, Literal: c.quoting.literal, FoldName: connectors.FoldASCII,
		MaxNameBytes: 127, MaxColumns: 1600,
		LoadsFromStore: true, TruncateCommits: true, BackslashEscapes: c.quoting.backslashEscapes, DollarQuotes: true, NestedComments: true,
		Lock: lock, FixesSnapshot: true, Layout: layout, HasType: hasType,
	}
}

func layout(distributionKey string, sortKey []string) string {
	var clauses []string
	if distributionKey != "" {
		clauses = append(clauses, "DISTKEY ("+connectors.Dialect{}.Quote(distributionKey)+")")
	}
	if len(sortKey) > 0 {
		clauses = append(clauses, "SORTKEY ("+connectors.Dialect{}.QuoteAll(sortKey)+")")
	}
	return strings.Join(clauses, " ")
}

func hasType(column connectors.Column, native string) bool { return shortName(column.Native) == native }

// shortName rewrites a type of the catalog as a new table's definition has it.
var shortName = strings.NewReplacer(
	"character varying", "varchar", "character", "char", "binary varying", "varbyte", " without time zone", "", " with time zone", "tz",
).Replace

// columnType keeps a time with an offset as text, unless the user lets TIMETZ shift it.
func (c *conn) columnType(t record.Type) string {
	if t.Kind == record.TimeTZ && !c.settings.shiftsTimes {
		return fmt.Sprintf("varchar(%d)", len("23:59:59.999999+15:59:59"))
	}
	return nativeType(t)
}

var nativeNames = map[record.Kind]string{
	record.Integer: "bigint", record.Float: "double precision", record.Binary: "varbyte(1024000)", record.JSON: "super",
}

func nativeType(t record.Type) string {
	const bytesInCharacter, mostDigits, mostPlaces = 4, 38, 37
	switch {
	case t.Kind == record.Text && t.Length > 0:
		return fmt.Sprintf("varchar(%d)", min(bytesInCharacter*t.Length, longestVarchar))
	case t.Kind == record.Text:
		return "varchar(65535)" // TEXT would be varchar(256)
	case t.Kind == record.Decimal && t.Precision == 0:
		return "numeric(38,18)" // a bare NUMERIC has no places
	case t.Kind == record.Decimal && (t.Precision > mostDigits || t.Scale > mostPlaces):
		return fmt.Sprintf("varchar(%d)", t.Precision+len("-0."))
	case t.Kind == record.Decimal && t.Precision == int64Digits:
		return fmt.Sprintf("numeric(%d,%d)", t.Precision+1, t.Scale)
	case t.Kind == record.Decimal:
		return fmt.Sprintf("numeric(%d,%d)", t.Precision, t.Scale)
	case nativeNames[t.Kind] != "":
		return nativeNames[t.Kind]
	}

	return t.Kind.String()
}

// quoting writes literals. On Redshift a backslash always escapes, but a server may report otherwise.
type quoting struct{ backslashEscapes bool }

func (q quoting) append(out, text []byte) []byte {
	out = append(out, '\'')
	for _, b := range text {
		if b == '\'' || b == '\\' && q.backslashEscapes {
			out = append(out, b)
		}
		out = append(out, b)
	}
	return append(out, '\'')
}

func (q quoting) quote(text string) string { return string(q.append(nil, []byte(text))) }

func (q quoting) literal(value record.Value) string {
	switch kind := value.Type.Kind; kind {
	case record.Text, record.JSON:
		return q.quote(value.Text)
	case record.Integer, record.Decimal, record.Boolean:
		return value.Text
	case record.Binary:
		return "FROM_HEX(" + q.quote(strings.TrimPrefix(value.Text, `\x`)) + ")"
	case record.TimestampTZ:
		value.Text = strings.NewReplacer("T", " ", "Z", "+00").Replace(value.Text)
	}
	return "CAST(" + q.quote(value.Text) + " AS " + nativeType(value.Type) + ")"
}
