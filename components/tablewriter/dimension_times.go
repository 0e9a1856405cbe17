package tablewriter

import (
	"math"
	"strings"
	"time"

	"stevedore/components"
	"stevedore/components/internal/versions"
	"stevedore/connectors"
	"stevedore/connectors/errcode"
	"stevedore/connectors/record"
)

// asOf is when a dimension's input rows were true: at the time in a column, at one time that is given, or else now.
type asOf struct {
	column string
	given  *record.Value
	as     record.Type // of a new table's times
}

var timestampType = record.Type{Kind: record.Timestamp}

func parseAsOf(text string, input record.Schema) (asOf, error) {
	if text == "" {
		return asOf{as: timestampType}, nil
	}
	if value, isValid := parseTime(text); isValid {
		return asOf{given: &value, as: value.Type}, nil
	}

	at := input.Index(text)
	switch {
	case at < 0:
		return asOf{}, errcode.InvalidProperty.Errorf("%q is neither a date or time, such as 2026-01-31, nor one of the columns: %s",
			text, strings.Join(input.Names(), ", "))
	case input[at].Type.Kind == record.Text: // as in a file with no rows, or with a time that cannot be read
		return asOf{column: input[at].Name, as: timestampType}, nil
	case !input[at].Type.Kind.HasDate():
		return asOf{}, errcode.IncompatibleTypes.Errorf("%s is %s; make it a date or time in a Mapper", input[at].Name, input[at].Type)
	}
	return asOf{column: input[at].Name, as: input[at].Type}, nil
}

func parseTime(text string) (record.Value, bool) {
	kinds := []record.Kind{record.Timestamp, record.TimestampTZ}
	if !strings.Contains(text, ":") {
		kinds = []record.Kind{record.Date}
	}

	for _, kind := range kinds {
		if value, err := record.ParseValue(text, record.Type{Kind: kind}); err == nil {
			return value, true
		}
	}
	return record.Value{}, false
}

// timeOf places a value, which may be a time that is stored as text. NULL lies before all others.
func timeOf(value record.Value) (versions.Time, error) {
	typed := value
	if value.Null {
		return versions.Time{Micros: math.MinInt64, Value: value}, nil
	}
	if value.Type.Kind == record.Text {
		typed, _ = parseTime(value.Text)
	}

	column := record.Column{Type: typed.Type}
	if !typed.Type.Kind.HasDate() || column.AppendSpecial([]byte(typed.Text)) != nil {
		return versions.Time{}, errcode.InvalidDate.Errorf("is not a date or time such as 2026-01-31 08:00")
	}

	micros := column.Ints[0]
	if typed.Type.Kind == record.Date && micros != record.Infinity && micros != record.MinusInfinity {
		micros *= record.MicrosPerDay
	}
	return versions.Time{Micros: micros, Value: value}, nil
}

// timeIn returns a time as a column stores it, if that is exact.
func timeIn(column connectors.Column, text string) (versions.Time, error) {
	values := record.Column{Type: column.Type}
	appendText := values.AppendText
	if column.TakesSpecialValues {
		appendText = values.AppendSpecial
	}

	err := appendText([]byte(text))
	if err == nil && column.Check != nil && !values.IsSpecial(0) {
		err = column.Check(&values, 0)
	}

	var at versions.Time
	if err == nil {
		at, err = timeOf(values.Value(0))
	}
	if errcode.TimeZoneMismatch.Is(err) || err != nil && column.Type.Kind == record.TimestampTZ {
		return at, errcode.InvalidProperty.Errorf("the column %s is %s, which %q does not fit; "+
			"a time with a zone is written as 2026-01-31T00:00Z, and one without as 2026-01-31 00:00", column.Name, column.Native, text)
	}
	if err != nil {
		return at, errcode.InvalidProperty.Errorf("the column %s is %s, and %q %w", column.Name, column.Native, text, err)
	}
	return at, nil
}

// nowIn returns the present time as exactly as a column holds it. A timestamp with no zone gets UTC.
func nowIn(column connectors.Column, node components.Node) (versions.Time, error) {
	if column.Type.Kind == record.Date {
		today, err := node.Variable("today")
		if err != nil {
			return versions.Time{}, err
		}
		return timeIn(column, today.Text)
	}

	zone := ""
	if column.Type.Kind == record.TimestampTZ {
		zone = "Z"
	}

	now := time.Now().UTC()
	if exact, err := timeIn(column, now.Format(time.DateTime+".999999")+zone); err == nil {
		return exact, nil
	}
	return timeIn(column, now.Format(time.DateTime)+zone)
}
