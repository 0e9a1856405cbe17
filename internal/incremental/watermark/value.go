package watermark

import "stevedore/connectors/record"

// ParseValue reads a mark's value as a server or a user writes it. A time with no offset is in UTC.
func ParseValue(text string, as record.Type) (record.Column, error) {
	values := record.Column{Type: as}
	err := values.AppendText([]byte(text))
	if err == nil || as.Kind != record.Timestamp && as.Kind != record.TimestampTZ {
		return values, err
	}

	other := record.Column{Type: record.Type{Kind: record.Timestamp}}
	if as.Kind == record.Timestamp {
		other.Type.Kind = record.TimestampTZ
	}
	if other.AppendText([]byte(text)) != nil {
		return values, err
	}

	values.AppendInt(other.Ints[0])
	return values, nil
}

// KeepsOrder tells whether a column keeps its order when its type changes from one to the other.
func KeepsOrder(a, b record.Kind) bool {
	return a == b || a.IsNumeric() && b.IsNumeric() || a.HasDate() && b.HasDate()
}
