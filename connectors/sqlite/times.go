package sqlite

import (
	"fmt"
	"strings"

	"stevedore/connectors/record"
)

// SQLite stores a time as whatever text it was given, and compares that text.

const timeFunction = "stevedore_time"

// timeOrder returns SQL that gives what canonicalTime does. A call of that costs several times more than reading the row,
// so SQLite's own datetime takes the usual formats. It would round a fraction of a second, which is therefore kept apart.
func timeOrder(expression string) string {
	return fmt.Sprintf(`CASE WHEN typeof(%s) = 'text' AND %[1]s GLOB '[0-9][0-9][0-9][0-9]-*' THEN coalesce(CASE
		WHEN substr(%[1]s, 20, 1) <> '.' THEN datetime(%[1]s)
		WHEN length(%[1]s) <= 27 AND ltrim(substr(%[1]s, 21, 6), '0123456789') || substr(%[1]s, 27) IN ('', 'Z')
		THEN datetime(substr(%[1]s, 1, 19)) || rtrim(rtrim(substr(%[1]s, 20), 'Z0'), '.')
		END, nullif(%s(%[1]s), '')) END`, expression, timeFunction)
}

// canonicalTime returns a date or timestamp as a timestamp in UTC, whose text sorts as it does, or
// nothing if the text is neither.
func canonicalTime(text string) string {
	parsed := record.Column{Type: record.Type{Kind: record.Timestamp}}
	if parsed.AppendText([]byte(text)) == nil {
		return parsed.Value(0).Text
	}
	parsed.Type.Kind = record.TimestampTZ
	if parsed.AppendText([]byte(text)) != nil {
		return ""
	}
	parsed.Type.Kind = record.Timestamp
	return parsed.Value(0).Text
}

func isTime(kind record.Kind) bool {
	return kind == record.Date || kind == record.Time || kind == record.Timestamp || kind == record.TimestampTZ
}

const reformatFunction = "stevedore_spelling"

// reformatTime returns a stored time as a load would write it into a column of that kind. Any other text is returned as it is.
func reformatTime(text string, kind int64) string {
	as := record.Type{Kind: record.Kind(kind)}
	candidates := []string{text}
	switch moment := canonicalTime(text); as.Kind {
	case record.Date:
		candidates = append(candidates, strings.TrimSuffix(moment, " 00:00:00"))
	case record.Timestamp:
		candidates = append(candidates, moment)
	case record.TimestampTZ: // SQLite's own functions give UTC, with no offset
		candidates = append(candidates, moment+"Z")
	}

	for _, candidate := range candidates {
		if value, err := record.ParseValue(candidate, as); err == nil {
			return value.Text
		}
	}

	return text
}
